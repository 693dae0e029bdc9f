#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

namespace couplet::runtime {

/// A view of a polynomial's coefficients, from the constant on, which stand `stride` apart.
struct Polynomial {
  static constexpr std::size_t highest_degree = 23;
  struct Range {
    double low, high;
  };

  const double* coefficients;
  std::size_t stride;
  std::size_t degree;

  [[nodiscard]] double operator[](std::size_t order) const { return coefficients[order * stride]; }
  [[nodiscard]] double at(double x) const {
    double value = (*this)[degree];
    for (std::size_t k = degree; k-- > 0;) value = value * x + (*this)[k];
    return value;
  }
  [[nodiscard]] double slope_at(double x) const {
    double slope = 0;
    for (std::size_t k = degree; k > 0; --k) slope = slope * x + static_cast<int>(k) * (*this)[k];
    return slope;
  }
  /// Encloses its values from 0 to `end`, by Horner's rule on intervals. A NaN passes on.
  [[nodiscard]] Range range(double end) const {
    Range result{(*this)[degree], (*this)[degree]};
    for (std::size_t k = degree; k-- > 0;) {
      result = {std::min(result.low * end, 0.0) + (*this)[k], std::max(result.high * end, 0.0) + (*this)[k]};
    }
    return result;
  }
  /// The first place from `from` to `to` at which it is outside the `window`, or infinity. No excursion is missed.
  [[nodiscard]] double first_exit(double from, double to, Range window) const;
};

/// The values of adjacent polynomials, whose coefficients of one order form a row of the table. They round as `at`
/// does.
void evaluate_polynomials(const double* table, std::size_t stride, std::size_t degree, double x,
                          std::span<double> values);

}  // namespace couplet::runtime
