#include "tools/compare/differences.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <functional>
#include <span>

namespace couplet::compare {
namespace {

/// A variable that hardly moves is measured against this share of its size, or its rounding would count as its range.
constexpr double least_share_of_size = 1e-3;
/// Times that differ by less than this share of the span are one, since files round them.
constexpr double rounding_share_of_span = 1e-9;

/// The rows from `first` to before `end`.
struct RowRange {
  std::size_t first, end;

  [[nodiscard]] std::size_t size() const { return end - first; }
};

RowRange rows_within(const Trace& trace, double from, double until) {
  const auto first = std::ranges::lower_bound(trace.times, from);
  const auto end = std::upper_bound(first, trace.times.end(), until);
  return {static_cast<std::size_t>(first - trace.times.begin()), static_cast<std::size_t>(end - trace.times.begin())};
}

/// The extreme of the rows in a window that only moves forward, by a monotonic queue.
template <class IsBetter>
class SlidingExtreme {
 public:
  explicit SlidingExtreme(std::span<const double> values) : values_(values) {}

  /// `edge` if that is better, or if the window has no row.
  double of(RowRange window, double edge) {
    for (; next_ < window.end; ++next_) {
      while (!queue_.empty() && !IsBetter()(values_[queue_.back()], values_[next_])) queue_.pop_back();
      queue_.push_back(next_);
    }
    while (!queue_.empty() && queue_.front() < window.first) queue_.pop_front();
    return queue_.empty() || IsBetter()(edge, values_[queue_.front()]) ? edge : values_[queue_.front()];
  }

 private:
  std::span<const double> values_;
  std::deque<std::size_t> queue_;
  std::size_t next_ = 0;
};

double allowed_difference(std::span<const double> reference, const Tolerances& tolerances) {
  const auto [low, high] = std::ranges::minmax(reference);
  return tolerances.absolute + tolerances.relative * std::max(high - low, least_share_of_size * std::max(high, -low));
}

void summarize(Verdict& verdict) {
  const auto& [times, differences] = verdict.differences;
  for (std::size_t row = 0; row < times.size(); ++row) {
    const double size = std::abs(differences[row]);
    verdict.root_mean_square = std::hypot(verdict.root_mean_square, size / std::sqrt(times.size()));
    if (row == 0 || size > std::abs(verdict.largest)) {
      verdict.largest = differences[row];
      verdict.largest_at = times[row];
    }
    if (size > verdict.allowed && verdict.rows_outside++ == 0) verdict.first_outside = times[row];
  }
}

}  // namespace

double Trace::at(double time) const {
  if (times.empty() || time < times.front() || time > times.back()) return std::nan("");
  const auto row = static_cast<std::size_t>(std::ranges::upper_bound(times, time) - times.begin()) - 1;
  if (times[row] == time) return values[row];
  return std::lerp(values[row], values[row + 1], (time - times[row]) / (times[row + 1] - times[row]));
}

Verdict judge(const TracePair& pair, const Tolerances& tolerances) {
  const auto& [name, unit, result, reference] = pair;
  Verdict verdict;
  const RowRange wanted = rows_within(reference, tolerances.start, tolerances.stop);
  if (wanted.size() == 0) return verdict;
  verdict.allowed = allowed_difference(std::span(reference.values).subspan(wanted.first, wanted.size()), tolerances);
  const double first = reference.times[wanted.first];
  const double last = reference.times[wanted.end - 1];
  const double rounding = rounding_share_of_span * (last - first);
  const double reach = rounding + tolerances.time;
  if (result.times.empty() || first < result.times.front() - reach) {
    verdict.first_uncovered = first;
  } else if (last > result.times.back() + reach) {
    verdict.first_uncovered = std::max(first, *std::ranges::upper_bound(reference.times, result.times.back() + reach));
  }
  if (result.times.empty()) return verdict;

  const double from = std::max(first, result.times.front()) - rounding;
  const double until = std::min(last, result.times.back()) + rounding;
  const RowRange of_result = rows_within(result, from, until);
  const RowRange of_reference = rows_within(reference, from, until);
  const bool is_at_reference = of_reference.size() <= of_result.size() || of_result.size() == 0;
  const Trace& sparse = is_at_reference ? reference : result;
  const Trace& dense = is_at_reference ? result : reference;
  const RowRange rows = is_at_reference ? of_reference : of_result;
  const auto dense_at = [&](double time) {
    return dense.at(std::clamp(time, dense.times.front(), dense.times.back()));
  };
  SlidingExtreme<std::less<>> lowest(dense.values);
  SlidingExtreme<std::greater<>> highest(dense.values);
  for (std::size_t row = rows.first; row < rows.end; ++row) {
    const double time = sparse.times[row];
    const RowRange window = rows_within(dense, time - reach, time + reach);
    const auto [low, high] = std::minmax({dense_at(time - tolerances.time), dense_at(time + tolerances.time)});
    const double value = sparse.values[row];
    const double excess = value - std::clamp(value, lowest.of(window, low), highest.of(window, high));
    verdict.differences.times.push_back(time);
    verdict.differences.values.push_back((is_at_reference ? -excess : excess) + 0.0);
    verdict.is_interpolated |= std::abs(excess) > verdict.allowed && window.size() == 0;
  }
  summarize(verdict);
  return verdict;
}

}  // namespace couplet::compare
