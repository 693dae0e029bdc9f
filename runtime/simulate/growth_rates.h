#pragma once

#include <span>
#include <vector>

#include "runtime/dae/tangent.h"
#include "runtime/simulate/feedback_loops.h"

namespace couplet::runtime {

/// How fast a small disturbance of some states of a feedback loop would grow, at the run's point.
class GrowthRates {
 public:
  GrowthRates(const Model& model, RunData& data, Dynamics& dynamics);

  /// After the point has changed. It computes the rates of all states, and the inputs of the crossings.
  void move_to_point();
  [[nodiscard]] Slot rate_of(Slot state) const { return rates_[state]; }

  /// The largest real part of an eigenvalue, with all other states held. It is at most 0 if nothing grows.
  [[nodiscard]] double largest(const FeedbackLoop& loop, std::span<const Slot> states);
  /// The same for `all`, if that is clearly below the `rate` that some of them have alone; otherwise that rate.
  [[nodiscard]] double with_feedback(const FeedbackLoop& loop, std::span<const Slot> all, double rate);
  /// Whether a comparison of the loop is on its threshold, and a state's rate jumps there by more than its entry in
  /// `least_jumps`. The slopes then say nothing of stability.
  [[nodiscard]] bool rests_on_switch(const FeedbackLoop& loop, std::span<const Slot> states,
                                     std::span<const double> least_jumps);

 private:
  [[nodiscard]] std::vector<double> jacobian(const FeedbackLoop& loop, std::span<const Slot> states);

  const Model& model_;
  RunData& data_;
  Dynamics& dynamics_;
  std::vector<Slot> rates_;  // by unknown
  Schedule schedule_;
  bool has_partials_ = false;
  std::vector<double> changes_;  // by slot; all 0 between calls
};

}  // namespace couplet::runtime
