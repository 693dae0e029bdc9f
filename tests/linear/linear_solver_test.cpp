#include "runtime/linear/linear_solver.h"

#include <doctest/doctest.h>

#include <cmath>
#include <random>

namespace couplet::runtime {
namespace {

/// Rings of 7 unknowns, each of which reads earlier rings, in scrambled order and with rows in very different units.
SparseMatrix block_triangular(graph::Index size, std::uint32_t seed) {
  std::mt19937 random(seed);
  std::uniform_real_distribution<double> entry(0.5, 1);
  SparseMatrix matrix;
  for (graph::Index row = 0; row < size; ++row) {
    const double unit = std::pow(1000.0, static_cast<int>(row % 5) - 2);
    const auto add = [&](graph::Index column, double weight) {
      matrix.pattern.add(column * 11 % size);
      matrix.values.push_back(weight * unit * entry(random));
    };
    add(row, 9);
    add(row - row % 7 + (row + 1) % 7, -1);
    add(row - row % 7 + (row + 3) % 7, 1);
    if (row >= 7) add(row / 2 % (row - row % 7), 1);
    matrix.pattern.end_row();
  }
  return matrix;
}

void check_solution(LinearSolver& solver, const SparseMatrix& matrix, bool transposed) {
  const graph::Adjacency& pattern = matrix.pattern;
  std::vector<double> solution(pattern.size());
  for (graph::Index k = 0; k < pattern.size(); ++k) {
    solution[k] = (2 + std::sin(k)) / (transposed ? matrix.values[pattern.starts[k]] : 1);
  }
  std::vector<double> vector(pattern.size());
  for (graph::Index row = 0; row < pattern.size(); ++row) {
    for (graph::Index edge = pattern.starts[row]; edge < pattern.starts[row + 1]; ++edge) {
      const graph::Index column = pattern.columns[edge];
      vector[transposed ? column : row] += matrix.values[edge] * solution[transposed ? row : column];
    }
  }
  transposed ? solver.solve_transposed(vector.data()) : solver.solve(vector.data());
  for (graph::Index k = 0; k < pattern.size(); ++k) CHECK(vector[k] / solution[k] == doctest::Approx(1).epsilon(1e-9));
}

TEST_CASE("all solvers recover a known solution, again and again and with new values") {
  for (const auto make : {make_small_solver, make_dense_solver, make_sparse_solver}) {
    const std::unique_ptr<LinearSolver> solver = make();
    for (std::uint32_t seed = 1; seed <= 3; ++seed) {
      const SparseMatrix matrix = block_triangular(42, seed);
      REQUIRE(solver->factor(matrix));
      for (int repeat = 0; repeat < 5; ++repeat) check_solution(*solver, matrix, false);
      check_solution(*solver, matrix, true);
    }
  }
}

TEST_CASE("a singular matrix names a column without a pivot") {
  const SparseMatrix matrix{{{0, 1, 3, 4}, {0, 1, 2, 2}}, {1, 0, 1, 1}};
  for (const auto make : {make_small_solver, make_dense_solver, make_sparse_solver}) {
    const std::unique_ptr<LinearSolver> solver = make();
    CHECK_FALSE(solver->factor(matrix));
    CHECK(solver->singular_column() == 1);
  }
}

TEST_CASE("least squares give the shortest solution and the rank") {
  const SparseMatrix matrix{{{0, 2, 4}, {0, 1, 0, 1}}, {1, 1, 2, 2}};
  std::vector<double> vector{3, 6};
  CHECK(solve_least_squares(matrix, vector.data()) == 1);
  CHECK(vector[0] == doctest::Approx(1.5));
  CHECK(vector[1] == doctest::Approx(1.5));
}

}  // namespace
}  // namespace couplet::runtime
