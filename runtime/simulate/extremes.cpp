#include "runtime/simulate/extremes.h"

#include <algorithm>
#include <cmath>

namespace couplet::runtime {
namespace {

/// An extreme is sought to this fraction of its column's range, or else to this fraction of its size.
constexpr double precision = 1e-7;
constexpr double rounding = 1e-14;
/// The enclosure gives only a bound. For a signal that repeats its peaks, that would never get below `precision`, so it
/// has this looser one.
constexpr double hidden_precision = 1e-4;
/// A column that is all noise would be halved without end. This many halvings in one step resolve a thousand peaks.
constexpr int most_smooth_halvings = 64;
constexpr int most_halvings = 20'000;

}  // namespace

Extremes::Extremes(const Model& model, RunData& data, Integrator& integrator, const DenseOutput& outputs,
                   std::span<const Output> columns)
    : model_(model),
      data_(data),
      integrator_(integrator),
      outputs_(outputs),
      columns_(columns),
      lowest_(columns.size(), infinity),
      highest_(columns.size(), -infinity) {}

double Extremes::column(std::size_t k) const { return columns_[k].value_in(data_.values.data()); }

void Extremes::take_in_point() {
  for (std::size_t k = 0; k < columns_.size(); ++k) {
    const double value = column(k);
    if (!std::isfinite(value)) continue;
    lowest_[k] = std::min(lowest_[k], value);
    highest_[k] = std::max(highest_[k], value);
  }
}

Extremes::Values Extremes::sample(double time) {
  Values values(columns_.size(), std::nan(""));
  if (!outputs_.sample(time)) return values;
  take_in_point();
  for (std::size_t k = 0; k < values.size(); ++k) values[k] = column(k);
  return values;
}

bool Extremes::exceeds(std::size_t k, double low, double high) const {
  const double margin = precision * (highest_[k] - lowest_[k]) + rounding * std::abs(highest_[k]);
  return low < lowest_[k] - margin || high > highest_[k] + margin;
}

bool Extremes::may_hide_extreme(Interval& interval) {
  interval.is_resolved =
      interval.is_resolved || enclosure_->is_resolved(integrator_.method(), interval.from, interval.to);
  if (interval.is_resolved) return false;
  enclosure_->enclose(integrator_.method(), interval.from, interval.to);
  for (std::size_t k = 0; k < columns_.size(); ++k) {
    const SampledRange range = (*enclosure_)[columns_[k].slot];
    if (!(range.hidden > hidden_precision * (highest_[k] - lowest_[k]))) continue;
    if (columns_[k].negated ? exceeds(k, -range.high, -range.low) : exceeds(k, range.low, range.high)) return true;
  }
  return false;
}

bool Extremes::may_bend_to_extreme(const Interval& interval, const Values& early, const Values& late) const {
  for (std::size_t k = 0; k < columns_.size(); ++k) {
    const SampledRange range =
        SampledRange::through({interval.start[k], early[k], interval.middle[k], late[k], interval.end[k]});
    if (exceeds(k, range.low, range.high)) return true;
  }
  return false;
}

void Extremes::search(double from, double to) {
  if (!(from < to) || columns_.empty()) return;
  if (!enclosure_) enclosure_.emplace(model_, data_, outputs_.schedule());
  std::vector<Interval> open{{from, to, sample(from), sample((from + to) / 2), sample(to), false}};
  int smooth_halvings_left = most_smooth_halvings;
  for (int halvings = 0; !open.empty() && halvings < most_halvings; ++halvings) {
    Interval interval = std::move(open.back());
    open.pop_back();
    const double middle = (interval.from + interval.to) / 2;
    if (middle - interval.from < instant(to, to - from)) continue;
    Values early = sample((interval.from + middle) / 2);
    Values late = sample((middle + interval.to) / 2);
    if (may_hide_extreme(interval)) {
      smooth_halvings_left += most_smooth_halvings;
    } else if (!may_bend_to_extreme(interval, early, late) || --smooth_halvings_left < 0) {
      continue;
    }
    open.push_back(
        {middle, interval.to, interval.middle, std::move(late), std::move(interval.end), interval.is_resolved});
    open.push_back({interval.from, middle, std::move(interval.start), std::move(early), std::move(interval.middle),
                    interval.is_resolved});
  }
}

}  // namespace couplet::runtime
