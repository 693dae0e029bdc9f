#pragma once

#include <memory>
#include <span>

#include "runtime/methods/method.h"

namespace couplet::runtime {

/// SUNDIALS IDA, on the model's own Jacobian and linear solver.
class Bdf : public Method {
 public:
  [[nodiscard]] static std::unique_ptr<Bdf> make(const Integrand& integrand);

  /// How many steps ahead `interpolate` extrapolates; later times get the unknowns of that one.
  static constexpr double farthest_extrapolation = 16;

  /// Turns errors in the residuals into those that they leave in the unknowns over a step of this length. False if it
  /// has no factors for that yet. If it `is_thorough`, it allows for multiple roots.
  [[nodiscard]] virtual bool respond(std::vector<double>& errors, double step, bool is_thorough) = 0;
  /// Takes new factors after the choice of states has changed. The history stays valid, since it holds all candidates.
  virtual bool factor() = 0;
  /// Has the next steps solved by the `DampedCorrector`.
  virtual void damp() = 0;
  /// Whether that solved the last step.
  [[nodiscard]] virtual bool is_damped() const = 0;
  /// The error of each unknown in the last step, up to a common factor. Valid until the next call of any function.
  [[nodiscard]] virtual std::span<const double> local_errors() = 0;
  /// Why the last step failed, or what keeps the steps small.
  [[nodiscard]] virtual RunDiagnostic diagnose() = 0;
};

}  // namespace couplet::runtime
