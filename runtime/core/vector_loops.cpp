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

// The bits of doubles that are not negative have the order of the numbers, and those of a NaN come last.
COUPLET_VECTORIZED double largest_excess(std::size_t size, const double* x, const double* noise,
                                         const double* weights) {
  std::int64_t largest = 0;
#pragma omp simd reduction(max : largest)
  for (std::size_t i = 0; i < size; ++i) {
    const double excess = std::abs(x[i]) - noise[i];
    const auto bits = std::bit_cast<std::int64_t>(std::abs((excess < 0 ? 0 : excess) * weights[i]));
    largest = bits > largest ? bits : largest;
  }
  const auto result = std::bit_cast<double>(largest);
  return std::isnan(result) ? HUGE_VAL : result;
}

}  // namespace

void linear_sum(std::size_t size, double a, const double* x, double b, const double* y, double* z) {
  sum_of_two(size, a, x, b, y, z);
}

void scale(std::size_t size, double a, const double* x, double* z) {
  if (a != 1 || x != z) multiple(size, a, x, z);
}

void linear_combination(std::size_t size, std::span<const double> factors, const double* const* terms, double* z) {
  constexpr std::size_t piece = 512;  // stays in the first cache while its terms are added
  for (std::size_t start = 0; start < size; start += piece) {
    const std::size_t length = std::min(piece, size - start);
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

}  // namespace couplet::runtime
