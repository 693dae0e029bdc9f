#pragma once

#include <memory>
#include <span>
#include <vector>

#include "runtime/linear/linear_solver.h"
#include "runtime/spectrum/uncertain.h"

namespace couplet::runtime {

/// Plain sparse LU factors of a matrix that its rounding errors leave far from singular.
class RegularFactors {
 public:
  /// False if the matrix is singular, or may be.
  [[nodiscard]] bool factor(const UncertainMatrix& matrix);

  /// The errors are those that come from `right`.
  [[nodiscard]] std::vector<Uncertain> solve(std::vector<Uncertain> right) const;
  [[nodiscard]] std::vector<double> solve_values(std::span<const double> right) const;

 private:
  [[nodiscard]] bool is_insensitive(const UncertainMatrix& matrix, std::size_t sample) const;

  std::unique_ptr<LinearSolver> solver_;
};

}  // namespace couplet::runtime
