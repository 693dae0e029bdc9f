#pragma once

#include <string>
#include <vector>

#include "compiler/driver/explain_run.h"
#include "include/couplet/model.h"
#include "runtime/analyses/steady_state.h"
#include "tools/api/model_handle.h"

namespace couplet {

[[nodiscard]] Point find_initial_point(ModelHandle& handle, const Settings& asked);
[[nodiscard]] SteadyState find_steady_point(ModelHandle& handle, const SteadySettings& asked);

// The steps of those, for an analysis that goes on from the point. A point is the values of all slots.

/// The analysis's start and tolerances, with those that are asked for in their place.
[[nodiscard]] runtime::RunSettings point_settings(ModelHandle& handle, const Settings& asked, bool is_steady);
/// Freezes the signals at the start time; unless the user has chosen that, with a warning. Refuses a part that
/// would then stop sampling.
void prepare_for_steady(ModelHandle& handle, FlatModel& model, const runtime::RunSettings& settings, bool is_chosen);

[[nodiscard]] std::vector<double> point_of_run(ModelHandle& handle, const CompiledModel& model,
                                               const runtime::RunSettings& settings, double time);
/// Also fills in how it was found.
[[nodiscard]] runtime::SteadySearch point_at_rest(ModelHandle& handle, const CompiledModel& model,
                                                  const runtime::RunSettings& settings, std::optional<double> duration,
                                                  SteadyState& account);

/// What the model calls the number in a slot, or its negative. The text is empty if it has no name.
struct SlotName {
  std::string text;
  bool negated = false;
  SourceSpan declaration;
};
[[nodiscard]] SlotName name_of_slot(const Provenance& provenance, runtime::Slot slot);

inline double value_at(const std::vector<double>& point, runtime::Output output) {
  return (output.negated ? -point[output.slot] : point[output.slot]) + 0.0;
}

}  // namespace couplet
