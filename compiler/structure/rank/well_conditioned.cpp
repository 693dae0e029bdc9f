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

}  // namespace couplet
