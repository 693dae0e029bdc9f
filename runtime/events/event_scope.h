#pragma once

#include <memory>
#include <vector>

#include "runtime/dae/dynamics.h"

namespace couplet::runtime {

/// What takes part in an event.
struct EventScope {
  /// `crossings` and `branches` are indices into the model's lists.
  struct Members {
    std::vector<std::uint32_t> crossings, branches;
    std::vector<Update> discretes, previous;
    std::vector<Slot> assertions, discrete_slots;
  };

  EventScope(const Model& model, Members given);

  Members members;
  Schedule live;
  Schedule left_limits;
  Schedule inputs;  ///< Of the zero crossings.
  CrossingResults results_before;
  CrossingResults scratch_results;
};

/// Splits a model's zero crossings, `when`s and discrete values into clusters that are coupled only through the states,
/// as the thermostats of many rooms are. An event within one cluster then costs only as much as that cluster.
///
/// A cluster that touches the constraints, a contact or a `reinit` has the whole model for its scope.
class EventScopes {
 public:
  EventScopes(const Model& model, RunData& data, Dynamics& dynamics);

  [[nodiscard]] EventScope& whole() { return whole_; }
  /// For the zero crossings that are due at the run's point.
  [[nodiscard]] EventScope& of_present_event();

 private:
  void find_clusters();

  const Model& model_;
  RunData& data_;
  Dynamics& dynamics_;
  EventScope whole_;
  std::size_t events_ = 0;
  std::size_t stored_bits_ = 0;
  std::vector<std::uint32_t> clusters_;  ///< For each zero crossing; 0 stands for the whole.
  std::vector<EventScope::Members> members_;
  std::vector<std::unique_ptr<EventScope>> scopes_;
};

/// Whether the held result differs from that of this input. No band may be open.
[[nodiscard]] inline bool is_due(const ZeroCrossing& item, double input, const double* values) {
  // Most are comparisons that are far from changing, and a branch for each side would be hard to predict.
  const bool is_comparison = item.kind <= ZeroCrossing::Kind::less_equal;
  if (is_comparison && input * (ZeroCrossing::within_band - values[item.result]) > 0) return false;
  return !same_result(item.result_for(input, values), values[item.result]);
}

/// The assigned variables, and what the variables outside a submodel read of it.
[[nodiscard]] std::vector<Slot> read_by_variables(const Model& model);
/// For each slot, whether it is one of the `sources` or reads one, with the zero crossings held.
[[nodiscard]] std::vector<bool> readers_of(const Model& model, std::vector<bool> sources);
/// The same for the time and the unknowns.
[[nodiscard]] std::vector<bool> moving_slots(const Model& model);
/// Whether a condition, an assertion or a `pre` changes with no zero crossing to show it, so that any event must look.
[[nodiscard]] bool has_no_event_changes(const Model& model, Dynamics& dynamics);

}  // namespace couplet::runtime
