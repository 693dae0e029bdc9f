#include "tools/fit/starts.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

namespace couplet::fitting {
namespace {

/// A range that ends at 0 says nothing of the order of magnitude, so every other point covers this many powers of ten.
constexpr double decades_above_zero = 6;
/// Towards an infinite end, the points reach this many times as far as the first.
constexpr double reach_of_open_range = 100;

double between(double low, double high, double share) {
  if (low * high <= 0) return std::lerp(low, high, share);
  return std::clamp(low * std::pow(high / low, share), low, high);
}

double place_in(const Range& range, double first, double share, bool is_logarithmic) {
  double low = range.low;
  double high = range.high;
  const double size = scale_of(first, range);
  if (std::isinf(high)) high = first < 0 ? first / reach_of_open_range : reach_of_open_range * size;
  if (std::isinf(low)) low = first > 0 ? first / reach_of_open_range : -reach_of_open_range * size;
  if (is_logarithmic && low == 0) low = high * std::pow(10, -decades_above_zero);
  if (is_logarithmic && high == 0) high = low * std::pow(10, -decades_above_zero);
  return between(low, high, share);
}

}  // namespace

double middle_of(double low, double high) {
  if (std::isfinite(low) && std::isfinite(high)) return between(low, high, 0.5);
  return low >= 1 ? 2 * low : high <= 1 ? high - std::max(std::abs(high), 1.0) : 1;
}

std::vector<Vector> spread_starts(std::span<const Range> ranges, const Vector& first, std::size_t count) {
  std::mt19937_64 random;  // the standard fixes its numbers, unlike those of `std::shuffle`
  std::vector<Vector> starts(count);
  std::vector<std::size_t> cells(count);
  std::iota(cells.begin(), cells.end(), 0);
  for (std::size_t k = 0; k < ranges.size(); ++k) {
    for (std::size_t left = count; left > 1; --left) std::swap(cells[left - 1], cells[random() % left]);
    for (std::size_t start = 0; start < count; ++start) {
      const double share = (static_cast<double>(cells[start]) + 0.5) / static_cast<double>(count);
      starts[start].push_back(place_in(ranges[k], first[k], share, start % 2 == 0));
    }
  }
  return starts;
}

}  // namespace couplet::fitting
