// The part of `Evaluator` that calls built-ins, inlines functions, and builds structs and variants.

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "compiler/flatten/builtins.h"
#include "compiler/flatten/context.h"
#include "compiler/support/suggest.h"
#include "compiler/syntax/habits.h"

namespace couplet::flattening {
namespace {

using syntax::DefinitionKind;

std::size_t position_of(const syntax::Identifier& name, syntax::List<syntax::Declaration> parameters,
                        const Definition& owner, Reporter& report) {
  for (std::size_t at = 0; at < parameters.size(); ++at) {
    if (parameters[at].name.symbol == name.symbol) return at;
  }
  Suggestion suggestion(name.text);
  for (const syntax::Declaration& parameter : parameters) suggestion.consider(parameter.name.text);
  const bool is_function = owner.node->kind == DefinitionKind::function;
  report.fail("unknown-member", name.span,
              fmt::format("`{}` has no {} `{}`", owner.node->name.text, is_function ? "argument" : "field", name.text),
              suggestion.advice());
}

/// The declared type of the member that an argument names, as a parameter would state it; else `Real`.
std::string type_of_argument(const syntax::Expr& argument, const Scope& scope, ClassTable& classes) {
  const auto* reference = argument.as<syntax::Reference>();
  if (argument.as<syntax::String>() != nullptr) return "String";
  if (reference == nullptr || scope.instance == nullptr) return "Real";
  const Class* owner = scope.instance->type;
  for (const syntax::Reference::Part& part : reference->parts) {
    const std::uint32_t index = owner->find(part.name.symbol);
    if (index == no_member || owner->members[index].declaration->condition != nullptr) break;
    const Type& type = classes.type_of(owner->members[index]);
    if (type.kind >= TypeKind::connector) {
      owner = &classes.class_of(*type.definition, argument.span);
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

constexpr std::size_t steps_worth_remembering = 500;
// What these take, as a multiple of the time for one plain expression.
constexpr std::size_t steps_of_a_throw = 500;
constexpr std::size_t steps_of_a_call = 4;
constexpr std::size_t steps_of_a_struct = 24;

/// Whether it is a function of arrays alone, on one or two that are long and live to the end.
bool is_worth_remembering(const Builtin& builtin, std::span<const Value> arguments) {
  constexpr std::size_t fewest_elements = 32;
  const auto is_long = [](const Value& value) {
    return value.kind == Kind::array && value.array->is_kept && value.array->elements.size() >= fewest_elements;
  };
  return (arguments.size() == 1 || arguments.size() == 2) && std::ranges::all_of(arguments, is_long) &&
         std::ranges::any_of(array_builtins(), [&](const Builtin& other) { return &other == &builtin; });
}

/// Of scalar arguments; one that takes its default counts as absent.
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
  const Callee* callee = &callee_of(call.callee, *scope.names);
  const bool is_global = callee->builtin != nullptr || callee->definition != nullptr;
  const syntax::Identifier& first = call.callee.parts[0].name;
  const Local* local = find_local(first, scope);
  const std::uint32_t index =
      local == nullptr && scope.instance != nullptr ? scope.instance->type->find(first.symbol) : no_member;
  if (local != nullptr || index != no_member) {
    // A member hides a function only if it can be called itself, so `length(v)` works beside a parameter `length`.
    const TypeKind kind =
        index != no_member ? context_.classes.type_of(scope.instance->type->members[index]).kind : TypeKind::native;
    const bool may_be_function = kind == TypeKind::function || kind == TypeKind::native;
    const Value value =
        may_be_function || !is_global ? reference(call.callee, call.callee_span, scope, false) : Value{};
    if (value.kind == Kind::function) {
      callee = value.function;
    } else if (!is_global || first.text == "D") {
      context_.report.fail("type-mismatch", call.callee_span,
                           fmt::format("{} is not a function", context_.report.quote(call.callee_span)),
                           value.kind == Kind::array
                               ? "subscripts go in square brackets"
                               : fmt::format("write `*` for a product; `{0}` alone is the value at the present time, "
                                             "and `initial {0} = ...` sets it at the start",
                                             first.text));
    }
  }
  if (callee->failed) context_.report.fail_as_reported();
  if (callee->builtin != nullptr) return call_builtin(*callee->builtin, call, span, scope);
  if (callee->definition == nullptr) {
    const auto [problem, is_new] = unknown_functions_.try_emplace(&call);
    if (is_new) problem->second = unknown_function(call, scope);
    context_.report.spend(steps_of_a_throw, span);
    throw NeedsJulia(problem->second);
  }
  if (callee->definition->node->kind == DefinitionKind::function) {
    return inline_function(*callee->definition, call, span, scope);
  }
  return construct(*callee, call.callee, call.arguments, span, scope);
}

NeedsJulia Evaluator::unknown_function(const syntax::Call& call, const Scope& scope) {
  const std::string_view name = call.callee.parts.back().name.text;
  std::string message = fmt::format("there is no function {}", context_.report.quote(call.callee_span));
  if (const std::string_view habit = syntax::habits::for_function(name);
      !habit.empty() && scope.names->library->name.empty()) {
    return {call.callee_span, std::move(message), std::string(habit)};
  }
  std::string parameters;
  for (std::size_t at = 0; at < call.arguments.size(); ++at) {
    const syntax::Argument& argument = call.arguments[at];
    const auto* reference = argument.value->as<syntax::Reference>();
    std::string parameter = argument.name.present() ? std::string(argument.name.text)
                            : reference != nullptr  ? std::string(reference->parts.back().name.text)
                                                    : "x";
    if (parameters.find(parameter + "::") != std::string::npos) parameter += std::to_string(at + 1);
    parameters += fmt::format("{}{}::{}", at > 0 ? ", " : "", parameter,
                              type_of_argument(*argument.value, scope, context_.classes));
  }
  std::string advice = suggest(name, scope, true);
  advice += fmt::format(
      "{}f it is Julia code, which Couplet cannot run, write it in a .dyad file as "
      "`function {}({})::Real  return ...  end`",
      advice.empty() ? "i" : " I", name, parameters);
  return {call.callee_span, std::move(message), std::move(advice)};
}

Value Evaluator::call_builtin(const Builtin& builtin, const syntax::Call& call, SourceSpan span, const Scope& scope) {
  for (const syntax::Argument& argument : call.arguments) {
    const bool is_length =
        builtin.name == "range" && argument.name.text == "length" && &argument == &call.arguments.back();
    if (!argument.name.present() || is_length) continue;
    context_.report.fail("wrong-arguments", argument.name.span,
                         fmt::format("`{}` takes no argument called `{}`", builtin.name, argument.name.text));
  }
  if (builtin.name == "ifelse" && call.arguments.size() == 3) {
    const syntax::Conditional::Arm arm{call.arguments[0].value, call.arguments[1].value};
    return conditional({&arm, 1}, *call.arguments[2].value, span, scope);
  }
  const std::span<Value> arguments = context_.scratch.allocate<Value>(call.arguments.size());
  for (std::size_t at = 0; at < arguments.size(); ++at) arguments[at] = evaluate(*call.arguments[at].value, scope);
  if (!is_worth_remembering(builtin, arguments)) return apply_builtin(context_, builtin, arguments, span);
  const std::tuple key{&builtin, arguments.front().array, arguments.back().array};
  if (const auto known = reductions_.find(key); known != reductions_.end()) return known->second;
  const Value result = apply_builtin(context_, builtin, arguments, span);
  if (result.is_scalar()) reductions_.emplace(key, result);
  return result;
}

void Evaluator::match_arguments(syntax::List<syntax::Argument> arguments, syntax::List<syntax::Declaration> parameters,
                                const Definition& owner, std::span<Record::Field> fields, const Scope& scope) {
  std::size_t next = 0;
  for (const syntax::Argument& argument : arguments) {
    const SourceSpan span = argument.value->span;
    const std::size_t at =
        argument.name.present() ? position_of(argument.name, parameters, owner, context_.report) : next++;
    if (at >= parameters.size()) {
      context_.report.fail("wrong-arguments", span,
                           fmt::format("`{}` takes {}, but is given {}", owner.node->name.text,
                                       counted(parameters.size(), "argument"), arguments.size()));
    }
    const std::string_view name = parameters[at].name.text;
    if (fields[at].value.kind != Kind::absent) {
      context_.report.fail("wrong-arguments", span, fmt::format("the argument `{}` is given twice", name));
    }
    const Type& type = context_.classes.type_of(*parameters[at].type, *owner.scope);
    fields[at].value = evaluate_as(*argument.value, scope, type, [name = &name] { return fmt::format("`{}`", *name); });
  }
}

const Local* Evaluator::fill_defaults(syntax::List<syntax::Declaration> parameters, const Definition& owner,
                                      std::span<Record::Field> fields, const Local* locals, SourceSpan span) {
  const auto bind = [&](std::size_t at) {
    locals = context_.scratch.make(Local{parameters[at].name.symbol, fields[at].value, locals});
  };
  for (std::size_t at = 0; at < fields.size(); ++at) {
    if (fields[at].value.kind != Kind::absent) bind(at);
  }
  for (std::size_t at = 0; at < fields.size(); ++at) {
    const syntax::Declaration& parameter = parameters[at];
    if (fields[at].value.kind == Kind::absent) {
      if (parameter.binding.value == nullptr) {
        context_.report.fail("wrong-arguments", span,
                             fmt::format("`{}` needs a value for `{}`", owner.node->name.text, parameter.name.text));
      }
      const Type& type = context_.classes.type_of(*parameter.type, *owner.scope);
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
  const Type& type = context_.classes.type_of(written, *scope.names);
  if (type.kind == TypeKind::native) return;
  const Shape found = value.shape();
  Shape expected;
  const auto add = [&](const syntax::Expr& extent, const Scope& where) {
    const bool is_free = extent.as<syntax::Colon>() != nullptr;
    context_.algebra.append(expected,
                            is_free ? found.extents[std::min<std::size_t>(expected.rank, limits::array_rank - 1)]
                                    : context_.algebra.extent(evaluate(extent, where), extent.span),
                            span);
  };
  for (const syntax::Expr* extent : written.dimensions) add(*extent, scope);
  for (const auto& [extent, names] : type.dimensions) add(*extent, {names});
  if (found == expected) return;
  context_.report.fail("shape-mismatch", span,
                       fmt::format("`{}` is declared as {}, but its value is {}", name,
                                   context_.report.quote(written.span), found.text()));
}

// Definitions that each use the next one twice grow exponentially, and are refused here long before the steps run out.
Temporarily<std::size_t> Evaluator::enter_call(SourceSpan span) {
  if (open_calls_ == 0) {
    inner_calls_ = 0;
    outermost_call_ = span;
  } else if (++inner_calls_ > limits::inner_calls) {
    context_.report.exceed(outermost_call_, "this expands to", limits::inner_calls, "structs and calls of functions");
  }
  if (context_.scratch.bytes() > limits::intermediate_bytes) {
    context_.report.exceed(outermost_call_, "the arrays and structs of this expression take",
                           limits::intermediate_bytes >> 20U, "MiB");
  }
  context_.report.spend(steps_of_a_call, span);
  return {open_calls_, open_calls_ + 1};
}

Value Evaluator::inline_function(const Definition& function, const syntax::Call& call, SourceSpan span,
                                 const Scope& scope) {
  const syntax::Definition& node = *function.node;
  Pool::Frame frame(context_.scratch);
  const std::span<Record::Field> arguments = context_.scratch.allocate<Record::Field>(node.parameters.size());
  match_arguments(call.arguments, node.parameters, function, arguments, scope);
  const auto entered = enter_call(span);

  Reporter::Place place = context_.report.place;
  if (!place.call.known()) place.call = span;
  const Temporarily inside(context_.report.place, place);
  for (const Call* active = calls; active != nullptr; active = active->caller) {
    if (active->function != &function) continue;
    std::string chain = fmt::format("`{}`", node.name.text);
    for (const Call* link = calls; link != active->caller; link = link->caller) {
      chain = fmt::format("`{}` → {}", link->function->node->name.text, chain);
    }
    context_.report.fail("cyclic-definition", call.callee_span,
                         fmt::format("`{}` calls itself: {}", node.name.text, chain),
                         "functions are inlined, so they cannot be recursive");
  }
  if (calls == nullptr) results_.clear();
  const bool may_repeat = calls != nullptr && std::ranges::none_of(arguments, [](const Record::Field& argument) {
                            return argument.value.kind > Kind::boolean;
                          });
  if (may_repeat && !results_.empty()) {
    if (const auto known = results_.find({&function, key_of(arguments)}); known != results_.end()) return known->second;
  }
  const std::size_t steps_before = context_.report.steps();
  const Call this_call{&function, calls};
  const Temporarily<const Call*> calling(calls, &this_call);
  const Value result = evaluate_body(function, arguments, span);
  if (!result.is_scalar()) {
    frame.keep();
  } else if (may_repeat && context_.report.steps() - steps_before > steps_worth_remembering) {
    results_.try_emplace({&function, key_of(arguments)}, result);
  }
  return result;
}

Value Evaluator::evaluate_body(const Definition& function, std::span<Record::Field> arguments, SourceSpan span) {
  const syntax::Definition& node = *function.node;
  Scope body{function.scope};
  const auto bind = [&](Symbol symbol, const Value& value) {
    body.locals = context_.scratch.make(Local{symbol, value, body.locals});
  };
  const auto typed = [&](const syntax::Expr& expr, const syntax::Type* type, std::string_view name) {
    if (type == nullptr) return evaluate(expr, body);
    const Value value = evaluate_as(expr, body, context_.classes.type_of(*type, *body.names),
                                    [&] { return fmt::format("`{}`", name); });
    check_shape(value, *type, body, expr.span, name);
    return value;
  };
  for (syntax::List<syntax::Declaration> outers = node.declarations; !outers.empty();) {
    std::size_t choices = 1;
    while (choices < outers.size() && outers[choices].name.symbol == outers[0].name.symbol) ++choices;
    bind(outers[0].name.symbol, Value::of(&context_.instances.outer(outers.first(choices), *function.scope)));
    outers = outers.subspan(choices);
  }
  body.locals = fill_defaults(node.parameters, function, arguments, body.locals, span);
  for (const syntax::Assignment& assignment : node.assignments) {
    bind(assignment.name.symbol, typed(*assignment.value, assignment.type, assignment.name.text));
  }
  return typed(*node.result, node.type, node.name.text);
}

// Structs and enums

const syntax::Variant& Evaluator::variant_of(const Definition& enumeration, const syntax::Identifier& name) {
  for (const syntax::Variant& variant : enumeration.node->variants) {
    if (variant.name.symbol == name.symbol) return variant;
  }
  Suggestion suggestion(name.text);
  std::string names;
  for (const syntax::Variant& variant : enumeration.node->variants) {
    suggestion.consider(variant.name.text);
    if (names.size() < 200) names += fmt::format("{}`{}`", names.empty() ? "it has " : ", ", variant.name.text);
  }
  context_.report.fail("unknown-member", name.span,
                       fmt::format("the enum `{}` has no variant `{}`", enumeration.node->name.text, name.text),
                       suggestion.best().empty() ? names : suggestion.advice());
}

Record& Evaluator::new_record(const Definition& definition, const syntax::Variant* variant) {
  Record& record = *context_.scratch.make(Record{&definition, variant});
  record.fields = context_.scratch.allocate<Record::Field>(record.declarations().size());
  return record;
}

Value Evaluator::construct(const Callee& callee, const syntax::Reference& name,
                           syntax::List<syntax::Argument> arguments, SourceSpan span, const Scope& scope) {
  const Type& type = context_.classes.type_of(*callee.definition, span);
  if (type.kind != TypeKind::record) {
    context_.report.fail(
        "wrong-kind", span,
        fmt::format("the {} `{}` cannot be called in an expression", syntax::keyword(callee.definition->node->kind),
                    callee.definition->node->name.text));
  }
  const Definition& definition = *type.definition;
  const syntax::Variant* variant = nullptr;
  if (definition.node->kind == DefinitionKind::enumeration) {
    if (callee.parts_used == name.parts.size()) {
      context_.report.fail("wrong-kind", span, fmt::format("the enum `{}` needs a variant", definition.node->name.text),
                           fmt::format("write `{}.{}()`, for example", definition.node->name.text,
                                       definition.node->variants[0].name.text));
    }
    variant = &variant_of(definition, name.parts[callee.parts_used].name);
  }
  Record& record = new_record(definition, variant);
  match_arguments(arguments, record.declarations(), definition, record.fields, scope);
  const std::span<Layer> layers = context_.scratch.allocate<Layer>(type.modifiers.size());
  for (std::size_t at = 0; at < layers.size(); ++at) layers[at] = {type.modifiers[at]};
  const auto entered = enter_call(span);
  set_fields(record, layers);
  return finish_record(record, span);
}

void Evaluator::set_fields(Record& record, Layers layers) {
  const syntax::List<syntax::Declaration> fields = record.declarations();
  for (const Layer& layer : layers) {
    for (const Modifier& child : layer.modifier->children) {
      const std::size_t at = position_of(child.name, fields, *record.definition, context_.report);
      if (child.binding.value == nullptr || !child.subscripts.empty()) {
        context_.report.unsupported(child.span, "setting a part of a struct's field");
      }
      if (record.fields[at].value.kind != Kind::absent) continue;
      const Type& type = context_.classes.type_of(*fields[at].type, *record.definition->scope);
      record.fields[at].value =
          evaluate_as(*child.binding.value, layer.scope(), type, [&] { return fmt::format("`{}`", child.name.text); });
    }
  }
}

Value Evaluator::finish_record(Record& record, SourceSpan span) {
  context_.report.spend(steps_of_a_struct + record.fields.size(), span);
  fill_defaults(record.declarations(), *record.definition, record.fields, nullptr, span);
  for (const Record::Field& field : record.fields) {
    for (const Value& element : field.value.elements()) {
      if (element.kind != Kind::record) continue;
      record.depth = std::max(record.depth, element.record->depth + 1);
      record.inner += 1 + element.record->inner;
    }
  }
  // Fields can share a struct, which costs nothing here, but a copy or a comparison visits it for each.
  if (record.inner > limits::inner_calls) context_.report.exceed(span, "this holds", limits::inner_calls, "structs");
  if (record.depth > limits::instance_depth) {
    context_.report.exceed(span, "structs are nested", limits::instance_depth, "deep");
  }
  return Value::of(&record);
}

Value Evaluator::modify_record(const Value& base, const Type& type, Layers layers, SourceSpan span) {
  const Record* given = base.kind == Kind::record ? base.record : nullptr;
  Record& record = new_record(*type.definition, given != nullptr ? given->variant : nullptr);
  set_fields(record, layers);
  // Defaults are worked out anew, so that they follow the fields that changed.
  for (std::size_t at = 0; given != nullptr && at < record.fields.size(); ++at) {
    if (record.fields[at].value.kind == Kind::absent && !given->fields[at].is_default)
      record.fields[at] = given->fields[at];
  }
  return finish_record(record, span);
}

}  // namespace couplet::flattening
