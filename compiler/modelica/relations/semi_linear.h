#pragma once

#include "compiler/modelica/instantiate/evaluator.h"

namespace couplet::modelica {

/// Equations `y = semiLinear(x, a, s)` and `y = semiLinear(x, s, b)` leave `s` open where `x` is 0. As section 3.7.4.5
/// of the specification asks, each such chain becomes one `semiLinear`, and `s = if x >= 0 then a else b`.
void join_semi_linear_chains(Evaluator& evaluator);

}  // namespace couplet::modelica
