#include "compiler/modelica/instantiate/evaluator.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/modelica/instantiate/call_sharing.h"
#include "compiler/modelica/instantiate/externals.h"

namespace couplet::modelica {
namespace {

using ExprKind = syntax::Expr::Kind;

/// A level with a call in it takes a few KiB. The rest is a margin for builds without optimization.
constexpr std::size_t levels_on_a_spare_stack = SpareStacks::stack_bytes / 32768;

}  // namespace

Evaluator::Evaluator(build::ModelBuilder& builder, ClassTree& class_tree)
    : build(builder),
      report(builder.report),
      algebra(builder.algebra),
      graph(builder.model.graph),
      classes(class_tree),
      sharing_(std::make_unique<CallSharing>(*this)) {}
Evaluator::~Evaluator() = default;

Externals& Evaluator::externals() {
  if (externals_ == nullptr) externals_ = std::make_unique<Externals>(*this);
  return *externals_;
}

Typed Evaluator::evaluate(const syntax::Expr& expr, const Scope& scope) {
  return deeper(expr.span, [&] { return dispatch(expr, scope); });
}

Typed Evaluator::on_spare_stack(SourceSpan span, const std::function<Typed()>& step) {
  if (depth_ > limits::dependency_depth / 2)
    report.exceed(span, "values that need each other are nested", limits::dependency_depth / 2, "deep");
  const Temporarily room(stack_end_, depth_ + levels_on_a_spare_stack);
  Typed result;
  stacks_.run([&] { result = step(); });
  return result;
}

Typed Evaluator::dispatch(const syntax::Expr& expr, const Scope& scope) {
  switch (expr.kind) {
    case ExprKind::integer: return Typed::integer(expr.number);
    case ExprKind::real: return {Value::of(expr.number), {Base::real}};
    case ExprKind::boolean: return {Value::truth(expr.number != 0), {Base::boolean}};
    case ExprKind::string:
      return {{.kind = Kind::string, .string = build.kept.make(StringLiteral{expr.text, expr.span})}, {Base::string}};
    case ExprKind::reference: return materialized(reference(*expr.reference, scope), expr.span);
    case ExprKind::call: {
      const std::vector<Typed> results = call(expr, scope);
      if (results.empty())
        report.fail("type-mismatch", expr.span, fmt::format("{} has no result", report.quote(expr.reference->span)));
      return results[0];
    }
    case ExprKind::partial_call: return partial_call(expr, scope);
    case ExprKind::unary: return unary(expr.operators[0], evaluate(*expr.operands[0], scope), expr.span);
    case ExprKind::chain: return chain(expr, scope);
    case ExprKind::conditional: return conditional(expr, scope);
    case ExprKind::range: return range(expr, scope);
    case ExprKind::array: {
      if (!expr.iterators.empty()) return comprehension(expr, expr.iterators.size(), scope);
      std::vector<Typed> parts;
      parts.reserve(expr.operands.size());
      for (const syntax::Expr* operand : expr.operands) parts.push_back(evaluate(*operand, scope));
      return stack(parts, expr.span);
    }
    case ExprKind::matrix: return matrix(expr, scope);
    case ExprKind::subscripted:
      return subscripted(evaluate(*expr.operands[0], scope), expr.operands.subspan(1), scope, expr.operands[0]->span);
    case ExprKind::given: return remembered_.at({&expr, nullptr});
    case ExprKind::end:
      if (scope.end != nullptr) return *scope.end;
      report.fail("syntax", expr.span, "`end` is a value only in a subscript");
    default: report.fail("syntax", expr.span, "a list in parentheses can only receive the results of a call");
  }
}

// Once a constant decides `and` or `or`, the rest is not read, since it may be a subscript that is then out of range.
Typed Evaluator::chain(const syntax::Expr& expr, const Scope& scope) {
  Typed result = evaluate(*expr.operands[0], scope);
  for (std::size_t at = 1; at < expr.operands.size(); ++at) {
    const Operator op = expr.operators[at - 1];
    const bool is_logical = op <= Operator::logical_and && result.value.kind == Kind::boolean;
    if (is_logical && result.value.is_constant() && (result.value.number != 0) == (op == Operator::logical_or)) break;
    const Temporarily restore(algebra.guard, algebra.guard);
    if (is_logical && !result.value.is_constant() && context.calls > 0)
      algebra.assume(result.value.expr, op == Operator::logical_and);
    const Typed next = evaluate(*expr.operands[at], scope);
    result = binary(op, result, next, {expr.span.begin, expr.operands[at]->span.end});
  }
  return result;
}

Typed Evaluator::condition(const syntax::Expr& expr, const Scope& scope) {
  Typed result = evaluate(expr, scope);
  if (result.value.kind != Kind::boolean) {
    report.fail("type-mismatch", expr.span,
                fmt::format("a condition must be one Boolean, but this is {}",
                            result.value.kind == Kind::array ? result.shape().text() : result.type.text()));
  }
  if (context.is_repeated && components.is_fixed(result.value))
    result.value = components.force(result.value, expr.span, "this condition");
  return result;
}

bool Evaluator::decide(const syntax::Expr& expr, const Scope& scope, std::string_view what) {
  return components.force(condition(expr, scope).value, expr.span, what).number != 0;
}

Typed Evaluator::conditional(const syntax::Expr& expr, const Scope& scope) {
  const Temporarily restore(algebra.guard, algebra.guard);
  std::vector<std::pair<Typed, Typed>> open;  // conditions that are not constant, with their values
  Variability variability = Variability::constant;
  std::size_t first = 0;
  for (; first + 1 < expr.operands.size(); first += 2) {
    const Typed holds = condition(*expr.operands[first], scope);
    variability = std::max(variability, holds.variability);
    if (holds.value.is_constant() && holds.value.number != 0) break;
    if (holds.value.is_constant()) continue;
    {
      const Temporarily inside(algebra.guard, algebra.guard);
      algebra.assume(holds.value.expr);
      open.emplace_back(holds, evaluate(*expr.operands[first + 1], scope));
    }
    algebra.assume(holds.value.expr, false);
  }
  Typed result = evaluate(*expr.operands[std::min(first + 1, expr.operands.size() - 1)], scope);
  for (std::size_t at = open.size(); at-- > 0;) {
    const auto& [holds, value] = open[at];
    result = {select(holds.value, value.value, result.value, expr.span),
              common_type(value.type, result.type, expr.span), std::max(value.variability, result.variability)};
  }
  result.variability = std::max(result.variability, variability);
  return result;
}

Value Evaluator::select(const Value& condition, const Value& if_true, const Value& if_false, SourceSpan span) {
  if (condition.is_constant()) return condition.number != 0 ? if_true : if_false;
  if (if_true.is_scalar() && if_false.is_scalar()) return algebra.select(condition, if_true, if_false, span);
  const bool are_texts = if_true.kind == Kind::string && if_false.kind == Kind::string;
  if (are_texts && if_true.string->value == if_false.string->value) return if_true;
  if ((are_texts || if_true.shape() != if_false.shape()) && components.is_fixed(condition))
    return select(components.force(condition, span, "this condition"), if_true, if_false, span);
  if (are_texts) return string(texts.choice(condition, if_true.string->value, if_false.string->value)).value;
  if (if_true.kind != Kind::array || if_true.shape() != if_false.shape() || if_true.array == if_false.array)
    return algebra.select(condition, if_true, if_false, span);
  return algebra.map(std::array{if_true, if_false}, span,
                     [&](std::span<const Value> arms) { return select(condition, arms[0], arms[1], span); });
}

double Evaluator::integer(const Typed& value, SourceSpan span, std::string_view what) {
  if (value.type.base != Base::integer || !value.value.is_scalar())
    report.fail("type-mismatch", span,
                fmt::format("{} must be one Integer, but is {}", what,
                            value.value.kind == Kind::array ? value.shape().text() : value.type.text()));
  return algebra.integer(components.force(value.value, span, what), span, what);
}

std::uint32_t Evaluator::extent(const syntax::Expr& expr, const Scope& scope) {
  if (const Class* type = as_class(expr, scope)) {
    if (type->base == Base::boolean) return 2;
    if (type->base == Base::enumeration) return static_cast<std::uint32_t>(type->enumeration->literals.size());
  }
  return static_cast<std::uint32_t>(
      algebra.extent(Value::of(integer(evaluate(expr, scope), expr.span, "the size of an array")), expr.span));
}

Typed Evaluator::string(std::string text, Variability variability) {
  report.spend(1 + text.size(), report.place.declaration);
  const StringLiteral* literal = build.kept.make(StringLiteral{texts_.emplace_back(std::move(text))});
  return {{.kind = Kind::string, .string = literal}, {Base::string}, variability};
}

Value Evaluator::filled(const Shape& shape, const Value& element, SourceSpan span) {
  if (shape.rank == 0) return element;
  const build::Array& array = algebra.new_array(shape, span);
  std::ranges::fill(array.elements, element);
  return Value::of(&array);
}

// Modifiers

const syntax::Expr* Evaluator::literal(const Typed& value, SourceSpan span) {
  const syntax::Expr* expr = classes.make(syntax::Expr{.kind = ExprKind::given, .span = span});
  remembered_[{expr, nullptr}] = value.with(algebra.keep(value.value));
  return expr;
}

Typed Evaluator::read(const Layer& layer, bool is_remembered) {
  const syntax::Expr& expr = *layer.value;
  // The fields of a record are read one by one, since some may lack a value or need the reader.
  const auto whole = [&] {
    if (expr.kind != ExprKind::reference) return evaluate(expr, {layer.scope});
    return deeper(expr.span, [&] { return reference(*expr.reference, {layer.scope}); });
  };
  if (context.activation != nullptr || (!is_remembered && layer.selectors == nullptr && layer.scope != nullptr))
    return selected(whole(), layer.selectors, expr.span);
  auto known = remembered_.find({&expr, layer.scope});
  if (known == remembered_.end()) {
    const Typed value = whole();
    known = remembered_.emplace(std::pair(&expr, layer.scope), value.with(algebra.keep(value.value))).first;
  }
  return selected(known->second, layer.selectors, expr.span);
}

Typed Evaluator::selected(const Typed& whole, const Selector* selector, SourceSpan span) {
  if (selector == nullptr) return whole;
  const Typed value = selected(whole, selector->previous, span);
  if (selector->field != nullptr) return deeper(span, [&] { return field(value, *selector->field, span); });
  if (value.value.kind != Kind::array) return value;  // as if it had `each`
  if (value.shape().extents[0] != selector->extent) {
    report.fail("shape-mismatch", span,
                fmt::format("this modifies {} components, but is {}", selector->extent, value.shape().text()),
                "write `each` before its name to give them all the same value");
  }
  std::vector<Value> index(value.shape().rank);
  index[0] = Value::of(selector->index + 1);
  return value.with(algebra.subscript(value.value, index, span, span));
}

// Types

Type Evaluator::common_type(const Type& a, const Type& b, SourceSpan span) {
  if (a.is_number() && b.is_number()) return {std::min(a.base, b.base)};
  if (a.base != b.base || (a.base == Base::enumeration && !have_same_literals(*a.of->enumeration, *b.of->enumeration)))
    report.fail("type-mismatch", span, fmt::format("{} and {} do not go together", a.text(), b.text()));
  return a;
}

Typed Evaluator::conform(const Typed& value, const Type& type, SourceSpan span,
                         const std::function<std::string()>& what) {
  if (value.type.base == type.base && type.base < Base::enumeration) return value;
  if (value.type.base == Base::integer && type.base == Base::real) return {value.value, type, value.variability};
  if (value.value.elements().empty()) return {value.value, type, value.variability};
  std::string reason;
  if (value.type.base == type.base) {
    if (type.base != Base::function) reason = classes.why_no_subtype(*value.type.of, *type.of, span);
    if (reason.empty()) return value;
  }
  report.fail("type-mismatch", span, fmt::format("{} is {}, but is given {}", what(), type.text(), value.type.text()),
              type.base == Base::integer && value.type.base == Base::real
                  ? "`integer(x)` rounds down, and `div(a, b)` divides Integers"
              : type.base == Base::structured ? reason
                                              : "");
}

void Evaluator::require_shape(const Typed& value, const Shape& shape, SourceSpan span,
                              const std::function<std::string()>& what) {
  if (value.shape() != shape)
    report.fail("shape-mismatch", span,
                fmt::format("{} is {}, but is given {}", what(), shape.text(), value.shape().text()));
}

}  // namespace couplet::modelica
