#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "runtime/linear/large_diagonal.h"
#include "runtime/linear/multifrontal_lu.h"
#include "runtime/linear/rough_solver.h"

namespace couplet::runtime {
namespace {

using graph::Index;

/// `shift` less the Laplacian of an insulated grid, with a `drift` along each axis. The diagonal comes first in a row.
SparseMatrix grid(Index side, int dimensions, double shift, double drift = 0) {
  const auto size = static_cast<Index>(std::lround(std::pow(side, dimensions)));
  SparseMatrix matrix;
  for (Index row = 0; row < size; ++row) {
    const std::size_t diagonal = matrix.values.size();
    const auto add = [&](Index column, double value) {
      matrix.pattern.add(column);
      matrix.values.push_back(value);
      if (column != row) matrix.values[diagonal] -= value;
    };
    add(row, shift);
    for (Index stride = 1; stride < size; stride *= side) {
      if (row / stride % side > 0) add(row - stride, -1 - drift);
      if (row / stride % side + 1 < side) add(row + stride, -1 + drift);
    }
    matrix.pattern.end_row();
  }
  return matrix;
}

SparseMatrix full(Index size, std::uint32_t seed) {
  std::mt19937 random(seed);
  std::normal_distribution<double> entry;
  SparseMatrix matrix;
  for (Index row = 0; row < size; ++row) {
    for (Index column = 0; column < size; ++column) {
      matrix.pattern.add(column);
      matrix.values.push_back(entry(random));
    }
    matrix.pattern.end_row();
  }
  return matrix;
}

std::vector<Index> in_order(Index size) {
  std::vector<Index> order(size);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

double known(Index k) { return 2 + std::sin(k); }

std::vector<double> times_known(const SparseMatrix& matrix, bool transposed) {
  const graph::Adjacency& pattern = matrix.pattern;
  std::vector<double> vector(pattern.size());
  for (Index row = 0; row < pattern.size(); ++row) {
    for (Index edge = pattern.starts[row]; edge < pattern.starts[row + 1]; ++edge) {
      const Index column = pattern.columns[edge];
      vector[transposed ? column : row] += matrix.values[edge] * known(transposed ? row : column);
    }
  }
  return vector;
}

double error_of(const std::vector<double>& solution) {
  double error = 0;
  for (Index k = 0; k < solution.size(); ++k) {
    error = std::isnan(solution[k]) ? HUGE_VAL : std::max(error, std::abs(solution[k] - known(k)));
  }
  return error;
}

template <class Solver>
void check_solutions(Solver& solver, const SparseMatrix& matrix, double tolerance = 1e-10) {
  REQUIRE(solver.factor(matrix));
  for (const bool transposed : {false, true}) {
    std::vector<double> vector = times_known(matrix, transposed);
    transposed ? solver.solve_transposed(vector.data()) : solver.solve(vector.data());
    CHECK(error_of(vector) < tolerance);
  }
}

class CountingSolver final : public LinearSolver {
 public:
  explicit CountingSolver(int& factorizations) : factorizations_(factorizations) {}
  bool factor(const SparseMatrix& matrix) override {
    ++factorizations_;
    return solver_->factor(matrix);
  }
  void solve(double* vector) override { solver_->solve(vector); }
  void solve_transposed(double* vector) override { solver_->solve_transposed(vector); }
  [[nodiscard]] std::uint32_t singular_column() const override { return solver_->singular_column(); }
  [[nodiscard]] SolverCost cost() const override { return solver_->cost(); }

 private:
  int& factorizations_;
  std::unique_ptr<LinearSolver> solver_ = make_sparse_solver();
};

TEST_CASE("dense factors exchange rows, at sizes that fill the registers and at those that do not") {
  const std::unique_ptr<LinearSolver> solver = make_dense_solver();
  for (const Index size : {1, 3, 8, 9, 31, 64, 133}) check_solutions(*solver, full(size, size));
}

TEST_CASE("fronts solve grids in any order of elimination") {
  for (const SparseMatrix& matrix : {grid(50, 1, 0.1), grid(23, 2, 0.1, 0.5), grid(7, 3, 0.01, -0.9)}) {
    const std::vector<Index> diagonal = in_order(matrix.pattern.size());
    std::vector<Index> order = diagonal;
    for (const std::uint32_t seed : {1, 2}) {
      MultifrontalLu factors(matrix.pattern, diagonal, order);
      check_solutions(factors, matrix, 1e-8);
      std::ranges::shuffle(order, std::mt19937(seed));
    }
  }
}

TEST_CASE("a panel exchanges its rows") {
  SparseMatrix matrix = full(12, 1);
  for (Index k = 0; k < 12; ++k) matrix.values[k * 13] = 0;
  MultifrontalLu factors(matrix.pattern, in_order(12), in_order(12));
  check_solutions(factors, matrix);
}

TEST_CASE("the diagonal of a grid is found among shuffled columns") {
  SparseMatrix matrix = grid(30, 2, 0.1);
  std::vector<Index> places = in_order(900);
  std::ranges::shuffle(places, std::mt19937(1));
  for (Index& column : matrix.pattern.columns) column = places[column];
  CHECK(large_diagonal(matrix) == places);
  check_solutions(*make_sparse_solver(), matrix);
}

TEST_CASE("matrices that need pivoting are solved as well as those that do not") {
  const std::unique_ptr<LinearSolver> solver = make_sparse_solver();
  for (const double shift : {1.0, -3.9, -4.1, -2.05, 1e-2}) check_solutions(*solver, grid(40, 2, shift), 1e-8);
  check_solutions(*make_sparse_solver(), full(150, 1), 1e-8);
}

TEST_CASE("a large singular matrix names its empty column") {
  SparseMatrix matrix = grid(40, 2, 1);
  const std::unique_ptr<LinearSolver> solver = make_sparse_solver();
  check_solutions(*solver, matrix);
  for (std::size_t edge = 0; edge < matrix.values.size(); ++edge) {
    if (matrix.pattern.columns[edge] == 77) matrix.values[edge] = 0;
  }
  CHECK_FALSE(solver->factor(matrix));
  check_solutions(*solver, grid(40, 2, 2));
}

TEST_CASE("a chain keeps its pivots while they serve, and gets others when they do not") {
  const std::unique_ptr<LinearSolver> solver = make_sparse_solver();
  for (const double shift : {1.0, 1e-3, -1.0 + 1e-13, -2.5, 3.0}) check_solutions(*solver, grid(5002, 1, shift), 1e-7);
}

TEST_CASE("a matrix that changes in a few columns is factored once") {
  int factorizations = 0;
  const std::unique_ptr<LinearSolver> solver = reusing_factors(std::make_unique<CountingSolver>(factorizations));
  SparseMatrix matrix = grid(40, 2, 0.1);
  check_solutions(*solver, matrix);
  check_solutions(*solver, matrix);
  for (const Index row : {5, 700, 5, 1599}) {
    matrix.values[matrix.pattern.starts[row]] *= 30;
    check_solutions(*solver, matrix);
  }
  CHECK(factorizations == 1);
  matrix.values[matrix.pattern.starts[5]] *= 1e9;
  check_solutions(*solver, matrix);
  CHECK(factorizations == 2);
  check_solutions(*solver, grid(40, 2, 0.2));
  CHECK(factorizations == 3);
}

TEST_CASE("the Krylov method is chosen for a cube, and keeps the error that the weights allow") {
  const double shift = 0.05;
  RoughSolver rough;
  CHECK_FALSE(rough.take_krylov(grid(64, 2, shift), *make_sparse_solver(), shift));
  const SparseMatrix matrix = grid(16, 3, shift, 0.3);
  CHECK_FALSE(rough.take_diagonal(matrix));
  REQUIRE(rough.take_krylov(matrix, *make_sparse_solver(), shift));
  // The diagonal exceeds the rest of each row by the shift, so no error exceeds the residual over that (Varah 1975).
  const double tolerance = 1e-5;
  std::vector<double> vector = times_known(matrix, false);
  REQUIRE(rough.solve(matrix, std::vector(vector.size(), 1 / (shift * tolerance)), vector.data()));
  CHECK(error_of(vector) < tolerance);
}

TEST_CASE("the Krylov method gives up on an indefinite matrix, and leaves it to the factors") {
  const SparseMatrix matrix = grid(16, 3, -2.3);
  const std::unique_ptr<LinearSolver> direct = make_sparse_solver();
  RoughSolver rough;
  REQUIRE(rough.take_krylov(matrix, *direct, 1));
  std::vector<double> vector = times_known(matrix, false);
  CHECK_FALSE(rough.solve(matrix, std::vector(vector.size(), 1e6), vector.data()));
  CHECK(vector == times_known(matrix, false));
  CHECK_FALSE(rough.take_krylov(matrix, *direct, 1));
}

}  // namespace
}  // namespace couplet::runtime
