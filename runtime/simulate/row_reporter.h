#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <optional>
#include <span>
#include <vector>

#include "runtime/core/diagnostic.h"
#include "runtime/core/run.h"

namespace couplet::runtime {

/// Knows which row is due next, and hands it to the observer.
class RowReporter {
 public:
  RowReporter(const Model& model, const RunSettings& settings, std::span<const Output> columns,
              const RunObserver& observer)
      : model_(model), settings_(settings), columns_(columns), observer_(observer), row_(columns.size()) {}

  [[nodiscard]] bool done() const { return next_ == count(); }

  [[nodiscard]] double next_time() const {
    if (last_time_) return *last_time_;
    if (!listed().empty()) return listed()[next_];
    const std::size_t last = settings_.rows.points - 1;
    if (next_ == last) return settings_.stop;
    // Multiplying first gives round times where there are any.
    const double span = settings_.stop - settings_.start;
    return settings_.start + span * static_cast<double>(next_) / static_cast<double>(last);
  }

  /// For a run that ends early: leaves one row, at that time.
  void end_at(double time) {
    last_time_ = time;
    next_ = count() - 1;
  }

  [[nodiscard]] std::vector<Slot> slots() const {
    std::vector<Slot> result(columns_.size());
    std::ranges::transform(columns_, result.begin(), &Output::slot);
    return result;
  }

  /// Throws a `RunFailure` if a column is not finite.
  void report(const std::vector<double>& values, RunStatistics& statistics) {
    for (std::size_t k = 0; k < columns_.size(); ++k) {
      const double value = values[columns_[k].slot];
      if (!std::isfinite(value)) throw RunFailure{trace_not_finite(model_, values, columns_[k].slot)};
      row_[k] = (columns_[k].negated ? -value : value) + 0.0;  // adding 0 turns -0 into 0
    }
    const auto start = std::chrono::steady_clock::now();
    observer_.row(next_time(), row_);
    statistics.writing_seconds += seconds_since(start);
    ++next_;
  }

 private:
  [[nodiscard]] std::size_t count() const { return listed().empty() ? settings_.rows.points : listed().size(); }
  [[nodiscard]] const std::vector<double>& listed() const { return settings_.rows.listed; }

  const Model& model_;
  const RunSettings& settings_;
  std::span<const Output> columns_;
  const RunObserver& observer_;
  std::vector<double> row_;
  std::size_t next_ = 0;
  std::optional<double> last_time_;
};

}  // namespace couplet::runtime
