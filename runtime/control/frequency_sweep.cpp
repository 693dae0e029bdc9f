#include "runtime/control/frequency_sweep.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "runtime/core/numerics.h"

namespace couplet::runtime {
namespace {

/// A step between frequencies is at most this part of the distance to a root, and turns the phase by this many radians.
constexpr double step_share = 0.1;
constexpr double step_turn = 0.3;
/// Relative to the frequency. Only this gets past a root on the imaginary axis.
constexpr double shortest_step = 1e-9;
/// This far past all roots, a gain is within 1e-6 of its asymptote.
constexpr double asymptote_ratio = 1e3;
/// A gain that changes by less than this factor over three such decades has a finite limit.
constexpr double level_ratio = 2;
/// The golden section leaves 1e-8 of the interval, and so the last digits of a smooth maximum.
constexpr int golden_sections = 38;
constexpr int crossing_bisections = 52;
/// A measure that differs from another, or from 0, by no more than this part is the same but for rounding.
constexpr double measure_rounding = 1e-12;
/// Between two samples, a measure passes its extreme sample by less than this.
constexpr double hidden_excess = 0.1;

Margin golden_maximum(double low, double high, const std::function<double(double)>& function) {
  const auto probe = [&](double from, double to) {
    const double frequency = from + golden_fraction * (to - from);
    return Margin{function(frequency), frequency};
  };
  Margin left = probe(high, low);
  Margin right = probe(low, high);
  for (int round = 0; round < golden_sections; ++round) {
    if (left.value > right.value) {
      high = right.frequency;
      right = std::exchange(left, probe(high, low));
    } else {
      low = left.frequency;
      left = std::exchange(right, probe(low, high));
    }
  }
  return left.value > right.value ? left : right;
}

}  // namespace

double nyquist_frequency(double sample_time) { return sample_time > 0 ? std::numbers::pi / sample_time : HUGE_VAL; }

std::pair<double, double> band_of(const Roots& roots) {
  std::pair<double, double> band{0, 0};
  for (const std::complex<double> root : roots) {
    const double size = std::abs(root);
    if (std::isnormal(size)) band = {band.first > 0 ? std::min(band.first, size) : size, std::max(band.second, size)};
  }
  return band;
}

std::vector<double> resolving_frequencies(const Roots& roots, double lowest, double highest, double sample_time) {
  std::vector<double> frequencies;
  for (double frequency = lowest; frequency < highest;) {
    frequencies.push_back(frequency);
    double nearest = frequency;
    double turning = 0;
    for (const std::complex<double> root : roots) {
      turning += sample_time;  // as a delay of one sample, whose root lies infinitely far off
      if (!std::isfinite(root.real())) continue;
      const double distance = std::hypot(root.real(), frequency - root.imag());
      nearest = std::min(nearest, distance);
      if (distance > 0) turning += std::abs(root.real()) / distance / distance;
    }
    frequency += std::max(shortest_step * frequency, std::min(step_share * nearest, step_turn / turning));
  }
  frequencies.push_back(highest);
  return frequencies;
}

std::vector<Margin> local_maxima(std::span<const double> frequencies, std::span<const double> values,
                                 const std::function<double(double)>& function,
                                 const std::function<bool(double)>& matters) {
  std::vector<Margin> maxima;
  const std::size_t last = values.size() - 1;
  // A maximum must stand out of the rounding on both sides, or a level stretch would be full of them.
  std::size_t best = 0;
  bool is_rising = true;
  for (std::size_t k = 1; k <= last + 1; ++k) {
    const double change = k <= last ? values[k] - values[best] : -HUGE_VAL;
    if (is_rising ? change > 0 : change < 0) {
      best = k;
    } else if (k > last || std::abs(change) > measure_rounding * std::max(1.0, std::abs(values[best]))) {
      if (is_rising) maxima.push_back({values[best], frequencies[best]});
      if (is_rising && matters(values[best])) {
        const Margin located =
            golden_maximum(frequencies[best - (best > 0 ? 1 : 0)], frequencies[std::min(best + 1, last)], function);
        if (located.value > values[best]) maxima.back() = located;
      }
      is_rising = !is_rising;
      best = k;
    }
    if (k == last && !is_rising) break;
  }
  return maxima;
}

FrequencySweep::FrequencySweep(const StateSpace& system, Roots more_poles) : resolvent_(system) {
  Roots roots = std::move(more_poles);
  for (const auto pole : continuous_roots(poles_of(system), system.sample_time)) roots.push_back(pole);
  const double nyquist = nyquist_frequency(system.sample_time);
  auto [slowest, fastest] = band_of(roots);
  if (fastest == 0) slowest = fastest = std::min(1.0, nyquist);
  // A zero far from all poles may be rounding, and the gain out there too.
  for (const auto zero : continuous_roots(zeros_of(system), system.sample_time)) roots.push_back(zero);
  const auto [least, greatest] = band_of(roots);
  const double lowest = std::min(nyquist, std::clamp(least, slowest / asymptote_ratio, slowest)) / asymptote_ratio;
  const double highest = std::clamp(greatest, fastest, fastest * asymptote_ratio) * asymptote_ratio;
  frequencies_ = resolving_frequencies(roots, lowest, system.sample_time > 0 ? nyquist : highest, system.sample_time);
  for (const double frequency : frequencies_) gains_.push_back(gain(frequency));

  // At 0 itself, an integrator that is hidden from the input or the output would leave no solution.
  const std::complex<double> below = gain(lowest / asymptote_ratio);
  const double size = std::abs(gains_[0]);
  const double limit = std::abs(below) > level_ratio * size   ? HUGE_VAL
                       : level_ratio * std::abs(below) < size ? 0
                                                              : below.real();
  ends_ = {{limit, 0}, {system.sample_time > 0 ? gains_.back().real() : system.table.back().back(), nyquist}};
}

std::vector<double> FrequencySweep::samples(const Measure& measure) const {
  std::vector<double> values(gains_.size());
  std::ranges::transform(gains_, values.begin(), measure);
  return values;
}

Margin FrequencySweep::peak(const Measure& measure) {
  const std::vector<double> values = samples(measure);
  Margin best{-HUGE_VAL};
  const auto consider = [&](Margin candidate) {
    if (!(candidate.value * (1 - measure_rounding) <= best.value)) best = candidate;
  };
  for (const auto [value, frequency] : ends_) consider({measure(value), frequency});
  const double least = (1 - hidden_excess) * std::ranges::max(values);
  const auto at = [&](double frequency) { return measure(gain(frequency)); };
  std::ranges::for_each(local_maxima(frequencies_, values, at, [&](double value) { return value >= least; }), consider);
  return best;
}

std::vector<double> FrequencySweep::crossings(const Measure& measure) {
  // Two crossings may lie between the same two samples, on either side of an extreme.
  std::vector<Margin> points;
  for (const double sign : {1.0, -1.0}) {
    const auto signed_measure = [&](std::complex<double> value) { return sign * measure(value); };
    const std::vector<double> values = samples(signed_measure);
    const auto at = [&](double frequency) { return signed_measure(gain(frequency)); };
    const auto is_close = [](double value) { return value <= 0 && value > -hidden_excess; };
    for (const auto [value, frequency] : local_maxima(frequencies_, values, at, is_close))
      points.push_back({sign * value, frequency});
    for (std::size_t k = 0; sign > 0 && k < values.size(); ++k) points.push_back({values[k], frequencies_[k]});
  }
  std::erase_if(points, [](Margin point) { return !(std::abs(point.value) > measure_rounding); });
  std::ranges::sort(points, {}, &Margin::frequency);
  std::vector<double> found;
  for (std::size_t k = 1; k < points.size(); ++k) {
    const bool was_positive = points[k - 1].value > 0;
    if (was_positive == (points[k].value > 0)) continue;
    const auto is_before = [&](double frequency) { return (measure(gain(frequency)) > 0) == was_positive; };
    found.push_back(bisect({points[k - 1].frequency, points[k].frequency}, crossing_bisections, is_before).outside);
  }
  return found;
}

}  // namespace couplet::runtime
