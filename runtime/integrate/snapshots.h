#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace couplet::runtime {

/// The unknowns and their rates at one time.
struct Snapshot {
  double time = 0;
  std::vector<double> values;
};

/// The factor of one snapshot in the polynomial through all of them (Lagrange's).
[[nodiscard]] inline double weight_of(std::span<const Snapshot> points, std::size_t index, double time) {
  double weight = 1;
  for (std::size_t k = 0; k < points.size(); ++k) {
    if (k != index) weight *= (time - points[k].time) / (points[index].time - points[k].time);
  }
  return weight;
}

/// Puts the values of that polynomial into the given slots of `values`. A constant stays exactly what it is.
template <class Slots>
void interpolate_snapshots(std::span<const Snapshot> points, double time, const Slots& slots, double* values) {
  for (const auto slot : slots) values[slot] = 0;
  for (std::size_t k = 1; k < points.size(); ++k) {
    const double weight = weight_of(points, k, time);
    for (const auto slot : slots) values[slot] += weight * (points[k].values[slot] - points[0].values[slot]);
  }
  for (const auto slot : slots) values[slot] += points[0].values[slot];
}

/// Of snapshots in the order of their times, the four around this one.
[[nodiscard]] inline std::span<const Snapshot> snapshots_around(std::span<const Snapshot> points, double time) {
  constexpr std::size_t count = 4;
  if (points.size() <= count) return points;
  std::size_t first = 0;
  while (first + count < points.size() && points[first + count / 2].time < time) ++first;
  return points.subspan(first, count);
}

}  // namespace couplet::runtime
