#pragma once

#include "compiler/structure/system/reduced_system.h"

namespace couplet {

/// Adds the terms of each long sum in pairs, then those sums in pairs, and so on.
///
/// In a sum from left to right, each row of a kernel would wait for the one before, and pass on the gradient of all
/// terms so far, so a dense block would cost cubic time. Pairwise summation also rounds less.
///
/// Needs: the table that the system was sorted from.
/// Cost:  linear in the equations with many variables.
void sum_pairwise(ExprGraph& graph, const EquationTable& equations, ReducedSystem& system);

}  // namespace couplet
