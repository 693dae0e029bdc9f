#include "compiler/build/values/algebra.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "compiler/build/values/division.h"
#include "compiler/symbolic/calls.h"

namespace couplet::build {
namespace {

bool are_comparable(const RecordType& a, const RecordType& b) {
  return &a == &b || (a.enumeration != nullptr && a.enumeration == b.enumeration);
}

}  // namespace

Value Algebra::value_of(ExprId id, Kind kind) const {
  const Node node = graph_[id];
  return node.op == Op::constant ? Value{.kind = kind, .number = node.number()} : Value{kind, id};
}

Value Algebra::as_number(const Value& value) const {
  if (enum_of(value) == nullptr) return value;
  return value.kind == Kind::enumeration ? value_of(value.expr) : Value::of(value.record->type->ordinal);
}

Value Algebra::like(const Value& pattern, ExprId id) const {
  const RecordType* enumeration = enum_of(pattern);
  return enumeration != nullptr ? Value{.kind = Kind::enumeration, .expr = id, .enumeration = enumeration}
                                : value_of(id, pattern.kind);
}

// A call in a `when` must run exactly while the branch is active, so its guard has to stay the branch's own condition.
ExprId Algebra::no_event(ExprId id) { return without_events(graph_, event_remover_, id, when_of_calls_); }

// Operators

Value Algebra::unary(Operator op, const Value& operand, SourceSpan span) {
  return map({&operand, 1}, span, [&](std::span<const Value> scalars) {
    const Value& scalar = scalars[0];
    if (op == Operator::logical_not) {
      require_boolean(scalar, span);
      return value_of(graph_.apply(Op::logical_not, expr(scalar)), Kind::boolean);
    }
    if (scalar.is_constant()) return Value::of(op == Operator::negate ? -scalar.number : scalar.number);
    const ExprId id = numeric(scalar, span);
    return value_of(op == Operator::negate ? graph_.negate(id) : id);
  });
}

Value Algebra::scalar_binary(Operator op, const Value& left, const Value& right, SourceSpan span) {
  if (!left.is_scalar() || !right.is_scalar()) {
    report_.fail("type-mismatch", span,
                 fmt::format("`{}` cannot be applied to {} and {}", spelling(op), describe(left), describe(right)),
                 left.kind == Kind::instance || right.kind == Kind::instance ? "name one of its variables" : "");
  }
  const auto apply = [&](Op operation, const Value& a, const Value& b, Kind kind = Kind::number) {
    if (a.is_constant() && b.is_constant())
      return Value{.kind = kind, .number = compute(operation, a.number, b.number)};
    const ExprId first = expr(a);
    return value_of(graph_.apply(operation, first, expr(b)), kind);
  };
  switch (op) {
    case Operator::add:
    case Operator::elementwise_add: return apply(Op::add, left, right);
    case Operator::subtract:
    case Operator::elementwise_subtract: return apply(Op::subtract, left, right);
    case Operator::multiply:
    case Operator::elementwise_multiply: return apply(Op::multiply, left, right);
    case Operator::divide:
    case Operator::elementwise_divide: return apply(Op::divide, left, right);
    case Operator::power:
    case Operator::elementwise_power: return apply(Op::power, left, right);
    case Operator::less: return apply(Op::less, left, right, Kind::boolean);
    case Operator::less_equal: return apply(Op::less_equal, left, right, Kind::boolean);
    case Operator::greater: return apply(Op::less, right, left, Kind::boolean);
    case Operator::greater_equal: return apply(Op::less_equal, right, left, Kind::boolean);
    case Operator::equal: return apply(Op::equal, left, right, Kind::boolean);
    case Operator::remainder: {
      if (left.is_constant() && right.is_constant()) return Value::of(std::fmod(left.number, right.number));
      const ExprId dividend = expr(left);
      return value_of(remainder(graph_, dividend, expr(right)));
    }
    default: break;
  }
  require_boolean(left, span);
  require_boolean(right, span);
  return apply(op == Operator::logical_and ? Op::logical_and : Op::logical_or, left, right, Kind::boolean);
}

Value Algebra::equal(const Value& left, const Value& right, SourceSpan span) {
  if (left.kind == Kind::string && right.kind == Kind::string) {
    return Value::truth(left.string->value == right.string->value);
  }
  if ((left.kind == Kind::enumeration || right.kind == Kind::enumeration) && enum_of(left) == enum_of(right)) {
    return scalar_binary(Operator::equal, as_number(left), as_number(right), span);
  }
  Value all = Value::truth(true);
  const auto require = [&](const Value& a, const Value& b) {
    report_.spend(1, span);
    all = scalar_binary(Operator::logical_and, all, equal(a, b, span), span);
  };
  if (left.kind == Kind::record && right.kind == Kind::record &&
      are_comparable(*left.record->type, *right.record->type)) {
    if (left.record->type != right.record->type) return Value::truth(false);
    for (std::size_t at = 0; at < left.record->fields.size(); ++at) {
      require(left.record->fields[at].value, right.record->fields[at].value);
    }
    return all;
  }
  if (left.kind == Kind::array && right.kind == Kind::array) {
    if (left.shape() != right.shape()) return Value::truth(false);
    for (std::size_t at = 0; at < left.elements().size(); ++at) require(left.elements()[at], right.elements()[at]);
    return all;
  }
  return scalar_binary(Operator::equal, left, right, span);
}

Value Algebra::binary(Operator op, const Value& left, const Value& right, SourceSpan span) {
  if (op == Operator::equal) return equal(left, right, span);
  if (op == Operator::not_equal) return unary(Operator::logical_not, equal(left, right, span), span);
  const bool orders =
      op == Operator::less || op == Operator::less_equal || op == Operator::greater || op == Operator::greater_equal;
  if (orders && enum_of(left) != nullptr && enum_of(left) == enum_of(right))
    return scalar_binary(op, as_number(left), as_number(right), span);
  const bool left_is_array = left.kind == Kind::array;
  const bool right_is_array = right.kind == Kind::array;
  if (!left_is_array && !right_is_array) return scalar_binary(op, left, right, span);

  bool is_defined = false;
  bool has_elementwise_form = true;
  switch (op) {
    case Operator::multiply:
      if (left_is_array && right_is_array) return matrix_product(*left.array, *right.array, span);
      is_defined = true;
      break;
    case Operator::add:
    case Operator::subtract: is_defined = left_is_array && right_is_array; break;
    case Operator::divide: is_defined = !right_is_array; break;
    case Operator::power: break;
    case Operator::elementwise_add:
    case Operator::elementwise_subtract:
    case Operator::elementwise_multiply:
    case Operator::elementwise_divide:
    case Operator::elementwise_power: is_defined = true; break;
    default: has_elementwise_form = false;
  }
  if (!is_defined) {
    report_.fail("shape-mismatch", span,
                 fmt::format("`{}` cannot be applied to {} and {}", spelling(op), describe(left), describe(right)),
                 has_elementwise_form ? fmt::format("`.{}` works element by element", spelling(op)) : "");
  }
  return map(std::array{left, right}, span,
             [&](std::span<const Value> pair) { return scalar_binary(op, pair[0], pair[1], span); });
}

Value Algebra::dot(std::span<const Value> left, std::span<const Value> right, SourceSpan span) {
  report_.spend(left.size(), span);
  Value sum = Value::of(0.0);
  for (std::size_t at = 0; at < left.size(); ++at) {
    sum = scalar_binary(Operator::add, sum, scalar_binary(Operator::multiply, left[at], right[at], span), span);
  }
  check_graph(span);
  return sum;
}

Value Algebra::matrix_product(const Array& left, const Array& right, SourceSpan span) {
  // A vector is a column.
  const std::uint32_t rows = left.shape.extents[0];
  const std::uint32_t inner = left.shape.rank == 1 ? 1 : left.shape.extents[1];
  const std::uint32_t columns = right.shape.rank == 1 ? 1 : right.shape.extents[1];
  const bool are_vectors = left.shape.rank == 1 && right.shape.rank == 1;
  if (are_vectors || left.shape.rank > 2 || right.shape.rank > 2 || inner != right.shape.extents[0]) {
    report_.fail("shape-mismatch", span,
                 fmt::format("there is no matrix product of {} and {}", left.shape.text(), right.shape.text()),
                 are_vectors ? "write `dot(a, b)` for the scalar product, or `a .* b` to multiply the elements" : "");
  }
  if (left.is_row && right.shape.rank == 1) return dot(left.elements, right.elements, span);
  Array& result = new_array(right.shape.rank == 1 ? Shape::vector(rows) : Shape::matrix(rows, columns), span);
  result.is_row = left.is_row;
  if (result.elements.size() * inner > limits::flattening_steps) report_.spend(result.elements.size() * inner, span);
  const std::span<Value> column = scratch_.allocate<Value>(inner);
  for (std::size_t j = 0; j < columns; ++j) {
    for (std::size_t k = 0; k < inner; ++k) column[k] = right.elements[(k * columns) + j];
    for (std::size_t i = 0; i < rows; ++i) {
      result.elements[(i * columns) + j] = dot(left.elements.subspan(i * inner, inner), column, span);
    }
  }
  return Value::of(&result);
}

Value Algebra::choose(const Value& condition, const Value& if_true, const Value& if_false, SourceSpan span) {
  require_boolean(condition, span);
  if (!condition.is_constant()) return select(condition, if_true, if_false, span);
  return condition.number != 0 ? if_true : if_false;
}

Value Algebra::select(const Value& condition, const Value& if_true, const Value& if_false, SourceSpan span) {
  if (if_true.shape() != if_false.shape()) {
    report_.fail("shape-mismatch", span,
                 fmt::format("one arm of this choice is {} and the other {}", describe(if_true), describe(if_false)));
  }
  if (if_true.kind == Kind::array) {
    if (if_true.array == if_false.array) return if_true;
    const Value result = map(std::array{if_true, if_false}, span,
                             [&](std::span<const Value> arms) { return select(condition, arms[0], arms[1], span); });
    for (const Value* array : {&if_true, &if_false, &result}) array->array->is_frozen = true;
    return result;
  }
  const bool are_enums = enum_of(if_true) != nullptr && enum_of(if_true) == enum_of(if_false);
  if (!are_enums && !(if_true.is_scalar() && if_false.is_scalar()))
    return select_parts(condition, if_true, if_false, span);
  if (!graph_[condition.expr].is_parameter_expression()) ++varying_choices_;
  const ExprId first = expr(as_number(if_true));
  const ExprId chosen = graph_.select(condition.expr, first, expr(as_number(if_false)));
  return are_enums || if_true.kind == if_false.kind ? like(if_true, chosen) : value_of(chosen);
}

/// Chooses between two structs of one type, or two tuples, part by part.
Value Algebra::select_parts(const Value& condition, const Value& if_true, const Value& if_false, SourceSpan span) {
  const Kind kind = if_true.kind == if_false.kind ? if_true.kind : Kind::absent;
  if ((kind == Kind::string && if_true.string->value == if_false.string->value) ||
      (kind == Kind::function && if_true.function == if_false.function) ||
      (kind == Kind::instance && if_true.instance == if_false.instance) ||
      (kind == Kind::record && if_true.record == if_false.record)) {
    return if_true;
  }
  if (kind == Kind::record && if_true.record->type == if_false.record->type) {
    Record& record = *scratch_.make(*if_true.record);
    record.is_kept = false;
    record.fields = scratch_.allocate<Record::Field>(record.fields.size());
    report_.spend(record.fields.size(), span);
    for (std::size_t at = 0; at < record.fields.size(); ++at) {
      record.fields[at].value =
          select(condition, if_true.record->fields[at].value, if_false.record->fields[at].value, span);
    }
    return Value::of(&record);
  }
  if (kind == Kind::tuple && if_true.array->shape == if_false.array->shape) {
    const Array& parts = new_array(if_true.array->shape, span);
    for (std::size_t at = 0; at < parts.elements.size(); ++at) {
      parts.elements[at] = select(condition, if_true.array->elements[at], if_false.array->elements[at], span);
    }
    return {.kind = Kind::tuple, .array = &parts};
  }
  not_structural(condition, span,
                 fmt::format("a choice that gives {}", describe(if_true.is_scalar() ? if_false : if_true)));
}

// Guards

const Guard* Algebra::outermost_guard() const {
  const Guard* at = guard;
  while (at != nullptr && at->outer != nullptr) at = at->outer;
  return at;
}

ExprId Algebra::guard_condition(const Guard* until) {
  ExprId all = ExprGraph::one;
  for (const Guard* at = guard; at != nullptr && at != until && !at->is_when; at = at->outer) {
    all = graph_.apply(Op::logical_and, at->holds ? at->condition : graph_.apply(Op::logical_not, at->condition), all);
  }
  if (guard != until) ++guard_uses_;
  return all;
}

ExprId Algebra::call_condition() {
  const Guard* outermost = outermost_guard();
  if (outermost == nullptr || !outermost->is_when) return guard_condition();
  when_of_calls_ = outermost->condition;
  return graph_.apply(Op::logical_and, when_of_calls_, no_event(guard_condition()));
}

void Algebra::require(ExprId condition, std::string message, const Origin& origin, std::string_view code) {
  if (condition == ExprGraph::one) return;
  ++guard_uses_;
  ExprId holds = graph_.apply(Op::logical_or, graph_.apply(Op::logical_not, guard_condition()), condition);
  const Guard* outermost = outermost_guard();
  const bool is_in_when = outermost != nullptr && outermost->is_when;
  if (is_in_when)
    holds = graph_.apply(Op::logical_or, graph_.apply(Op::logical_not, outermost->condition), no_event(holds));
  if (holds == ExprGraph::zero) report_.fail(code, origin.span, std::move(message));
  if (model_.assertions.size() == limits::equations)
    report_.exceed(origin.span, "the model has", limits::equations, "assertions");
  model_.assertions.push_back(
      {holds, std::move(message), origin, is_in_when ? Assertion::Kind::in_when : Assertion::Kind::continuous});
}

// Requirements

double Algebra::constant(const Value& value, SourceSpan span, std::string_view what) {
  if (!value.is_scalar()) mismatch(value, fmt::format("a number as {}", what), span);
  if (!value.is_constant()) not_structural(value, span, what);
  return value.number;
}

double Algebra::integer(const Value& value, SourceSpan span, std::string_view what) {
  const double number = constant(value, span, what);
  if (number != std::floor(number) || !std::isfinite(number)) {
    report_.fail("not-an-integer", span, fmt::format("{} must be an integer, but is {}", what, number),
                 "`div(a, b)` divides integers");
  }
  return number;
}

std::size_t Algebra::extent(const Value& value, SourceSpan span) {
  const double number = integer(value, span, "the size of an array");
  if (number < 0) report_.fail("negative-size", span, fmt::format("the size of an array cannot be {}", number));
  if (number > limits::array_elements) report_.exceed(span, "this array has", limits::array_elements, "elements");
  return static_cast<std::size_t>(number);
}

void Algebra::require_boolean(const Value& value, SourceSpan span) {
  if (value.kind == Kind::boolean) return;
  report_.fail("type-mismatch", span, fmt::format("expected a Boolean, but found {}", describe(value)),
               value.kind == Kind::number ? "compare it with something, as in `x > 0`" : "");
}

const StringLiteral& Algebra::string(const Value& value, SourceSpan span, std::string_view expected) {
  if (value.kind != Kind::string) mismatch(value, expected, span);
  return *value.string;
}

VarId Algebra::variable(const Value& value, SourceSpan span) {
  const VarId id = variable_in(value);
  if (id == no_id<VarId>)
    report_.fail("not-a-variable", span, fmt::format("{} is not a variable", report_.quote(span)));
  return id;
}

void Algebra::mismatch(const Value& found, std::string_view expected, SourceSpan span) {
  report_.fail(found.kind == Kind::array ? "shape-mismatch" : "type-mismatch", span,
               fmt::format("expected {}, but found {}", expected, describe(found)));
}

Node Algebra::varying_leaf(ExprId id) const {
  Node node = graph_[id];
  while (arity(node.op) > 0) {
    const bool has_only_parameters = node.is_parameter_expression();
    if (node.op == Op::call && has_only_parameters) {
      // Only a call of C stays a call where all its arguments are constants.
      const std::vector<ExprId> arguments = arguments_of(graph_, node);
      const auto open = std::ranges::find_if(arguments, [&](ExprId argument) { return !graph_.is_constant(argument); });
      if (open == arguments.end() || calls_c(routine_of(graph_, node))) return node;
      node = graph_[*open];
      continue;
    }
    node = graph_[*std::ranges::find_if(node.operands(), [&](ExprId operand) {
      return has_only_parameters ? !graph_.is_constant(operand) : !graph_[operand].is_parameter_expression();
    })];
  }
  return node;
}

std::string Algebra::dependency(ExprId id) const {
  const Node leaf = varying_leaf(id);
  if (leaf.op == Op::time) return "`time`";
  if (leaf.op == Op::call) return "the result of a function in C";
  if (leaf.op == Op::local) return "a value that changes in a loop or a recursion of the run";
  if (leaf.op == Op::discrete) return "a value that events change";
  if (leaf.op == Op::parameter) {
    return fmt::format("the parameter `{}`", model_.names.text(model_.parameters[leaf.parameter()].name));
  }
  return fmt::format("the variable `{}`", model_.names.text(model_.variables[leaf.derivative().variable].name));
}

void Algebra::not_structural(const Value& value, SourceSpan span, std::string_view what) {
  Diagnostic& diagnostic =
      report_.error("not-structural", span,
                    fmt::format("{} must be known before the run, but depends on {}", what, dependency(value.expr)));
  if (const Node leaf = varying_leaf(value.expr); leaf.op == Op::parameter) {
    diagnostic.note(model_.parameters[leaf.parameter()].declaration, "this is an ordinary parameter")
        .help("declare it as a `structural parameter`");
  } else if (value.kind == Kind::boolean) {
    diagnostic.help("to choose during the run, write one equation with `ifelse(condition, a, b)`");
  }
  report_.abandon();
}

}  // namespace couplet::build
