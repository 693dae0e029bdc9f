#pragma once

#include <cstddef>

#include "runtime/core/stall_detector.h"
#include "runtime/events/root_finder.h"

namespace couplet::runtime {

/// Detects chattering: a *burst* of events that follow each other at once, with no jump of a state.
///
/// Rounding can blur a threshold for many instants, as where the voltage across an ideal diode leaves 0 with no slope.
/// Each event of a burst is therefore delayed more than the one before, so that a few of them get past the noise. A
/// burst that goes on even so is chattering.
class ChatterDetector {
 public:
  ChatterDetector(const RunData& data, StallDetector& stalls) : data_(data), stalls_(stalls) {}

  /// The offset at which to take the event of a crossing in a step of this length, if the solution is known up to
  /// `end`.
  double event_offset(const RootFinder::Crossing& crossing, double step, double end);
  /// Whether the last event has followed another at once.
  [[nodiscard]] bool is_in_burst() const { return length_ > 0; }
  /// Ends the burst.
  void interrupt() { last_ = {-infinity}; }
  /// After each event: since when the run has chattered, if it does.
  [[nodiscard]] std::optional<double> chatters_since();

 private:
  const RunData& data_;
  StallDetector& stalls_;
  Time last_{-infinity};
  double delay_ = 0;
  std::size_t length_ = 0;
};

}  // namespace couplet::runtime
