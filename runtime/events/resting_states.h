#pragma once

#include <vector>

#include "runtime/core/residuals.h"

namespace couplet::runtime {

/// An event is taken an instant after its crossing, so a state that stops at a threshold, as the level of a tank that
/// runs dry, would stay a rounding error beyond it for good: `h < 0` would hold, and `sqrt(h)` fail.
class RestingStates {
 public:
  RestingStates(const Model& model, RunData& data);

  /// Before an event: puts each state that has just passed a threshold back on it, if its rate there is exactly 0.
  /// Returns whether any moved.
  bool put_on_thresholds();

 private:
  /// A comparison whose input follows from one state alone.
  struct Threshold {
    ZeroCrossing comparison;
    Slot state;
    std::vector<Row> rows;  ///< From the state to the input.
  };

  double input(const Threshold& threshold);
  bool comes_to_rest(const Threshold& threshold);

  const Model& model_;
  RunData& data_;
  std::vector<Threshold> thresholds_;
  Schedule live_rates_;
  CrossingResults crossings_{model_.program, live_rates_};
};

}  // namespace couplet::runtime
