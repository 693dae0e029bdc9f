#pragma once

#include <optional>
#include <span>
#include <vector>

#include "runtime/events/event_scope.h"

namespace couplet::runtime {

/// Detects Zeno behaviour: events that pile up in a finite time, as the bounces of a ball do that has no rule for
/// coming to rest.
///
/// Such a run would not hang, but go wrong. An event comes just past its threshold, a rebound that is too small does
/// not get back over it, and the ball falls through the floor. So after an event that reverses an input, that input is
/// followed until it is back over its threshold. The functions throw a `RunFailure` at a pile-up.
class ZenoDetector {
 public:
  ZenoDetector(const Model& model, RunData& data, Dynamics& dynamics, Tolerance tolerance);

  /// A branch has fired.
  void count(std::uint32_t branch);
  /// After an event: the zero crossings (ascending) whose change may have turned the motion, and the first branch to
  /// fire.
  void follow(std::span<const Slot> changed, std::optional<std::uint32_t> branch, const EventScope& scope);
  /// At any point between events.
  void check();

  /// Whether `check` has anything to look at.
  [[nodiscard]] bool has_pending() const { return !pending_.empty(); }

 private:
  struct Firings {
    Time last{-infinity};
    double interval = 0;
    int shrinking = 0;          ///< How many intervals in a row were shorter than the one before.
    double first_interval = 0;  ///< Of those.
  };
  struct PendingReturn {
    std::size_t crossing;
    double result;
    double time;
    std::optional<std::uint32_t> branch;
    const Schedule* inputs;  ///< The rows that compute its input.
  };

  void find_rates(const Schedule& inputs);
  void evaluate_pending();
  [[nodiscard]] bool is_near(std::size_t crossing) const;
  [[nodiscard]] bool has_returned(const PendingReturn& pending) const;

  const Model& model_;
  RunData& data_;
  std::vector<double>& values_ = data_.values;
  Dynamics& dynamics_;
  Tolerance tolerance_;
  std::vector<bool>
      is_trigger_;  ///< For each zero crossing: a comparison that the model remembers, by a `when` or a `pre`.
  std::vector<double> rates_, terms_;  // for each slot: its rate, and the size of what that is a sum of
  std::vector<Firings> firings_;
  std::vector<PendingReturn> pending_;
};

}  // namespace couplet::runtime
