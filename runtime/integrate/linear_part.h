#pragma once

#include <memory>
#include <span>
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
  /// Splits off what is left of a single fast transient from a start with these `rates`, to a weighted error of 1.
  /// Returns its eigenvalue, or 0 if there is no such. The rates become those without its `amplitude`.
  double split_transient(std::span<double> rates, std::span<const double> weights, std::vector<double>& amplitude);

 private:
  void multiply(std::span<const double> vector, std::vector<double>& image) const;

  const Mode& mode_;
  double stiffness_ = 0;
  std::vector<double> image_;
  std::vector<std::pair<double, std::unique_ptr<LinearSolver>>> factors_;
};

}  // namespace couplet::runtime
