#pragma once

#include "compiler/structure/system/reduced_system.h"

namespace couplet {

/// Turns long tables of parameters into a search and look-ups.
///
/// During flattening, parameters have no values and some may yet become unknowns. So such a table arrives as a sum of
/// comparisons, which counts the knots that are passed, and a tree of conditionals for each coefficient. In that form,
/// each evaluation and each event would take time in proportion to the length of the table.
///
/// Promises: the same values as long as the knots ascend, which it records as a decision of `evaluate`.
/// Cost:     linear.
void gather_tables(ExprGraph& graph, ReducedSystem& system, ParameterEvaluator& evaluate);

}  // namespace couplet
