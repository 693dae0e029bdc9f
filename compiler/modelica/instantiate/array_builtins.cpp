// The built-ins of whole arrays.

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "compiler/modelica/instantiate/builtins.h"

namespace couplet::modelica {
namespace {

Typed with_rank(const BuiltinCall& call, std::size_t at, std::uint32_t rank, std::uint32_t size = 0) {
  Typed value = call[at];
  const Shape shape = value.shape();
  if (shape.rank != rank || (size > 0 && shape.extents[0] != size))
    call.evaluator.algebra.mismatch(value.value,
                                    size > 0    ? Shape::vector(size).text()
                                    : rank == 1 ? "a vector"
                                                : "a matrix",
                                    call.span_of(at));
  return value;
}

/// `entry(row, column)`
template <class Entry>
Typed tabulated(const BuiltinCall& call, const Typed& like, std::uint32_t rows, std::uint32_t columns, Entry entry) {
  const build::Array& array = call.evaluator.algebra.new_array(Shape::matrix(rows, columns), call.span);
  for (std::size_t at = 0; at < array.elements.size(); ++at) array.elements[at] = entry(at / columns, at % columns);
  return like.with(Value::of(&array));
}

Typed size(const BuiltinCall& call) {
  Evaluator& evaluator = call.evaluator;
  if (call.has(1)) {
    const double axis = call.integer(1);
    const auto extent = axis >= 1 && axis <= limits::array_rank
                            ? evaluator.extent_of(call.written(0), static_cast<std::size_t>(axis) - 1, call.scope)
                            : std::nullopt;
    if (!extent)
      evaluator.report.fail("index-out-of-range", call.span,
                            fmt::format("{} has no dimension {}", evaluator.report.quote(call.span_of(0)), axis));
    return Typed::integer(*extent);
  }
  std::vector<Typed> extents;
  while (const auto extent = evaluator.extent_of(call.written(0), extents.size(), call.scope))
    extents.push_back(Typed::integer(*extent));
  return {evaluator.stack(extents, call.span).value, {Base::integer}};
}

Typed filled_with(const BuiltinCall& call, const Typed& part, std::size_t first) {
  build::Algebra& algebra = call.evaluator.algebra;
  Shape shape;
  for (std::size_t at = first; at < call.size(); ++at)
    algebra.append(shape, algebra.extent(Value::of(call.integer(at)), call.span_of(at)), call.span);
  const Shape inner = part.shape();
  for (const std::uint32_t extent : inner.dimensions()) algebra.append(shape, extent, call.span);
  const build::Array& array = algebra.new_array(shape, call.span);
  for (std::size_t at = 0; at < array.elements.size(); ++at)
    array.elements[at] = part.value.elements()[at % inner.size()];
  return part.with(Value::of(&array));
}

Typed identity(const BuiltinCall& call) {
  const auto count = static_cast<std::uint32_t>(call.evaluator.algebra.extent(Value::of(call.integer(0)), call.span));
  return tabulated(call, Typed::integer(0), count, count,
                   [](std::size_t i, std::size_t j) { return Value::of(i == j ? 1.0 : 0.0); });
}

Typed diagonal(const BuiltinCall& call) {
  const Typed v = with_rank(call, 0, 1);
  const std::uint32_t count = v.shape().extents[0];
  return tabulated(call, v, count, count,
                   [&](std::size_t i, std::size_t j) { return i == j ? v.value.elements()[i] : Value::of(0.0); });
}

Typed evenly_spaced(const BuiltinCall& call) {
  Evaluator& evaluator = call.evaluator;
  const Typed first = call.number(0);
  const Typed width = evaluator.binary(Operator::subtract, call.number(1), first, call.span);
  const std::size_t count = evaluator.algebra.extent(Value::of(call.integer(2)), call.span);
  if (count < 2) evaluator.report.fail("wrong-arguments", call.span, "`linspace` needs at least 2 points");
  std::vector<Typed> points;
  for (std::size_t at = 0; at < count; ++at) {
    const Typed share{Value::of(static_cast<double>(at) / static_cast<double>(count - 1))};
    points.push_back(evaluator.binary(Operator::add, first,
                                      evaluator.binary(Operator::multiply, width, share, call.span), call.span));
  }
  return evaluator.stack(points, call.span);
}

/// `scalar`, `vector` and `matrix`, which drop or add only dimensions of 1.
template <std::uint32_t rank>
Typed converted(const BuiltinCall& call) {
  const Typed value = call[0];
  const Shape own = value.shape();
  const Shape shape = rank == 0   ? Shape{}
                      : rank == 1 ? Shape::vector(own.size())
                                  : Shape::matrix(own.rank > 0 ? own.extents[0] : 1, own.rank > 1 ? own.extents[1] : 1);
  if (shape.size() != own.size() ||
      (rank == 1 && std::ranges::count_if(own.dimensions(), [](std::uint32_t extent) { return extent > 1; }) > 1))
    call.evaluator.report.fail("shape-mismatch", call.span,
                               fmt::format("`{}` cannot convert {}", call.name(), own.text()));
  return call.evaluator.reshaped(value, shape, call.span);
}

Typed promoted(const BuiltinCall& call) {
  const Typed value = call[0];
  Shape shape = value.shape();
  for (const double rank = call.integer(1); shape.rank < rank;) call.evaluator.algebra.append(shape, 1, call.span);
  return call.evaluator.reshaped(value, shape, call.span);
}

std::vector<Typed> arguments_from(const BuiltinCall& call, std::size_t first) {
  std::vector<Typed> values;
  for (std::size_t at = first; at < call.size(); ++at) values.push_back(call[at]);
  return values;
}

/// The scalars of an array, or the terms of a reduction. `empty` gets their type, if that is known.
std::vector<Typed> terms_of(const BuiltinCall& call, Type& empty) {
  std::vector<Typed> terms;
  if (!call.expr.iterators.empty()) {
    call.evaluator.iterate(call.expr.iterators, call.scope, {}, &call.written(0), [&](const Scope& inner) {
      terms.push_back(call.evaluator.evaluate(call.written(0), inner));
    });
    return terms;
  }
  const Typed whole = call[0];
  empty = whole.type;
  for (const Value& element : whole.value.elements()) terms.push_back(whole.with(element));
  return terms;
}

template <Operator op>
Typed accumulated(const BuiltinCall& call) {
  Typed result = Typed::integer(op == Operator::add ? 0 : 1);
  const std::vector<Typed> terms = terms_of(call, result.type);
  if (terms.empty() && result.type.base == Base::structured) {
    if (auto zero = call.evaluator.overloaded("'0'", {}, call.span, result.type.of)) return *zero;
  }
  for (std::size_t at = 0; at < terms.size(); ++at)
    result = at == 0 ? terms[0] : call.evaluator.binary(op, result, terms[at], call.span);
  return result;
}

template <Op op>
Typed extreme(const BuiltinCall& call) {
  Evaluator& evaluator = call.evaluator;
  const double largest = std::numeric_limits<double>::max();
  Typed result = Typed::integer(op == Op::min ? largest : -largest);
  const std::vector<Typed> terms = call.has(1) ? arguments_from(call, 0) : terms_of(call, result.type);
  if (!terms.empty()) result = terms[0];
  for (const Typed& term : terms) {
    result.type = evaluator.common_type(result.type, term.type, call.span);
    result.variability = std::max(result.variability, term.variability);
    const ExprId so_far = evaluator.algebra.numeric(result.value, call.span);
    result.value = evaluator.algebra.value_of(
        evaluator.graph.apply(op, so_far, evaluator.algebra.numeric(term.value, call.span)), term.value.kind);
  }
  return result;
}

Typed outer_product(const BuiltinCall& call) {
  const Typed a = with_rank(call, 0, 1);
  const Typed b = with_rank(call, 1, 1);
  Evaluator& evaluator = call.evaluator;
  const Typed column = evaluator.reshaped(a, Shape::matrix(a.shape().extents[0], 1), call.span);
  return evaluator.binary(Operator::multiply, column,
                          evaluator.reshaped(b, Shape::matrix(1, b.shape().extents[0]), call.span), call.span);
}

Typed symmetric(const BuiltinCall& call) {
  const Typed a = with_rank(call, 0, 2);
  const std::uint32_t count = a.shape().extents[0];
  if (a.shape().extents[1] != count) call.evaluator.algebra.mismatch(a.value, "a square matrix", call.span);
  return tabulated(call, a, count, count, [&](std::size_t i, std::size_t j) {
    return a.value.elements()[(std::min(i, j) * count) + std::max(i, j)];
  });
}

Typed skew(const BuiltinCall& call) {
  const Typed x = with_rank(call, 0, 1, 3);
  return tabulated(call, x, 3, 3, [&](std::size_t i, std::size_t j) {
    if (i == j) return Value::of(0.0);
    return call.evaluator
        .unary(j == (i + 1) % 3 ? Operator::negate : Operator::plus, x.with(x.value.elements()[3 - i - j]), call.span)
        .value;
  });
}

constexpr auto array_table = std::to_array<Builtin>({
    {"size", "A i", 1, size},
    {"ndims", "A", 1, [](const BuiltinCall& call) { return Typed::integer(size(call).shape().extents[0]); }},
    {"zeros", "n ...", 1, [](const BuiltinCall& call) { return filled_with(call, Typed::integer(0), 0); }},
    {"ones", "n ...", 1, [](const BuiltinCall& call) { return filled_with(call, Typed::integer(1), 0); }},
    {"fill", "s n ...", 2, [](const BuiltinCall& call) { return filled_with(call, call[0], 1); }},
    {"identity", "n", 1, identity},
    {"diagonal", "v", 1, diagonal},
    {"linspace", "x1 x2 n", 3, evenly_spaced},
    {"scalar", "A", 1, converted<0>},
    {"vector", "A", 1, converted<1>},
    {"matrix", "A", 1, converted<2>},
    {"promote", "A n", 2, promoted},
    {"array", "terms ...", 1,
     [](const BuiltinCall& call) {
       syntax::Expr braces = call.expr;
       braces.kind = syntax::Expr::Kind::array;
       return call.evaluator.evaluate(braces, call.scope);
     }},
    {"cat", "k A ...", 2,
     [](const BuiltinCall& call) {
       const double axis = std::clamp<double>(call.integer(0), 0, limits::array_rank + 1);
       return call.evaluator.concatenate(static_cast<std::size_t>(axis) - 1, arguments_from(call, 1), call.span);
     }},
    {"sum", "terms", 1, accumulated<Operator::add>},
    {"product", "terms", 1, accumulated<Operator::multiply>},
    {"min", "terms y", 1, extreme<Op::min>},
    {"max", "terms y", 1, extreme<Op::max>},
    {"transpose", "A", 1, [](const BuiltinCall& call) { return call.evaluator.transposed(call[0], call.span); }},
    {"outerProduct", "v1 v2", 2, outer_product},
    {"symmetric", "A", 1, symmetric},
    {"skew", "x", 1, skew},
    {"cross", "x y", 2,
     [](const BuiltinCall& call) {
       const Typed matrix = skew(call);
       return call.evaluator.binary(Operator::multiply, matrix, with_rank(call, 1, 1, 3), call.span);
     }},
});

}  // namespace

std::span<const Builtin> array_builtins() { return array_table; }

}  // namespace couplet::modelica
