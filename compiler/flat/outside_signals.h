#pragma once

#include <optional>
#include <vector>

#include "compiler/flat/flat_model.h"

/// Changes to a flat model that let a caller feed it signals, and read more than its variables.
namespace couplet {

/// A discrete value that starts at 0, and that only the caller changes.
[[nodiscard]] DiscreteId add_outside_value(FlatModel& model);
/// A discrete value whose `next` is the expression, which makes the compiler derive and compute it.
[[nodiscard]] DiscreteId add_reading(FlatModel& model, ExprId expression);

[[nodiscard]] bool is_top_level(const Variable& variable, VariableRole role);

/// Gives each top-level input that has no equation the equation `input = 0`, and returns those equations.
std::vector<EqId> close_inputs(FlatModel& model);
/// The first equation of the outermost component that has the variable alone on its left.
[[nodiscard]] std::optional<EqId> defining_equation(const FlatModel& model, VarId variable);

/// Lets the inputs of the point receive `signal` in place of its output. False if they are not connected to it.
[[nodiscard]] bool reroute(FlatModel& model, const AnalysisPoint& point, ExprId signal);

/// Puts the number in place of `time` everywhere but in clocks. Returns where the time was first read, if it was.
std::optional<Origin> freeze_time(FlatModel& model, double time);

}  // namespace couplet
