#include "runtime/events/chattering.h"

#include <algorithm>

namespace couplet::runtime {
namespace {

/// An event whose input has hardly moved follows at once if it comes within this fraction of the elapsed time.
constexpr double at_once = 1e-9;
/// After this many events the delays begin to double, up to this fraction of the elapsed time.
constexpr std::size_t harmless_length = 16;
constexpr double longest_delay = 1e-7;
/// An event within this many delays or rounding windows of the last one continues its burst.
constexpr double delays_in_a_burst = 4;

}  // namespace

double ChatterDetector::event_offset(const RootFinder::Crossing& crossing, double step, double end) {
  const Time time = data_.origin + crossing.after;
  const double time_scale = std::max(time - Time{data_.start}, step);
  const bool follows = time - last_ < delays_in_a_burst * std::max(delay_, crossing.window) +
                                          (crossing.is_faint ? at_once * time_scale : 0);
  length_ = follows ? length_ + 1 : 0;
  delay_ = std::max(crossing.window, length_ > harmless_length ? std::min(2 * delay_, longest_delay * time_scale) : 0);
  const double offset = std::max(crossing.after + crossing.window, std::min(crossing.after + delay_, end));
  last_ = data_.origin + offset;
  return offset;
}

std::optional<double> ChatterDetector::chatters_since() {
  using enum StallDetector::Move;
  if (!is_in_burst()) stalls_.reset(instant_event);
  if (stalls_.has_stalled(instant_event, data_.offset)) return stalls_.since(instant_event);
  return stalls_.has_stalled(event, data_.offset) ? std::optional(data_.now().rounded) : std::nullopt;
}

}  // namespace couplet::runtime
