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
  [[nodiscard]] double row_times(graph::Index row, const double* vector) const {
    double sum = 0;
    for (auto edge = pattern.starts[row]; edge < pattern.starts[row + 1]; ++edge) {
      sum += values[edge] * vector[pattern.columns[edge]];
    }
    return sum;
  }
};

/// The work of a solver, in multiply-adds of a sparse loop. Choices go by this and never by the clock, so that the same
/// run always gives the same numbers.
struct SolverCost {
  double factor = 0;
  double solve = 0;

  /// Of so many multiply-adds in dense blocks, which are faster than sparse ones by the measured factors below.
  [[nodiscard]] static SolverCost of_blocks(double in_factor, double in_solve) {
    constexpr double product_speed = 12;
    constexpr double substitution_speed = 3;
    constexpr double passes_to_assemble = 3;
    return {in_factor / product_speed + passes_to_assemble * in_solve, in_solve / substitution_speed};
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
  /// After `factor` or `analyze`. 0 if it is not known, or not worth avoiding.
  [[nodiscard]] virtual SolverCost cost() const { return {}; }
  /// Plans for matrices like this one, as the first `factor` otherwise does.
  virtual void analyze(const SparseMatrix& /*matrix*/) {}
};

/// Up to this many rows, plain loops are the fastest, whatever the pattern.
inline constexpr std::size_t largest_small_matrix = 24;
/// Whether a square matrix with so many rows and entries is at least half full, and so best stored whole.
[[nodiscard]] inline bool is_dense(std::size_t rows, std::size_t entries) { return rows * rows <= 2 * entries; }
/// Whichever of the three below suits such a matrix.
[[nodiscard]] std::unique_ptr<LinearSolver> make_solver_for(std::size_t rows, std::size_t entries);

[[nodiscard]] std::unique_ptr<LinearSolver> make_small_solver();
[[nodiscard]] std::unique_ptr<LinearSolver> make_dense_solver();
[[nodiscard]] std::unique_ptr<LinearSolver> make_sparse_solver();
/// Keeps the factors of `solver` while the matrix stays the same, or changes in only a few columns.
[[nodiscard]] std::unique_ptr<LinearSolver> reusing_factors(std::unique_ptr<LinearSolver> solver);

/// Turns `vector` into the shortest least-squares solution, and returns the rank. Dense, so for small matrices.
std::uint32_t solve_least_squares(const SparseMatrix& matrix, double* vector);

}  // namespace couplet::runtime
