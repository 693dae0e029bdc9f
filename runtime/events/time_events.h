#pragma once

#include <vector>

#include "runtime/core/run_data.h"

namespace couplet::runtime {

/// Computes the time events in advance, so that a step can end there. They are the zero crossings whose input is affine
/// in time.
class TimeEvents {
 public:
  TimeEvents(const Model& model, RunData& data);

  [[nodiscard]] bool empty() const { return crossings_.empty(); }
  /// The offset of the first that is more than `window` ahead of the run's point; infinity if there is none.
  [[nodiscard]] double next(double window);
  /// An event is handled a little late, so that those which rounding sets apart come together. This moves the time back
  /// by at most `delay` to a short decimal number, if no time event then goes missing. So a tick at 0.5 reads 0.5.
  void round_time(double delay);

 private:
  const Model& model_;
  RunData& data_;
  std::vector<ZeroCrossing> crossings_;
  Schedule inputs_;
  std::vector<double> slopes_;
  std::vector<double> late_results_;
};

}  // namespace couplet::runtime
