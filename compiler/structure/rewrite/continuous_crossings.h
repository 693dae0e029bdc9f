#pragma once

#include "compiler/structure/system/reduced_system.h"
#include "compiler/symbolic/evaluate.h"

namespace couplet {

/// Takes the events from switches across which nothing jumps, because the term that they are in vanishes on their
/// threshold: `m * (m > 0 ? a : b)`, or `sign(q) * q^2`. Such a term is a corner like `abs`, and a flow may rest on it.
///
/// Promises: the same solutions. In an algebraic loop only a term without a corner loses its events: Newton's method
///           needs an ideal diode to stay on one side.
/// Cost:     one look at each node if there is no switch; else a bounded search from each product and choice.
void remove_continuous_crossings(ExprGraph& graph, ReducedSystem& system, ParameterEvaluator& evaluate);

}  // namespace couplet
