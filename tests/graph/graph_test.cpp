#include <doctest/doctest.h>

#include <algorithm>
#include <numeric>

#include "runtime/graph/blocks.h"

namespace couplet::graph {
namespace {

using Lists = std::vector<std::vector<Index>>;

Adjacency adjacency(const Lists& rows) {
  Adjacency result;
  for (const std::vector<Index>& row : rows) {
    for (const Index column : row) result.add(column);
    result.end_row();
  }
  return result;
}

Lists lists(const Adjacency& graph) {
  Lists result(graph.size());
  for (Index row = 0; row < graph.size(); ++row) {
    result[row].assign(graph[row].begin(), graph[row].end());
    std::ranges::sort(result[row]);
  }
  return result;
}

bool any_edge(Index /*row*/, Index /*edge*/) { return true; }

TEST_CASE("a transposed graph lists each column's rows") {
  CHECK(lists(adjacency({{2}, {0, 2}}).transposed(3)) == Lists{{1}, {}, {0, 1}});
}

TEST_CASE("a matching moves earlier rows aside, along a path of any length") {
  constexpr Index count = 100'000;
  Lists rows(count, {0});
  for (Index row = 0; row + 1 < count; ++row) rows[row] = {row, row + 1};
  const Adjacency graph = adjacency(rows);
  Matching matching(count, count);
  for (Index row = 0; row < count; ++row) REQUIRE(matching.augment(graph, row, any_edge));
  CHECK(matching.column_of(count - 1) == 0);
  CHECK(matching.column_of(0) == 1);
  CHECK(matching.row_of(count - 1) == count - 2);
}

TEST_CASE("a failed search reaches just the columns that are overdetermined") {
  const Adjacency graph = adjacency({{0, 1}, {0, 1}, {1, 2}, {0}});
  Matching matching(4, 3);
  for (Index row = 0; row < 3; ++row) REQUIRE(matching.augment(graph, row, any_edge));
  CHECK_FALSE(matching.augment(graph, 3, any_edge));
  CHECK(std::ranges::is_permutation(matching.reached(), std::vector<Index>{0, 1}));
}

TEST_CASE("blocks come after those that they read") {
  const Adjacency graph = adjacency({{0, 1}, {1, 2, 3}, {1, 2}, {3}});
  Matching matching(4, 4);
  REQUIRE(matching.complete(graph, any_edge));
  CHECK(lists(sort_into_blocks(graph, matching)) == Lists{{3}, {1, 2}, {0}});
}

TEST_CASE("a ring needs one tear, and a ladder more where its assignments would amplify rounding errors") {
  constexpr Index count = 100;
  std::vector<Index> all(count);
  std::iota(all.begin(), all.end(), 0);
  const auto tears = [&](const std::vector<double>& stencil) {
    Lists rows(count);
    std::vector<double> coefficients;
    for (Index row = 0; row < count; ++row) {
      for (Index k = 0; k < stencil.size(); ++k) rows[row].push_back((row + k) % count);
      coefficients.insert(coefficients.end(), stencil.begin(), stencil.end());
    }
    const Adjacency graph = adjacency(rows);
    Tearing tearing(graph, coefficients, count);
    const TornBlock& torn = tearing.tear(all, all, 0);
    CHECK(torn.residuals.size() == torn.tears.size());
    CHECK(torn.assignments.size() + torn.tears.size() == count);
    return torn.tears.size();
  };
  CHECK(tears({1, 1}) == 1);
  CHECK(tears({1, -10, 1}) > 10);
}

TEST_CASE("a ring of different laws needs one tear, and a ring of one law a tear at each of its inputs") {
  constexpr Index count = 8;
  std::vector<Index> all(count);
  std::iota(all.begin(), all.end(), 0);
  Lists rows;
  std::vector<double> coefficients;
  std::vector<Tearing::Laws> different;
  for (Index row = 0; row < count; ++row) {
    rows.push_back({row, (row + 1) % count});
    coefficients.insert(coefficients.end(), {0, 1});
    different.push_back(Tearing::Laws{1} << row);
  }
  const Adjacency graph = adjacency(rows);
  const auto tears = [&](const std::vector<Tearing::Laws>& laws) {
    Tearing tearing(graph, coefficients, count);
    const TornBlock& torn = tearing.tear(all, all, 0, laws);
    CHECK(torn.residuals.size() == torn.tears.size());
    return torn.tears.size();
  };
  CHECK(tears(different) == 1);
  CHECK(tears(std::vector<Tearing::Laws>(count, 1)) == count);
}

}  // namespace
}  // namespace couplet::graph
