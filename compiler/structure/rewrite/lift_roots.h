#pragma once

#include "compiler/structure/system/reduced_system.h"
#include "compiler/symbolic/evaluate.h"

namespace couplet {

/// Removes the infinite slopes of root laws, such as `sign(x) * sqrt(abs(x))`, from the equations that the integrator
/// iterates on.
///
/// Newton's method oscillates around `x = 0` in such a law, and neither branch is defined past that point. So the
/// signed root `s` becomes an unknown of its own, with the constraint `s * abs(s) = x`, and the law is linear in `s`.
/// Its zero crossing is removed, since nothing jumps there.
///
/// Promises: the same solutions. A law whose branches cannot be shown to meet is left as it is.
///           The new unknowns and constraints are the last ones, in the same order.
/// Cost:     one look at each node if there is no root; else the size of each equation times its number of laws.
void lift_roots(ExprGraph& graph, ReducedSystem& system, ParameterEvaluator& evaluate);

}  // namespace couplet
