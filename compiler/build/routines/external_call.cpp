#include "compiler/build/routines/external_call.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>

#include "compiler/build/routines/value_parts.h"
#include "runtime/model/external_code.h"

namespace couplet::build {
namespace {

using runtime::Routine;
using Type = runtime::ExternalCode::Type;

std::atomic<std::uint64_t> identity_count = 0;

bool is_real(Type type) { return type == Type::real || type == Type::reals; }

/// A routine without a body, whose inputs are `leading` ones and then the numbers in the arguments.
Routine routine_for(const ExternalCall& call, const ExternalFunction& function, std::span<const Value> arguments,
                    std::uint32_t leading) {
  Routine routine{.kind = function.code.result == Type::object ? Routine::Kind::object : Routine::Kind::external,
                  .name = function.name,
                  .code = function.code,
                  .input_count = leading,
                  .is_impure = function.is_impure};
  for (std::size_t k = 0; k < arguments.size(); ++k) {
    auto& [type, first, count, item] = routine.code.arguments[k];
    first = routine.input_count;
    count = static_cast<std::uint32_t>(numbers_in(arguments[k]).size());
    routine.input_count += count;
    if (type == Type::text) {
      item = static_cast<std::uint32_t>(routine.code.texts.size());
      for (const Value& piece : count > 0 ? arguments[k].array->elements : arguments.subspan(k, 1)) {
        if (piece.kind == Kind::string) routine.code.texts.emplace_back(piece.string->value);
      }
    } else if (type == Type::object) {
      const Record& object = *arguments[k].record;
      std::vector<Value> given;
      for (const Record::Field& field : object.fields.subspan(1)) given.push_back(field.value);
      item = static_cast<std::uint32_t>(routine.callees.size());
      routine.callees.push_back(routine_for(call, call.constructor_of(object), given, 1));
    }
  }
  routine.register_count = routine.input_count;
  return routine;
}

/// It takes the inputs of the routine, and then a tangent for each. Whole constants stay, since they may be sizes.
Routine declared_derivative(ModelBuilder& builder, const ExternalCall& call) {
  Algebra& algebra = builder.algebra;
  const SourceSpan span = call.origin.span;
  OpenRoutine open(builder);
  const auto add_input = [&](const Value& number) { return open.add_input(number); };
  std::vector<Value> arguments;
  for (std::size_t k = 0; k < call.arguments.size(); ++k) {
    const Value& given = call.arguments[k];
    const Value inputs = map_numbers(builder, given, span, add_input);
    arguments.push_back(given.is_constant() && !is_real(call.function.code.arguments[k].type) ? given : inputs);
  }
  for (Routine::Register k = 0; k < Routine::first_argument; ++k) add_input(Value::of(0.0));
  for (std::size_t k = 0; k < call.arguments.size(); ++k) {
    const Value rates = map_numbers(builder, call.arguments[k], span, add_input);
    if (is_real(call.function.code.arguments[k].type)) arguments.push_back(rates);
  }
  const Value rate = call.derivative(arguments);
  std::vector<ExprId> results{ExprGraph::zero};
  for (const Value& number : rate.elements()) results.push_back(open.simplified(algebra.numeric(number, span)));
  std::vector<ExprId> captured;
  open.capture(results, captured);
  if (rate.shape() != call.result.shape() || !captured.empty()) {
    builder.report.fail("external-code", span,
                        captured.empty()
                            ? fmt::format("`{}` gives {}, but its derivative gives {}", call.function.name,
                                          describe(call.result), describe(rate))
                            : fmt::format("the derivative of `{}` reads more than its arguments", call.function.name));
  }
  Routine derivative{.name = call.function.name};
  open.record(derivative, results, {}, span);
  return derivative;
}

/// The first two arguments of an impure call. In a `when` its other `numbers` are changed too, so that it is not called
/// with values that are about to be replaced.
std::vector<ExprId> place_and_time(ModelBuilder& builder, const ExternalCall& call, std::span<ExprId> numbers) {
  const ExprId place = builder.algebra.expr(new_identity());
  if (builder.events.in_when() && !is_in_routine(builder) && builder.algebra.guard != nullptr) {
    for (ExprId& number : numbers) number = builder.events.with_new_values(number);
    ExprGraph& graph = builder.model.graph;
    const ExprId never = graph.apply(Op::less, graph.apply(Op::no_event, graph.apply(Op::abs, call.after)));
    return {graph.select(never, ExprGraph::zero, place), ExprGraph::time};
  }
  const auto is_fixed = [&](ExprId id) { return builder.model.graph[id].is_parameter_expression(); };
  if (!is_fixed(builder.algebra.guard_condition()) || !std::ranges::all_of(numbers, is_fixed)) {
    builder.report.fail(
        "impure-call", call.origin.span,
        fmt::format("`{}` is impure, so {}", call.function.name,
                    is_in_routine(builder) ? "a loop or a recursion of the run cannot call it"
                                           : "outside a `when` its call may depend only on parameters"));
  }
  return {place, ExprGraph::zero};
}

}  // namespace

Value new_identity() { return Value::of(static_cast<double>(++identity_count)); }

Value call_external(ModelBuilder& builder, const ExternalCall& call) {
  Algebra& algebra = builder.algebra;
  const SourceSpan span = call.origin.span;
  std::vector<ExprId> numbers;
  for (const Value& argument : call.arguments) {
    for (const Value& number : numbers_in(argument)) numbers.push_back(algebra.signed_expr(algebra.as_number(number)));
  }
  if (std::max(numbers.size(), call.result.elements().size()) > limits::call_arguments)
    builder.report.exceed(span, "this call of C takes or gives", limits::call_arguments, "numbers");
  const std::vector<ExprId> first =
      call.function.is_impure ? place_and_time(builder, call, numbers) : std::vector<ExprId>();
  numbers.insert(numbers.begin(), first.begin(), first.end());

  Routine routine = routine_for(call, call.function, call.arguments, Routine::first_argument + first.size());
  routine.value_count = 1 + call.result.elements().size();
  routine.results.resize(routine.value_count);
  if (call.derivative) routine.for_derivatives.push_back(declared_derivative(builder, call));
  const Check check{runtime::external_error_heading(call.function.name), call.origin};
  RoutineCall made(builder, builder.model.graph.table_for(routine), numbers, {&check, 1});
  const auto how = is_real(call.function.code.result) ? RoutineCall::Result::smooth : RoutineCall::Result::whole;
  std::size_t place = 0;
  return map_numbers(builder, call.result, span,
                     [&](const Value& number) { return made.result(place++, number, how); });
}

}  // namespace couplet::build
