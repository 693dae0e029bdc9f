#include <Eigen/QR>

#include "runtime/linear/linear_solver.h"

namespace couplet::runtime {

std::uint32_t solve_least_squares(const SparseMatrix& matrix, double* vector) {
  const graph::Adjacency& pattern = matrix.pattern;
  Eigen::MatrixXd dense = Eigen::MatrixXd::Zero(pattern.size(), pattern.size());
  Eigen::VectorXd right(pattern.size());
  for (graph::Index row = 0; row < pattern.size(); ++row) {
    const double scale = matrix.row_scale(row);
    right[row] = vector[row] * scale;
    for (auto edge = pattern.starts[row]; edge < pattern.starts[row + 1]; ++edge) {
      dense(row, pattern.columns[edge]) = matrix.values[edge] * scale;
    }
  }
  Eigen::CompleteOrthogonalDecomposition<Eigen::MatrixXd> factors;
  constexpr double smallest_pivot = 1e-13;  // of the largest: a few hundred rounding errors
  factors.setThreshold(smallest_pivot);
  factors.compute(dense);
  Eigen::Map<Eigen::VectorXd>(vector, dense.rows()) = Eigen::VectorXd(factors.solve(right));
  return static_cast<std::uint32_t>(factors.rank());
}

}  // namespace couplet::runtime
