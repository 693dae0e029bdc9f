// The part of `Evaluator` that inlines functions and makes records.

#include <fmt/core.h>

#include <algorithm>

#include "compiler/modelica/instantiate/builtins.h"
#include "compiler/modelica/instantiate/call_sharing.h"
#include "compiler/modelica/instantiate/declared_rates.h"
#include "compiler/modelica/instantiate/executor.h"
#include "compiler/modelica/instantiate/externals.h"
#include "compiler/modelica/library/resources.h"
#include "compiler/support/suggest.h"

namespace couplet::modelica {
namespace {

bool is_colon(const Dimension& dimension) { return dimension.extent->kind == syntax::Expr::Kind::colon; }

Variability variability_of(const Arguments& arguments) {
  Variability most = Variability::constant;
  for (const Typed& argument : arguments.positional) most = std::max(most, argument.variability);
  for (const auto& [name, argument] : arguments.named) most = std::max(most, argument.variability);
  return most;
}

/// The specification leaves this one function to each tool.
bool loads_resource(const Frame* frame) {
  if (frame->definition->name.text != "loadResource") return false;
  const Frame* top = frame;
  while (top->enclosing != nullptr) top = top->enclosing;
  return top->definition->name.text == "ModelicaServices";
}

}  // namespace

Typed Evaluator::closure_of(Class& function) {
  return {{.kind = Kind::function, .function = &closures_.emplace_back(Closure{{}, &function})}, Type::named(function)};
}

/// Null if the name may be that of a built-in.
const Closure* Evaluator::callee(const syntax::Reference& name, const Scope& scope) {
  Element* element = classes.lookup(name.parts[0].name, scope.frame, name.is_global).element;
  if (element == nullptr) return nullptr;
  for (std::size_t at = 1; at < name.parts.size(); ++at) {
    const syntax::Reference::Part& before = name.parts[at - 1];
    const Value owner =
        element->is_class() ? Value{} : read_element(*element, before.subscripts, scope, before.name.span).value.value;
    if (!element->is_class() && owner.kind != Kind::instance)
      report.fail("wrong-kind", name.span, "a function can be named only through components that are scalars");
    element = &classes.member(
        element->is_class() ? classes.prototype(*classes.visible(*element).type, name.span) : instance_of(owner),
        name.parts[at].name);
  }
  Class& type = *classes.visible(*element).type;
  if (element->is_class() && name.plain_name() == "Clock" && classes.is_clock(&type)) return nullptr;
  if (element->is_class() && (type.base > Base::string || name.parts.size() > 1)) {
    // One closure serves all plain calls of a function.
    const Closure*& plain = plain_closures_[&type];
    return plain != nullptr ? plain : plain = &closures_.emplace_back(Closure{{}, &type});
  }
  if (!element->is_class() && type.base == Base::function)
    return static_cast<const Closure*>(reference(name, scope).value.function);
  if (find_builtin(name.plain_name()) == nullptr)
    report.fail("type-mismatch", name.span, fmt::format("{} is not a function", report.quote(name.span)),
                "subscripts go in square brackets");
  return nullptr;
}

Arguments Evaluator::arguments_of(const syntax::Expr& expr, const Closure& closure, const Scope& scope) {
  Arguments arguments{{}, closure.bound};
  if (!expr.iterators.empty())
    report.fail("syntax", expr.span, "only `sum`, `product`, `min` and `max` take iterators",
                "put the argument in braces");
  for (const syntax::Expr* operand : expr.operands) arguments.positional.push_back(evaluate(*operand, scope));
  for (const auto& [name, value] : expr.named) arguments.named.emplace_back(name, evaluate(*value, scope));
  if (closure.bound.empty() || arguments.positional.empty()) return arguments;
  // The inputs that are bound no longer count among the positions.
  auto next = arguments.positional.begin();
  for (const Element* input : ports(*closure.function, Direction::input, expr.span)) {
    const auto is_bound = [&](const auto& entry) { return entry.first.symbol == input->name().symbol; };
    if (next != arguments.positional.end() && std::ranges::none_of(closure.bound, is_bound))
      arguments.named.emplace_back(input->name(), *next++);
  }
  arguments.positional.erase(arguments.positional.begin(), next);
  return arguments;
}

Typed Evaluator::partial_call(const syntax::Expr& expr, const Scope& scope) {
  const Closure* closure = callee(*expr.reference, scope);
  if (closure == nullptr) classes.fail_at_unknown(expr.reference->parts[0].name, scope.frame);
  if (closure->function->base != Base::function || !expr.operands.empty())
    report.fail("wrong-arguments", expr.span, "after `function` come the name of a function, and named arguments");
  Arguments arguments = arguments_of(expr, *closure, scope);
  for (auto& [name, argument] : arguments.named) argument.value = algebra.keep(argument.value);
  const Closure& bound = closures_.emplace_back(Closure{{}, closure->function, arguments.named});
  return {{.kind = Kind::function, .function = &bound}, Type::named(*bound.function), variability_of(arguments)};
}

std::vector<Typed> Evaluator::call(const syntax::Expr& expr, const Scope& scope) {
  const syntax::Reference& name = *expr.reference;
  const Closure* closure = callee(name, scope);
  if (closure == nullptr) return {call_builtin(*this, expr, scope)};
  Class& type = *closure->function;
  const Arguments arguments = arguments_of(expr, *closure, scope);
  const Temporarily inside(report.place.call, report.place.call.known() ? report.place.call : expr.span);
  if (type.base == Base::function) return invoke(type, arguments, expr.span);
  if (type.base == Base::object) {
    const Symbol symbol = classes.libraries().symbols().intern("constructor");
    Class& constructor =
        *classes.resolve(classes.member(classes.prototype(type, name.span), {symbol, "constructor", name.span})).type;
    return invoke(constructor, arguments, expr.span);
  }
  if (type.base == Base::enumeration && arguments.positional.size() == 1) {
    const Typed& ordinal = arguments.positional[0];
    const Typed last = Typed::integer(static_cast<double>(type.enumeration->literals.size()));
    const Typed fits = binary(Operator::logical_and, binary(Operator::greater, ordinal, Typed::integer(0), expr.span),
                              binary(Operator::less_equal, ordinal, last, expr.span), expr.span);
    algebra.require(algebra.expr(fits.value), fmt::format("`{}` has no literal with this number", type.name),
                    origin(expr.span));
    return {{ordinal.value, Type::named(type), ordinal.variability}};
  }
  if (type.base != Base::structured ||
      (type.restriction != Restriction::record && type.body->restriction != Restriction::record))
    report.fail("wrong-kind", name.span,
                fmt::format("the {} `{}` cannot be called", keyword(type.restriction), type.name));
  if (auto made = overloaded("'constructor'", arguments, expr.span, &type)) return {*made};
  return {construct(type, arguments, expr.span)};
}

// Arguments

std::vector<Element*> Evaluator::ports(Class& function, Direction direction, SourceSpan span) {
  std::vector<Element*> found;
  for (Element* element : classes.prototype(function, span).components) {
    if (classes.resolve(*element).prefixes.direction == direction && !element->is_protected()) found.push_back(element);
  }
  return found;
}

/// For each input its argument, or null.
std::vector<const Typed*> Evaluator::match(std::span<Element* const> inputs, const Arguments& arguments,
                                           const Class& callee, SourceSpan span) {
  if (arguments.positional.size() > inputs.size())
    report.fail("wrong-arguments", span,
                fmt::format("`{}` takes {}, but is given {}", callee.name, counted(inputs.size(), "argument"),
                            arguments.positional.size()));
  std::vector<const Typed*> given(inputs.size());
  for (std::size_t at = 0; at < arguments.positional.size(); ++at) given[at] = &arguments.positional[at];
  for (const auto& [name, value] : arguments.named) {
    const auto input = std::ranges::find(inputs, name.symbol, [](const Element* at) { return at->name().symbol; });
    if (input == inputs.end()) {
      Suggestion suggestion(name.text);
      for (const Element* other : inputs) suggestion.consider(other->name().text);
      report.fail("wrong-arguments", name.span, fmt::format("`{}` has no input `{}`", callee.name, name.text),
                  suggestion.advice());
    }
    if (std::exchange(given[input - inputs.begin()], &value) != nullptr)
      report.fail("wrong-arguments", name.span, fmt::format("`{}` is given twice", name.text));
  }
  return given;
}

bool Evaluator::accepts(Class& function, const Arguments& arguments, SourceSpan span) {
  const std::vector<Element*> inputs = ports(function, Direction::input, span);
  std::size_t used = 0;
  for (std::size_t at = 0; at < inputs.size(); ++at) {
    Element& input = *inputs[at];
    const auto named =
        std::ranges::find(arguments.named, input.name().symbol, [](const auto& entry) { return entry.first.symbol; });
    const Typed* given = at < arguments.positional.size() ? &arguments.positional[at]
                         : named != arguments.named.end() ? &named->second
                                                          : nullptr;
    if (given == nullptr) {
      if (classes.binding(input) == nullptr) return false;
      continue;
    }
    ++used;
    const Base base = input.type->base;
    const bool fits = given->type.base == Base::integer ? base <= Base::integer
                      : base == Base::structured
                          ? given->type.base == base && given->type.of->body->definition == input.type->body->definition
                          : given->type.base == base;
    if (!fits || given->shape().rank != input.dimensions.size()) return false;
  }
  return used == arguments.positional.size() + arguments.named.size();
}

/// If some arguments have more dimensions than their inputs, calls the function for each element of the first.
std::optional<Typed> Evaluator::vectorized(Class& function, std::span<Element* const> inputs,
                                           const Arguments& arguments, SourceSpan span) {
  const std::vector<const Typed*> given = match(inputs, arguments, function, span);
  std::optional<std::uint32_t> count;
  const auto is_split = [&](std::size_t at) {
    return given[at] != nullptr && given[at]->shape().rank > inputs[at]->dimensions.size();
  };
  for (std::size_t at = 0; at < inputs.size(); ++at) {
    if (!is_split(at)) continue;
    if (count && *count != given[at]->shape().extents[0])
      report.fail("shape-mismatch", span, "the arrays that this call goes through differ in size");
    count = given[at]->shape().extents[0];
  }
  if (!count) return std::nullopt;
  const std::vector<Element*> outputs = ports(function, Direction::output, span);
  if (outputs.size() != 1)
    report.fail(
        "shape-mismatch", span,
        fmt::format("`{}` is given an array for a scalar, which needs a function with one output", function.name));
  std::vector<Typed> results;
  for (std::uint32_t k = 0; k < *count; ++k) {
    const Selector selector{nullptr, nullptr, k, *count};
    Arguments own;
    for (std::size_t at = 0; at < inputs.size(); ++at) {
      if (given[at] != nullptr)
        own.named.emplace_back(inputs[at]->name(), selected(*given[at], is_split(at) ? &selector : nullptr, span));
    }
    results.push_back(invoke(function, own, span)[0]);
  }
  Typed result = stack(results, span);
  if (results.empty()) result.type = Type::named(*outputs[0]->type);
  return result;
}

// Locals

/// Gives the inputs their arguments, and then all other locals their first values. It must be the present activation.
void Evaluator::activate(Activation& activation, std::span<Element* const> inputs, std::span<const Typed* const> given,
                         SourceSpan span) {
  const Instance& instance = *activation.instance;
  activation.locals.resize(instance.components.size());
  const auto name = [&](std::size_t at) {
    return fmt::format("the input `{}` of `{}`", inputs[at]->name().text, instance.type->name);
  };
  for (std::size_t at = 0; at < inputs.size(); ++at) {
    if (given[at] == nullptr) {
      const bool has_default = classes.binding(*inputs[at]) != nullptr ||
                               (instance.type->base != Base::function && inputs[at]->type->base == Base::structured);
      if (!has_default) report.fail("wrong-arguments", span, fmt::format("{} is not given", name(at)));
      continue;
    }
    const Typed value = conform(*given[at], Type::named(*inputs[at]->type), span, [&] { return name(at); });
    activation.locals[inputs[at]->slot] = {value.value, value.type, false, Progress::ready};
  }
  for (Element* element : instance.components) ready_local(classes.resolve(*element), activation.locals[element->slot]);
  for (std::size_t at = 0; at < inputs.size(); ++at) {
    if (given[at] == nullptr) continue;
    const Shape own = given[at]->shape();
    Shape wanted;
    for (const Dimension& dimension : inputs[at]->dimensions)
      algebra.append(
          wanted, is_colon(dimension) ? own.extents[wanted.rank] : extent(*dimension.extent, {dimension.scope}), span);
    require_shape(*given[at], wanted, span, [&] { return name(at); });
  }
}

const Local& Evaluator::ready_local(Element& element, Local& local) {
  if (local.progress == Progress::ready) return local;
  if (local.progress == Progress::under_way)
    report.fail("cyclic-parameters", element.declaration->span,
                fmt::format("the first value of `{}` depends on itself", element.name().text));
  local.progress = Progress::under_way;
  local.type = Type::named(*element.type);
  local.value = initial_value(element);
  local.progress = Progress::ready;
  return local;
}

Value Evaluator::initial_value(Element& element) {
  const SourceSpan span = element.declaration->span;
  Class& type = *element.type;
  const auto what = [&] { return fmt::format("`{}`", element.name().text); };
  const Layer* layer = classes.binding(element);
  const Typed given =
      layer != nullptr ? conform(materialized(read(*layer, false), span), Type::named(type), layer->value->span, what)
                       : Typed{};
  Shape shape;
  for (const Dimension& dimension : element.dimensions)
    algebra.append(
        shape, is_colon(dimension) ? given.shape().extents[shape.rank] : extent(*dimension.extent, {dimension.scope}),
        span);
  if (layer != nullptr) {
    require_shape(given, shape, layer->value->span, what);
    return given.value;
  }
  if (type.base != Base::structured) {
    const Value first = type.base == Base::string    ? string({}).value
                        : type.base == Base::boolean ? Value::truth(false)
                                                     : Value::of(type.base == Base::enumeration ? 1.0 : 0.0);
    return filled(shape, first, span);
  }
  if (element.value.kind == Kind::absent) {
    element.value = Value::of(&classes.instantiate(type, element.layers, &element.owner(), nullptr, span));
    instance_of(element.value).depth = element.owner().depth + 1;
  }
  if (element.owner().depth > limits::instance_depth)
    report.fail("cyclic-definition", span, fmt::format("`{}` contains itself", type.name));
  Activation record{&instance_of(element.value), context.activation};
  const Temporarily inside(context.activation, &record);
  activate(record, {}, {}, span);
  return filled(shape, record_of(record, span), span);
}

Value Evaluator::record_of(Activation& activation, SourceSpan span) {
  const std::span<build::Record::Field> fields = build.scratch.allocate<build::Record::Field>(activation.locals.size());
  for (std::size_t at = 0; at < fields.size(); ++at) fields[at].value = activation.locals[at].value;
  return Value::of(build.scratch.make(build::Record{&record_type(*activation.instance->type, span), fields}));
}

// Calls

Typed Evaluator::construct(Class& record, const Arguments& arguments, SourceSpan span) {
  if (record.is_partial)
    report.fail("partial-component", span, fmt::format("`{}` is partial, so it can only be extended", record.name));
  Activation activation{&classes.prototype(record, span), context.activation};
  std::vector<Element*> inputs;
  for (Element* field : activation.instance->components) {
    const Layer* layer = classes.binding(classes.resolve(*field));
    if (layer == nullptr || (!layer->is_final && field->prefixes.variability != Variability::constant))
      inputs.push_back(field);
  }
  const std::vector<const Typed*> given = match(inputs, arguments, record, span);
  const Temporarily inside(context.activation, &activation);
  const Temporarily count(context.calls, context.calls + 1);
  if (context.calls > limits::inlined_nesting) report.exceed(span, "calls are nested", limits::inlined_nesting, "deep");
  activate(activation, inputs, given, span);
  return {record_of(activation, span), Type::named(record), variability_of(arguments)};
}

std::vector<Typed> Evaluator::invoke(Class& function, const Arguments& arguments, SourceSpan span) {
  if (function.is_partial) {
    if (build.purpose == build::Purpose::check) report.abandon();
    report.fail("partial-component", span,
                fmt::format("the function `{}` is partial, so it cannot be called", ClassTree::full_name(function)));
  }
  const std::vector<Element*> inputs = ports(function, Direction::input, span);
  if (auto result = vectorized(function, inputs, arguments, span)) return {*result};
  const std::vector<const Typed*> given = match(inputs, arguments, function, span);
  std::vector<Typed> results = sharing().call(function, inputs, given, span);
  for (Typed& result : results) result.variability = variability_of(arguments);
  return results;
}

std::vector<Typed> Evaluator::first_locals(Class& function, std::span<Element* const> inputs,
                                           std::span<const Typed* const> given, SourceSpan span) {
  Activation activation{&classes.prototype(function, span)};
  const Temporarily inside(context.activation, &activation);
  const Temporarily count(context.calls, context.calls + 1);
  activate(activation, inputs, given, span);
  std::vector<Typed> values;
  values.reserve(activation.locals.size());
  for (const Local& local : activation.locals) values.push_back({local.value, local.type});
  return values;
}

std::vector<Typed> Evaluator::execute(Class& function, std::span<Element* const> inputs,
                                      std::span<const Typed* const> given, SourceSpan span) {
  Activation activation{&classes.prototype(function, span)};
  const syntax::Expr* events = find_value(function.body->definition->annotation, "GenerateEvents");
  Context inner = context;
  inner.activation = &activation;
  ++inner.calls;
  inner.is_event_free |= events == nullptr || events->number == 0;
  const Temporarily inside(context, inner);
  activate(activation, inputs, given, span);

  const std::size_t effects_before = effects.size();
  Frame* body = nullptr;
  for (Frame* frame : activation.instance->frames) {
    if (frame->is_repeated || (frame->definition->sections.empty() && frame->definition->external == nullptr)) continue;
    if (body != nullptr)
      report.fail("wrong-kind", body->definition->name.span,
                  fmt::format("the function `{}` has more than one body", function.name));
    body = frame;
  }
  if (std::ranges::any_of(activation.instance->frames, loads_resource) && given.size() == 1 && given[0] != nullptr)
    return {string(path_of_uri(classes.libraries(), algebra.string(given[0]->value, span).value, span, report))};
  if (body != nullptr && body->definition->external != nullptr) {
    externals().call(function, *body, span);
  } else if (body != nullptr) {
    Executor(*this, activation).run(body->definition->sections[0].clauses, {body});
  }
  std::vector<Typed> results;
  for (const Element* output : ports(function, Direction::output, span)) {
    const Local& local = activation.locals[output->slot];
    Value value = local.value;
    if (value.kind == Kind::number) {
      for (const Value& zero : std::span(effects).subspan(effects_before))
        value = algebra.binary(Operator::add, value, zero, span);
    }
    results.push_back({value, local.type});
  }
  if (results.size() == 1 && body != nullptr && body->definition->external == nullptr)
    results[0].value = with_declared_rates(*this, function, inputs, given, results[0].value, span);
  algebra.check_graph(span);
  return results;
}

}  // namespace couplet::modelica
