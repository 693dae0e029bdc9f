#pragma once

#include <span>
#include <vector>

#include "runtime/core/run_data.h"

namespace couplet::runtime {

/// The results of the switches that a schedule runs.
class CrossingResults {
 public:
  CrossingResults(const Program& program, const Schedule& live);

  [[nodiscard]] bool empty() const { return slots_.empty(); }
  [[nodiscard]] std::span<const Slot> slots() const { return slots_; }
  void save(const std::vector<double>& values);
  void restore(std::vector<double>& values) const;
  /// Those that differ from what was saved.
  [[nodiscard]] std::vector<Slot> changed(const std::vector<double>& values) const;

 private:
  std::vector<Slot> slots_;
  std::vector<double> saved_;
};

/// Computes by how much some equalities are off.
class Residuals {
 public:
  Residuals(const Program& program, RunData& data, std::vector<Equality> equalities);

  /// False if a residual is not finite. A trial point may lie past the guard of a root or logarithm before its switch
  /// has been found to change; the residuals there are those of the other side, and the switches stay as they were.
  bool compute(double* residuals);
  /// At the point of the last `compute`.
  void differentiate() { data_.differentiate(held_); }

  [[nodiscard]] const Schedule& schedule() const { return held_; }
  [[nodiscard]] std::span<const Equality> equalities() const { return equalities_; }

 private:
  bool subtract_sides(double* residuals) const;
  bool subtract_sides(std::size_t begin, std::size_t end, double* residuals) const;

  RunData& data_;
  std::vector<Equality> equalities_;
  /// For each whole block of equalities, whether both their sides lie in adjacent slots.
  std::vector<bool> is_contiguous_;
  Schedule held_;
  Schedule live_;
  CrossingResults crossings_;
};

}  // namespace couplet::runtime
