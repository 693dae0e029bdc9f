#pragma once

#include <vector>

#include "runtime/core/run.h"
#include "runtime/core/run_data.h"

namespace couplet::runtime {

/// How far a simulation has come, and where its steps must end. All times but `time` and `end` are offsets from the
/// run's origin.
class Timeline {
 public:
  /// A run that `goes_to_stop` is known to last until the settings' stop, however often its caller pauses it.
  Timeline(const RunData& data, const RunSettings& settings, bool goes_to_stop);

  [[nodiscard]] double offset_of(double absolute) const { return data_.origin.offset_to(absolute); }
  /// The time that the run is known to have before it.
  [[nodiscard]] double remaining() const { return offset_of(goes_to_stop_ ? settings_.stop : end) - handled; }
  [[nodiscard]] bool is_before_stop(double offset) const { return offset < offset_of(settings_.stop); }

  void mark_handled(double offset) {
    handled = offset;
    time = offset >= offset_of(end) ? end : (data_.origin + offset).rounded;
  }
  void mark_event(double offset) { mark_handled(last_event = offset); }
  /// Sets `limit` to the first stop time or time event after the point that the integrator has come to.
  void find_limit(double integrated);
  /// After a restart, which has moved the origin to the run's point.
  void reset_offsets() { handled = reached = last_event = 0; }

  double time;         ///< As the caller sees it.
  double end;          ///< The time that the caller has asked for.
  double handled = 0;  ///< All events and output points up to here are done.
  double reached = 0;  ///< The solution is known up to here, unless an event intervenes.
  double limit = 0;    ///< What the last step was not to pass.
  double last_event = 0;
  double next_time_event = infinity;

 private:
  const RunData& data_;
  const RunSettings& settings_;
  bool goes_to_stop_;
  std::vector<double> stop_times_;  ///< Those still to come, the next one last.
};

}  // namespace couplet::runtime
