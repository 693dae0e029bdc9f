#include "runtime/contact/complementarity.h"

#include <doctest/doctest.h>

#include <cmath>
#include <random>

namespace couplet::runtime {
namespace {

using Bounds = Complementarity::Bounds;
using Vector = std::vector<double>;
constexpr Bounds pushes{0, HUGE_VAL};

TEST_CASE("a stack of two carries its weight, and a contact that parts carries none") {
  // Unit masses under unit gravity; the third contact is a ceiling above the upper one.
  const SquareMatrix delassus{3, {1, -1, 0, -1, 2, -1, 0, -1, 1}};
  Complementarity problem(delassus, 0);
  REQUIRE(problem.solve(Vector{-1, 0, 1.5}, std::vector(3, pushes)));
  CHECK(problem.x() == Vector{2, 1, 0});
  CHECK(problem.row_value(2) == 0.5);
  CHECK(!problem.is_active(2));
}

TEST_CASE("friction holds up to its limit, and then slides") {
  const SquareMatrix delassus{1, {0.5}};
  Complementarity problem(delassus, 0);
  REQUIRE(problem.solve(Vector{1}, std::vector{Bounds{-3, 3}}));
  CHECK(problem.x()[0] == -2);
  REQUIRE(problem.solve(Vector{2}, std::vector{Bounds{-3, 3}}));
  CHECK(problem.x()[0] == -3);
  CHECK(problem.row_value(0) == 0.5);
}

TEST_CASE("of two contacts that do the same, the first carries the load") {
  const SquareMatrix delassus{2, {1, 1, 1, 1}};
  Complementarity problem(delassus, 0);
  REQUIRE(problem.solve(Vector{-4, -4}, std::vector(2, pushes)));
  CHECK(problem.x() == Vector{4, 0});
}

TEST_CASE("a body that is crushed between two walls has no solution") {
  const SquareMatrix delassus{2, {1, -1, -1, 1}};
  CHECK(!Complementarity(delassus, 0).solve(Vector{-1, -1}, std::vector(2, pushes)));
}

TEST_CASE("random problems, redundant ones too, meet their conditions") {
  std::mt19937 engine(1);
  const auto random = [&] { return static_cast<double>(engine() % 2001) / 1000 - 1; };
  for (int trial = 0; trial < 300; ++trial) {
    const std::size_t size = 1 + engine() % 8;
    SquareMatrix delassus{size};
    Vector offsets(size);
    for (std::size_t freedom = 1 + engine() % 8; freedom > 0; --freedom) {
      Vector directions(size);
      for (double& direction : directions) direction = random();
      const double free_acceleration = random();
      for (std::size_t row = 0; row < size; ++row) {
        offsets[row] += directions[row] * free_acceleration;
        for (std::size_t column = 0; column < size; ++column)
          delassus(row, column) += directions[row] * directions[column];
      }
    }
    std::vector<Bounds> bounds(size);
    for (Bounds& of : bounds) of = random() < 0 ? pushes : Bounds{-0.3, 0.3};
    Complementarity problem(delassus, 1e-12);
    REQUIRE(problem.solve(offsets, bounds));
    for (std::size_t row = 0; row < size; ++row) {
      double value = offsets[row];
      for (std::size_t column = 0; column < size; ++column) value += delassus(row, column) * problem.x()[column];
      const double x = problem.x()[row];
      CHECK(x >= bounds[row].lower - 1e-9);
      CHECK(x <= bounds[row].upper + 1e-9);
      CHECK((std::abs(value) < 1e-8 || x == (value > 0 ? bounds[row].lower : bounds[row].upper)));
    }
  }
}

}  // namespace
}  // namespace couplet::runtime
