#include "compiler/build/routines/ranges.h"

#include "compiler/build/routines/iteration.h"

namespace couplet::build {

void require_step(ModelBuilder& builder, const Range& range, SourceSpan span) {
  Algebra& algebra = builder.algebra;
  algebra.require(algebra.expr(algebra.binary(Operator::not_equal, range.step, Value::of(0.0), span)),
                  "the step of a range cannot be 0", {span, builder.report.place.instance}, "zero-step");
}

ExprId has_element(ModelBuilder& builder, const Range& range, const Value& steps, SourceSpan span) {
  const auto apply = [&](Operator op, const Value& a, const Value& b) {
    return builder.algebra.binary(op, a, b, span);
  };
  const Value all = apply(Operator::divide, apply(Operator::subtract, range.last, range.first), range.step);
  return builder.algebra.expr(
      apply(Operator::less_equal, steps, apply(Operator::multiply, all, Value::of(1 + Range::slack))));
}

// Scaled by the highest power of ten that keeps all elements exact, decimal fractions are whole numbers.
Value element_of(ModelBuilder& builder, const Range& range, const Value& steps, SourceSpan span) {
  Algebra& algebra = builder.algebra;
  ExprGraph& graph = builder.model.graph;
  const ExprId first = algebra.numeric(range.first, span);
  const ExprId step = algebra.numeric(range.step, span);
  const ExprId last = algebra.numeric(range.last, span);
  const auto element = [&](ExprId start, ExprId stride) {
    return graph.add(start, graph.multiply(algebra.expr(steps), stride));
  };
  const auto is_fixed = [&](ExprId id) { return graph[id].is_parameter_expression(); };
  if (!is_fixed(first) || !is_fixed(step) || (is_whole(builder.model, first) && is_whole(builder.model, step)))
    return algebra.value_of(element(first, step));

  const ExprId farthest =
      is_fixed(last) ? last : graph.multiply(graph.constant(static_cast<double>(runtime::Routine::most_passes)), step);
  ExprId size = ExprGraph::one;
  for (const ExprId end : {first, farthest}) size = graph.apply(Op::max, size, graph.apply(Op::abs, end));
  const ExprId digits = graph.apply(Op::log10, graph.divide(graph.constant(Range::exact_integers), size));
  const ExprId scale =
      graph.power(graph.constant(10), graph.apply(Op::max, graph.apply(Op::floor, digits), ExprGraph::zero));
  const auto scaled = [&](ExprId id) {
    return graph.apply(Op::floor, graph.add(graph.multiply(id, scale), graph.constant(0.5)));
  };
  const auto rest = [&](ExprId id) { return graph.subtract(id, graph.divide(scaled(id), scale)); };
  const ExprId is_decimal = graph.apply(Op::logical_and, graph.apply(Op::equal, rest(first), ExprGraph::zero),
                                        graph.apply(Op::equal, rest(step), ExprGraph::zero));
  // The rests are then 0, but they carry the derivatives by parameters.
  const ExprId nearest =
      graph.add(graph.divide(element(scaled(first), scaled(step)), scale), element(rest(first), rest(step)));
  return algebra.value_of(graph.select(is_decimal, nearest, element(first, step)));
}

}  // namespace couplet::build
