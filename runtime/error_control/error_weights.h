#pragma once

#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "runtime/core/run.h"
#include "runtime/dae/perturbation.h"
#include "runtime/error_control/scales.h"

namespace couplet::runtime {

/// The error that each unknown may have in a step. It is the least of:
///
/// - `rtol` times the unknown's scale;
/// - `rtol` times its size, plus `atol` times its nominal value;
/// - what lets the variables that follow from it meet that second bound too.
///
/// Its floor is what the equations carry into the unknown in one step: rounding noise, and the errors of the others.
/// Without that floor, an unknown whose true value is 0 would be measured against its own errors.
///
/// The algebraic unknowns are solved for wherever they are wanted, so the integrator need only track them roughly. It
/// could not do much better: the current through a tiny resistance jumps with each change of the step.
class ErrorWeights {
 public:
  /// Turns errors in the integrator's residuals into those that they leave in the unknowns over a step.
  using StepResponse = std::function<void(std::vector<double>& errors)>;

  ErrorWeights(const Model& model, RunData& data, Dynamics& dynamics, const RunSettings& settings);

  [[nodiscard]] Scales& scales() { return scales_; }
  [[nodiscard]] Perturbation& perturbation() { return perturbation_; }
  [[nodiscard]] Tolerance tolerance() const { return tolerance_; }
  void set_tolerance(Tolerance tolerance) { tolerance_ = tolerance; }

  /// Takes the derivatives at the run's point. The measurements, the refreshes and `perturbation` need them.
  void linearize() { perturbation_.linearize(visible_); }
  void measure_noise(const StepResponse& response);
  void measure_carried_errors(const StepResponse& response);
  /// Lifts the limit on the noise that a state's floor allows for. This is for after a failure, when shorter steps have
  /// not kept the noise down, as in a stiff state that follows a noisy input.
  void allow_for_all_noise();
  /// `Scales::expect`, but limited if the change is implausibly large. Returns whether it was taken in full.
  bool expect(Slot unknown, double change);
  /// Whether the weights are too loose to vouch for a solution of nonlinear constraints: an algebraic unknown is lost
  /// in noise, or since the last call an unknown at rest was expected to move by very many nominal values.
  bool are_too_loose() { return std::exchange(expects_leap_, false) || has_blurred_unknown_; }
  /// Recomputes the third bound and the floors.
  void refresh();
  /// `refresh` for a running integrator, which cannot follow a sudden tightening. Its estimate of the last step's
  /// errors, if any, shows how far these cancel in the variables. Returns for how many steps the result will serve.
  std::uint32_t refresh_gradually(std::span<const double> errors);

  /// The reciprocal of each unknown's allowed error.
  void compute(const double* unknowns, double* weights) const;
  /// Plans `Scales::observe` and then `compute` for a step, which needs neither until it has its first correction.
  void plan_step(const double* unknowns, double* weights) { planned_ = {unknowns, weights}; }
  /// Does what is planned, if anything. It may run beside the solution of a linear system.
  void weigh_step();
  /// Lowers weights that ask for more than the last digits of an unknown's range. A state that decays by a
  /// square root reaches 0 in a finite time, and the infinite slope there would tighten its tolerance without end.
  void stop_at_last_digits(std::span<double> weights) const;
  /// For each unknown, the part of an error that is only noise and counts as 0. IDA lengthens its steps only when all
  /// errors are far below the tolerance, so noise that counted would freeze them.
  [[nodiscard]] std::span<const double> dead_band() const { return dead_band_; }
  /// The largest of the errors, in units of what the weights allow.
  [[nodiscard]] double norm(std::span<const double> errors, std::span<const double> weights) const;
  /// The second of the bounds above, at the run's point; infinite for a slot that is no variable of the model.
  [[nodiscard]] double plain_tolerance(Slot slot) const;
  /// For each unknown, the most noise that it has had.
  [[nodiscard]] std::span<const double> peak_noise() const { return peak_noise_; }

 private:
  struct NoiseRecord {
    double last = 0;
    double sum = 0;             ///< Over all steps.
    bool is_signal = false;     ///< The state has moved clearly more than its noise.
    bool is_too_noisy = false;  ///< It may never again count as a signal.
  };

  void estimate_rounding();
  double propagate_step_errors(std::span<const double> errors);
  [[nodiscard]] double cancellation(std::span<const double> errors, double worst_variable) const;
  void tighten_through_rows();
  void tighten_through_constraints();
  void set_floors();
  void compute_part(std::size_t begin, std::size_t end, const double* unknowns, double* weights) const;
  [[nodiscard]] double algebraic_looseness() const;

  const Model& model_;
  RunData& data_;
  Dynamics& dynamics_;
  Tolerance tolerance_;
  double rounding_margin_;
  bool expects_leap_ = false;
  bool has_blurred_unknown_ = false;
  Schedule visible_;
  Scales scales_;
  Perturbation perturbation_{model_, data_, dynamics_};
  std::vector<double> rounding_;  ///< For each slot, the least error that it may be asked for.
  std::vector<double> allowed_;   ///< For each slot, the error that the variables which read it can bear.
  std::vector<double> scratch_;
  std::vector<double> caps_;  ///< The third bound.
  std::vector<double> floors_;
  std::vector<double> carried_;  ///< What the errors of the others leave in each unknown over a step.
  std::vector<double> dead_band_;
  std::vector<NoiseRecord> noise_records_;
  std::vector<double> last_amplitudes_;
  std::vector<double> peak_noise_;
  std::uint64_t observations_seen_ = 0;
  double cancellation_ = 1;
  std::uint32_t interval_ = 0;
  std::pair<const double*, double*> planned_;
};

}  // namespace couplet::runtime
