#include "compiler/structure/rank/well_conditioned.h"

#include <algorithm>
#include <cmath>

#include "compiler/structure/rank/numeric_equations.h"

namespace couplet {
namespace {

/// Rounding leaves a singular matrix with a condition of about 1e16, divided by the growth of its factors.
constexpr double largest_condition = 1e9;

double largest_size(std::span<const double> values) {
  double largest = 0;
  for (const double value : values) largest = std::isnan(value) ? INFINITY : std::max(largest, std::abs(value));
  return largest;
}

/// Makes the largest entry of each row 1, and then of each column.
void equilibrate(runtime::SparseMatrix& matrix) {
  const graph::Adjacency& pattern = matrix.pattern;
  std::vector<double> column_sizes(pattern.size());
  for (graph::Index row = 0; row < pattern.size(); ++row) {
    const double size = largest_size(std::span(matrix.values).subspan(pattern.starts[row], pattern[row].size()));
    for (graph::Index edge = pattern.starts[row]; edge < pattern.starts[row + 1]; ++edge) {
      double& column_size = column_sizes[pattern.columns[edge]];
      column_size = std::max(column_size, std::abs(matrix.values[edge] /= size));
    }
  }
  for (std::size_t edge = 0; edge < matrix.values.size(); ++edge)
    matrix.values[edge] /= column_sizes[pattern.columns[edge]];
}

}  // namespace

// Inverse iteration: the first solve turns towards the direction that the inverse stretches most, and the second
// measures by how much.
bool is_well_conditioned(runtime::SparseMatrix matrix) {
  equilibrate(matrix);
  const std::size_t size = matrix.pattern.size();
  const std::unique_ptr<runtime::LinearSolver> solver = runtime::make_solver_for(size, matrix.values.size());
  if (!solver->factor(matrix)) return false;
  std::vector<double> vector(size);
  for (std::size_t k = 0; k < vector.size(); ++k) vector[k] = arbitrary_number(k);
  solver->solve_transposed(vector.data());
  const double before = largest_size(vector);
  solver->solve(vector.data());
  return before < largest_condition && largest_size(vector) < largest_condition * before;
}

// Where no row has a norm above 1, errors of size e in the entries change the determinant by about e at most
// (Hadamard's inequality).
bool has_large_determinant(std::span<double> matrix, std::size_t size) {
  const auto row = [&](std::size_t number) { return matrix.subspan(number * size, size); };
  for (std::size_t k = 0; k < size; ++k) {
    double norm = 0;
    for (const double entry : row(k)) norm += std::abs(entry);
    const double scale = 1 / std::max(norm, 1.0);
    for (double& entry : row(k)) entry *= scale;
  }
  double determinant = 1;
  for (std::size_t k = 0; k < size; ++k) {
    std::size_t pivot = k;
    for (std::size_t other = k + 1; other < size; ++other) {
      if (std::abs(row(other)[k]) > std::abs(row(pivot)[k])) pivot = other;
    }
    if (pivot != k) std::ranges::swap_ranges(row(k), row(pivot));
    determinant *= std::abs(row(k)[k]);
    if (!std::isnormal(determinant)) return false;
    for (std::size_t other = k + 1; other < size; ++other) {
      if (row(other)[k] == 0) continue;
      const double factor = row(other)[k] / row(k)[k];
      for (std::size_t column = k + 1; column < size; ++column) row(other)[column] -= factor * row(k)[column];
    }
  }
  return determinant * largest_condition > 1;
}

}  // namespace couplet
