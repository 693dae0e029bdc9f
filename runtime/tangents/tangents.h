#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "runtime/dae/tangent.h"
#include "runtime/tangents/refusal.h"

namespace couplet::runtime {

/// The first-order changes of all of a run's slots in several directions at once. The model's kernels must give their
/// partial derivatives by the parameters too.
///
/// The changes of the states, the discrete values, the time and the parameters are given. Those of the rest follow.
class Tangents {
 public:
  /// `schedule` covers the constraints, the rates and all else whose changes are read. It must outlive this.
  Tangents(const Model& run_model, RunData& run_data, Dynamics& run_dynamics, const Schedule& schedule,
           std::size_t width);
  /// The same changes, and `more` directions in which nothing changes yet.
  [[nodiscard]] Tangents widened(std::size_t more) const;

  [[nodiscard]] std::size_t width() const { return width_; }
  [[nodiscard]] std::span<double> operator[](Slot slot) { return {&changes_[slot * width_], width_}; }
  [[nodiscard]] std::span<const double> operator[](Slot slot) const { return {&changes_[slot * width_], width_}; }
  /// For a parameter's slot, use this and not the operator.
  void seed(Slot slot, std::size_t direction, double change);

  /// Evaluates the rows at the run's point, and takes their partial derivatives.
  void linearize(const Schedule& schedule);
  /// The same for the whole schedule, and for the constraints. `other_kernels` may give the partial derivatives.
  void linearize(std::span<const Kernel> other_kernels = {});
  /// After `linearize()`: finds the changes that follow from the given ones.
  void complete();
  /// After `linearize(schedule)`: one step of Newton's method, which is exact. It adds to the changes of the `columns`
  /// what makes the equalities hold, and leaves that in `corrections`, column by column. False if they are singular.
  [[nodiscard]] bool correct(const Schedule& schedule, Jacobian& jacobian, std::span<const Equality> equalities,
                             std::span<const Jacobian::Column> columns, double rate_factor);
  [[nodiscard]] std::span<const double> corrections(std::size_t column) const {
    return {&corrections_[column * width_], width_};
  }
  /// Passes the changes through the rows.
  void sweep(const Schedule& schedule);
  [[nodiscard]] const double* partials() const { return partials_.data(); }

  [[nodiscard]] Refusal refusal(Refusal::Kind kind, std::optional<std::size_t> parameter = {},
                                std::vector<EquationRef> equations = {}) const;
  /// Solves the run's implicit part anew, after its values have been changed for a trial.
  void solve_point();

  const Model& model;
  RunData& data;
  Dynamics& dynamics;

 private:
  void add_solution(Jacobian& jacobian, std::span<const Equality> equalities,
                    std::span<const Jacobian::Column> columns);

  const Schedule& schedule_;
  std::size_t width_;
  std::vector<double> changes_;
  std::vector<double> partials_;
  std::vector<std::uint8_t> may_change_;  ///< For each slot: it is no parameter, or has a seed.
  std::vector<Jacobian::Column> implicit_;
  std::optional<Jacobian> constraints_;
  std::vector<double> corrections_;
  std::vector<double> misses_;
};

/// Puts the run's values back when it goes out of scope.
class SavedPoint {
 public:
  /// The parameters stay, and may have long tables among them.
  explicit SavedPoint(const Tangents& tangents)
      : data_(tangents.data), values_(data_.values.begin(), data_.values.begin() + tangents.model.first_parameter()) {}
  SavedPoint(const SavedPoint&) = delete;
  SavedPoint& operator=(const SavedPoint&) = delete;
  ~SavedPoint() { restore(); }

  void restore() { std::ranges::copy(values_, data_.values.begin()); }
  [[nodiscard]] double operator[](Slot slot) const {
    return slot < values_.size() ? values_[slot] : data_.values[slot];
  }

 private:
  RunData& data_;
  std::vector<double> values_;
};

}  // namespace couplet::runtime
