#include "runtime/events/chattering.h"

#include <algorithm>

namespace couplet::runtime {
namespace {

/// An event whose input has hardly moved follows at once if it comes within this fraction of the elapsed time.
constexpr double at_once = 1e-9;
/// After so many events the delays begin to double, up to this fraction of the elapsed time.
constexpr std::size_t harmless_length = 16;
constexpr double longest_delay = 1e-7;
/// Besides one event for each zero crossing, since a cascade may take that many.
constexpr std::size_t endless_length = 200;
/// At this pace, the rest of the run would take a billion events.
constexpr double hopeless_share = 1e-4;

}  // namespace

double ChatterDetector::event_offset(const RootFinder::Crossing& crossing, double step, double end) {
  const Time time = data_.origin + crossing.after;
  time_scale_ = std::max(time - Time{data_.start}, step);
  is_faint_ = crossing.is_faint;
  const bool follows = time - last_ < 4 * std::max(delay_, crossing.window) + (is_faint_ ? at_once * time_scale_ : 0);
  length_ = follows ? length_ + 1 : 0;
  if (!follows) start_ = time.rounded;
  delay_ = std::max(crossing.window, length_ > harmless_length ? std::min(2 * delay_, longest_delay * time_scale_) : 0);
  const double offset = std::max(crossing.after + crossing.window, std::min(crossing.after + delay_, end));
  last_ = data_.origin + offset;
  return offset;
}

std::optional<double> ChatterDetector::chatters_since(double remaining) {
  if (length_ > endless_length + model_.crossings.size()) return start_;
  const Time now = data_.now();
  const bool has_stalled = (is_faint_ && faint_events_.has_stalled(now, at_once * time_scale_)) ||
                           all_events_.has_stalled(now, hopeless_share * remaining);
  return has_stalled ? std::optional(now.rounded) : std::nullopt;
}

}  // namespace couplet::runtime
