#pragma once

#include <span>
#include <vector>

#include "runtime/dae/dynamics.h"

namespace couplet::runtime {

/// Propagates small errors through the model, to first order and with the constraints kept.
class Perturbation {
 public:
  Perturbation(const Model& model, RunData& data, Dynamics& dynamics)
      : model_(model), data_(data), dynamics_(dynamics) {}

  /// The rows that these slots and the integrator's equations need, whichever states are chosen.
  [[nodiscard]] static Schedule schedule_for(const Model& model, std::vector<Slot> slots);

  /// Takes the derivatives of such a schedule at the run's point. The functions below need that.
  void linearize(const Schedule& schedule);
  /// False if there are no constraints.
  [[nodiscard]] bool has_factors() const { return has_factors_; }

  /// The size of the error in each of the `wanted` slots, if the states have errors of the given sizes, one for each
  /// unknown, and the rows add their `rounding`, if that is not empty.
  [[nodiscard]] std::vector<double> errors_in(std::span<const Slot> wanted, std::span<const double> state_errors,
                                              std::span<const double> rounding);

  /// Turns errors in the integrator's residuals into those that they leave in the unknowns over an explicit step.
  void integrate(std::vector<double>& errors, double step);

  /// The errors in the integrator's residuals if the first slots have errors of these sizes, with the signs of a
  /// pattern, and the rows of those residuals add their `rounding`.
  [[nodiscard]] std::vector<double> residual_errors(std::span<const double> sizes, std::span<const double> rounding,
                                                    int pattern);
  /// The same for the constraints alone, as if nothing cancelled within each.
  [[nodiscard]] std::vector<double> constraint_bounds(std::span<const double> sizes, int pattern);

 private:
  /// Gives the implicit unknowns the changes that cancel these residuals of the constraints.
  void correct(std::vector<double> misses);
  [[nodiscard]] std::vector<double> misses_of(std::span<const Equality> equalities) const;

  const Model& model_;
  RunData& data_;
  Dynamics& dynamics_;
  const Schedule* schedule_ = nullptr;
  bool has_factors_ = false;
  std::vector<double> changes_;
};

}  // namespace couplet::runtime
