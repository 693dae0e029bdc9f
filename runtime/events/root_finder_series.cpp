// The root finder over a step of the `PowerSeries`, in which each input is a polynomial.

#include <algorithm>
#include <cmath>

#include "runtime/events/root_finder.h"

namespace couplet::runtime {
namespace {

/// Where the input itself differs from its polynomial, the search for it widens by this factor.
constexpr double widening = 8;
/// A scan may go a little past the end of the step, where the terms of a polynomial are that much larger.
constexpr double past_end = 1.001;
constexpr double reach_margin = 1.03;

}  // namespace

// It must round as it will in the event.
double RootFinder::sample_one(std::size_t index, double time) {
  if (PowerSeries* series = integrator_.series(); series != nullptr && is_plain_(index))
    return series->sample_inputs(time)[series->mode().inputs[index]];
  inputs_.sample(time, input_slots_[index]);
  return values_[input_slots_[index]];
}

double RootFinder::first_exit(const PowerSeries& series, std::size_t index, double from, double to) const {
  const double start = series.start_time();
  const double exit = series.polynomial(series.mode().inputs[index])
                          .first_exit((from - start) / series.unit(), (to - start) / series.unit(),
                                      {tracked_[index].below, tracked_[index].above});
  return std::max(from, start + exit * series.unit());
}

/// For an input that has changed at `after`, and is known not to have at `unchanged` if that is finite.
RootFinder::Crossing RootFinder::bracket(std::size_t index, double unchanged, double after, double resolution) {
  next_.time = after;
  next_.inputs[index] = sample_one(index, after);
  const double earliest = last_.time;
  for (double width = resolution;; width *= widening) {
    last_.time = unchanged > -infinity ? unchanged : std::max(after - width, earliest);
    last_.inputs[index] = sample_one(index, last_.time);
    if (last_.time == earliest || last_.time == unchanged || !changes(index, last_.inputs[index])) break;
    next_.time = last_.time;
    next_.inputs[index] = last_.inputs[index];
  }
  return locate(index, resolution);
}

std::optional<RootFinder::Crossing> RootFinder::scan_series(PowerSeries& series, double end) {
  const Mode& mode = series.mode();
  const double first_share = (last_.time - series.start_time()) / series.unit();
  const double last_share = (end - series.start_time()) / series.unit();
  candidates_.clear();
  for (std::size_t k = 0; k < mode.timed_crossings.size(); ++k) {
    const double time = std::max(series.timed_changes()[k], last_.time);
    if (time <= end) candidates_.push_back({time, mode.timed_crossings[k]});
  }
  for (const std::uint32_t index : mode.curved_crossings) {
    const Tracked& tracked = tracked_[index];
    const Polynomial input = series.polynomial(mode.inputs[index]);
    if (first_share == 0 || tracked.lowest > tracked.highest)
      take_in(index, first_share == 0 ? input[0] : input.at(first_share));
    double reach = 0;
    for (std::size_t order = 1; order <= input.degree; ++order) reach += std::abs(input[order]);
    if (last_share < past_end && input[0] - reach_margin * reach > tracked.below &&
        input[0] + reach_margin * reach < tracked.above)
      continue;
    const double time = first_exit(series, index, last_.time, end);
    if (time <= end) candidates_.push_back({time, index});
  }
  // The polynomials say where to look, and the inputs themselves decide.
  while (!candidates_.empty()) {
    Candidate& first = *std::ranges::min_element(candidates_, {}, &Candidate::time);
    if (first.time > end) break;
    const std::size_t index = first.index;
    const bool is_timed = model_.crossings[index].affine_in_time;
    const double resolution = resolution_at(first.time, integrator_.last_step());
    const double window = tracked_[index].reads_time ? timed_window(first.time) : resolution;
    const double after = std::min(first.time + resolution / 2, end);
    const double tried = is_timed ? after + window : after;
    if (changes(index, sample_one(index, tried))) {
      Crossing crossing{std::max(after - resolution, last_.time), after, window, false, index};
      if (!is_timed) {
        const double middle = (last_.time + after) / 2;
        take_in(index, series.polynomial(mode.inputs[index]).at((middle - series.start_time()) / series.unit()));
        crossing = bracket(index, first.unchanged, after, resolution);
        crossing.window = window;
        take_in(index, next_.inputs[index]);
        judge_swing(crossing);
      }
      return crossing;
    }
    first.unchanged = after;
    first.width = std::max(widening * first.width, resolution);
    const double next = std::min(after + first.width, end);
    first.time = after == end ? infinity : is_timed ? next : first_exit(series, index, next, end);
  }
  last_.time = end;
  return std::nullopt;
}

}  // namespace couplet::runtime
