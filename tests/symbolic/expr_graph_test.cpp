#include "compiler/symbolic/expr_graph.h"

#include <doctest/doctest.h>

#include <cmath>

#include "compiler/symbolic/differentiate.h"
#include "compiler/symbolic/evaluate.h"
#include "compiler/symbolic/print_expr.h"

namespace couplet {
namespace {

struct Expressions {
  ExprGraph graph;
  ExprId x = graph.variable(VarId{0});
  ExprId y = graph.variable(VarId{1});

  /// Both variables move at the rate 1.
  double value(ExprId id, double at_x, double at_y) {
    const ExprId folded = Rewriter(graph).substitute(id, [&](Derivative leaf) {
      return graph.constant(leaf.order > 0 ? 1 : leaf.variable == VarId{0} ? at_x : at_y);
    });
    REQUIRE(graph.is_constant(folded));
    return graph[folded].number();
  }

  [[nodiscard]] std::string text(ExprId id) const {
    return expr_text(graph, id, {[](VarId leaf) { return leaf == VarId{0} ? "x" : "y"; }, [](ParamId) { return "p"; }});
  }
};

TEST_CASE_FIXTURE(Expressions, "equal expressions have one id, however many users an operand has") {
  std::vector<ExprId> factors(1000);
  for (std::size_t k = 0; k < factors.size(); ++k) factors[k] = graph.constant(static_cast<double>(k) + 2);
  const ExprId shared = graph.add(x, y);
  std::vector<ExprId> products = factors;
  for (ExprId& product : products) product = graph.multiply(product, shared);
  const std::uint32_t size = graph.size();
  for (std::size_t k = 0; k < factors.size(); ++k) {
    CHECK(graph.multiply(factors[k], graph.add(x, y)) == products[k]);
    CHECK(graph[products[k]].fields[0] == factors[k]);
  }
  CHECK(graph.size() == size);
  CHECK(graph.variable(VarId{0}, 2) == graph.time_derivative(graph.time_derivative(x)));
  CHECK(graph.variable(VarId{0}, 1) != graph.variable(VarId{1}, 1));
}

TEST_CASE_FIXTURE(Expressions, "a listing names what recurs in a long expression, and leaves a short one whole") {
  // Each level doubles the written size: 4, 10, 22, 46, ... nodes.
  std::vector<ExprId> levels{x};
  while (levels.size() <= 100) levels.push_back(graph.add(levels.back(), graph.apply(Op::sin, levels.back())));
  ExprListing listing(graph, {[](VarId) { return "x"; }, {}});

  CHECK(listing.text(levels[5]) == text(levels[5]));
  CHECK(listing.definitions().empty());

  CHECK(listing.text(levels[100]) == "part#1 + sin(part#1)");
  const std::vector<std::string> parts = listing.definitions();
  REQUIRE(parts.size() == 97);
  CHECK(parts.front() == "part#1 = part#2 + sin(part#2)");
  CHECK(parts.back() == "part#97 = x + sin(x) + sin(x + sin(x)) + sin(x + sin(x) + sin(x + sin(x)))");
}

TEST_CASE_FIXTURE(Expressions, "building folds constants, identities and signs") {
  CHECK(graph.add(graph.constant(2), graph.constant(3)) == graph.constant(5));
  CHECK(graph.subtract(x, x) == ExprGraph::zero);
  CHECK(graph.multiply(x, ExprGraph::one) == x);
  CHECK(graph.multiply(graph.negate(x), graph.negate(y)) == graph.multiply(x, y));
  CHECK(graph.apply(Op::cos, graph.negate(x)) == graph.apply(Op::cos, x));
  CHECK(graph.select(ExprGraph::one, x, y) == x);
  CHECK(graph.constant(-0.0) == ExprGraph::zero);
}

TEST_CASE_FIXTURE(Expressions, "the derivatives of every smooth operation match central differences") {
  std::vector<Op> operations{Op::negate};
  for (auto op = static_cast<int>(Op::abs); op <= static_cast<int>(Op::max); ++op) operations.push_back(Op(op));
  PartialDifferentiator partial(graph);
  for (const Op op : operations) {
    CAPTURE(spelling(op));
    const double a = op == Op::acosh ? 2.9 : 0.6;
    constexpr double b = 0.7;
    constexpr double step = 1e-6;
    const ExprId f = graph.apply(op, graph.multiply(x, y), arity(op) == 2 ? y : ExprGraph::zero);
    const double by_x = (value(f, a + step, b) - value(f, a - step, b)) / (2 * step);
    const double by_y = (value(f, a, b + step) - value(f, a, b - step)) / (2 * step);
    CHECK(value(partial(f, x), a, b) == doctest::Approx(by_x).epsilon(1e-8));
    CHECK(value(partial(f, y), a, b) == doctest::Approx(by_y).epsilon(1e-8));
    CHECK(value(graph.time_derivative(f), a, b) == doctest::Approx(by_x + by_y).epsilon(1e-8));
  }
}

TEST_CASE_FIXTURE(Expressions, "a root in the idle branch does not spoil a derivative") {
  const ExprId guarded = graph.select(graph.apply(Op::less, ExprGraph::zero, x), graph.apply(Op::sqrt, x), y);
  CHECK(value(PartialDifferentiator(graph)(guarded, x), -1, 5) == 0);
  CHECK(value(PartialDifferentiator(graph)(guarded, x), 4, 5) == 0.25);
}

TEST_CASE_FIXTURE(Expressions, "a very deep expression needs no deep stack") {
  ExprId sum = x;
  for (int k = 0; k < 200'000; ++k) sum = graph.add(sum, y);
  CHECK(value(sum, 1, 2) == 400'001);
  CHECK(value(PartialDifferentiator(graph)(sum, y), 0, 0) == 200'000);
}

TEST_CASE_FIXTURE(Expressions, "invariants take the parameters' values") {
  const Store<ParamId, double> parameters(1, 3.0);
  ParameterEvaluator evaluate(graph, parameters);
  const ExprId p = graph.parameter(ParamId{0});
  CHECK(graph[graph.power(p, p)].is_parameter_expression());
  CHECK_FALSE(graph[graph.add(p, ExprGraph::time)].is_parameter_expression());
  CHECK(evaluate(graph.subtract(graph.power(p, p), p)) == 24);
}

TEST_CASE_FIXTURE(Expressions, "text has the parentheses that it needs") {
  CHECK(text(graph.subtract(x, graph.subtract(y, ExprGraph::one))) == "x - (y - 1)");
  CHECK(text(graph.add(graph.multiply(x, y), graph.time_derivative(x))) == "x * y + der(x)");
}

}  // namespace
}  // namespace couplet
