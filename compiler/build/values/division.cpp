#include "compiler/build/values/division.h"

#include <cmath>

namespace couplet::build {
namespace {

constexpr ExprId zero = ExprGraph::zero;

/// Only for parameter expressions: a `select` on a varying value would hide that a sawtooth is linear between steps.
ExprId with_sign_unless_varying(ExprGraph& graph, ExprId value, ExprId signed_value) {
  return graph[value].is_parameter_expression() ? with_sign_of_zero(graph, value, signed_value) : value;
}

}  // namespace

ExprId with_sign_of_zero(ExprGraph& graph, ExprId value, ExprId signed_value) {
  return graph.select(value, value, graph.apply(Op::signed_zero, signed_value));
}

ExprId floored_quotient(ExprGraph& graph, ExprId dividend, ExprId divisor) {
  const ExprId ratio = graph.divide(dividend, divisor);
  return graph.apply(Op::floor, graph.subtract(ratio, graph.apply(Op::quotient_excess, dividend, divisor)));
}

ExprId ceiled_quotient(ExprGraph& graph, ExprId dividend, ExprId divisor) {
  return graph.negate(floored_quotient(graph, graph.negate(dividend), divisor));
}

ExprId truncated_quotient(ExprGraph& graph, ExprId dividend, ExprId divisor) {
  const ExprId is_negative = graph.apply(Op::less, graph.divide(dividend, divisor), zero);
  const ExprId upwards = ceiled_quotient(graph, dividend, divisor);
  return graph.select(is_negative, upwards, floored_quotient(graph, dividend, divisor));
}

ExprId modulo(ExprGraph& graph, ExprId dividend, ExprId divisor) {
  const ExprId quotient = floored_quotient(graph, dividend, divisor);
  ExprId product = graph.multiply(divisor, quotient);
  // An infinite divisor goes in 0 times, and takes nothing away.
  if (!graph.is_constant(divisor) || std::isinf(graph[divisor].number()))
    product = graph.select(quotient, product, zero);
  const ExprId rounded = graph.subtract(dividend, product);
  return with_sign_unless_varying(graph, graph.add(rounded, graph.apply(Op::modulo_error, dividend, divisor)), divisor);
}

ExprId remainder(ExprGraph& graph, ExprId dividend, ExprId divisor) {
  const ExprId size = graph.apply(Op::abs, divisor);
  const ExprId is_negative = graph.apply(Op::less, dividend, zero);
  const ExprId below = graph.negate(modulo(graph, graph.negate(dividend), size));
  return with_sign_unless_varying(graph, graph.select(is_negative, below, modulo(graph, dividend, size)), dividend);
}

}  // namespace couplet::build
