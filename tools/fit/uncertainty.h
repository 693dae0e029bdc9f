#pragma once

#include "tools/fit/least_squares.h"

namespace couplet::fitting {

/// What the linearization at a minimum says of the values. Those on a bound count as fixed, and get NaN.
struct Uncertainty {
  Vector standard_errors;  ///< Infinite for a value that the residuals do not determine.
  Columns correlation;
  /// Values that can change together with no effect, or with so little that their standard errors exceed them. A group
  /// of one has no effect at all.
  std::vector<std::vector<std::size_t>> confounded;
  std::size_t degrees_of_freedom = 0;
};

/// `precision` is the relative error of the Jacobian's columns.
[[nodiscard]] Uncertainty uncertainty_of(const LeastSquaresProblem& problem, const Minimum& minimum, double precision);

}  // namespace couplet::fitting
