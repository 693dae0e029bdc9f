// The part of `Relations` for what the declaration of a variable says.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "compiler/modelica/relations/relations.h"

namespace couplet::modelica {
namespace {

/// For `never`, `avoid`, `default`, `prefer` and `always`.
constexpr std::array state_priorities{-100, -10, 0, 10, 100};
/// Libraries write such a number for "no limit", since the language has no infinity.
constexpr double unlimited = 1e60;

}  // namespace

void Relations::add_binding(Element& variable) {
  std::optional<Typed> given;
  const bool is_top_input =
      variable.prefixes.direction == Direction::input && variable.owner().component().name == NameTree::root;
  if (const Setting* setting = is_top_input ? components_.setting_for(components_.name_of(variable), false) : nullptr) {
    given = components_.value_with_settings(variable);
    equate({variable.value, given->type}, *given, variable.name().span, setting->layer.span);
    return;
  }
  if (const auto problem = report_.try_resolving([&] { given = components_.binding(variable); })) {
    if (build_.purpose == build::Purpose::check) report_.abandon();
    report_.fail_unresolved(*problem);
  }
  if (!given) return;
  const Layer& layer = *evaluator_.classes.binding(variable);
  // The equation belongs to the component whose text gives it.
  const Instance* writer =
      layer.scope != nullptr && layer.scope->instance->is_in_model ? layer.scope->instance : &variable.owner();
  const Temporarily place(report_.place, Components::place_of(writer->component()));
  const bool is_whole = layer.selectors == nullptr && !layer.is_part && layer.scope != nullptr;
  as_one({}, is_whole ? layer.value : nullptr, {layer.scope}, [&] {
    equate({variable.value, given->type}, *given, variable.name().span,
           {std::min(layer.span.begin, layer.value->span.begin), layer.value->span.end});
  });
}

bool Relations::is_discrete(VarId id) const {
  const Element* element = components_.element_of(id);
  return element == nullptr || element->type->base != Base::real ||
         element->prefixes.variability == Variability::discrete || assigned_in_when_.contains(id);
}

void Relations::add_start(Element& variable) {
  const SourceSpan span = variable.declaration->span;
  const Type type = Type::named(*variable.type);
  const Layer written = evaluator_.classes.attribute(variable.layers, "start");
  const std::optional<Typed> fixed = components_.attribute(variable, "fixed", {Base::boolean});
  if (!fixed && written.value == nullptr && type.base != Base::enumeration && components_.settings.empty()) return;
  const Value are_fixed = fixed ? components_.force(fixed->value, span, "`fixed`") : Value{};
  Value starts;
  // A start value that is not fixed is only a guess, and one that lacks a parameter is left out.
  const std::size_t checks = build_.model.assertions.size();
  if (const auto problem = report_.try_resolving([&] { starts = components_.start_value(variable); })) {
    if (build_.purpose != build::Purpose::check && std::ranges::any_of(are_fixed.elements(), &Value::number))
      report_.fail_unresolved(*problem);
    return;
  }
  build_.start.take_checks(checks);
  for (std::size_t at = 0; at < variable.value.elements().size(); ++at) {
    const ExprId leaf = variable.value.elements()[at].expr;
    const VarId id = plain_variable(evaluator_.graph, leaf);
    const Setting* setting =
        components_.settings.empty()
            ? nullptr
            : components_.setting_for(build_.model.names.text(build_.model.variables[id].name), true);
    const SourceSpan place = setting != nullptr ? setting->layer.span
                             : fixed            ? evaluator_.classes.attribute(variable.layers, "fixed").span
                                                : span;
    const ExprId start = algebra_.numeric(
        setting != nullptr ? evaluator_.read(setting->layer, false).value : starts.elements()[at], place);
    if (written.value != nullptr || type.base == Base::enumeration) {
      build_.start.add_guess(id, start, 1);
      build_.model.variables[id].has_default_guess = written.is_from_type;
    }
    if (setting == nullptr && (!fixed || are_fixed.elements()[at].number == 0)) continue;
    evaluator_.add_initial_equation(is_discrete(id) ? evaluator_.previous(leaf, place) : leaf, start, place);
  }
}

void Relations::add_attributes(Element& variable) {
  const SourceSpan span = variable.declaration->span;
  const auto each = [&](std::string_view name, const Type& type, auto use) {
    std::optional<Typed> values;
    if (report_.try_resolving([&] { values = components_.attribute(variable, name, type); }) || !values) return;
    for (std::size_t at = 0; at < variable.value.elements().size(); ++at) {
      const Value& value = values->value.elements()[at];
      if (components_.is_fixed(value)) use(algebra_.variable_in(variable.value.elements()[at]), value);
    }
  };
  if (variable.layers.empty() || variable.type->base > Base::integer) return;
  for (const bool is_upper : {false, true}) {
    each(is_upper ? "max" : "min", {Base::real}, [&](VarId id, const Value& limit) {
      if (!limit.is_constant() || std::abs(limit.number) < unlimited)
        build_.model.bounds.push_back({id, algebra_.expr(limit), is_upper});
    });
  }
  if (variable.type->base != Base::real) return;
  each("nominal", {Base::real}, [&](VarId id, const Value& nominal) {
    if (std::isnormal(build_.parameters.value_of(algebra_.expr(nominal))))
      build_.model.variables[id].nominal = algebra_.expr(nominal);
  });
  if (evaluator_.classes.attribute(variable.layers, "stateSelect").value == nullptr) return;
  const syntax::Reference::Part name{{evaluator_.classes.libraries().symbols().intern("StateSelect")}};
  each("stateSelect", Type::named(evaluator_.classes.class_named({{&name, 1}, span}, nullptr)),
       [&](VarId id, const Value& choice) {
         const double ordinal =
             std::clamp<double>(components_.force(choice, span, "`stateSelect`").number, 1, state_priorities.size());
         build_.model.variables[id].state_priority = state_priorities[static_cast<std::size_t>(ordinal) - 1];
       });
}

void Relations::finish_discretes() {
  FlatModel& model = build_.model;
  // A `when` that does not act during initialization leaves its variables at their previous values.
  for (const VarId id : assigned_in_when_) {
    if (assigned_at_start_.contains(id)) continue;
    const Temporarily place(report_.place, {model.variables[id].owner});
    const ExprId variable = model.graph.variable(id);
    evaluator_.add_initial_equation(variable, evaluator_.previous(variable, model.variables[id].declaration),
                                    model.variables[id].declaration);
  }
  for (Discrete& discrete : model.discretes) {
    const bool is_own = discrete.variable != no_id<VarId> && components_.element_of(discrete.variable) != nullptr;
    if (discrete.kind == Discrete::Kind::previous && is_own && is_discrete(discrete.variable))
      discrete.is_initialized = true;
  }
  if (!report_.complete()) return;
  for (const auto& [id, span] : evaluator_.bare_previous) {
    if (is_discrete(id)) continue;
    report_
        .error("continuous-pre", span,
               fmt::format("{} has no meaning outside a `when`: what `pre` is given changes between events",
                           report_.quote(span)))
        .help("remove the `pre`, or keep the value in a variable that a `when` assigns");
  }
}

}  // namespace couplet::modelica
