// The part of `Evaluator` that calls built-ins and inlines functions.

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "compiler/dyad/compat/intrinsics.h"
#include "compiler/dyad/instantiate/instance_tree.h"
#include "compiler/dyad/syntax/foreign_hints.h"
#include "compiler/support/suggest.h"

namespace couplet::dyad {
namespace {

using syntax::DefinitionKind;

/// The result of a cheaper call is not worth the memory and the look-up.
constexpr std::size_t steps_worth_remembering = 500;
// What these take, as a multiple of the time for one plain expression.
constexpr std::size_t steps_of_giving_up = 500;
constexpr std::size_t steps_of_a_call = 4;

/// Whether this is a pure built-in whose one or two arguments are long arrays that last until the model is built.
bool is_worth_remembering(const Builtin& builtin, std::span<const Value> arguments) {
  constexpr std::size_t fewest_elements = 32;
  const auto is_long = [](const Value& value) {
    return value.kind == Kind::array && value.array->is_kept && value.array->elements.size() >= fewest_elements;
  };
  return (arguments.size() == 1 || arguments.size() == 2) && std::ranges::all_of(arguments, is_long) &&
         is_pure(builtin);
}

/// As in `zeros(Float64, 3)` or `floor(Int, x)`; all numbers are doubles here, so it changes nothing.
bool is_julia_type(const Value& value) {
  const Builtin* builtin = value.kind == Kind::function ? static_cast<const Callee*>(value.function)->builtin : nullptr;
  return builtin != nullptr && (builtin->name == "Float64" || builtin->name == "Int");
}

/// Identifies a list of scalar arguments. One that takes its default counts as absent.
std::vector<std::uint64_t> key_of(std::span<const Record::Field> arguments) {
  std::vector<std::uint64_t> key;
  for (const Record::Field& argument : arguments) {
    const Value value = argument.is_default ? Value{} : argument.value;
    key.push_back((std::uint64_t{index_of(value.expr)} << 8U) | static_cast<std::uint8_t>(value.kind));
    key.push_back(value.is_constant() ? std::bit_cast<std::uint64_t>(value.number) : 0);
  }
  return key;
}

}  // namespace

Value Evaluator::call(const syntax::Call& call, SourceSpan span, const Scope& scope) {
  const syntax::Identifier& first = call.callee.parts[0].name;
  if (is_in_helper(scope)) return operate(call, span, scope);
  const Callee* callee = &callee_of(call.callee, *scope.names);
  const bool is_global = callee->builtin != nullptr || callee->definition != nullptr || callee->helper != nullptr;
  const Local* local = find_local(first, scope);
  const std::uint32_t index =
      local == nullptr && scope.instance != nullptr ? scope.instance->type->find(first.symbol) : no_member;
  if (local != nullptr || index != no_member) {
    // A member hides a function only if it can be called itself, so `length(v)` works beside a parameter `length`.
    const TypeKind kind =
        index != no_member ? classes_.type_of(scope.instance->type->members[index]).kind : TypeKind::native;
    const bool may_be_function = kind == TypeKind::function || kind == TypeKind::native;
    const Value value =
        may_be_function || !is_global ? reference(call.callee, call.callee_span, scope, false) : Value{};
    if (is_julia_function(value)) return call_helper(value, call, span, scope);
    if (value.kind == Kind::function) {
      callee = static_cast<const Callee*>(value.function);
    } else if (!is_global || first.text == "D") {
      report_.fail("type-mismatch", call.callee_span,
                   fmt::format("{} is not a function", report_.quote(call.callee_span)),
                   value.kind == Kind::array
                       ? "subscripts go in square brackets"
                       : fmt::format("write `*` for a product; `{0}` alone is the value at the present time, "
                                     "and `initial {0} = ...` sets it at the start",
                                     first.text));
    }
  }
  if (callee->failed) report_.fail_as_reported();
  if (callee->helper != nullptr) return call_helper({.kind = Kind::function, .function = callee}, call, span, scope);
  if (callee->builtin != nullptr) return call_builtin(*callee->builtin, call, span, scope);
  if (callee->definition == nullptr && scope.instance != nullptr && is_sample_time(call)) {
    if (nesting.trace != nullptr) nesting.trace->is_pure = false;
    return build_.algebra.value_of(build_.clocks.interval(instances_.clocks().only(*scope.instance, span), span));
  }
  if (callee->definition == nullptr) {
    const auto [problem, is_new] = unknown_functions_.try_emplace(&call);
    if (is_new) problem->second = unknown_function(call, scope);
    report_.spend(steps_of_giving_up, span);
    report_.fail_unresolved(problem->second);
  }
  if (callee->definition->is_modelica) {
    if (nesting.trace != nullptr) nesting.trace->is_pure = false;
    std::vector<Foreign::Argument> arguments;
    for (const auto& [name, value] : call.arguments) arguments.push_back({name, evaluate(*value, scope), value->span});
    return instances_.foreign().call(*callee->definition, arguments, span);
  }
  if (callee->definition->node->kind == DefinitionKind::function) {
    return inline_function(*callee->definition, call, span, scope);
  }
  return construct(*callee, call.callee, call.arguments, span, scope);
}

std::string Evaluator::type_of_argument(const syntax::Expr& argument, const Scope& scope) {
  const auto* reference = argument.as<syntax::Reference>();
  if (argument.as<syntax::String>() != nullptr) return "String";
  if (reference == nullptr || scope.instance == nullptr) return "Real";
  const Class* owner = scope.instance->type;
  for (const syntax::Reference::Part& part : reference->parts) {
    const std::uint32_t index = owner->find(part.name.symbol);
    if (index == no_member || owner->members[index].declaration->condition != nullptr) break;
    const Type& type = classes_.type_of(owner->members[index]);
    if (type.kind >= TypeKind::connector) {
      owner = &classes_.class_of(*type.definition, argument.span);
      continue;
    }
    const syntax::Type* written = owner->members[index].declaration->type;
    if (written == nullptr || written->function != nullptr || &part != &reference->parts.back()) break;
    std::string text = type.kind == TypeKind::real ? "Real" : written->name.text();
    if (written->dimensions.empty() || !part.subscripts.empty()) return text;
    for (std::size_t axis = 0; axis < written->dimensions.size(); ++axis) text += axis == 0 ? "[:" : ", :";
    return text + "]";
  }
  return "Real";
}

Unresolved Evaluator::unknown_function(const syntax::Call& call, const Scope& scope) {
  const std::string_view name = call.callee.parts.back().name.text;
  std::string message = fmt::format("there is no function {}", report_.quote(call.callee_span));
  if (const std::string_view hint = syntax::foreign_hints::for_function(name);
      !hint.empty() && !Leniency::applies_to(*scope.names->library)) {
    return {call.callee_span, std::move(message), std::string(hint)};
  }
  std::string parameters;
  for (std::size_t at = 0; at < call.arguments.size(); ++at) {
    const syntax::Argument& argument = call.arguments[at];
    const auto* reference = argument.value->as<syntax::Reference>();
    std::string parameter = argument.name.present() ? std::string(argument.name.text)
                            : reference != nullptr  ? std::string(reference->parts.back().name.text)
                                                    : "x";
    if (parameters.find(parameter + "::") != std::string::npos) parameter += std::to_string(at + 1);
    parameters += fmt::format("{}{}::{}", at > 0 ? ", " : "", parameter, type_of_argument(*argument.value, scope));
  }
  std::string advice = suggest(name, scope, true);
  advice += fmt::format(
      "{}f it comes from a Julia package, write it in a .dyad file as `function {}({})::Real  return ...  end`{}",
      advice.empty() ? "i" : " I", name, parameters, unread_julia(*scope.names));
  return {call.callee_span, std::move(message), std::move(advice)};
}

Value Evaluator::call_builtin(const Builtin& builtin, const syntax::Call& call, SourceSpan span, const Scope& scope) {
  for (const syntax::Argument& argument : call.arguments) {
    const bool is_length =
        builtin.name == "range" && argument.name.text == "length" && &argument == &call.arguments.back();
    if (!argument.name.present() || is_length) continue;
    report_.fail("wrong-arguments", argument.name.span,
                 fmt::format("`{}` takes no argument called `{}`", builtin.name, argument.name.text));
  }
  if (builtin.name == "ifelse" && call.arguments.size() == 3) {
    const syntax::Conditional::Arm arm{call.arguments[0].value, call.arguments[1].value};
    return conditional({&arm, 1}, *call.arguments[2].value, span, scope);
  }
  std::span<Value> arguments = build_.scratch.allocate<Value>(call.arguments.size());
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    const syntax::Expr& argument = *call.arguments[at].value;
    arguments[at] = arguments.size() == 1 ? reduced_argument(argument, builtin.name, scope) : evaluate(argument, scope);
  }
  if (builtin.name == "Symbol" && arguments.size() == 1 && arguments[0].kind == Kind::string)
    return symbol_for_helpers(arguments[0], span);
  if (nesting.trace != nullptr && !is_pure(builtin)) nesting.trace->is_pure = false;
  if (!arguments.empty() && is_julia_type(arguments[0])) arguments = arguments.subspan(1);
  if (!is_worth_remembering(builtin, arguments)) return apply_builtin(build_, builtin, arguments, span);
  const std::tuple key{&builtin, arguments.front().array, arguments.back().array};
  if (const auto known = reductions_.find(key); known != reductions_.end()) return known->second;
  const Value result = apply_builtin(build_, builtin, arguments, span);
  if (result.is_scalar()) reductions_.emplace(key, result);
  return result;
}

std::size_t Evaluator::position_of(const syntax::Identifier& name, syntax::List<syntax::Declaration> parameters,
                                   const Definition& owner) {
  for (std::size_t at = 0; at < parameters.size(); ++at) {
    if (parameters[at].name.symbol == name.symbol) return at;
  }
  Suggestion suggestion(name.text);
  for (const syntax::Declaration& parameter : parameters) suggestion.consider(parameter.name.text);
  const bool is_function = owner.node->kind == DefinitionKind::function;
  report_.fail("unknown-member", name.span,
               fmt::format("`{}` has no {} `{}`", owner.node->name.text, is_function ? "argument" : "field", name.text),
               suggestion.advice());
}

void Evaluator::match_arguments(syntax::List<syntax::Argument> arguments, syntax::List<syntax::Declaration> parameters,
                                const Definition& owner, std::span<Record::Field> fields, const Scope& scope) {
  std::size_t next = 0;
  for (const syntax::Argument& argument : arguments) {
    const SourceSpan span = argument.value->span;
    const std::size_t at = argument.name.present() ? position_of(argument.name, parameters, owner) : next++;
    if (at >= parameters.size()) {
      report_.fail("wrong-arguments", span,
                   fmt::format("`{}` takes {}, but is given {}", owner.node->name.text,
                               counted(parameters.size(), "argument"), arguments.size()));
    }
    const std::string_view name = parameters[at].name.text;
    if (fields[at].value.kind != Kind::absent) {
      report_.fail("wrong-arguments", span, fmt::format("the argument `{}` is given twice", name));
    }
    const Type& type = classes_.type_of(*parameters[at].type, *owner.scope);
    fields[at].value = evaluate_as(*argument.value, scope, type, [name = &name] { return fmt::format("`{}`", *name); });
  }
}

const Local* Evaluator::fill_defaults(syntax::List<syntax::Declaration> parameters, const Definition& owner,
                                      std::span<Record::Field> fields, const Local* locals, SourceSpan span) {
  const auto bind = [&](std::size_t at) {
    locals = build_.scratch.make(Local{parameters[at].name.symbol, fields[at].value, locals});
  };
  for (std::size_t at = 0; at < fields.size(); ++at) {
    if (fields[at].value.kind != Kind::absent) bind(at);
  }
  for (std::size_t at = 0; at < fields.size(); ++at) {
    const syntax::Declaration& parameter = parameters[at];
    if (fields[at].value.kind == Kind::absent) {
      if (parameter.binding.value == nullptr) {
        report_.fail("wrong-arguments", span,
                     fmt::format("`{}` needs a value for `{}`", owner.node->name.text, parameter.name.text));
      }
      const Type& type = classes_.type_of(*parameter.type, *owner.scope);
      fields[at] = {evaluate_as(*parameter.binding.value, {owner.scope, nullptr, locals}, type,
                                [&] { return fmt::format("`{}`", parameter.name.text); }),
                    true};
      bind(at);
    }
    check_shape(fields[at].value, *parameter.type, {owner.scope, nullptr, locals}, span, parameter.name.text);
  }
  return locals;
}

void Evaluator::check_shape(const Value& value, const syntax::Type& written, const Scope& scope, SourceSpan span,
                            std::string_view name) {
  const Type& type = classes_.type_of(written, *scope.names);
  if (type.kind == TypeKind::native) return;
  const Shape found = value.shape();
  Shape expected;
  const auto add = [&](const syntax::Expr& extent, const Scope& where) {
    const bool is_free = extent.as<syntax::Colon>() != nullptr;
    algebra_.append(expected,
                    is_free ? found.extents[std::min<std::size_t>(expected.rank, limits::array_rank - 1)]
                            : algebra_.extent(evaluate(extent, where), extent.span),
                    span);
  };
  for (const syntax::Expr* extent : written.dimensions) add(*extent, scope);
  for (const auto& [extent, names] : type.dimensions) add(*extent, {names});
  if (found == expected) return;
  report_.fail(
      "shape-mismatch", span,
      fmt::format("`{}` is declared as {}, but its value is {}", name, report_.quote(written.span), found.text()));
}

// Definitions that each use the next one twice grow exponentially, and are refused here long before the steps run out.
Temporarily<std::size_t> Evaluator::enter_call(SourceSpan span) {
  if (open_calls_ == 0) {
    inner_calls_ = 0;
    outermost_call_ = span;
  } else if (++inner_calls_ > limits::inner_calls) {
    report_.exceed(outermost_call_, "this expands to", limits::inner_calls, "structs and calls of functions");
  }
  if (build_.scratch.bytes() > limits::intermediate_bytes) {
    report_.exceed(outermost_call_, "the arrays and structs of this expression take", limits::intermediate_bytes >> 20U,
                   "MiB");
  }
  report_.spend(steps_of_a_call, span);
  return {open_calls_, open_calls_ + 1};
}

void Evaluator::refuse_recursion(const Definition& function, SourceSpan span) {
  if (has_made_up_arguments()) report_.abandon();
  const std::string_view name = function.node->name.text;
  std::string chain = fmt::format("`{}`", name);
  for (const Call* link = nesting.calls;; link = link->caller) {
    chain = fmt::format("`{}` → {}", link->function->node->name.text, chain);
    if (link->function == &function) break;
  }
  report_.fail("cyclic-definition", span, fmt::format("`{}` calls itself without end: {}", name, chain),
               "end the recursion by a condition");
}

bool Evaluator::has_made_up_arguments() const {
  return build_.purpose == Purpose::check && instances_.root().type == nullptr;
}

Value Evaluator::inline_function(const Definition& function, const syntax::Call& call, SourceSpan span,
                                 const Scope& scope) {
  const syntax::Definition& node = *function.node;
  Pool::Frame frame(build_.scratch);
  const std::span<Record::Field> arguments = build_.scratch.allocate<Record::Field>(node.parameters.size());
  match_arguments(call.arguments, node.parameters, function, arguments, scope);
  const Value result = invoke(function, arguments, call.callee_span, span);
  if (!result.is_scalar()) frame.keep();
  return result;
}

Value Evaluator::invoke(const Definition& function, std::span<Record::Field> arguments, SourceSpan name,
                        SourceSpan span) {
  const auto entered = enter_call(span);

  Reporter::Place place = report_.place;
  if (!place.call.known()) place.call = span;
  const Temporarily inside(report_.place, place);
  if (nesting.calls == nullptr) results_.clear();
  const bool may_repeat =
      nesting.calls != nullptr && std::ranges::none_of(arguments, [](const Record::Field& argument) {
        return argument.value.kind > Kind::boolean;
      });
  if (may_repeat && !results_.empty()) {
    if (const auto known = results_.find({&function, key_of(arguments)}); known != results_.end()) return known->second;
  }
  const std::size_t steps_before = report_.steps();
  const std::size_t guard_uses = algebra_.guard_uses();
  const Value result = expand(function, arguments, name, span);
  if (result.is_scalar() && may_repeat && algebra_.guard_uses() == guard_uses &&
      report_.steps() - steps_before > steps_worth_remembering) {
    results_.try_emplace({&function, key_of(arguments)}, result);
  }
  return result;
}

}  // namespace couplet::dyad
