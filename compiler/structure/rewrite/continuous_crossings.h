#pragma once

#include "compiler/structure/system/reduced_system.h"
#include "compiler/symbolic/evaluate.h"

namespace couplet {

/// Marks comparisons as `noevent` where nothing jumps, because the term that they are in vanishes at their threshold:
/// `m * (m > 0 ? a : b)`, or `sign(q) * q^2`. Such a term has a corner like `abs`, and a flow may come to rest on it.
///
/// Promises: the same solutions. In an algebraic loop only a term without a corner loses its events: Newton's method
///           needs an ideal diode to stay on one side.
/// Cost:     none without comparisons; else a bounded search from each product and conditional.
void remove_continuous_crossings(ExprGraph& graph, ReducedSystem& system, ParameterEvaluator& evaluate);

}  // namespace couplet
