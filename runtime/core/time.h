#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

namespace couplet::runtime {

inline constexpr double epsilon = std::numeric_limits<double>::epsilon();
inline constexpr double infinity = std::numeric_limits<double>::infinity();

/// A time with twice the digits of a double, so that a nanosecond still counts on an axis of Unix seconds.
struct Time {
  double rounded = 0;  ///< Rounded down, so that the time since an instant that a model has stored is never negative.
  double remainder = 0;

  /// By Knuth's two-sum.
  [[nodiscard]] Time operator+(double offset) const {
    const double small = remainder + offset;
    const double sum = rounded + small;
    if (!std::isfinite(sum)) return {sum, 0};
    const double taken = sum - rounded;
    const double rest = (rounded - (sum - taken)) + (small - taken);
    if (rest >= 0) return {sum, rest};
    const double below = std::nextafter(sum, -infinity);
    return {below, rest + (sum - below)};
  }
  [[nodiscard]] double operator-(Time other) const { return (rounded - other.rounded) + (remainder - other.remainder); }

  /// The offset that leads to `later`, or just short of it: a model need not be defined past its stop.
  [[nodiscard]] double offset_to(double later) const {
    const double offset = Time{later} - *this;
    return (*this + offset) - Time{later} > 0 ? offset - 2 * epsilon * (std::abs(offset) + remainder) : offset;
  }
};

/// The relative rounding error that a few operations on a time may add up to.
inline constexpr double time_rounding = 32 * epsilon;

/// No step is shorter than this many instants, or its end could not be told from its start.
inline constexpr double instants_of_shortest_step = 4;

/// Offsets this close to `offset` count as the same instant, within a step of the given length.
[[nodiscard]] inline double instant(double offset, double step = 0) {
  return time_rounding * std::max(std::abs(offset), step);
}

/// The rounding error of a time that a model computes, in a run that began at `start` and takes steps of this length.
[[nodiscard]] inline double timed_window(Time time, double start, double step) {
  constexpr double rounded_operations = 4;  // as in `(time - start) / period`, with its two parameters
  return rounded_operations * epsilon * std::abs(time.rounded) + instant(time - Time{start}, step);
}

}  // namespace couplet::runtime
