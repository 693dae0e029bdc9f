#include "runtime/core/vector_loops.h"

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>

#include "runtime/linear/vectorized.h"

namespace couplet::runtime {
namespace {

COUPLET_VECTORIZED void sum_of_two(std::size_t size, double a, const double* x, double b, const double* y, double* z) {
#pragma omp simd
  for (std::size_t i = 0; i < size; ++i) z[i] = a * x[i] + b * y[i];
}

/// With a constant count, the factors and the addresses stay in registers.
template <std::size_t Count>
[[gnu::always_inline]] inline void sum_of(std::size_t size, std::span<const double> factors, const double* const* terms,
                                          double* z) {
  if constexpr (Count < longest_combination) {
    if (factors.size() > Count) return sum_of<Count + 1>(size, factors, terms, z);  // NOLINT(*-void-value)
  }
  std::array<double, Count> a{};
  std::array<const double*, Count> x{};
  for (std::size_t k = 0; k < Count; ++k) {
    a[k] = factors[k];
    x[k] = terms[k];
  }
#pragma omp simd
  for (std::size_t i = 0; i < size; ++i) {
    double sum = a[0] * x[0][i];
    if constexpr (Count % 2 == 0) sum += a[1] * x[1][i];
#pragma GCC unroll 4
    for (std::size_t k = 2 - Count % 2; k < Count; k += 2) sum += a[k] * x[k][i] + a[k + 1] * x[k + 1][i];
    z[i] = sum;
  }
}

COUPLET_VECTORIZED void sum_of_any(std::size_t size, std::span<const double> factors, const double* const* terms,
                                   double* z) {
  sum_of<1>(size, factors, terms, z);
}

COUPLET_VECTORIZED void multiple(std::size_t size, double a, const double* x, double* z) {
#pragma omp simd
  for (std::size_t i = 0; i < size; ++i) z[i] = a * x[i];
}

/// The bits of doubles that are not negative have the order of the numbers, and those of a NaN come last.
inline std::int64_t bits_of_excess(double x, double noise, double weight) {
  const double excess = std::abs(x) - noise;
  return std::bit_cast<std::int64_t>(std::abs((excess < 0 ? 0 : excess) * weight));
}

inline double norm_from(std::int64_t bits) {
  const auto result = std::bit_cast<double>(bits);
  return std::isnan(result) ? HUGE_VAL : result;
}

COUPLET_VECTORIZED double largest_excess(std::size_t size, const double* x, const double* noise,
                                         const double* weights) {
  std::int64_t largest = 0;
#pragma omp simd reduction(max : largest)
  for (std::size_t i = 0; i < size; ++i) {
    const std::int64_t bits = bits_of_excess(x[i], noise[i], weights[i]);
    largest = bits > largest ? bits : largest;
  }
  return norm_from(largest);
}

COUPLET_VECTORIZED double multiple_and_excess(std::size_t size, double a, const double* x, const double* noise,
                                              const double* weights, double* z) {
  std::int64_t largest = 0;
#pragma omp simd reduction(max : largest)
  for (std::size_t i = 0; i < size; ++i) {
    z[i] = a * x[i];
    const std::int64_t bits = bits_of_excess(z[i], noise[i], weights[i]);
    largest = bits > largest ? bits : largest;
  }
  return norm_from(largest);
}

COUPLET_VECTORIZED double sum_and_excess(std::size_t size, double a, const double* x, const double* noise,
                                         const double* weights, const double* y, double* z) {
  std::int64_t largest = 0;
#pragma omp simd reduction(max : largest)
  for (std::size_t i = 0; i < size; ++i) {
    const double term = a * x[i];
    z[i] = y[i] + term;
    const std::int64_t bits = bits_of_excess(term, noise[i], weights[i]);
    largest = bits > largest ? bits : largest;
  }
  return norm_from(largest);
}

}  // namespace

void linear_sum(std::size_t size, double a, const double* x, double b, const double* y, double* z) {
  sum_of_two(size, a, x, b, y, z);
}

void scale(std::size_t size, double a, const double* x, double* z) {
  if (a != 1 || x != z) multiple(size, a, x, z);
}

void linear_combination(std::size_t size, std::span<const double> factors, const double* const* terms, double* z) {
  sum_of_any(size, factors, terms, z);
}

double weighted_norm(std::size_t size, const double* x, const double* noise, const double* weights) {
  return largest_excess(size, x, noise, weights);
}

double add_and_measure(std::size_t size, double a, const double* x, const double* noise, const double* weights,
                       const double* y, double* z) {
  return y == nullptr ? multiple_and_excess(size, a, x, noise, weights, z)
                      : sum_and_excess(size, a, x, noise, weights, y, z);
}

}  // namespace couplet::runtime
