#pragma once

#include <optional>
#include <string>

#include "compiler/structure/system/reduced_system.h"
#include "compiler/support/diagnostics.h"

namespace couplet {

/// Turns a flat model into a sorted system of index 1: aliases, index reduction, the choice of states, and sorting.
///
/// Promises: every equation of the model still holds exactly, so no constraint drifts. It changes the model: the graph
///           grows, checks of types and redundant constraints become assertions, and friction without mass gets other
///           equations.
/// Fails:    if the equations do not determine the variables, naming the parts that have too many and too few.
[[nodiscard]] std::optional<ReducedSystem> reduce(FlatModel& model, ParameterEvaluator& evaluate, Diagnostics& diags);

/// For `flatten --stage reduced`.
[[nodiscard]] std::string reduced_text(const FlatModel& model, const ReducedSystem& system);

}  // namespace couplet
