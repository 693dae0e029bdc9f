// Goes through the whole enum, so that a new operation cannot lack its name, its value or its derivative.
#include <doctest/doctest.h>

#include <cmath>
#include <set>
#include <string>

#include "compiler/symbolic/differentiate.h"
#include "compiler/symbolic/evaluate.h"

namespace couplet {
namespace {

TEST_CASE("every operation of one operand has a name, and a derivative that agrees with differences") {
  std::set<std::string_view> names;
  for (Op op = Op::negate; arity(op) == 1; op = static_cast<Op>(static_cast<int>(op) + 1)) {
    INFO(std::string(spelling(op)));
    CHECK(names.insert(spelling(op)).second);
    int points_in_domain = 0;
    for (const double x : {-0.7, 0.3, 1.6}) {
      const double step = 1e-6;
      const double slope = (compute(op, x + step) - compute(op, x - step)) / (2 * step);
      if (!std::isfinite(slope)) continue;
      ++points_in_domain;
      ExprGraph graph;
      const Store<ParamId, double> values(1, x);
      const ExprId result = graph.apply(op, graph.parameter(ParamId{0}));
      const bool is_folded = arity(graph[result].op) == 0;  // `noevent` of a parameter is the parameter
      const ExprId derivative =
          is_folded ? ExprGraph::one : chain_rule(graph, result, {ExprGraph::one, ExprGraph::zero, ExprGraph::zero});
      CHECK(ParameterEvaluator(graph, values)(derivative) == doctest::Approx(slope).epsilon(1e-7));
    }
    CHECK(points_in_domain > 0);
  }
  CHECK(spelling(Op::blend) == "blend");
}

}  // namespace
}  // namespace couplet
