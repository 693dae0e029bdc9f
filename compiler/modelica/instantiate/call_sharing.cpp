#include "compiler/modelica/instantiate/call_sharing.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <ranges>

#include "compiler/build/routines/value_parts.h"

namespace couplet::modelica {
namespace {

/// Steps of expansion. The result of a cheaper call is not worth the memory and the look-up.
constexpr std::size_t costly_steps = 200;
/// Operations. Rotations and friction laws stay below this, and equations of state lie above.
constexpr std::size_t large_body = 400;
/// Each result of a routine depends on each argument. A function with fewer operations than this for each of those
/// numbers mostly works element by element, and is inlined to keep that pattern.
constexpr std::size_t operations_for_a_number = 10;

/// In the body of a routine, all arms of a choice are computed, apart from their calls. So there a function is called
/// under a condition as soon as it takes longer than a call does.
constexpr std::size_t body_worth_skipping = 30;

void add_to_key(const Value& value, bool is_form, std::vector<std::uint64_t>& key) {
  key.push_back((static_cast<std::uint64_t>(value.kind) * 2) + (value.is_constant() ? 1 : 0));
  switch (value.kind) {
    case Kind::number:
    case Kind::boolean:
      key.push_back(value.is_constant() ? std::bit_cast<std::uint64_t>(value.number)
                    : is_form           ? 0
                                        : index_of(value.expr));
      break;
    case Kind::string:
      key.push_back(value.string->value.size());
      key.insert(key.end(), value.string->value.begin(), value.string->value.end());
      break;
    case Kind::array:
      key.push_back(value.array->shape.rank);
      std::ranges::copy(value.array->shape.dimensions(), std::back_inserter(key));
      for (const Value& element : value.elements()) add_to_key(element, is_form, key);
      break;
    case Kind::record:
      key.push_back(reinterpret_cast<std::uintptr_t>(value.record->type));
      for (const build::Record::Field& field : value.record->fields) add_to_key(field.value, is_form, key);
      break;
    case Kind::function: {
      const auto& closure = static_cast<const Closure&>(*value.function);
      key.push_back(closure.bound.empty() ? reinterpret_cast<std::uintptr_t>(closure.function)
                                          : reinterpret_cast<std::uintptr_t>(&closure));
      break;
    }
    case Kind::instance: key.push_back(reinterpret_cast<std::uintptr_t>(value.instance)); break;
    default: break;
  }
}

bool is_set(const syntax::Class& function, std::string_view annotation) {
  const syntax::Expr* value = find_value(function.annotation, annotation);
  return value != nullptr && value->number != 0;
}

}  // namespace

CallSharing::Key CallSharing::key_of(const Call& call, bool is_form) {
  const Evaluator::Context& context = evaluator_.context;
  Key key;
  for (const bool flag : {context.is_event_free, context.is_repeated, context.is_message, context.is_initial})
    key.push_back(flag && !is_form ? 1 : 0);
  if (!is_form) key.push_back(index_of(algebra_.call_condition()));
  for (const Typed* given : call.given) {
    key.push_back(given != nullptr ? static_cast<std::uint64_t>(given->type.base) : 0);
    add_to_key(given != nullptr ? given->value : Value{}, is_form, key);
  }
  report_.spend(key.size() / limits::operations_in_a_step, call.span);
  return key;
}

// The arguments and the results, each as one value

Value CallSharing::tuple_of(std::span<const Value> values, SourceSpan span) {
  const build::Array& tuple = algebra_.new_array(Shape::vector(values.size()), span);
  std::ranges::copy(values, tuple.elements.begin());
  return {.kind = Kind::tuple, .array = &tuple};
}

Value CallSharing::arguments_of(const Call& call) {
  std::vector<Value> values;
  for (const Typed* given : call.given) values.push_back(given != nullptr ? given->value : Value{});
  return tuple_of(values, call.span);
}

std::vector<Typed> CallSharing::results_of(const Call& call, const Value& tuple) {
  std::vector<Typed> results;
  for (const Element* output : evaluator_.ports(call.function, Direction::output, call.span))
    results.push_back({tuple.array->elements[results.size()], Type::named(*output->type)});
  return results;
}

// Ways to make a call

std::size_t CallSharing::depth_in(const Class& function) const {
  return std::ranges::count(active_, function.body->definition,
                            [](const Active& at) { return at.function->body->definition; });
}

std::vector<Typed> CallSharing::inlined(const Call& call, build::Recursion* recursion) {
  const std::size_t repeats = depth_in(call.function);
  if (repeats >= limits::recursion)
    report_.exceed(call.span, fmt::format("calls of `{}` are nested", call.function.name), limits::recursion, "deep");
  active_.push_back({&call.function, algebra_.guard, recursion});
  const OnExit leave([&] { active_.pop_back(); });
  const Temporarily repeated(evaluator_.context.is_repeated, evaluator_.context.is_repeated || repeats > 0);
  return evaluator_.execute(call.function, call.inputs, call.given, call.span);
}

/// With other values for its arguments.
Value CallSharing::inlined(const Call& call, std::span<const Value> arguments, build::Recursion* recursion) {
  std::vector<Typed> own(arguments.size());
  std::vector<const Typed*> given(arguments.size());
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    if (call.given[at] != nullptr) given[at] = &(own[at] = call.given[at]->with(arguments[at]));
  }
  std::vector<Value> results;
  for (const Typed& result : inlined({call.function, call.inputs, given, call.span}, recursion))
    results.push_back(result.value);
  return tuple_of(results, call.span);
}

/// Empty if the body needs to know more of its arguments, as it does for a size.
std::optional<std::vector<Typed>> CallSharing::as_routine(const Call& call, Function& known) {
  const Value arguments = arguments_of(call);
  if (std::ranges::all_of(build::numbers_in(arguments), &Value::is_constant)) return std::nullopt;
  const auto [entry, is_new] = known.routines.try_emplace(key_of(call, true));
  std::optional<build::SharedFunction>& routine = entry->second;
  if (is_new) {
    const std::size_t effects = effects_;
    const Temporarily plain(evaluator_.context, {.calls = evaluator_.context.calls, .is_event_free = true});
    const Temporarily apart(active_, {});
    const Temporarily inside(is_in_shared_body_, true);
    const auto body = [&](const Value& inputs) { return inlined(call, inputs.array->elements); };
    std::optional<build::SharedFunction> made;
    if (report_.try_quietly([&] { made.emplace(build_, call.function.name, arguments, body, call.span); }) &&
        effects_ == effects)
      routine.emplace(std::move(*made));
  }
  if (!routine) return std::nullopt;
  return results_of(call, routine->call(arguments, call.span));
}

/// Empty unless the function calls itself under a condition that only the run decides.
std::optional<std::vector<Typed>> CallSharing::as_recursion(const Call& call, Function& known) {
  const auto outer = std::ranges::find_if(active_ | std::views::reverse, [&](const Active& at) {
    return at.function == &call.function || at.recursion != nullptr;
  });
  if (outer.base() == active_.begin() || outer->function != &call.function) return std::nullopt;
  if (outer->recursion == nullptr &&
      (known.needs_inlining || build_.model.graph[algebra_.guard_condition(outer->guard)].is_parameter_expression()))
    return std::nullopt;
  build::Recursion* const around = outer->recursion;
  const std::vector<Typed> locals = evaluator_.first_locals(call.function, call.inputs, call.given, call.span);
  std::vector<const Typed*> given;
  std::vector<Value> arguments;
  for (const Element* input : call.inputs) arguments.push_back(given.emplace_back(&locals[input->slot])->value);
  if (around != nullptr) return results_of(call, around->call_self(arguments, call.span));
  std::vector<Value> outputs;
  for (const Element* output : evaluator_.ports(call.function, Direction::output, call.span))
    outputs.push_back(locals[output->slot].value);
  Value results;
  known.needs_inlining = !report_.try_quietly([&] {
    build::Recursion recursion(build_, call.function.name, evaluator_.origin(call.span), tuple_of(outputs, call.span),
                               false);
    results = recursion.call(arguments, [&](std::span<const Value> values) {
      return inlined({call.function, call.inputs, given, call.span}, values, &recursion);
    });
  }) || results.kind == Kind::absent;
  return known.needs_inlining ? std::nullopt : std::optional(results_of(call, results));
}

// How large a function is shows only when it has been inlined. That copy is then left unused.
std::vector<Typed> CallSharing::expand(const Call& call, Function& known) {
  if (auto results = as_recursion(call, known)) return *results;
  const bool may_skip = is_in_shared_body_ && algebra_.guard != nullptr && algebra_.guard->outer != nullptr;
  const bool is_called = known.is_large || (may_skip && known.is_worth_skipping);
  if (auto results = is_called ? as_routine(call, known) : std::nullopt) return *results;
  FlatModel& model = build_.model;
  const std::size_t nodes = model.graph.size();
  const std::size_t checks = model.assertions.size();
  const std::size_t effects = effects_;
  std::vector<Typed> results = inlined(call);
  const std::size_t size = model.graph.size() - nodes;
  const syntax::Class& definition = *call.function.body->definition;
  if (size < (may_skip ? body_worth_skipping : large_body) || is_called || effects_ != effects ||
      definition.external != nullptr || is_set(definition, "Inline") || is_set(definition, "GenerateEvents") ||
      depth_in(call.function) > 0)
    return results;
  const auto varying = [](const Value& value) {
    return std::ranges::count(build::numbers_in(value), false, &Value::is_constant);
  };
  auto numbers = static_cast<std::size_t>(varying(arguments_of(call)));
  for (const Typed& result : results) {
    if (result.type.base == Base::string) return results;
    numbers += varying(result.value);
  }
  known.is_large = size >= std::max(large_body, operations_for_a_number * numbers);
  known.is_worth_skipping = size >= body_worth_skipping + numbers;
  if (!known.is_large && !(may_skip && known.is_worth_skipping)) return results;
  const std::vector<Assertion> own(model.assertions.begin() + checks, model.assertions.end());
  model.assertions.resize(checks);
  if (auto called = as_routine(call, known)) return *called;
  model.assertions.insert(model.assertions.end(), own.begin(), own.end());
  return results;
}

std::vector<Typed> CallSharing::call(Class& function, std::span<Element* const> inputs,
                                     std::span<const Typed* const> given, SourceSpan span) {
  const Call call{function, inputs, given, span};
  Function& known = functions_[&function];
  std::vector<Assertion>& assertions = build_.model.assertions;
  if (const auto found = known.calls.empty() ? known.calls.end() : known.calls.find(key_of(call, false));
      found != known.calls.end()) {
    // The first call's checks may have been for the start alone, or have been dropped with it.
    report_.spend(found->second.checks.size(), span);
    assertions.insert(assertions.end(), found->second.checks.begin(), found->second.checks.end());
    return found->second.results;
  }
  const std::size_t steps = report_.steps();
  const std::size_t checks = assertions.size();
  const std::size_t effects = effects_;
  std::vector<Typed> results = expand(call, known);
  if (report_.steps() - steps < costly_steps || effects_ != effects || !report_.complete()) return results;
  for (Typed& result : results) result.value = algebra_.keep(result.value);
  known.calls[key_of(call, false)] = {results, {assertions.begin() + checks, assertions.end()}};
  return results;
}

}  // namespace couplet::modelica
