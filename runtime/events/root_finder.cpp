#include "runtime/events/root_finder.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <limits>
#include <utility>

namespace couplet::runtime {

RootFinder::RootFinder(const Model& model, const RunData& data, DenseOutput& inputs, double noise, double first_spacing)
    : model_(model),
      values_(data.values),
      inputs_(inputs),
      noise_(noise),
      spacing_(first_spacing),
      results_(model.crossings.size(), std::numeric_limits<double>::quiet_NaN()),
      ranges_(model.crossings.size()) {}

void RootFinder::read(Point& point) const {
  point.time = values_[model_.time_slot()];
  point.inputs.resize(model_.crossings.size());
  std::ranges::transform(model_.crossings, point.inputs.begin(),
                         [values = values_.data()](const ZeroCrossing& item) { return values[item.input]; });
}

void RootFinder::sample(double time, Point& point) const {
  inputs_.sample(time);
  read(point);
}

void RootFinder::restart() {
  read(last_);
  has_earlier_ = false;
  for (std::size_t k = 0; k < ranges_.size(); ++k) {
    const ZeroCrossing& item = model_.crossings[k];
    if (values_[item.held] == results_[k]) continue;
    results_[k] = values_[item.held];
    ranges_[k] = {item.threshold(false, values_.data()), item.threshold(true, values_.data())};
    if (item.kind != ZeroCrossing::Kind::less && item.kind != ZeroCrossing::Kind::less_equal) continue;
    ranges_[k] = results_[k] == 0 ? Range{0, HUGE_VAL} : Range{-HUGE_VAL, 0};
  }
}

inline bool RootFinder::changes(std::size_t index, double input) const {
  if (input > ranges_[index].below && input < ranges_[index].above) return false;
  return !same_result(model_.crossings[index].result(input, values_.data()), results_[index]);
}

inline double RootFinder::nearest_threshold(std::size_t index, double input) const {
  const auto [below, above] = ranges_[index];
  return std::abs(input - below) < std::abs(input - above) ? below : above;
}

/// As a fraction of the way.
double RootFinder::secant_root(std::size_t index, double from, double to, double weight) const {
  const double level = nearest_threshold(index, to);
  const double near = weight * (from - level);
  const double fraction = near / (near - (to - level));
  return fraction >= 0 && fraction <= 1 ? fraction : 0.5;
}

/// Of the switches that have changed at the next point, the one that seems to have done so first.
std::optional<std::size_t> RootFinder::first_to_change() const {
  std::optional<std::size_t> first;
  double earliest = 2;
  for (std::size_t k = 0; k < next_.inputs.size(); ++k) {
    if (!changes(k, next_.inputs[k])) continue;
    const double fraction = secant_root(k, last_.inputs[k], next_.inputs[k], 1);
    if (fraction < earliest) first = k;
    earliest = std::min(earliest, fraction);
  }
  return first;
}

// Above 1, an input bends so much between the last two samples that it may have crossed unseen: it is neither far
// from its threshold nor clearly monotonic.
double RootFinder::roughness() const {
  if (!has_earlier_) return 0;
  const double stretch = (next_.time - last_.time) / (last_.time - earlier_.time);
  double worst = 0;
  for (std::size_t k = 0; k < next_.inputs.size(); ++k) {
    const double from = last_.inputs[k];
    const double to = next_.inputs[k];
    const auto distance = [range = ranges_[k]](double input) {
      return std::min(std::abs(input - range.below), std::abs(input - range.above));
    };
    const double foreseen = from + stretch * (from - earlier_.inputs[k]);
    const double bend = std::abs(to - foreseen);
    // One that was heading across and has not arrived may have been there, like the distance to a peg in the path.
    const bool turned_away = changes(k, foreseen) && !changes(k, to);
    const double rise = turned_away ? 0 : 0.5 * std::abs(to - from);
    const double allowed = 0.5 * std::max(std::min(distance(from), distance(to)), rise) + noise_;
    if (bend > worst * allowed && !model_.crossings[k].affine_in_time) worst = bend / allowed;
  }
  return worst;
}

std::optional<RootFinder::Crossing> RootFinder::scan(double end, double step) {
  if (model_.crossings.empty()) return std::nullopt;
  for (int samples = 0; last_.time < end; ++samples) {
    // A narrow dip takes few samples to close in on, but noise would take any number.
    const double closest = std::max(samples < 400 ? 0 : step / 4096, 64 * instant(end, step));
    // Nothing tells how smooth the inputs are over the first interval, so it is short.
    const double spacing = std::max(closest, has_earlier_ ? spacing_ : std::min(spacing_ / 4, step / 1024));
    sample(end - last_.time < 1.1 * spacing ? end : last_.time + spacing, next_);
    const double taken = next_.time - last_.time;
    const double rough = roughness();
    if (rough > 1 && spacing > closest && taken > closest) {
      spacing_ = taken / 2;
      continue;
    }
    if (const auto first = first_to_change()) return locate_first(*first, step);
    if (has_earlier_) spacing_ = std::max(spacing_, taken * (rough < 0.05 ? 4 : rough < 0.25 ? 2 : 1));
    // A slope over a mere instant would be noise.
    if (taken > 16 * instant(end, step)) {
      std::swap(earlier_, last_);
      has_earlier_ = true;
    }
    std::swap(last_, next_);
  }
  return std::nullopt;
}

// The Illinois method. What counts is the switch's result, so an input may also come to rest on its threshold;
// secants are of no use there, and every fourth try bisects if the others have gained little.
RootFinder::Crossing RootFinder::locate(std::size_t index, double resolution) {
  const Slot input = model_.crossings[index].input;
  Crossing crossing{last_.time, next_.time};
  double from = last_.inputs[index];
  double to = next_.inputs[index];
  double weight = 1;
  double earlier_width = next_.time - last_.time;
  int last_side = 0;
  for (int attempt = 1; crossing.after - crossing.before > resolution; ++attempt) {
    const double width = crossing.after - crossing.before;
    double fraction = secant_root(index, from, to, weight);
    if (attempt % 4 == 0 && width > 0.25 * std::exchange(earlier_width, width)) fraction = 0.5;
    const double time = crossing.before + std::clamp(fraction * width, resolution / 2, width - resolution / 2);
    inputs_.sample(time, input);
    const int side = changes(index, values_[input]) ? 1 : -1;
    weight = side != last_side ? 1 : side > 0 ? weight / 2 : weight * 2;
    last_side = side;
    (side > 0 ? crossing.after : crossing.before) = time;
    (side > 0 ? to : from) = values_[input];
  }
  return crossing;
}

// One switch at a time, since its input alone is cheap to follow.
RootFinder::Crossing RootFinder::locate_first(std::size_t likely, double step) {
  const double resolution = instant(next_.time, step);
  has_earlier_ = false;
  while (true) {
    const Crossing crossing = locate(likely, resolution);
    if (crossing.before == last_.time) return crossing;
    sample(crossing.before, next_);
    const std::optional<std::size_t> earlier = first_to_change();
    if (!earlier) return crossing;
    likely = *earlier;
  }
}

double next_timed_change(const Model& model, const Schedule& inputs, RunData& data, double after, double span) {
  double first = std::numeric_limits<double>::infinity();
  std::vector<ZeroCrossing> timed;
  std::ranges::copy_if(model.crossings, std::back_inserter(timed), &ZeroCrossing::affine_in_time);
  for (const Slot landmark : model.landmarks) timed.push_back({landmark, landmark, ZeroCrossing::Kind::less, true});
  if (timed.empty()) return first;
  std::vector<double>& values = data.values;
  const double now = values[model.time_slot()];
  const double later = now + std::max(span, std::abs(now));
  values[model.time_slot()] = later;
  inputs.evaluate(values.data());
  std::vector<double> later_inputs(timed.size());
  std::ranges::transform(timed, later_inputs.begin(), [&](const ZeroCrossing& item) { return values[item.input]; });
  values[model.time_slot()] = now;
  inputs.evaluate(values.data());
  for (std::size_t k = 0; k < timed.size(); ++k) {
    const ZeroCrossing& item = timed[k];
    const double slope = (later_inputs[k] - values[item.input]) / (later - now);
    const double level = item.threshold(slope > 0, values.data());
    const double time = now + (level - values[item.input]) / slope;
    if (time > after) first = std::min(first, time);
  }
  return first;
}

}  // namespace couplet::runtime
