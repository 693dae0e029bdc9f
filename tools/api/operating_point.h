#pragma once

#include <string>
#include <vector>

#include "compiler/driver/explain_run.h"
#include "include/couplet/model.h"
#include "runtime/analyses/steady_state.h"
#include "tools/api/model_handle.h"
#include "tools/api/trim.h"

namespace couplet {

[[nodiscard]] Point find_initial_point(ModelHandle& handle, const Settings& asked);
[[nodiscard]] SteadyState find_steady_point(ModelHandle& handle, const SteadySettings& asked);

// The steps of these two, which `linearize` uses too. Here an operating point is the values of all slots.

/// The analysis's start time and tolerances, overridden by those in `asked`.
[[nodiscard]] runtime::RunSettings point_settings(ModelHandle& handle, const Settings& asked, bool is_steady);
/// Replaces `time` by the start time, with a warning if the model reads it and the user has not chosen that time.
/// Refuses a `when` that samples by a condition on the time, since it would then never fire.
void prepare_for_steady(ModelHandle& handle, FlatModel& model, const runtime::RunSettings& settings, bool is_chosen);

[[nodiscard]] std::vector<double> point_of_run(ModelHandle& handle, const CompiledModel& model,
                                               const runtime::RunSettings& settings, double time);
/// Searches for a steady state. `account` gets the time that was simulated, and whether the state is isolated.
[[nodiscard]] runtime::SteadySearch point_at_rest(ModelHandle& handle, const CompiledModel& model,
                                                  const runtime::RunSettings& settings, const TrimSignals& trim,
                                                  std::optional<double> duration, SteadyState& account);

/// The variable that a slot holds, possibly negated as an alias is. The text is empty if it has no name.
struct SlotName {
  std::string text;
  bool negated = false;
  SourceSpan declaration;
};
[[nodiscard]] SlotName name_of_slot(const Provenance& provenance, runtime::Slot slot);

inline double value_at(const std::vector<double>& point, runtime::Output output) {
  return (output.negated ? -point[output.slot] : point[output.slot]) + 0.0;
}

/// Fails if the model has a `delay` that is not 0. The message ends with the `consequence`.
void refuse_delays(ModelHandle& handle, const FlatModel& model, std::string_view consequence, std::string_view advice);

}  // namespace couplet
