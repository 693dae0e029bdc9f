#pragma once

#include "compiler/structure/system/reduced_system.h"

namespace couplet {

/// Turns long tables of parameters into a search and look-ups.
///
/// While a model is flattened, its parameters have no values and some may yet become unknowns. So such a table comes
/// as a sum of comparisons, which counts the knots that are passed, and a tree of choices for each coefficient. As
/// that, each evaluation and each event would cost time in proportion to the table's length.
///
/// Promises: the same values, for all parameters with which the knots still ascend; that counts as a decision.
/// Cost:     linear.
void gather_tables(ExprGraph& graph, ReducedSystem& system, ParameterEvaluator& evaluate);

}  // namespace couplet
