// The part of `Components` for parameters and constants.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "compiler/external/compile_external.h"
#include "compiler/modelica/instantiate/apart.h"
#include "runtime/model/external_code.h"

namespace couplet::modelica {
namespace {

/// `[2,1]` for that place in an array of this shape.
std::string subscripts_text(const Shape& shape, std::size_t at) {
  std::string text;
  std::size_t stride = shape.size();
  for (const std::uint32_t extent : shape.dimensions()) {
    stride /= extent;
    text += fmt::format("{}{}", text.empty() ? '[' : ',', (at / stride % extent) + 1);
  }
  return text + ']';
}

}  // namespace

Setting* Components::setting_for(const std::string& name, bool is_start) {
  const auto found = settings.find(name);
  if (found == settings.end() || found->second.is_start != is_start) return nullptr;
  found->second.is_used = true;
  return &found->second;
}

std::optional<Typed> Components::value_with_settings(Element& element) {
  if (settings.empty() || !element.owner().is_in_model) return binding(element);
  const std::string name = name_of(element);
  const auto read = [&](const Setting& setting, const Shape& shape) {
    const SourceSpan span = setting.layer.value->span;
    const auto what = [&] { return fmt::format("`{}`", name); };
    if (element.prefixes.variability == Variability::constant)
      report_.fail("bad-override", span, fmt::format("`{}` is a constant, so it cannot be set", name));
    if (std::ranges::any_of(element.layers, [](const Layer& layer) { return layer.is_final && !layer.is_of_class; }))
      report_.fail("final-modified", span, fmt::format("`{}` is final, so it cannot be set", name));
    Typed given = evaluator_.materialized(evaluator_.read(setting.layer, true), span);
    evaluator_.require_shape(given, shape, span, what);
    // A program passes all numbers as Real.
    const auto is_whole = [](const Value& at) { return at.is_constant() && at.number == std::floor(at.number); };
    if (given.type.base == Base::real && std::ranges::all_of(given.value.elements(), is_whole))
      given.type.base = Base::integer;
    return evaluator_.conform(given, Type::named(*element.type), span, what);
  };
  const Setting* whole = setting_for(name, false);
  std::optional<Typed> result = whole != nullptr ? read(*whole, element.shape) : binding(element);
  const auto next = settings.lower_bound(name + '[');
  if (!result || next == settings.end() || !next->first.starts_with(name + '[')) return result;
  result = evaluator_.reshaped(*result, element.shape, element.declaration->span);
  for (std::size_t at = 0; at < element.shape.size(); ++at) {
    if (const Setting* part = setting_for(name + subscripts_text(element.shape, at), false))
      result->value.array->elements[at] = read(*part, {}).value;
  }
  return result;
}

/// For a fixed parameter that has no binding.
Value Components::default_value(Element& element) {
  const SourceSpan span = element.declaration->span;
  const Layer start = classes_.attribute(element.layers, "start");
  if (element.shape.size() == 0) return evaluator_.filled(element.shape, {}, span);
  if (element.prefixes.variability > Variability::parameter && element.type->base == Base::string)
    report_.unsupported(span,
                        fmt::format("reading the String `{}` before the equation that gives it", name_of(element)));
  const Instance& owner = element.owner();
  const SourceSpan place = owner.element != nullptr ? owner.declaration : span;
  if (start.value == nullptr || element.prefixes.variability == Variability::constant) {
    report_.fail_unresolved({place, fmt::format("`{}` has no value", name_of(element)),
                             fmt::format("give it one, as in `{} = ...`", element.name().text), "missing-value"});
  }
  if (build_.purpose != build::Purpose::check) {
    report_
        .add(Severity::warning, "missing-value", place,
             fmt::format("`{}` has no value, so its `start` is used", name_of(element)), span)
        .note(span, "it is declared here");
  }
  return start_value(element);
}

void Components::add_parameter_leaves(Element& element) {
  const Instance& owner = element.owner();
  const LabelId text = label(element);
  const bool is_final =
      element.type->base != Base::real || element.prefixes.variability == Variability::constant ||
      std::ranges::any_of(element.layers, [](const Layer& layer) { return layer.is_final && !layer.is_of_class; });
  const auto leaf = [&](std::uint32_t at) {
    const Parameter parameter{.name = build_.model.names.add(owner.name, text, at),
                              .declaration = element.declaration->span,
                              .type = value_type(element.type->base),
                              .is_final = is_final};
    return Value{Kind::number, build_.parameters.add(parameter, owner.component().name)};
  };
  if (element.shape.rank == 0) {
    element.value = leaf(0);
    return;
  }
  const build::Array& array = algebra_.kept_array(element.shape);
  for (std::uint32_t at = 0; at < array.elements.size(); ++at) array.elements[at] = leaf(at);
  element.value = Value::of(&array);
}

Value Components::declare_parameter(Element& element) {
  const Variability declared = element.prefixes.variability;
  const Type type = Type::named(*element.type);
  const Layer* layer = classes_.binding(element);
  const SourceSpan span = layer != nullptr ? layer->value->span : element.declaration->span;
  std::optional<Typed> given = value_with_settings(element);
  if (given && given->variability > (type.base == Base::object ? Variability::parameter : declared) &&
      (layer == nullptr || !layer->is_part)) {
    report_.fail(
        "not-invariant", span,
        fmt::format("`{}` is {}, but its value {}", name_of(element),
                    declared == Variability::constant ? "a constant" : "fixed for a run",
                    given->variability == Variability::parameter ? "depends on a parameter" : "can change during one"));
  }
  if (!type.is_scalar_data()) return given ? given->value : default_value(element);

  const std::optional<Typed> fixed =
      declared == Variability::parameter ? attribute(element, "fixed", {Base::boolean}) : std::nullopt;
  const Value are_fixed = fixed ? force(fixed->value, span, "`fixed`") : Value::truth(true);
  const bool is_unknown = std::ranges::any_of(are_fixed.elements(), [](const Value& at) { return at.number == 0; });
  if (!given && !is_unknown) given = Typed{default_value(element), type};
  if (declared == Variability::parameter &&
      (!given || !std::ranges::all_of(given->value.elements(), [&](const Value& at) { return is_fixed(at); }))) {
    if (given && given->variability > Variability::parameter)
      algebra_.not_structural(given->value.elements()[0], span, "a parameter");
    if (element.value.kind != Kind::absent) report_cycle(element);
    element.is_found_at_start = true;
    const Value guess = start_value(element);
    const LabelId text = label(element);
    const Typed result = evaluator_.reshaped({guess}, element.shape.rank > 0 ? element.shape : Shape::vector(1), span);
    for (std::uint32_t at = 0; at < element.shape.size(); ++at) {
      const bool keeps_start = !given && are_fixed.elements()[at].number != 0;
      const Value* value = given ? &given->value.elements()[at] : keeps_start ? &guess.elements()[at] : nullptr;
      result.value.array->elements[at] = add_found_at_start(
          element, build_.model.names.add(element.owner().name, text, at), value, &guess.elements()[at]);
    }
    return element.shape.rank > 0 ? result.value : result.value.elements()[0];
  }

  const bool is_folded = type.base != Base::real || declared == Variability::constant;
  const Value values =
      is_folded ? force(given->value, span, fmt::format("the value of `{}`", element.name().text)) : given->value;
  if (!element.owner().is_in_model) return values;
  if (element.value.kind == Kind::absent) add_parameter_leaves(element);
  for (std::size_t at = 0; at < values.elements().size(); ++at)
    build_.parameters.bind(build_.model.graph[element.value.elements()[at].expr].parameter(),
                           algebra_.expr(values.elements()[at]), span);
  const Value leaves = element.value;
  if (is_folded) element.value = algebra_.keep(values);
  add_parameter_bounds(element, leaves, span);
  return element.value;
}

// It is a discrete value that no event changes, so it adds no state, and a time event can still depend on it.
Value Components::add_found_at_start(Element& element, NameId name, const Value* binding, const Value* guess) {
  FlatModel& model = build_.model;
  const Origin origin = evaluator_.origin(element.declaration->span);
  const VarId variable = model.variables.add({.name = name,
                                              .owner = element.owner().component().name,
                                              .declaration = origin.span,
                                              .guess = is_fixed(*guess) ? algebra_.expr(*guess) : no_id<ExprId>,
                                              .type = value_type(element.type->base)});
  const ExprId leaf = build_.events.add_discrete(Discrete::Kind::assigned, origin);
  model.discretes[model.graph[leaf].discrete()].variable = variable;
  build_.add_equation({model.graph.variable(variable), leaf, origin});
  found_at_start_[leaf] = leaf;
  if (binding != nullptr) evaluator_.add_initial_equation(leaf, algebra_.expr(*binding), origin.span);
  return {element.type->base == Base::boolean ? Kind::boolean : Kind::number, leaf};
}

void Components::note_initial_equation(ExprId left, ExprId right) {
  const auto found = found_at_start_.find(left);
  if (found != found_at_start_.end() && found->second == left && build_.model.graph[right].is_parameter_expression())
    found->second = right;
}

void Components::add_parameter_bounds(Element& element, const Value& values, SourceSpan span) {
  if (!Type{element.type->base}.is_number()) return;
  for (const bool is_upper : {false, true}) {
    // A limit may name a parameter that needs this one, and is then passed over.
    const syntax::Expr* written = classes_.attribute(element.layers, is_upper ? "max" : "min").value;
    if (written == nullptr || (written->kind > syntax::Expr::Kind::real && pending_.size() > 1)) continue;
    const Temporarily ready(element.valuation, Progress::ready);
    std::optional<Typed> limits;
    if (report_.try_resolving([&] { limits = attribute(element, is_upper ? "max" : "min", {Base::real}); })) continue;
    for (std::size_t at = 0; at < values.elements().size(); ++at) {
      const Value& limit = limits->value.elements()[at];
      if (is_fixed(limit)) build_.bounds.add({values.elements()[at].expr, algebra_.expr(limit), is_upper, span});
    }
  }
}

void Components::define_string(Element& element, const Value& value, SourceSpan span) {
  if (element.valuation == Progress::ready || classes_.binding(element) != nullptr)
    report_.unsupported(span, fmt::format("a second value for the String `{}`", name_of(element)));
  element.value = algebra_.keep(value);
  element.valuation = Progress::ready;
}

// Values that decide the structure

void Components::freeze(ExprId expression, SourceSpan span) {
  FlatModel& model = build_.model;
  for (std::vector<ExprId> waiting{expression}; !waiting.empty();) {
    const ExprId id = waiting.back();
    waiting.pop_back();
    if (is_frozen_.contains(id)) continue;
    const Node node = model.graph[id];
    std::ranges::copy(node.operands(), std::back_inserter(waiting));
    if (node.op == Op::parameter) {
      Parameter& parameter = model.parameters[node.parameter()];
      if (parameter.binding == no_id<ExprId>) {
        report_.fail(
            "cyclic-parameters", span,
            fmt::format("this needs the value of `{}` before that can be known", model.names.text(parameter.name)));
      }
      parameter.is_final = true;
      waiting.push_back(parameter.binding);
    }
    is_frozen_.set(id, 1);
  }
}

Value Components::force(const Value& value, SourceSpan span, std::string_view what) {
  if (value.expr == no_id<ExprId> && value.kind != Kind::array) return value;
  return algebra_.map({&value, 1}, span, [&](std::span<const Value> scalars) {
    const Value& scalar = scalars[0];
    if (scalar.expr == no_id<ExprId>) return scalar;
    if (!is_fixed(scalar))
      report_.fail(
          "not-structural", span,
          fmt::format("{} must be known before the run, but depends on {}", what, algebra_.dependency(scalar.expr)));
    freeze(scalar.expr, span);
    const double number = build_.parameters.value_of(scalar.expr);
    if (!std::isnan(number)) return Value{.kind = scalar.kind, .number = number};
    // A check runs no C, so it ends where it would need a result of that.
    if (report_.has_errors() || external::is_forbidden()) report_.abandon();
    const std::string from_c = runtime::take_external_error();
    report_.fail("not-finite", span, from_c.empty() ? fmt::format("{} is not a number (NaN)", what) : from_c);
  });
}

}  // namespace couplet::modelica
