#include "runtime/runs/comparison.h"

#include <algorithm>
#include <cmath>

namespace couplet::runtime {
namespace {

/// A member of a family counts as having at least this fraction of the largest range in it.
constexpr double family_share = 1e-6;
/// A difference of this many rounding errors counts as none. The first number is what one step of the reference may
/// leave. The second is what many steps leave, and holds once the tolerance is tight.
constexpr double first_exactness = 256;
constexpr double tight_exactness = 4096;
/// A tighter pair may get the difference down to this fraction of that allowance. It is tried if that would keep the
/// promise.
constexpr double within_reach = 1.0 / 32;
/// The estimate of a step's noise needs this much less of an allowance than the last digit does.
constexpr double noise_share = 1.0 / 64;
/// A column that varies by no more than this many rounding errors is a constant.
constexpr double constant_noise = 1e3;
/// From this error on, the runs do not agree on what a column does.
constexpr double unresolved = 0.02;
/// From this error on, they have nothing in common. Below it, a tighter pair may yet resolve a very small column.
constexpr double unrelated = 0.25;
/// A column on which they do not agree is rounding if it is below this fraction of the largest variable.
constexpr double stray = 1e-12;
/// If the runs did agree over `resolved_share` of its range, the column could also be a small variable in chaotic
/// motion. It is then rounding only below `trace` times the largest variable, which counts as `ordinary_magnitude` at
/// most.
constexpr double resolved_share = 1e-3;
constexpr double trace = 1e-14;
constexpr double ordinary_magnitude = 1e3;
/// The reference errs at most this many times as much; a larger difference is something that the run has missed.
constexpr double most_reference_error = 100;
/// A conserved quantity, such as an energy, has only its drift for a range. It is recognized at a tight tolerance if
/// that drift has shrunk to `shrunk_share` of the first, and is below `drift_share` of its terms or of 1.
constexpr double shrunk_share = 1e-2;
constexpr double drift_share = 1e-6;

}  // namespace

double Comparison::Column::range() const { return std::max({highest - lowest, family_share * family, 0.0}); }

double Comparison::Column::exact_difference() const {
  return may_tighten && allowed_share * range() > within_reach * exact ? 0 : exact;
}

double Comparison::Column::error() const { return difference <= exact_difference() ? 0 : difference / range(); }

Comparison::Comparison(std::size_t columns, double start, std::span<const double> first_ranges, bool is_tightest)
    : columns_(columns, {.may_tighten = first_ranges.empty()}),
      first_ranges_(first_ranges),
      is_tightest_(is_tightest),
      last_time_(start) {}

void Comparison::add(double time, std::span<const double> values, std::span<const double> reference) {
  for (std::size_t k = 0; k < columns_.size(); ++k) {
    const double difference = std::abs(values[k] - reference[k]);
    if (!std::isfinite(difference)) continue;
    Column& column = columns_[k];
    column.lowest = std::min(column.lowest, values[k]);
    column.highest = std::max(column.highest, values[k]);
    column.difference = std::max(column.difference, difference);
    const double range = column.range();
    if (column.difference <= std::max(allowed_share * range, column.exact_difference())) {
      column.good_until = HUGE_VAL;
      column.resolved_range = range;
    } else {
      column.good_until = std::min(column.good_until, last_time_);
    }
  }
  last_time_ = time;
}

void Comparison::widen(std::span<const double> lowest, std::span<const double> highest) {
  for (std::size_t k = 0; k < columns_.size(); ++k) {
    columns_[k].lowest = std::min(columns_[k].lowest, lowest[k]);
    columns_[k].highest = std::max(columns_[k].highest, highest[k]);
  }
}

void Comparison::raise_floors(const ColumnFloors& floors, std::uint64_t steps) {
  steps_ = static_cast<double>(steps + 1);
  magnitude_ = std::max(magnitude_, floors.magnitude);
  for (std::size_t k = 0; k < columns_.size(); ++k) {
    Column& column = columns_[k];
    column.noise = std::max({column.noise, floors.noise[k], floors.digits[k]});
    const double exactness = first_ranges_.empty() ? first_exactness : tight_exactness;
    column.exact = std::max({column.exact, exactness * floors.digits[k], noise_share * exactness * floors.noise[k]});
    column.family = std::max(column.family, floors.family[k]);
    column.terms = std::max(column.terms, floors.terms[k]);
  }
}

// A constant has no range but its own error, so no tolerance could make the runs agree on it.
bool Comparison::is_constant(std::size_t k) const {
  const Column& column = columns_[k];
  const double range = column.range();
  const double noise = constant_noise * column.noise;
  const double size = std::max(range, column.difference / most_reference_error);
  if (size <= noise && column.error() >= unresolved) return true;
  if (first_ranges_.empty() || column.error() < (is_tightest_ ? unresolved : unrelated)) return false;
  // Impacts and linear solutions leave rounding errors in places that the partials do not lead to.
  const bool was_resolved = column.resolved_range > resolved_share * range;
  if (size <= (was_resolved ? trace * std::min(magnitude_, ordinary_magnitude) : stray * magnitude_)) return true;
  // Rounding errors add up from step to step.
  if (range <= steps_ * noise) return true;
  return column.resolved_range <= steps_ * noise && range <= shrunk_share * first_ranges_[k] &&
         size <= drift_share * std::max(column.terms, 1.0);
}

Comparison::Verdict Comparison::verdict() const {
  Verdict verdict;
  for (std::size_t k = 0; k < columns_.size(); ++k) {
    const Column& column = columns_[k];
    const double error = column.error();
    if (error > allowed_share && is_constant(k)) continue;
    verdict.error = std::max(verdict.error, error);
    if (error <= allowed_share) continue;
    const bool is_full_grown = !first_ranges_.empty() && column.range() > shrunk_share * first_ranges_[k];
    verdict.has_diverged |=
        error > unresolved && is_full_grown && column.resolved_range > steps_ * constant_noise * column.noise;
    if (verdict.horizon && *verdict.horizon <= column.good_until) continue;
    verdict.horizon = column.good_until;
    verdict.column = k;
  }
  return verdict;
}

std::vector<double> Comparison::ranges() const {
  std::vector<double> ranges(columns_.size());
  std::ranges::transform(columns_, ranges.begin(), &Column::range);
  return ranges;
}

}  // namespace couplet::runtime
