#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "runtime/graph/adjacency.h"

namespace couplet::runtime {

/// A matrix by rows: a value for each edge of the pattern.
struct SparseMatrix {
  graph::Adjacency pattern;
  std::vector<double> values;

  /// What brings the row's largest entry to 1, since equations come in any units.
  [[nodiscard]] double row_scale(graph::Index row) const {
    double largest = 0;
    for (auto edge = pattern.starts[row]; edge < pattern.starts[row + 1]; ++edge) {
      largest = std::max(largest, std::abs(values[edge]));
    }
    return std::isnormal(largest) ? 1 / largest : 1;
  }
};

/// LU factors of square matrices that all have one pattern.
class LinearSolver {
 public:
  virtual ~LinearSolver() = default;

  /// False if the matrix is singular.
  virtual bool factor(const SparseMatrix& matrix) = 0;
  /// Turns a right-hand side into the solution.
  virtual void solve(double* vector) = 0;
  virtual void solve_transposed(double* vector) = 0;
  /// After `factor` has failed: a column that has no pivot.
  [[nodiscard]] virtual std::uint32_t singular_column() const = 0;
};

/// For up to a few dozen rows.
[[nodiscard]] std::unique_ptr<LinearSolver> make_small_solver();
[[nodiscard]] std::unique_ptr<LinearSolver> make_dense_solver();
[[nodiscard]] std::unique_ptr<LinearSolver> make_sparse_solver();

/// Turns `vector` into the shortest least-squares solution, and returns the rank. Dense, so for small matrices.
std::uint32_t solve_least_squares(const SparseMatrix& matrix, double* vector);

}  // namespace couplet::runtime
