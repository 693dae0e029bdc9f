#pragma once

#include <span>
#include <vector>

#include "runtime/methods/method.h"

namespace couplet::runtime {

/// Solves the equations of an implicit step where IDA's own iteration cannot: at a singular Jacobian, a multiple root
/// or a steep law. It takes fresh factors and damps its steps, so it costs several times as much.
///
/// The algebraic unknowns are then left out of the error test, since they may have infinite slopes, or jump when they
/// become determined again. They need only stay on their branch.
class DampedCorrector {
 public:
  explicit DampedCorrector(const Integrand& integrand) : on_(integrand) {}

  /// At a consistent point, from which the steps start afresh.
  void restart();
  /// Takes over from IDA's iteration, for a number of steps that doubles each time.
  void engage();
  [[nodiscard]] bool is_engaged() const { return steps_left_ > 0; }

  /// Finds the `correction` of the predicted unknowns, whose rates change `rate_factor` times as much. The run's time
  /// must be that of the step's end.
  bool solve(std::span<const double> unknowns, std::span<const double> rates, double rate_factor,
             std::span<double> weights, std::span<double> correction);
  /// After `solve` has failed: the unknown that is undetermined or would jump, or `no_slot`.
  [[nodiscard]] Slot obstacle() const { return obstacle_; }
  /// After each step, with the unknowns at its end. `is_own` says whether this corrector has solved it.
  void accept(double time, std::span<const double> unknowns, bool is_own);
  /// Sets the algebraic unknowns for a point at this fraction of the last step, if that was its own.
  void interpolate(double fraction, double* unknowns) const;
  /// Like `Bdf::respond`, if it has solved the last step. `is_thorough` allows for multiple roots, at the cost of one
  /// more solution.
  bool respond(std::vector<double>& errors, double step, bool is_thorough);

 private:
  [[nodiscard]] std::vector<bool> undetermined_at(std::span<const double> point, double time);

  Integrand on_;
  Slot first_algebraic_ = on_.model.state_count;
  Slot end_of_algebraics_ = first_algebraic_ + on_.model.algebraic_count;
  std::vector<double> earlier_, last_;  // the unknowns at the ends of the last step
  double last_time_ = 0;
  std::vector<double> solution_;  ///< The unknowns and rates that it has last found.
  std::vector<bool> was_open_;    ///< By slot: undetermined at the end of the last step. Empty until it is needed.
  Slot obstacle_ = no_slot;
  double rate_factor_ = 0;
  bool has_stepped_ = false;
  bool is_linearized_ = false;  ///< `factor_for_errors` has been called at the end of the last step.
  int patience_ = 0;
  int steps_left_ = 0;
};

}  // namespace couplet::runtime
