#pragma once

#include <memory>
#include <vector>

#include "runtime/linear/linear_solver.h"
#include "runtime/modes/mode.h"

namespace couplet::runtime {

/// The linear part `A` of a mode's rates, with the factors of `1 - scale A` for the scales that its steps have had.
class LinearPart {
 public:
  explicit LinearPart(const Mode& mode);

  /// About the size of the largest eigenvalue, and not much less.
  [[nodiscard]] double stiffness() const { return stiffness_; }
  /// Null if the matrix is singular.
  [[nodiscard]] LinearSolver* factors(double scale);
  [[nodiscard]] bool has_factors(double scale) const;

 private:
  const Mode& mode_;
  double stiffness_ = 0;
  std::vector<std::pair<double, std::unique_ptr<LinearSolver>>> factors_;
};

}  // namespace couplet::runtime
