#pragma once

#include <cstddef>
#include <span>

namespace couplet::runtime {

// The loops over all unknowns that each step makes. A result may be one of the operands.

/// Of a linear combination: enough for IDA's highest order, and for the stages of the Runge-Kutta method.
inline constexpr std::size_t longest_combination = 8;

/// z = a x + b y
void linear_sum(std::size_t size, double a, const double* x, double b, const double* y, double* z);
/// z = a x
void scale(std::size_t size, double a, const double* x, double* z);
/// z = the sum of factors[k] terms[k].
void linear_combination(std::size_t size, std::span<const double> factors, const double* const* terms, double* z);
/// One element of that sum, rounded in just the same way.
[[nodiscard]] inline double combination_at(std::size_t i, std::span<const double> factors, const double* const* terms) {
  std::size_t k = 2 - factors.size() % 2;
  double sum = k == 1 ? factors[0] * terms[0][i] : factors[0] * terms[0][i] + factors[1] * terms[1][i];
  for (; k < factors.size(); k += 2) sum += factors[k] * terms[k][i] + factors[k + 1] * terms[k + 1][i];
  return sum;
}
/// The largest of (|x| - noise) weights, at least 0, or infinity if one is NaN. It is a maximum norm because in a mean,
/// unknowns at rest would loosen the tolerance of those that move.
[[nodiscard]] double weighted_norm(std::size_t size, const double* x, const double* noise, const double* weights);
/// z = y + a x, or only a x if `y` is null. Returns the `weighted_norm` of a x.
double add_and_measure(std::size_t size, double a, const double* x, const double* noise, const double* weights,
                       const double* y, double* z);

}  // namespace couplet::runtime
