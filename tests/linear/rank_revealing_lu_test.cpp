#include "runtime/linear/rank_revealing_lu.h"

#include <doctest/doctest.h>

#include <vector>

namespace couplet::runtime {
namespace {

using Vector = std::vector<double>;

RankRevealingLu factored(const std::vector<Vector>& rows, double noise) {
  SparseMatrix matrix;
  for (const Vector& row : rows) {
    for (std::uint32_t column = 0; column < row.size(); ++column) {
      matrix.pattern.add(column);
      matrix.values.push_back(row[column]);
    }
    matrix.pattern.end_row();
  }
  RankRevealingLu factors;
  factors.factor(matrix, Vector(rows.size(), 1), Vector(rows.size(), noise));
  return factors;
}

TEST_CASE("a regular matrix has no free column, however its rows are scaled") {
  RankRevealingLu factors = factored({{2e-20, 1e-20}, {1e9, 3e9}}, 0);
  CHECK(factors.free_columns().empty());
  Vector x{4e-20, 7e9};
  factors.solve(x.data());
  CHECK(x[0] == doctest::Approx(1));
  CHECK(x[1] == doctest::Approx(2));
}

TEST_CASE("noise that two equations share does not blur their difference") {
  const SparseMatrix matrix{{{0, 1, 3}, {0, 0, 1}}, {1e12, 1e12, 1}};
  const std::vector<Vector> shared{{1e-3, 1e-3}, {-6e-4, -6e-4}};
  const std::vector<Vector> separate{{1e-3, -1e-3}, {-6e-4, -9e-4}};
  RankRevealingLu factors;
  factors.factor(matrix, Vector(2, 1), Vector(2, 1e-3), shared);
  CHECK(factors.free_columns().empty());
  factors.factor(matrix, Vector(2, 1), Vector(2, 1e-3), separate);
  CHECK(factors.free_columns().size() == 1);
}

TEST_CASE("a dependent row leaves one column free, and tells a consistent right side from another") {
  RankRevealingLu factors = factored({{1, 2, 3}, {4, 5, 6}, {7, 8, 9}}, 1e-16);
  REQUIRE(factors.free_columns().size() == 1);
  Vector null(3);
  null[factors.free_columns()[0]] = 1;
  factors.complete_null_vector(null.data());
  CHECK(null[1] / null[0] == doctest::Approx(-2));
  CHECK(null[2] / null[0] == doctest::Approx(1));
  CHECK(factors.solve_above_noise(Vector{6, 15, 24}.data()));
  CHECK(!factors.solve_above_noise(Vector{6, 15, 25}.data()));
}

TEST_CASE("a small pivot is free only where the noise would move its column visibly") {
  const std::vector<Vector> rows{{1, 1}, {1, 1 + 1e-9}};
  CHECK(factored(rows, 1e-16).free_columns().empty());
  CHECK(factored(rows, 1e-12).free_columns().size() == 1);
}

}  // namespace
}  // namespace couplet::runtime
