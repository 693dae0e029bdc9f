#include <algorithm>
#include <vector>

#include "compiler/structure/rank/well_conditioned.h"
#include "tests/stages/stages.h"

namespace couplet::testing {
namespace {

TEST_CASE("a short and a long expression have the same occurrences") {
  for (const std::uint32_t padding : {0U, 100U}) {
    ExprGraph graph;
    const Store<ParamId, double> values(1, 4);
    ParameterEvaluator evaluate(graph, values);
    const auto x = [&](std::uint32_t k) { return graph.variable(VarId{k}); };
    // 4 * (x0 + x1) - x2 + x0 + sin(x3) + ifelse(x4 < 0, 1, 0) + x5 + x5, and more terms
    ExprId sum = graph.multiply(graph.parameter(ParamId{0}), graph.add(x(0), x(1)));
    sum = graph.add(graph.add(graph.subtract(sum, x(2)), x(0)), graph.apply(Op::sin, x(3)));
    sum = graph.add(sum, graph.select(graph.apply(Op::less, x(4)), ExprGraph::one, ExprGraph::zero));
    sum = graph.add(graph.add(sum, x(5)), x(5));
    for (std::uint32_t k = 0; k < padding; ++k) sum = graph.add(sum, x(6 + k));

    OccurrenceFinder find(graph, evaluate);
    const std::span<const Occurrence> found = find(sum);
    REQUIRE(found.size() == 6 + padding);
    const std::vector<double> coefficients{5, 4, -1, 0, 0, 2};
    for (std::uint32_t k = 0; k < 6; ++k) {
      const Occurrence& occurrence = *std::ranges::find(found, Derivative{VarId{k}}, &Occurrence::derivative);
      CHECK(occurrence.coefficient == coefficients[k]);
      CHECK(occurrence.smooth == (k != 4));
      CHECK(occurrence.is_summand == (k == 2));
    }
  }
}

TEST_CASE("the quick test of a small block passes none that rounding has made regular") {
  const auto passes = [](std::vector<double> matrix, std::size_t size) { return has_large_determinant(matrix, size); };
  CHECK(passes({0, 1, -1, 1, 1e-6, 0, 1, 0, 1}, 3));
  CHECK_FALSE(passes({0.1, 0.3, 0.7, 2.1}, 2));
  CHECK_FALSE(passes({0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9}, 3));
  CHECK_FALSE(passes({0.1 + 0.2 - 0.3, 0, 1, 1}, 2));
  CHECK_FALSE(passes({1e19, 3e19, 0.7, 2.1}, 2));
}

TEST_CASE("an unknown that cancels on the other side of its equation is not read there") {
  Stages stages(component("variable x::Real", "x = (x + sin(time)) - (x + cos(time))"));
  const runtime::Model& model = stages.lowered().model;
  REQUIRE(stages.reduced().assignments.size() == 1);
  for (runtime::Row row = 0; row < model.program.size(); ++row) {
    CHECK(std::ranges::count(model.program.inputs(row), stages.slot("x")) == 0);
  }
}

TEST_CASE("a block is torn alike after any number of blocks that needed no tearing") {
  Stages stages(component("variable a::Real; variable b::Real; variable c::Real; variable d::Real; variable e::Real",
                          "a = sin(time); b^3 + b = a; c = 2 * b + a; d + e = c; e = d^3"));
  CHECK(stages.names(stages.reduced().algebraics) == Lines{"b", "d"});
  CHECK(stages.reduced().assignments.size() == 3);
}

}  // namespace
}  // namespace couplet::testing
