#include "runtime/simulate/timeline.h"

#include <algorithm>
#include <functional>

namespace couplet::runtime {

Timeline::Timeline(const RunData& data, const RunSettings& settings, bool goes_to_stop)
    : time(settings.start),
      end(settings.start),
      data_(data),
      settings_(settings),
      goes_to_stop_(goes_to_stop),
      stop_times_(settings.stop_times) {
  std::ranges::sort(stop_times_, std::greater{});
}

void Timeline::find_limit(double integrated) {
  const double passed = std::max(handled, integrated);
  while (!stop_times_.empty() && offset_of(stop_times_.back()) <= passed) stop_times_.pop_back();
  limit = offset_of(std::min(settings_.stop, stop_times_.empty() ? infinity : stop_times_.back()));
  if (next_time_event > passed) limit = std::min(limit, next_time_event);
}

}  // namespace couplet::runtime
