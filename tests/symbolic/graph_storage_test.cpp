#include <doctest/doctest.h>

#include <vector>

#include "compiler/symbolic/traverse.h"

namespace couplet {
namespace {

TEST_CASE("equal expressions have one id, however many users their operands have") {
  ExprGraph graph;
  constexpr std::uint32_t count = 60;
  const auto build_all = [](ExprGraph& target) {
    std::vector<ExprId> ids;
    for (std::uint32_t i = 0; i < count; ++i) {
      for (std::uint32_t j = 0; j < count; ++j) {
        const ExprId a = target.parameter(ParamId{i});
        const ExprId b = target.variable(VarId{j});
        ids.insert(ids.end(), {target.add(a, b), target.add(b, a), target.divide(a, b), target.select(a, b, a)});
      }
    }
    return ids;
  };
  const std::vector<ExprId> first = build_all(graph);
  const std::uint32_t size = graph.size();
  CHECK(size == 3 + 2 * count + 4 * count * count);
  ExprGraph copy = graph;
  CHECK(build_all(graph) == first);
  CHECK(build_all(copy) == first);
  copy.negate(first.back());
  CHECK(copy.size() == size + 1);
  CHECK(graph.size() == size);
}

TEST_CASE("the graph knows which operations act on what varies") {
  ExprGraph graph;
  graph.apply(Op::sqrt, graph.parameter(ParamId{0}));
  graph.apply(Op::less, ExprGraph::time, ExprGraph::one);
  CHECK_FALSE(graph.has_varying({Op::sqrt, Op::power}));
  CHECK(graph.has_varying({Op::sqrt, Op::less}));
}

TEST_CASE("uses are counted under the roots alone, up to 2") {
  ExprGraph graph;
  const ExprId x = graph.variable(VarId{0});
  const ExprId shared = graph.apply(Op::sin, x);
  const ExprId unused = graph.apply(Op::cos, x);
  const std::vector<ExprId> roots{graph.multiply(shared, shared), graph.apply(Op::exp, shared)};
  const std::vector<std::uint8_t> uses = count_uses(graph, roots);
  CHECK(uses[index_of(roots[0])] == 1);
  CHECK(uses[index_of(shared)] == 2);
  CHECK(uses[index_of(x)] == 1);
  CHECK(uses[index_of(unused)] == 0);
}

TEST_CASE("a node map holds what was set, and nothing in between") {
  NodeMap<int> map;
  map.set(ExprId{1'000'000}, 7);
  map.set(ExprId{3}, 8);
  CHECK(map[ExprId{1'000'000}] == 7);
  CHECK(map[ExprId{3}] == 8);
  for (const std::uint32_t absent : {4U, 5000U, 1'000'001U, 9'000'000U}) CHECK_FALSE(map.contains(ExprId{absent}));
  map.clear();
  CHECK_FALSE(map.contains(ExprId{3}));
}

}  // namespace
}  // namespace couplet
