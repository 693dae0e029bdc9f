#pragma once

#include <optional>
#include <span>
#include <vector>

#include "runtime/integrate/dense_output.h"

namespace couplet::runtime {

/// The least and the greatest value that each column has had.
class Extremes {
 public:
  /// `outputs` must cover the columns.
  Extremes(const Model& model, RunData& data, Integrator& integrator, const DenseOutput& outputs,
           std::span<const Output> columns);

  /// From the run's point, where the columns must be evaluated.
  void take_in_point();
  /// Finds the extremes between two offsets in the last step, by branch and bound: an interval is halved while it may
  /// hold a value beyond those known.
  void search(double from, double to);

  [[nodiscard]] std::span<const double> lowest() const { return lowest_; }
  [[nodiscard]] std::span<const double> highest() const { return highest_; }

 private:
  using Values = std::vector<double>;
  struct Interval {
    double from, to;
    Values start, middle, end;
    bool is_resolved;
  };

  [[nodiscard]] double column(std::size_t k) const;
  Values sample(double time);
  [[nodiscard]] bool exceeds(std::size_t k, double low, double high) const;
  [[nodiscard]] bool may_hide_extreme(Interval& interval);
  [[nodiscard]] bool may_bend_to_extreme(const Interval& interval, const Values& early, const Values& late) const;

  const Model& model_;
  RunData& data_;
  Integrator& integrator_;
  const DenseOutput& outputs_;
  std::span<const Output> columns_;
  std::optional<Enclosure> enclosure_;
  Values lowest_, highest_;
};

}  // namespace couplet::runtime
