#pragma once

#include <memory>
#include <span>

#include "runtime/integrate/method.h"

namespace couplet::runtime {

/// SUNDIALS IDA, on the model's own Jacobian and linear solver.
class Bdf : public Method {
 public:
  [[nodiscard]] static std::unique_ptr<Bdf> make(const Integrand& integrand);

  /// After the choice of states has changed. The history stays good, since all candidates are in it.
  virtual bool factor() = 0;
  /// The error of each unknown in the last step, up to a common factor. Valid until the next call of any function.
  [[nodiscard]] virtual std::span<const double> local_errors() = 0;
  /// Why the last step failed, or what keeps the steps small.
  [[nodiscard]] virtual RunDiagnostic diagnose() = 0;
};

}  // namespace couplet::runtime
