// The part of `Evaluator` for operators, and for the records that overload them.

#include <fmt/core.h>

#include <algorithm>

#include "compiler/modelica/instantiate/call_sharing.h"

namespace couplet::modelica {
namespace {

bool is_comparison(Operator op) { return op >= Operator::less && op <= Operator::not_equal; }

Operator scalar_form(Operator op) {
  switch (op) {
    case Operator::elementwise_add: return Operator::add;
    case Operator::elementwise_subtract:
    case Operator::negate: return Operator::subtract;
    case Operator::elementwise_multiply: return Operator::multiply;
    case Operator::elementwise_divide: return Operator::divide;
    case Operator::elementwise_power: return Operator::power;
    default: return op;
  }
}

std::string_view modelica_spelling(Operator op) {
  return op == Operator::not_equal     ? "<>"
         : op == Operator::logical_and ? "and"
         : op == Operator::logical_or  ? "or"
         : op == Operator::logical_not ? "not"
                                       : spelling(op);
}

std::string operand_text(const Typed& value) {
  return value.value.kind == Kind::array ? fmt::format("{} of {}", value.shape().text(), value.type.text())
                                         : value.type.text();
}

[[noreturn]] void refuse_operands(Reporter& report, Operator op, const Typed& left, const Typed& right,
                                  SourceSpan span) {
  const bool has_array = left.value.kind == Kind::array || right.value.kind == Kind::array;
  report.fail(has_array ? "shape-mismatch" : "type-mismatch", span,
              fmt::format("`{}` cannot be applied to {} and {}", modelica_spelling(op), operand_text(left),
                          operand_text(right)),
              has_array && op >= Operator::add && op == scalar_form(op)
                  ? fmt::format("`.{}` works element by element", spelling(op))
                  : "");
}

Type result_type(Operator op, const Type& left, const Type& right) {
  if (op <= Operator::not_equal) return {Base::boolean};
  if (!left.is_number() || !right.is_number()) return left.base > right.base ? left : right;
  return {op == Operator::divide || op == Operator::power ? Base::real : std::min(left.base, right.base)};
}

}  // namespace

Typed Evaluator::unary(Operator op, const Typed& operand, SourceSpan span) {
  if (op == Operator::logical_not ? operand.type.base == Base::boolean : operand.type.is_number())
    return operand.with(algebra.unary(op, operand.value, span));
  if (operand.type.base == Base::structured) {
    if (op == Operator::plus) return operand;
    if (auto result = overloaded(fmt::format("'{}'", modelica_spelling(scalar_form(op))), {{operand}}, span))
      return *result;
    if (operand.value.kind == Kind::array)
      return operand.with(algebra.map({&operand.value, 1}, span, [&](std::span<const Value> at) {
        return unary(op, operand.with(at[0]), span).value;
      }));
  }
  report.fail("type-mismatch", span,
              fmt::format("`{}` cannot be applied to {}", modelica_spelling(op), operand_text(operand)));
}

ExprId Evaluator::watched(const Value& operand, Variability variability) {
  const ExprId id = algebra.expr(operand);
  return context.is_event_free || variability <= Variability::discrete ? graph.apply(Op::no_event, id) : id;
}

Typed Evaluator::compare(Operator op, const Typed& left, const Typed& right, SourceSpan span) {
  const Type type = common_type(left.type, right.type, span);
  const Variability most = std::max(left.variability, right.variability);
  const Typed result{{}, {Base::boolean}, context.is_event_free ? most : std::min(most, Variability::discrete)};
  if (type.base == Base::string) {
    const std::string_view a = left.value.string->value;
    const std::string_view b = right.value.string->value;
    if (RunTexts::has_hole(a) || RunTexts::has_hole(b))
      report.unsupported(span, "comparing a String that changes during the run");
    return result.with(algebra.binary(op, Value::of(a.compare(b)), Value::of(0.0), span));
  }
  if (!type.is_scalar_data()) refuse_operands(report, op, left, right, span);
  if (left.value.is_constant() && right.value.is_constant())
    return result.with(algebra.binary(op, left.value, right.value, span));
  const Value first = algebra.value_of(watched(left.value, most));
  return result.with(algebra.binary(op, first, algebra.value_of(watched(right.value, most)), span));
}

Typed Evaluator::scalar_binary(Operator op, const Typed& left, const Typed& right, SourceSpan span) {
  const Variability variability = std::max(left.variability, right.variability);
  if (left.type.base == Base::structured || right.type.base == Base::structured) {
    if (auto result = overloaded_binary(op, left, right, span)) return *result;
  } else if (is_comparison(op)) {
    return compare(op, left, right, span);
  } else if (op <= Operator::logical_and ? left.type.base == Base::boolean && right.type.base == Base::boolean
                                         : left.type.is_number() && right.type.is_number()) {
    return {algebra.binary(op, left.value, right.value, span), result_type(op, left.type, right.type), variability};
  } else if (op == Operator::add && left.type.base == Base::string && right.type.base == Base::string) {
    return string(std::string(left.value.string->value).append(right.value.string->value), variability);
  }
  refuse_operands(report, op, left, right, span);
}

Typed Evaluator::binary(Operator op, const Typed& left, const Typed& right, SourceSpan span) {
  const bool left_is_array = left.value.kind == Kind::array;
  const bool right_is_array = right.value.kind == Kind::array;
  const Operator each = scalar_form(op);
  if (!left_is_array && !right_is_array) return scalar_binary(each, left, right, span);
  if (op == each && (left.type.base == Base::structured || right.type.base == Base::structured)) {
    if (auto result = overloaded(fmt::format("'{}'", modelica_spelling(op)), {{left, right}}, span)) return *result;
  }
  const bool are_both = left_is_array && right_is_array;
  if (op == Operator::multiply && are_both) return product(left, right, span);
  if (op == Operator::power && !right_is_array) return matrix_power(left, right, span);
  const bool is_defined =
      op != each || op == Operator::multiply || (op == Operator::divide && !right_is_array) ||
      (are_both && (op == Operator::add || op == Operator::subtract || op <= Operator::logical_and));
  if (!is_defined || (are_both && left.shape() != right.shape())) refuse_operands(report, op, left, right, span);
  Typed result{{}, result_type(each, left.type, right.type), std::max(left.variability, right.variability)};
  result.value = algebra.map(std::array{left.value, right.value}, span, [&](std::span<const Value> pair) {
    const Typed entry = scalar_binary(each, left.with(pair[0]), right.with(pair[1]), span);
    result.type = entry.type;
    return entry.value;
  });
  return result;
}

Typed Evaluator::product(const Typed& left, const Typed& right, SourceSpan span) {
  const Shape a = left.shape();
  const Shape b = right.shape();
  const std::size_t inner = b.extents[0];
  if (a.rank > 2 || b.rank > 2 || a.extents[a.rank - 1] != inner)
    refuse_operands(report, Operator::multiply, left, right, span);
  Shape shape;
  if (a.rank == 2) algebra.append(shape, a.extents[0], span);
  if (b.rank == 2) algebra.append(shape, b.extents[1], span);
  const std::size_t columns = b.rank == 2 ? b.extents[1] : 1;
  report.spend(shape.size() * inner, span);
  Typed sum{Value::of(0.0), result_type(Operator::multiply, left.type, right.type),
            std::max(left.variability, right.variability)};
  const build::Array& entries = algebra.new_array(shape.rank > 0 ? shape : Shape::vector(1), span);
  for (std::size_t at = 0; at < entries.elements.size(); ++at) {
    for (std::size_t k = 0; k < inner; ++k) {
      const Typed term = scalar_binary(Operator::multiply, left.with(left.value.elements()[(at / columns * inner) + k]),
                                       right.with(right.value.elements()[(k * columns) + (at % columns)]), span);
      sum = k == 0 ? term : scalar_binary(Operator::add, sum, term, span);
    }
    entries.elements[at] = sum.value;
    algebra.check_graph(span);
  }
  return sum.with(shape.rank > 0 ? Value::of(&entries) : entries.elements[0]);
}

Typed Evaluator::matrix_power(const Typed& base, const Typed& exponent, SourceSpan span) {
  const Shape shape = base.shape();
  if (shape.rank != 2 || shape.extents[0] != shape.extents[1])
    refuse_operands(report, Operator::power, base, exponent, span);
  const double count = integer(exponent, span, "the power of a matrix");
  if (count < 0) report.fail("type-mismatch", span, "the power of a matrix cannot be negative");
  Typed result = base.with(filled(shape, Value::of(0.0), span));
  for (std::size_t at = 0; at < shape.extents[0]; ++at)
    result.value.array->elements[at * (shape.extents[0] + 1)] = Value::of(1.0);
  for (std::size_t done = 0; static_cast<double>(done) < count; ++done) result = product(result, base, span);
  return result;
}

// Overloading

std::vector<Class*> Evaluator::overloads(Class* type, std::string_view name, SourceSpan span) {
  if (type == nullptr || type->base != Base::structured || !type->body->definition->is_operator) return {};
  const Symbol symbol = classes.libraries().symbols().find(name);
  Element* found = ClassTree::find(classes.prototype(*type->body, span).top(), symbol);
  if (found == nullptr || !found->is_class()) return {};
  Class& whole = *classes.resolve(*found).type;
  if (whole.base == Base::function) return {&whole};
  std::vector<Class*> functions;
  for (const Frame* frame : classes.prototype(whole, span).frames) {
    for (Element& element : frame->elements) {
      if (element.is_class()) functions.push_back(classes.resolve(element).type);
    }
  }
  return functions;
}

std::optional<Typed> Evaluator::overloaded(std::string_view name, const Arguments& arguments, SourceSpan span,
                                           Class* owner) {
  std::vector<Class*> candidates = overloads(owner, name, span);
  for (const Typed& argument : owner == nullptr ? std::span(arguments.positional) : std::span<const Typed>())
    std::ranges::copy(overloads(argument.type.of, name, span), std::back_inserter(candidates));
  Class* chosen = nullptr;
  for (Class* candidate : candidates) {
    // Inside a constructor, the record's name means the plain one.
    const bool is_active = owner != nullptr && sharing().depth_in(*candidate) > 0;
    if (is_active || (chosen != nullptr && chosen->definition == candidate->definition) ||
        !accepts(*candidate, arguments, span))
      continue;
    if (chosen != nullptr)
      report.fail(
          "ambiguous-name", span,
          fmt::format("both `{}` and `{}` overload {} for these operands", chosen->name, candidate->name, name));
    chosen = candidate;
  }
  if (chosen == nullptr) return std::nullopt;
  const std::vector<Typed> results = invoke(*chosen, arguments, span);
  const Base wanted = owner != nullptr ? Base::structured : Base::string;
  if (results.size() != 1 || ((owner != nullptr || name == "'String'") && results[0].type.base != wanted))
    report.fail("type-mismatch", chosen->definition->name.span,
                fmt::format("`{}` overloads {}, and so needs one output of the matching type", chosen->name, name));
  return results[0];
}

std::optional<Typed> Evaluator::overloaded_binary(Operator op, const Typed& left, const Typed& right, SourceSpan span) {
  const std::string name = fmt::format("'{}'", modelica_spelling(op));
  if (auto result = overloaded(name, {{left, right}}, span)) return result;
  if (const auto converted =
          right.type.of != nullptr ? overloaded("'constructor'", {{left}}, span, right.type.of) : std::nullopt) {
    if (auto result = overloaded(name, {{*converted, right}}, span)) return result;
  }
  const auto converted =
      left.type.of != nullptr ? overloaded("'constructor'", {{right}}, span, left.type.of) : std::nullopt;
  return converted ? overloaded(name, {{left, *converted}}, span) : std::nullopt;
}

}  // namespace couplet::modelica
