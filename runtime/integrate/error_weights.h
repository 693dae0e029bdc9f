#pragma once

#include <span>
#include <vector>

#include "runtime/dae/dynamics.h"

namespace couplet::runtime {

/// The error that each unknown may have. All variables follow from the states, by assignments or by solving the
/// constraints, so a state's own tolerance is tightened until those variables meet theirs.
///
/// The algebraic unknowns are solved for wherever they are wanted, so the integrator need only track them roughly. It
/// could not do much better: the current through a tiny resistance jumps with each change of the step.
class ErrorWeights {
 public:
  ErrorWeights(const Model& model, RunData& data, Dynamics& dynamics, Tolerance tolerance);

  /// Takes the sensitivities anew at the run's point.
  void refresh();
  /// The same for a running integrator, which cannot follow a sudden tightening. Its estimate of the last step's
  /// errors, if any, shows how far these cancel in the variables. Returns for how many steps the result will serve.
  std::uint32_t refresh_gradually(std::span<const double> errors);
  /// Gives up some tightening, which may have asked for more than rounding allows. False if none is left.
  bool relax();
  /// The reciprocal of each unknown's allowed error.
  void compute(const double* unknowns, double* weights) const;

 private:
  [[nodiscard]] double own_tolerance(Slot slot) const;
  void scale_small_starts();
  void measure();
  void estimate_rounding();
  [[nodiscard]] double overestimate(std::span<const double> errors);
  void tighten_through_rows();
  void tighten_through_constraints();

  const Model& model_;
  RunData& data_;
  Dynamics& dynamics_;
  Tolerance tolerance_;
  double tightest_relative_;
  double tightest_absolute_;
  std::vector<double> nominals_;  ///< The model's, but less for a variable that starts small and has not yet grown.
  std::vector<Slot> small_starts_;
  Schedule visible_;
  std::vector<double> rounding_;
  std::vector<double> allowed_;
  std::vector<double> adjoints_;
  std::vector<double> caps_;
  double slack_ = 1;  ///< By how much the worst case may be discounted.
  std::uint32_t interval_ = 0;
};

}  // namespace couplet::runtime
