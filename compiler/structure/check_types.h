#pragma once

#include "compiler/structure/system/reduced_system.h"
#include "compiler/support/diagnostics.h"
#include "compiler/symbolic/evaluate.h"

namespace couplet {

/// Makes sure that each Integer variable is whole, and each Boolean 0 or 1. An equation does not say which of its
/// variables it gives, so this can be told only once the equations are sorted.
///
/// Promises: a variable whose type does not follow from its equation has an assertion, in the model and in the system.
/// Fails:    if one varies continuously, or has a constant value that does not fit.
/// Cost:     linear in the assignments, and none for a model of Reals alone.
[[nodiscard]] bool check_types(FlatModel& model, ReducedSystem& system, ParameterEvaluator& evaluate,
                               Diagnostics& diags);

}  // namespace couplet
