#pragma once

// Small numerical tools that several solvers share.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <span>
#include <vector>

namespace couplet::runtime {

/// The maximum norm. It is infinite if a number is NaN.
[[nodiscard]] inline double largest_magnitude(std::span<const double> numbers) {
  double result = 0;
  for (const double number : numbers) result = std::isnan(number) ? HUGE_VAL : std::max(result, std::abs(number));
  return result;
}

[[nodiscard]] inline double dot(std::span<const double> a, std::span<const double> b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

/// One pass of the modified Gram-Schmidt method: leaves the part of `vector` that is orthogonal to an orthonormal
/// basis.
inline void orthogonalize(std::span<const std::vector<double>> basis, std::span<double> vector) {
  for (const std::vector<double>& unit : basis) {
    const double along = dot(unit, vector);
    for (std::size_t k = 0; along != 0 && k < vector.size(); ++k) vector[k] -= along * unit[k];
  }
}

/// Adds the direction of a vector that is orthogonal to the basis, if it is longer than `least_length`.
inline bool extend_basis(std::vector<std::vector<double>>& basis, std::vector<double> vector, double least_length) {
  const double length = std::sqrt(dot(vector, vector));
  if (!(length > least_length)) return false;
  for (double& element : vector) element /= length;
  basis.push_back(std::move(vector));
  return true;
}

/// Two places on a line: a condition holds at the first, and not at the second.
struct Bracket {
  double inside;
  double outside;
};

template <class Condition>
[[nodiscard]] Bracket bisect(Bracket bracket, int halvings, Condition holds) {
  for (int k = 0; k < halvings; ++k) {
    const double middle = (bracket.inside + bracket.outside) / 2;
    (holds(middle) ? bracket.inside : bracket.outside) = middle;
  }
  return bracket;
}

/// The golden ratio less 1. Its multiples keep clear of round fractions, and so of the times of a model's events.
inline constexpr double golden_fraction = 0.6180339887;

/// A fixed sequence of numbers from 0.5 to 1.5, with no symmetry that a model could share.
[[nodiscard]] inline double scatter(std::size_t k) {
  return 0.5 + std::fmod(golden_fraction * static_cast<double>(k + 1), 1.0);
}

}  // namespace couplet::runtime
