#include "runtime/events/root_finder.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "runtime/core/rounding.h"
#include "runtime/core/sweeps.h"

namespace couplet::runtime {
namespace {

/// Variations of an input below this fraction of the tolerance, or below `noise_margin` rounding errors, need not be
/// resolved. An input that reads the implicit part is only as accurate as Newton's method leaves it.
constexpr double negligible_share = 1e-6;
constexpr double negligible_implicit_share = 1e-3;
constexpr double noise_margin = 16;
/// An input that has moved less than this fraction of its range has not really left its threshold.
constexpr double faint_share = 1e-6;
/// A narrow dip takes few samples to close in on, but noise would take any number. So at `suspicious_samples` in one
/// scan the noise is measured, from `many_samples` on they keep `closest_share` of a step apart, and at `most_samples`
/// the scan returns.
constexpr int suspicious_samples = 100;
constexpr int many_samples = 400;
constexpr int most_samples = 20'000;
constexpr double closest_share = 1.0 / 4096;
/// Nothing tells how smooth the inputs are over the first interval, so it is only this fraction of a step.
constexpr double first_share = 1.0 / 1024;
/// Crossings of states count as simultaneous within the rounding of the elapsed time, but at most this much of a step.
constexpr double simultaneous_share = 1e-7;
/// Samples are at least this many instants apart, or their differences would be rounding.
constexpr double instants_between_samples = 64;
/// The last interval may be this much longer than the others, so that no sliver is left before the end.
constexpr double last_interval_ratio = 1.1;
/// The roughness goes with the square of the spacing. Below these values it stays under 1 at twice and at four times
/// the spacing.
constexpr double smooth_enough_to_double = 0.25;
constexpr double smooth_enough_to_quadruple = 0.05;
/// The Illinois method bisects if this many tries have not cut the bracket to this share, as two bisections would.
constexpr int tries_between_bisections = 4;
constexpr double expected_narrowing = 0.25;

}  // namespace

RootFinder::RootFinder(const Model& model, RunData& data, Dynamics& dynamics, Integrator& integrator,
                       Tolerance tolerance, IsPlain is_plain)
    : model_(model),
      data_(data),
      integrator_(integrator),
      tolerance_(tolerance),
      is_plain_(std::move(is_plain)),
      input_slots_(model.crossing_inputs()),
      inputs_(model, data, dynamics, integrator, input_slots_),
      perturbation_(model, data, dynamics),
      tracked_(model.crossings.size()),
      reads_implicit_part_(dynamics.reads_implicit_part(inputs_.schedule())),
      negligible_share_(reads_implicit_part_ ? negligible_implicit_share : negligible_share) {
  data.crossing_scales.resize(tracked_.size());
  for (Point* point : {&earlier_, &last_, &next_}) point->inputs.resize(tracked_.size());
  if (!inputs_.schedule().needs(model.time_slot())) return;
  std::vector<bool> reads_time(values_.size());
  reads_time[model.time_slot()] = true;
  for (const Row row : inputs_.schedule().rows()) {
    reads_time[model.program.target(row)] = model.program.reads_any(row, reads_time);
  }
  for (std::size_t k = 0; k < tracked_.size(); ++k) tracked_[k].reads_time = reads_time[input_slots_[k]];
}

double RootFinder::timed_window(double offset) const {
  return runtime::timed_window(data_.origin + offset, data_.start, integrator_.last_step());
}

void RootFinder::read(Point& point) const {
  point.time = data_.offset;
  std::ranges::transform(input_slots_, point.inputs.begin(),
                         [values = values_.data()](Slot slot) { return values[slot]; });
}

void RootFinder::sample(double time, Point& point) const {
  inputs_.sample(time);
  read(point);
}

void RootFinder::take_in(const Point& point) {
  for (std::size_t k = 0; k < tracked_.size(); ++k) take_in(k, point.inputs[k]);
}

void RootFinder::restart() {
  // With polynomials, the scan itself records the inputs' ranges. An input's swing then counts from the last change of
  // its own result.
  const bool has_polynomials = integrator_.method().polynomials() != nullptr;
  last_.time = data_.offset;
  if (!has_polynomials) {
    data_.evaluate(inputs_.schedule());
    read(last_);
  }
  has_earlier_ = false;
  widened_in_.reset();
  for (std::size_t k = 0; k < tracked_.size(); ++k) {
    const ZeroCrossing& item = model_.crossings[k];
    Tracked& tracked = tracked_[k];
    if (!has_polynomials) tracked.lowest = tracked.highest = last_.inputs[k];
    const double band = item.band == no_slot ? 0 : values_[item.band];
    if (values_[item.result] == tracked.result && band == tracked.band && tracked.widening_so_far == 0) continue;
    if (has_polynomials) tracked = {.least_rounding = tracked.least_rounding, .reads_time = tracked.reads_time};
    tracked.widening_so_far = 0;
    tracked.result = values_[item.result];
    tracked.band = band;
    tracked.below = item.threshold(false, values_.data());
    tracked.above = item.threshold(true, values_.data());
    if (item.kind != ZeroCrossing::Kind::less && item.kind != ZeroCrossing::Kind::less_equal) continue;
    tracked.below = tracked.result == 0 ? band : tracked.result == 1 ? -infinity : -band;
    tracked.above = tracked.result == 1 ? -band : tracked.result == 0 ? infinity : band;
  }
}

void RootFinder::measure_rounding() {
  if (!with_constraints_) with_constraints_ = Perturbation::schedule_for(model_, input_slots_);
  integrator_.interpolate(last_.time);
  perturbation_.linearize(*with_constraints_);
  std::vector<double> state_errors = data_.noise;
  for (Slot k = 0; k < model_.unknown_count; ++k) state_errors[k] += epsilon * std::abs(values_[k]);
  const std::vector<double> errors = perturbation_.errors_in(
      input_slots_, state_errors, rounding_of_rows(model_.program, *with_constraints_, values_));
  for (std::size_t k = 0; k < errors.size(); ++k) {
    data_.crossing_scales[k].rounding = std::max(noise_margin * errors[k], tracked_[k].least_rounding);
  }
}

void RootFinder::raise_noise_floor(std::size_t index, double scale) {
  const double rounding = std::max(data_.crossing_scales[index].rounding, tracked_[index].least_rounding);
  tracked_[index].least_rounding =
      std::min({noise_margin * rounding, tolerance_.absolute, tolerance_.relative * scale});
}

// Moves the thresholds out of the noise, once in a step, and returns whether it has. The input of a diode that carries
// no current is all noise, whichever result it has.
bool RootFinder::widen_thresholds(std::size_t changed) {
  const auto [range, rounding] = data_.crossing_scales[changed];
  const bool is_close = tracked_[changed].distance(next_.inputs[changed]) <= faint_share * range + rounding;
  if (!reads_implicit_part_ || !(is_close || tracked_[changed].least_rounding > 0) ||
      std::exchange(widened_in_, integrator_.time()) == integrator_.time())
    return false;
  measure_rounding();
  // Newton's method may leave the last digit of an unknown's range, also where all that is left is 0.
  std::vector<double> last_digits(values_.size());
  for (Slot k = 0; k < model_.unknown_count; ++k) last_digits[k] = epsilon * data_.ranges[k];
  propagate_bounds(model_.program, *with_constraints_, data_.partials.data(), last_digits.data());
  for (std::size_t k = 0; k < tracked_.size(); ++k) {
    Tracked& tracked = tracked_[k];
    const ZeroCrossing& item = model_.crossings[k];
    if (item.affine_in_time || item.kind > ZeroCrossing::Kind::less_equal || tracked.band > 0) continue;
    Scale& scale = data_.crossing_scales[k];
    if (std::isfinite(last_digits[item.input]))
      scale.rounding =
          std::max(scale.rounding, noise_margin * std::min(last_digits[item.input], epsilon * scale.range));
    const double widening = std::max(scale.rounding - tracked.widening_so_far, 0.0);
    tracked.widening_so_far += widening;
    tracked.below -= widening;
    tracked.above += widening;
  }
  return true;
}

inline double RootFinder::noise(std::size_t index) const {
  const auto [range, rounding] = data_.crossing_scales[index];
  return negligible_share_ * std::min(tolerance_.absolute, tolerance_.relative * range) + rounding;
}

/// Where the secant meets the threshold, as a fraction of the way. `weight` is the Illinois method's factor on the
/// first end.
double RootFinder::secant_root(std::size_t index, double from, double to, double weight) const {
  const Tracked& tracked = tracked_[index];
  const double level = std::abs(to - tracked.below) < std::abs(to - tracked.above) ? tracked.below : tracked.above;
  const double near = weight * (from - level);
  const double fraction = near / (near - (to - level));
  return fraction >= 0 && fraction <= 1 ? fraction : 0.5;
}

/// Of those that have changed at the next point, the one that seems to have done so first.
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
  const double step_ratio = (next_.time - last_.time) / (last_.time - earlier_.time);
  double worst = 0;
  for (std::size_t k = 0; k < next_.inputs.size(); ++k) {
    const double from = last_.inputs[k];
    const double to = next_.inputs[k];
    const double foreseen = from + step_ratio * (from - earlier_.inputs[k]);
    const double bend = std::abs(to - foreseen);
    // An input that was heading for its threshold and has turned away may have touched it, as the distance to a small
    // obstacle does.
    const bool turned_away = changes(k, foreseen) && !changes(k, to);
    const double rise = turned_away ? 0 : 0.5 * std::abs(to - from);
    const double allowed =
        0.5 * std::max(std::min(tracked_[k].distance(from), tracked_[k].distance(to)), rise) + noise(k);
    if (bend > worst * allowed && !model_.crossings[k].affine_in_time) worst = bend / allowed;
  }
  return worst;
}

bool RootFinder::may_hide_crossing(double from, double to) {
  enclosure_.enclose(integrator_.method(), from, to);
  for (std::size_t k = 0; k < tracked_.size(); ++k) {
    const SampledRange input = enclosure_[input_slots_[k]];
    if (input.hidden > noise(k) && (changes(k, input.low) || changes(k, input.high))) return true;
  }
  return false;
}

std::optional<RootFinder::Crossing> RootFinder::scan(double end) {
  if (has_reached(end)) return std::nullopt;
  if (PolynomialStep* polynomials = integrator_.method().polynomials()) return scan_polynomials(*polynomials, end);
  const double step = integrator_.last_step();
  const double shortest = instants_between_samples * instant(end, std::max(step, end - last_.time));
  const bool is_resolved = enclosure_.is_resolved(integrator_.method(), last_.time, end);
  for (int samples = 0; last_.time < end && samples < most_samples; ++samples) {
    if (samples == suspicious_samples) measure_rounding();
    const double closest = std::max(samples < many_samples ? 0 : closest_share * step, shortest);
    const double first = std::min(spacing_ / 4, first_share * std::max(step, end - last_.time));
    double spacing = std::max(closest, has_earlier_ ? spacing_ : first);
    const auto next_time = [&] {
      return end - last_.time < last_interval_ratio * spacing ? end : last_.time + spacing;
    };
    while (!is_resolved && spacing > shortest && may_hide_crossing(last_.time, next_time())) {
      spacing_ = spacing = (next_time() - last_.time) / 2;
    }
    sample(next_time(), next_);
    const double taken = next_.time - last_.time;
    const double rough = roughness();
    if (rough > 1 && spacing > closest && taken > closest) {
      spacing_ = taken / 2;
      continue;
    }
    std::optional<std::size_t> changed = first_to_change();
    if (changed && widen_thresholds(*changed)) changed = first_to_change();
    if (changed) return locate_first(*changed, step);
    take_in(next_);
    const double growth = rough < smooth_enough_to_quadruple ? 4 : rough < smooth_enough_to_double ? 2 : 1;
    if (has_earlier_) spacing_ = std::max(spacing_, taken * growth);
    // A slope over a mere instant would be noise.
    if (taken > shortest / 4) {
      std::swap(earlier_, last_);
      has_earlier_ = true;
    }
    std::swap(last_, next_);
  }
  return std::nullopt;
}

// The Illinois method. It brackets the change of the result, since an input may also come to rest on its threshold.
// Secants are of no use there, so it falls back on bisection.
RootFinder::Crossing RootFinder::locate(std::size_t index, double resolution) {
  Crossing crossing{last_.time, next_.time, resolution, false, index};
  double from = last_.inputs[index];
  double to = next_.inputs[index];
  double weight = 1;
  double earlier_width = next_.time - last_.time;
  int last_side = 0;
  for (int attempt = 1; crossing.after - crossing.before > resolution; ++attempt) {
    const double width = crossing.after - crossing.before;
    double fraction = secant_root(index, from, to, weight);
    if (attempt % tries_between_bisections == 0 && width > expected_narrowing * std::exchange(earlier_width, width))
      fraction = 0.5;
    const double time = crossing.before + std::clamp(fraction * width, resolution / 2, width - resolution / 2);
    const double input = sample_one(index, time);
    const int side = changes(index, input) ? 1 : -1;
    weight = side != last_side ? 1 : side > 0 ? weight / 2 : weight * 2;
    last_side = side;
    (side > 0 ? crossing.after : crossing.before) = time;
    (side > 0 ? to : from) = input;
  }
  return crossing;
}

double RootFinder::resolution_at(double time, double step) const {
  const double elapsed = (data_.origin + time) - Time{data_.start};
  return std::max(instant(time, step), std::min(instant(elapsed), simultaneous_share * step));
}

void RootFinder::judge_swing(Crossing& crossing) {
  // The noise changes slowly, so it is measured ever more rarely.
  if (std::has_single_bit(++crossings_found_)) measure_rounding();
  const auto [range, rounding] = data_.crossing_scales[crossing.index];
  crossing.swing = tracked_[crossing.index].highest - tracked_[crossing.index].lowest;
  crossing.is_faint = !(crossing.swing > faint_share * range + rounding);
}

// One crossing at a time, since its input alone is cheap to follow.
RootFinder::Crossing RootFinder::locate_first(std::size_t likely, double step) {
  const double resolution = resolution_at(next_.time, step);
  has_earlier_ = false;
  Crossing crossing = locate(likely, resolution);
  while (crossing.before != last_.time) {
    sample(crossing.before, next_);
    const std::optional<std::size_t> earlier = first_to_change();
    if (!earlier) {
      take_in(next_);
      break;
    }
    likely = *earlier;
    crossing = locate(likely, resolution);
  }
  if (tracked_[likely].reads_time) crossing.window = timed_window(crossing.after);
  if (!model_.crossings[likely].affine_in_time) judge_swing(crossing);
  return crossing;
}

}  // namespace couplet::runtime
