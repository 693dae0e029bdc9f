#include "runtime/core/numerics.h"

#include <doctest/doctest.h>

#include <cmath>
#include <numbers>
#include <vector>

#include "runtime/core/exchange.h"

namespace couplet::runtime {
namespace {

using Table = std::vector<std::vector<double>>;

void exchange(Table& table, std::size_t row, std::size_t column) {
  jordan_exchange(table.size(), [&](std::size_t k) { return std::span(table[k]); }, row, column);
}

TEST_CASE("exchanging each diagonal entry inverts a matrix") {
  Table table{{2, 1}, {4, 4}};
  exchange(table, 0, 0);
  exchange(table, 1, 1);
  CHECK(table == Table{{1, -0.25}, {-1, 0.5}});
}

TEST_CASE("an exchange writes the other rows in the new coordinate, and a second one undoes it") {
  // With u = a + 2 b in place of b, v = 3 a + 4 b is a + 2 u.
  const Table original{{1, 2}, {3, 4}, {5, 0}};
  Table table = original;
  exchange(table, 0, 1);
  CHECK(table == Table{{-0.5, 0.5}, {1, 2}, {5, 0}});
  exchange(table, 0, 1);
  CHECK(table == original);
}

TEST_CASE("bisection keeps the condition at one end of its bracket") {
  const auto [inside, outside] = bisect({2, 1}, 20, [](double x) { return x * x > 2; });
  CHECK(inside > std::numbers::sqrt2);
  CHECK(outside < std::numbers::sqrt2);
  CHECK(inside - outside == std::ldexp(1, -20));
}

TEST_CASE("a basis takes only what is new in a vector") {
  Table basis{{1, 0, 0}};
  std::vector<double> vector{5, 3, 4};
  orthogonalize(basis, vector);
  CHECK(!extend_basis(basis, vector, 5));
  REQUIRE(extend_basis(basis, vector, 1));
  CHECK(basis.back() == std::vector{0.0, 0.6, 0.8});
}

}  // namespace
}  // namespace couplet::runtime
