#pragma once

#include <optional>
#include <span>
#include <vector>

#include "runtime/simulate/simulation.h"

namespace couplet::runtime {

/// Compares the columns of a run with those of a looser one, point by point, in memory that does not grow with them.
///
/// The difference is mostly the looser run's error, so it bounds that of the other. It is judged against each column's
/// range, which is known only at the end: a column that is off for its range so far is forgiven if that grows enough.
class Comparison {
 public:
  /// The two runs may differ by this fraction of a range: half of the promise, since their errors can be alike.
  static constexpr double allowed_share = 5e-4;

  struct Verdict {
    double error = 0;  ///< The largest difference, as a fraction of its column's range.
    /// If that is too much: the last time up to which all was well, and the column that went wrong first.
    std::optional<double> horizon;
    std::size_t column = 0;
    bool has_diverged = false;  ///< A column has lost its leading digits, and it is not a constant.
  };

  /// `first_ranges` are the ranges of the columns in the first comparison. They are given only once the tolerance is
  /// tight enough to resolve all that can be resolved.
  Comparison(std::size_t columns, double start, std::span<const double> first_ranges, bool is_tightest);

  /// A value that is not finite is passed over.
  void add(double time, std::span<const double> values, std::span<const double> reference);
  /// Takes in what the run has seen between the points.
  void widen(std::span<const double> lowest, std::span<const double> highest);
  void raise_floors(const ColumnFloors& floors, std::uint64_t steps);

  [[nodiscard]] Verdict verdict() const;
  [[nodiscard]] double last_time() const { return last_time_; }
  [[nodiscard]] std::vector<double> ranges() const;

 private:
  struct Column {
    double lowest = HUGE_VAL, highest = -HUGE_VAL;
    double difference = 0;  ///< The largest so far.
    double good_until = HUGE_VAL;
    double resolved_range = 0;                ///< The largest range that it has had while the runs agreed.
    double noise = 0, family = 0, terms = 0;  // as in `ColumnFloors`
    double exact = 0;                         ///< A difference that is only rounding.
    bool may_tighten = false;

    [[nodiscard]] double range() const;
    [[nodiscard]] double exact_difference() const;
    [[nodiscard]] double error() const;
  };

  [[nodiscard]] bool is_constant(std::size_t k) const;

  std::vector<Column> columns_;
  std::span<const double> first_ranges_;
  bool is_tightest_;
  double last_time_;
  double steps_ = 1;
  double magnitude_ = 0;
};

}  // namespace couplet::runtime
