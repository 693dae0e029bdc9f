#pragma once

#include "compiler/flat/flat_model.h"

namespace couplet {

/// Puts an expression in the place of a parameter, also inside the parameters that are bound to it. Initial equations,
/// guesses and nominals keep the parameter. Returns whether any relation has changed.
bool vary_parameter(FlatModel& model, ParamId parameter, ExprId value);

}  // namespace couplet
