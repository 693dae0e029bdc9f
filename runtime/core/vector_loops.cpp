#include "runtime/core/vector_loops.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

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

COUPLET_VECTORIZED double sum_of_squares(std::size_t size, const double* x, const double* weights) {
  constexpr std::size_t lanes = 8;
  std::array<double, lanes> sums{};
  std::size_t i = 0;
  for (; i + lanes <= size; i += lanes) {
#pragma GCC unroll 8
    for (std::size_t k = 0; k < lanes; ++k) sums[k] += (x[i + k] * weights[i + k]) * (x[i + k] * weights[i + k]);
  }
  double sum = std::accumulate(sums.begin(), sums.end(), 0.0);
  for (; i < size; ++i) sum += (x[i] * weights[i]) * (x[i] * weights[i]);
  return sum;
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

double weighted_norm(std::size_t size, const double* x, const double* weights) {
  return std::sqrt(sum_of_squares(size, x, weights) / static_cast<double>(size));
}

}  // namespace couplet::runtime
