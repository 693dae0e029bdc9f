#include "runtime/control/matrices.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace couplet::runtime {
namespace {

/// At `series_norm`, the first term that is left out is below the rounding.
constexpr int series_terms = 10;

void add_multiple(std::vector<double>& row, const std::vector<double>& other, double factor) {
  double* const to = row.data();
  const double* const from = other.data();
  for (std::size_t k = 0, size = row.size(); k < size; ++k) to[k] += factor * from[k];
}

}  // namespace

Matrix identity_matrix(std::size_t size) { return shifted(zero_matrix(size, size), 1); }

Matrix transposed(const Matrix& matrix) {
  Matrix result = zero_matrix(matrix.empty() ? 0 : matrix[0].size(), matrix.size());
  for (std::size_t i = 0; i < matrix.size(); ++i) {
    for (std::size_t j = 0; j < result.size(); ++j) result[j][i] = matrix[i][j];
  }
  return result;
}

Matrix product(const Matrix& left, const Matrix& right) {
  Matrix result = zero_matrix(left.size(), right.empty() ? 0 : right[0].size());
  for (std::size_t i = 0; i < left.size(); ++i) {
    for (std::size_t k = 0; k < right.size(); ++k) {
      if (const double factor = left[i][k]; factor != 0) add_multiple(result[i], right[k], factor);
    }
  }
  return result;
}

Matrix scaled(Matrix matrix, double factor) {
  for (std::vector<double>& row : matrix) {
    for (double& entry : row) entry *= factor;
  }
  return matrix;
}

Matrix sum(Matrix left, const Matrix& right, double factor) {
  for (std::size_t i = 0; i < left.size(); ++i) add_multiple(left[i], right[i], factor);
  return left;
}

Matrix shifted(Matrix matrix, double amount) {
  for (std::size_t i = 0; i < matrix.size(); ++i) matrix[i][i] += amount;
  return matrix;
}

double row_norm(const Matrix& matrix) {
  double largest = 0;
  for (const std::vector<double>& row : matrix) {
    double total = 0;
    for (const double entry : row) total += std::abs(entry);
    largest = std::isnan(total) ? HUGE_VAL : std::max(largest, total);
  }
  return largest;
}

Matrix followed_by(const Matrix& first, const Matrix& second) {
  return sum(sum(first, second), product(second, first));
}

Matrix flow(Matrix generator) {
  const double norm = row_norm(generator);
  if (!std::isfinite(norm / series_norm)) return scaled(std::move(generator), HUGE_VAL);
  const int squarings = norm > series_norm ? 1 + std::ilogb(norm / series_norm) : 0;
  generator = scaled(std::move(generator), std::ldexp(1.0, -squarings));
  Matrix series = scaled(generator, 1.0 / series_terms);
  for (int term = series_terms - 1; term > 0; --term)
    series = scaled(sum(product(generator, series), generator), 1.0 / term);
  for (int round = 0; round < squarings; ++round) series = followed_by(series, series);
  return series;
}

}  // namespace couplet::runtime
