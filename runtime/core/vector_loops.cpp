#include "runtime/core/vector_loops.h"

#include <algorithm>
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

COUPLET_VECTORIZED void add_two(std::size_t size, double a, const double* x, double b, const double* y, double* z) {
#pragma omp simd
  for (std::size_t i = 0; i < size; ++i) z[i] += a * x[i] + b * y[i];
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
  for (std::size_t start = 0; start < size; start += cached_piece) {
    const std::size_t length = std::min(cached_piece, size - start);
    std::size_t k = 2 - factors.size() % 2;
    if (k == 1) {
      multiple(length, factors[0], terms[0] + start, z + start);
    } else {
      sum_of_two(length, factors[0], terms[0] + start, factors[1], terms[1] + start, z + start);
    }
    for (; k < factors.size(); k += 2) {
      add_two(length, factors[k], terms[k] + start, factors[k + 1], terms[k + 1] + start, z + start);
    }
  }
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
