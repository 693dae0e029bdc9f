#pragma once

#include <vector>

#include "runtime/dae/tangent.h"

namespace couplet::runtime {

/// Newton's method for a point at which all rates are 0.
///
/// Each step is one of implicit Euler, over a very long time. That is Newton's step where the Jacobian is regular;
/// where it is singular, the step still exists and keeps what the model conserves.
class PseudoTransientNewton {
 public:
  /// Starts at a consistent point. Throws a `RunFailure` if the constraints between states are dependent, here or
  /// later.
  PseudoTransientNewton(const Model& model, std::vector<double> point, Tolerance tolerance);

  /// The steps are `length` times as long as the fastest time constant, and at least `least_time`: a drift that adds up
  /// to more than the tolerance in that time is no rest. Crossings follow; discrete variables stay.
  [[nodiscard]] bool solve(double length, double least_time);
  /// After a success: a state that could as well rest elsewhere, or `no_slot` if the solution is isolated.
  [[nodiscard]] Slot free_state();

  [[nodiscard]] const std::vector<double>& values() const { return values_; }

 private:
  [[nodiscard]] double fastest_rate();
  [[nodiscard]] bool residuals(std::vector<double>& result);
  [[nodiscard]] bool correction(std::vector<double>& step);
  [[nodiscard]] bool prepare_step();
  void move(double fraction);
  [[nodiscard]] bool is_predictable(double fraction);
  [[nodiscard]] bool take_damped_step();

  const Model& model_;
  RunData data_;
  std::vector<double>& values_ = data_.values;
  Tolerance tolerance_;
  Dynamics dynamics_{model_, data_, tolerance_};
  Schedule switches_;
  double fastest_ = 0;
  double shift_ = 0;  ///< The reciprocal of a step's length in time.
  std::vector<double> from_, scales_, step_, next_step_;
};

}  // namespace couplet::runtime
