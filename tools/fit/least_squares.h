#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "tools/fit/dense.h"

namespace couplet::fitting {

struct Linearization {
  Vector residuals;
  Columns jacobian;

  [[nodiscard]] double sum_of_squares() const;
};

struct Range {
  double low;
  double high;
  double typical;  ///< A size above 0, for while the value is near 0.
};

struct LeastSquaresProblem {
  /// Empty where the residuals cannot be found.
  std::function<std::optional<Linearization>(const Vector& point)> evaluate;
  std::vector<Range> ranges;
  double noise = 0;  ///< The length of the errors in the residuals.
  std::size_t most_iterations = 0;
};

struct Minimum {
  Vector point;
  Linearization at;
  std::vector<std::int8_t> bounds;  ///< -1 or 1 for a value that the low or the high end of its range holds back.
  std::size_t iterations = 0;
  bool converged = false;
};

/// The size against which the steps of a value are measured.
[[nodiscard]] double scale_of(double value, const Range& range);

/// A local minimum of the sum of squares within the ranges, by the method of Levenberg and Marquardt with a trust
/// region (Moré 1978). The region is in relative changes of the values, so that one with little effect does not run off
/// to where it has none. A point that cannot be evaluated shrinks it. Empty if that is so of the start.
[[nodiscard]] std::optional<Minimum> minimize(const LeastSquaresProblem& problem, Vector start);

}  // namespace couplet::fitting
