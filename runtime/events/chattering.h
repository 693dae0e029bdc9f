#pragma once

#include <cstddef>

#include "runtime/core/stall_alarm.h"
#include "runtime/events/root_finder.h"

namespace couplet::runtime {

/// Watches for a series of events that follow each other at once, and move no state.
///
/// Rounding can blur a threshold for many instants, as where the voltage across an ideal diode leaves 0 with no slope.
/// Each event of a series is therefore taken later than the one before, so that a few get across. A series that goes on
/// even so is chattering.
class ChatterDetector {
 public:
  ChatterDetector(const Model& model, const RunData& data) : model_(model), data_(data) {}

  /// The offset at which to take the event of a crossing in a step of this length, if the solution is known up to
  /// `end`.
  double event_offset(const RootFinder::Crossing& crossing, double step, double end);
  /// Whether the last event has followed another at once.
  [[nodiscard]] bool is_in_series() const { return length_ > 0; }
  /// Ends the series.
  void interrupt() { last_ = {-infinity}; }
  /// After each event, with the time that the run has yet to cover: since when it has chattered, if it does.
  [[nodiscard]] std::optional<double> chatters_since(double remaining);

 private:
  const Model& model_;
  const RunData& data_;
  double start_ = 0;
  Time last_{-infinity};
  double delay_ = 0;
  std::size_t length_ = 0;
  StallAlarm faint_events_{200};
  StallAlarm all_events_{100'000};
  bool is_faint_ = false;
  double time_scale_ = 0;
};

}  // namespace couplet::runtime
