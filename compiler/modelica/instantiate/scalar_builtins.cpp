// The built-ins of numbers. They take arrays element by element.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "compiler/modelica/instantiate/builtins.h"

namespace couplet::modelica {
namespace {

/// `formula(x, y, variability)` gives the expression for one element. The result has the type of the arguments.
template <class Formula>
Typed elementwise(const BuiltinCall& call, Formula formula) {
  build::Algebra& algebra = call.evaluator.algebra;
  const Typed x = call.number(0);
  const Typed y = call.has(1) ? call.number(1) : x;
  const Variability variability = std::max(x.variability, y.variability);
  const Value value = algebra.map(std::array{x.value, y.value}, call.span, [&](std::span<const Value> scalars) {
    const ExprId first = algebra.expr(scalars[0]);
    return algebra.value_of(formula(first, algebra.expr(scalars[1]), variability));
  });
  algebra.check_graph(call.span);
  return {value, {std::min(x.type.base, y.type.base)}, variability};
}

Typed as(Base base, Typed value) {
  value.type = {base};
  return value;
}

/// For a result that only events change.
Typed stepwise(const BuiltinCall& call, Typed value) {
  if (!call.evaluator.context.is_event_free) value.variability = std::min(value.variability, Variability::discrete);
  return value;
}

ExprId crossing(const BuiltinCall& call, Op op, ExprId a, Variability variability) {
  Evaluator& evaluator = call.evaluator;
  return evaluator.graph.apply(op, evaluator.watched(evaluator.algebra.value_of(a), variability));
}

template <Op op>
Typed real_function(const BuiltinCall& call) {
  Evaluator& evaluator = call.evaluator;
  return as(Base::real, elementwise(call, [&](ExprId x, ExprId y, Variability) {
              const ExprId result = arity(op) == 1 ? evaluator.graph.apply(op, x) : evaluator.graph.apply(op, x, y);
              const bool is_logarithm = op == Op::log || op == Op::log10;
              if (evaluator.graph.is_constant(result) &&
                  (std::isnan(evaluator.graph[result].number()) || (is_logarithm && x == ExprGraph::zero))) {
                evaluator.algebra.require(
                    ExprGraph::zero,
                    fmt::format("`{}` is not defined for {}", call.name(), evaluator.graph[x].number()),
                    evaluator.origin(call.span), "not-finite");
              }
              return result;
            }));
}

Typed absolute(const BuiltinCall& call) {
  return elementwise(call, [&](ExprId x, ExprId, Variability) { return call.evaluator.graph.apply(Op::abs, x); });
}

// The specification asks for no event here, but one lets the solver locate the jump.
Typed sign(const BuiltinCall& call) {
  ExprGraph& graph = call.evaluator.graph;
  return stepwise(call,
                  as(Base::integer, elementwise(call, [&](ExprId x, ExprId, Variability variability) {
                       const ExprId input = call.evaluator.watched(call.evaluator.algebra.value_of(x), variability);
                       const ExprId not_positive =
                           graph.select(graph.apply(Op::less, input), graph.constant(-1), ExprGraph::zero);
                       return graph.select(graph.apply(Op::less, ExprGraph::zero, input), ExprGraph::one, not_positive);
                     })));
}

template <Base base>
Typed rounded_down(const BuiltinCall& call) {
  return stepwise(call, as(base, elementwise(call, [&](ExprId x, ExprId, Variability variability) {
                             return crossing(call, Op::floor, x, variability);
                           })));
}

ExprId ceiling(const BuiltinCall& call, ExprId x, Variability variability) {
  ExprGraph& graph = call.evaluator.graph;
  return graph.negate(crossing(call, Op::floor, graph.negate(x), variability));
}

ExprId truncated_quotient(const BuiltinCall& call, ExprId x, ExprId y, Variability variability) {
  ExprGraph& graph = call.evaluator.graph;
  if (y == ExprGraph::zero)
    call.evaluator.algebra.require(ExprGraph::zero, "this divides by 0", call.evaluator.origin(call.span),
                                   "not-finite");
  const ExprId quotient = graph.divide(x, y);
  const ExprId is_negative = crossing(call, Op::less, quotient, variability);
  const ExprId upward = ceiling(call, quotient, variability);
  return graph.select(is_negative, upward, crossing(call, Op::floor, quotient, variability));
}

Typed rounded_up(const BuiltinCall& call) {
  return stepwise(call, as(Base::real, elementwise(call, [&](ExprId x, ExprId, Variability variability) {
                             return ceiling(call, x, variability);
                           })));
}

Typed quotient(const BuiltinCall& call) {
  return stepwise(call, elementwise(call, [&](ExprId x, ExprId y, Variability variability) {
                    return truncated_quotient(call, x, y, variability);
                  }));
}

template <bool is_floored>
Typed left_over(const BuiltinCall& call) {
  ExprGraph& graph = call.evaluator.graph;
  return elementwise(call, [&](ExprId x, ExprId y, Variability variability) {
    const ExprId whole = is_floored ? crossing(call, Op::floor, graph.divide(x, y), variability)
                                    : truncated_quotient(call, x, y, variability);
    return graph.subtract(x, graph.multiply(whole, y));
  });
}

Typed semi_linear(const BuiltinCall& call) {
  ExprGraph& graph = call.evaluator.graph;
  build::Algebra& algebra = call.evaluator.algebra;
  const std::array given{call.number(0), call.number(1), call.number(2)};
  const Value value = algebra.map(
      std::array{given[0].value, given[1].value, given[2].value}, call.span, [&](std::span<const Value> at) {
        const ExprId is_negative = crossing(call, Op::less, algebra.expr(at[0]), given[0].variability);
        const ExprId negative_slope = algebra.expr(at[2]);
        const ExprId slope = graph.select(is_negative, negative_slope, algebra.expr(at[1]));
        const ExprId result = graph.multiply(algebra.expr(at[0]), slope);
        if (graph[slope].op == Op::select)
          call.evaluator.semi_linears[result] = {algebra.expr(at[0]), is_negative, algebra.expr(at[1]), negative_slope};
        return algebra.value_of(result);
      });
  return {value, {Base::real}, std::max({given[0].variability, given[1].variability, given[2].variability})};
}

Typed ordinal(const BuiltinCall& call) {
  const Typed value = call[0];
  if (value.type.base != Base::enumeration)
    call.evaluator.report.fail("type-mismatch", call.span_of(0),
                               fmt::format("`Integer` takes an enumeration, but is given {}", value.type.text()),
                               "`integer(x)` rounds down");
  return as(Base::integer, value);
}

/// Whether it has a value everywhere, so that none of its conditions guards a root, a quotient or a subscript.
bool is_piecewise_polynomial(const syntax::Expr& expr) {
  using enum syntax::Expr::Kind;
  if (expr.kind == reference)
    return std::ranges::all_of(expr.reference->parts, [](const auto& part) { return part.subscripts.empty(); });
  const auto is_partial = [](Operator op) { return op >= Operator::divide && op <= Operator::elementwise_power; };
  return (expr.kind <= boolean || expr.kind == unary || expr.kind == chain || expr.kind == conditional) &&
         std::ranges::none_of(expr.operators, is_partial) &&
         std::ranges::all_of(expr.operands, [](const syntax::Expr* part) { return is_piecewise_polynomial(*part); });
}

/// In `smooth(0, noEvent(...))` of a limiter, the `noEvent` only saves time in other tools. Here the corners are
/// located all the same: an algebraic loop may end at one, and between them the model is linear.
Typed smoothed(const BuiltinCall& call) {
  std::ignore = call.integer(0);
  const syntax::Expr& inner = call.written(1);
  const bool is_limiter = inner.kind == syntax::Expr::Kind::call && inner.reference->plain_name() == "noEvent" &&
                          inner.operands.size() == 1 && inner.named.empty() && inner.iterators.empty() &&
                          is_piecewise_polynomial(*inner.operands[0]);
  return is_limiter ? call.evaluator.evaluate(*inner.operands[0], call.scope) : call[1];
}

constexpr auto scalar_table = std::to_array<Builtin>({
    {"abs", "v", 1, absolute},
    {"sign", "v", 1, sign},
    {"sqrt", "v", 1, real_function<Op::sqrt>},
    {"sin", "u", 1, real_function<Op::sin>},
    {"cos", "u", 1, real_function<Op::cos>},
    {"tan", "u", 1, real_function<Op::tan>},
    {"asin", "u", 1, real_function<Op::asin>},
    {"acos", "u", 1, real_function<Op::acos>},
    {"atan", "u", 1, real_function<Op::atan>},
    {"atan2", "u1 u2", 2, real_function<Op::atan2>},
    {"sinh", "u", 1, real_function<Op::sinh>},
    {"cosh", "u", 1, real_function<Op::cosh>},
    {"tanh", "u", 1, real_function<Op::tanh>},
    {"exp", "u", 1, real_function<Op::exp>},
    {"log", "u", 1, real_function<Op::log>},
    {"log10", "u", 1, real_function<Op::log10>},
    {"floor", "x", 1, rounded_down<Base::real>},
    {"integer", "x", 1, rounded_down<Base::integer>},
    {"ceil", "x", 1, rounded_up},
    {"div", "x y", 2, quotient},
    {"mod", "x y", 2, left_over<true>},
    {"rem", "x y", 2, left_over<false>},
    {"semiLinear", "x positiveSlope negativeSlope", 3, semi_linear},
    {"Integer", "e", 1, ordinal},
    {"smooth", "p expr", 2, smoothed},
    {"pure", "call", 1, [](const BuiltinCall& call) { return call[0]; }},
});

}  // namespace

std::span<const Builtin> scalar_builtins() { return scalar_table; }

}  // namespace couplet::modelica
