#include "compiler/flatten/settings.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "compiler/flatten/context.h"
#include "compiler/support/suggest.h"

namespace couplet::flattening {
namespace {

using syntax::DeclarationKind;

constexpr std::array<std::string_view, 9> attribute_names{"initial", "guess", "nominal",  "statePriority", "units",
                                                          "min",     "max",   "quantity", "displayUnits"};

std::string_view phrase(Attribute attribute) {
  constexpr std::array<std::string_view, 7> phrases{"value",          "initial value", "guess",  "nominal value",
                                                    "state priority", "minimum",       "maximum"};
  return phrases[static_cast<std::size_t>(attribute)];
}

/// How far out a layer was written; the smaller wins.
std::uint32_t depth_of(const Layer& layer) {
  if (layer.modifier->is_override()) return 0;
  return layer.instance != nullptr ? std::max(layer.instance->depth, 1U) : limits::instance_depth + 1;
}

void bind_parameter(Context& context, const Settings& settings, const Value& leaves) {
  const auto parameter = [&](std::size_t at) { return context.model.graph[leaves.elements()[at].expr].parameter(); };
  std::span<Settings::Element> values;
  try {
    values = settings.elements(Attribute::value, leaves.shape());
  } catch (const NeedsJulia& call) {
    for (std::size_t at = 0; at < leaves.elements().size(); ++at) context.parameters.bind_to_julia(parameter(at), call);
    return;
  }
  if (values.empty() && !leaves.elements().empty()) settings.report_no_value();
  std::span<Settings::Element> guesses;
  bool has_unknown = false;
  for (std::size_t at = 0; at < values.size(); ++at) {
    const auto& [value, span, layer] = values[at];
    if (value.kind == Kind::absent) {
      settings.report_no_value();
    } else if (value.kind != Kind::missing) {
      context.parameters.bind(parameter(at), context.algebra.signed_expr(value), span);
    } else {
      if (!std::exchange(has_unknown, true)) guesses = settings.elements(Attribute::guess, leaves.shape());
      const bool has_guess = !guesses.empty() && guesses[at].value.is_scalar();
      context.parameters.bind_to_missing(parameter(at),
                                         has_guess ? context.algebra.expr(guesses[at].value) : no_id<ExprId>);
    }
  }
  context.bounds.add_parameters(settings, leaves);
  if (!has_unknown) return;
  const std::span<Settings::Element> initials = settings.elements(Attribute::initial, leaves.shape());
  for (std::size_t at = 0; at < initials.size(); ++at) {
    if (!initials[at].value.is_scalar() || values[at].value.kind != Kind::missing) continue;
    context.start.add_equation({leaves.elements()[at].expr,
                                context.algebra.expr(initials[at].value),
                                {initials[at].span, context.report.place.instance}});
  }
}

void bind_variable(Context& context, const Instance& instance, const Settings& settings, const Value& leaves) {
  for (const Attribute attribute :
       {Attribute::value, Attribute::initial, Attribute::guess, Attribute::nominal, Attribute::state_priority}) {
    const std::span<Settings::Element> elements = settings.elements(attribute, leaves.shape());
    for (std::size_t at = 0; at < elements.size(); ++at) {
      const auto& [value, span, layer] = elements[at];
      if (!value.is_scalar()) continue;
      const ExprId leaf = leaves.elements()[at].expr;
      const VarId variable = context.model.graph[leaf].derivative().variable;
      const ExprId expr = context.algebra.signed_expr(value);
      const Origin origin{span, (layer->instance != nullptr ? *layer->instance : instance).component().name};
      switch (attribute) {
        case Attribute::value: context.add_equation({leaf, expr, origin}); break;
        case Attribute::initial: {
          const bool replaces =
              layer->modifier->is_override() && layer->modifier->scope->library->dialect != Dialect::c;
          context.start.add_value({leaf, expr, origin}, replaces ? InitialRule::replacing : InitialRule::declared,
                                  depth_of(*layer));
          break;
        }
        case Attribute::guess: context.start.add_guess(variable, expr, depth_of(*layer)); break;
        case Attribute::nominal: context.model.variables[variable].nominal = expr; break;
        case Attribute::state_priority: context.parameters.set_priority(variable, expr); break;
        case Attribute::min:
        case Attribute::max: break;
      }
    }
  }
  context.bounds.add_variables(settings, leaves);
}

/// An array of scalar connectors whose arguments may use its indices: `[RealInput(guess = i) for i in 1:n]`.
void bind_generated(Context& context, Instance& instance, const Member& member, Layers layers, const Value& leaves) {
  const Settings whole(context, instance, member, layers);
  std::vector<Layer> own;
  std::vector<Layer> outer;
  for (const Layer& layer : layers) (own.empty() && layer.modifier != member.own ? outer : own).push_back(layer);
  if (!outer.empty() || member.own == nullptr) {
    bind_variable(context, instance, whole, leaves);
    return;
  }
  std::size_t at = 0;
  context.evaluator.iterate(
      member.declaration->creation->generators, {member.scope, &instance}, [&](const Scope& scope) {
        own.front().locals = scope.locals;
        bind_variable(context, instance, {context, instance, member, own}, leaves.elements()[at++]);
      });
}

}  // namespace

std::string Settings::name() const { return context_.instances.name_of(instance_, member_); }

Settings::Choice Settings::offer(const Layer& layer, Attribute attribute, bool& is_final) const {
  const Modifier& modifier = *layer.modifier;
  const syntax::Expr* direct = attribute == Attribute::value     ? modifier.binding.value
                               : attribute == Attribute::initial ? modifier.binding.initial
                               : attribute == Attribute::guess   ? modifier.binding.guess
                                                                 : nullptr;
  is_final = modifier.is_final && (direct != nullptr || attribute == Attribute::value);
  if (direct != nullptr) return {&layer, direct, modifier.span};
  if (attribute == Attribute::value) return {};
  const Modifier* child = modifier.child(context_.attribute_symbols[static_cast<std::size_t>(attribute) - 1]);
  if (child == nullptr || child->binding.value == nullptr) return {};
  is_final = child->is_final;
  return {&layer, child->binding.value, child->span};
}

void Settings::refuse_change(SourceSpan change, const Layer& final_layer, Attribute attribute) const {
  context_.report
      .error("final-modified", change,
             fmt::format("the {} of `{}` is final, so it cannot be changed", phrase(attribute), name()))
      .note(final_layer.modifier->span, "it is made final here");
  throw Abandon{};
}

Settings::Choice Settings::choose(Attribute attribute) const {
  Choice outermost;
  Choice whole;
  for (const Layer& layer : layers_) {
    bool is_final = false;
    const Choice offered = offer(layer, attribute, is_final);
    if (is_final && outermost.layer != nullptr) refuse_change(outermost.span, layer, attribute);
    if (outermost.layer == nullptr) outermost = offered;
    if (whole.layer == nullptr && layer.modifier->subscripts.empty()) whole = offered;
  }
  return whole;
}

Value Settings::read(const Choice& choice, Attribute attribute) const {
  static const Type real;
  const Type& type = attribute <= Attribute::initial ? *member_.type : real;
  const Value value = context_.evaluator.evaluate_as(*choice.expr, choice.layer->scope(), type, [&] {
    return attribute == Attribute::value ? fmt::format("`{}`", name())
                                         : fmt::format("the {} of `{}`", phrase(attribute), name());
  });
  const bool is_parameter = member_.declaration->kind == DeclarationKind::parameter;
  if (attribute == Attribute::nominal || attribute == Attribute::state_priority ||
      (attribute == Attribute::value && is_parameter)) {
    for (const Value& element : value.elements()) {
      if (!element.is_scalar() || element.is_constant() || context_.model.graph[element.expr].invariant()) continue;
      context_.report.fail(
          "not-invariant", choice.expr->span,
          fmt::format("the {} of {}`{}` must hold for the whole run, but depends on {}", phrase(attribute),
                      is_parameter ? "the parameter " : "", name(), context_.algebra.dependency(element.expr)),
          is_parameter ? "declare it as a `variable`, or bind it to `missing` and give an `initial` equation" : "");
    }
  }
  return value;
}

Shape Settings::shape() const {
  const syntax::Type* written = member_.declaration->type;
  if ((written == nullptr || written->dimensions.empty()) && member_.type->dimensions.empty()) return {};
  Shape shape;
  std::optional<Shape> bound;
  const SourceSpan span = member_.declaration->span;
  const auto add = [&](const syntax::Expr& extent, const Scope& scope) {
    if (extent.as<syntax::Colon>() == nullptr) {
      context_.algebra.append(shape, context_.algebra.extent(context_.evaluator.evaluate(extent, scope), extent.span),
                              span);
      return;
    }
    if (!bound) {
      const Choice choice = choose(Attribute::value);
      if (choice.layer == nullptr) {
        report_no_value();
        throw Abandon{};
      }
      bound = read(choice, Attribute::value).shape();
    }
    // Where the value has too few dimensions, `elements` reports it.
    context_.algebra.append(shape, shape.rank < bound->rank ? bound->extents[shape.rank] : 1, span);
  };
  if (written != nullptr) {
    for (const syntax::Expr* extent : written->dimensions) add(*extent, {member_.scope, &instance_});
  }
  for (const auto& [extent, names] : member_.type->dimensions) add(*extent, {names});
  return shape;
}

std::uint32_t Settings::element_of(const Modifier& modifier, const Shape& shape) const {
  bool is_inside = modifier.subscripts.size() == shape.rank;
  std::uint32_t element = 0;
  for (std::uint32_t axis = 0; is_inside && axis < shape.rank; ++axis) {
    const double index = modifier.subscripts[axis];
    is_inside = index >= 1 && index <= shape.extents[axis];
    if (is_inside) element = (element * shape.extents[axis]) + static_cast<std::uint32_t>(index) - 1;
  }
  if (!is_inside) {
    context_.report.fail("index-out-of-range", modifier.span,
                         fmt::format("`{}` is {}, and has no such element", name(), shape.text()));
  }
  return element;
}

std::span<Settings::Element> Settings::elements(Attribute attribute, const Shape& shape) const {
  const Choice whole = choose(attribute);
  std::span<Element> elements;
  if (whole.layer != nullptr) {
    const Value value = read(whole, attribute);
    const bool is_spread = value.kind != Kind::array && (attribute != Attribute::value || value.kind == Kind::missing);
    const bool both_empty = value.elements().empty() && shape.size() == 0;
    if (!is_spread && !both_empty && value.shape() != shape) {
      context_.report.fail(
          "shape-mismatch", whole.expr->span,
          fmt::format("`{}` is {}, but this {} is {}", name(), shape.text(), phrase(attribute), value.shape().text()),
          value.is_scalar() ? "`fill(value, size)` makes an array of equal elements" : "");
    }
    elements = context_.scratch.allocate<Element>(shape.size());
    for (std::size_t at = 0; at < elements.size(); ++at) {
      elements[at] = {value.elements()[is_spread ? 0 : at], whole.span, whole.layer};
    }
  }
  for (const Layer& layer : layers_) {
    if (&layer == whole.layer) break;
    bool is_final = false;
    const Choice part = offer(layer, attribute, is_final);
    if (part.layer == nullptr) continue;
    const std::uint32_t at = element_of(*layer.modifier, shape);
    if (elements.empty()) elements = context_.scratch.allocate<Element>(shape.size());
    if (elements[at].layer != nullptr && elements[at].layer != whole.layer) continue;
    elements[at] = {read(part, attribute), part.span, &layer};
    if (elements[at].value.kind == Kind::array) {
      context_.report.fail("shape-mismatch", part.expr->span,
                           fmt::format("an element of `{}` cannot be {}", name(), describe(elements[at].value)));
    }
  }
  return elements;
}

// Fields can be set one by one, but only from further out than the whole value. Absent if there is too little to go on.
Value Settings::record_value(const Choice& whole) const {
  const Layers outer = whole.layer != nullptr ? layers_.first(whole.layer - layers_.data() + 1) : layers_;
  const Layer* setter = nullptr;
  for (const Layer& layer : outer) {
    if (setter != nullptr && layer.modifier->is_final) refuse_change(setter->modifier->span, layer, Attribute::value);
    if (setter == nullptr && !layer.modifier->children.empty()) setter = &layer;
  }
  const Value base = whole.layer != nullptr ? read(whole, Attribute::value) : Value{};
  const syntax::Definition& node = *member_.type->definition->node;
  const auto has_default = [](const syntax::Declaration& field) { return field.binding.value != nullptr; };
  const bool can_be_built = node.kind == syntax::DefinitionKind::structure &&
                            (setter != nullptr || std::ranges::all_of(node.declarations, has_default));
  if (base.kind != Kind::record && !can_be_built) return {};
  return context_.evaluator.modify_record(base, *member_.type, outer, member_.declaration->span);
}

Value Settings::folded_value() const {
  const Type& type = *member_.type;
  const Choice whole = choose(Attribute::value);
  if (type.kind == TypeKind::native && whole.layer != nullptr) return read(whole, Attribute::value);
  const Shape shape = this->shape();
  if (type.kind == TypeKind::record && shape.rank == 0) {
    if (const Value record = record_value(whole); record.kind == Kind::record) return record;
  }
  if (type.kind != TypeKind::record) check_attributes();
  const std::span<Element> set = elements(Attribute::value, shape);
  Array& array = context_.algebra.new_array(shape, member_.declaration->span);
  for (std::size_t at = 0; at < array.elements.size(); ++at) {
    if (set.empty() || set[at].value.kind == Kind::absent || set[at].value.kind == Kind::missing) {
      report_no_value();
      throw Abandon{};
    }
    const Value& value = array.elements[at] = set[at].value;
    if (!value.is_scalar()) continue;
    // A Real seldom decides anything, so it may follow an ordinary parameter until it does.
    if (member_.declaration->is_structural && !value.is_constant() && type.kind != TypeKind::real) {
      context_.algebra.not_structural(value, set[at].span, fmt::format("the structural parameter `{}`", name()));
    }
    if (value.is_constant() &&
        (std::isnan(value.number) || (std::isinf(value.number) && type.kind != TypeKind::real))) {
      context_.report.fail("not-finite", set[at].span, fmt::format("the parameter `{}` is {}", name(), value.number));
    }
  }
  const Value result = shape.rank == 0 ? array.elements[0] : Value::of(&array);
  if (type.is_numeric()) context_.bounds.add_parameters(*this, result);
  return result;
}

void Settings::check_attributes() const {
  const bool is_parameter = member_.declaration->kind == DeclarationKind::parameter;
  for (const Layer& layer : layers_) {
    const Modifier& modifier = *layer.modifier;
    if (std::exchange(modifier.checked_against, member_.declaration) == member_.declaration) continue;
    check_attribute_names(modifier, context_.report);
    if (!modifier.children.empty()) continue;
    const bool is_open_input = &instance_ == &context_.instances.root() && member_.type->role == VariableRole::input;
    if (modifier.source == Modifier::Source::set_parameter && !is_parameter && !is_open_input) {
      context_.report
          .error("not-a-parameter", modifier.span, fmt::format("`{}` is a variable, not a parameter", name()))
          .note(member_.declaration->span, "it is declared here")
          .help(fmt::format("`{}.initial` sets its declared initial value", name()));
    } else if (modifier.source == Modifier::Source::set_initial && is_parameter) {
      context_.report.error("not-a-variable", modifier.span,
                            fmt::format("`{}` is a parameter, so it has no initial value", name()));
    }
  }
}

void Settings::report_no_value() const {
  const bool is_checked = context_.purpose == Purpose::check;
  const bool is_own = instance_.parent == nullptr;
  if (is_checked && is_own) return;
  const Temporarily no_instance(context_.report.place, {});
  const std::string_view member = member_.name().text;
  const SourceSpan span = is_own ? member_.declaration->span : instance_.declaration;
  const SourceSpan party = instance_.depth == 0 ? instance_.declaration : member_.declaration->span;
  Diagnostic& diagnostic = context_.report.add(is_checked ? Severity::warning : Severity::error, "missing-value", span,
                                               fmt::format("`{}` has no value", name()), party);
  if (instance_.depth == 0) {
    diagnostic.note(instance_.declaration, "in this analysis")
        .help(fmt::format("give it one after `extends`, as in `({0} = ...)`, or pass `--set {0}=...`", member));
  } else if (is_own) {
    diagnostic.help(fmt::format("give it a default, or pass `--set {}=...`", member));
  } else {
    diagnostic.note(member_.declaration->span, "it is declared without a default")
        .help(fmt::format("write `{}({} = ...)`", instance_.type->name(), member));
  }
}

void check_attribute_names(const Modifier& modifier, Reporter& report) {
  for (const Modifier& child : modifier.children) {
    if (std::ranges::find(attribute_names, child.name.text) != attribute_names.end()) continue;
    std::string advice = did_you_mean(child.name.text, attribute_names);
    if (child.name.text == "start") advice = "write `initial` for an initial value, or `guess` for a first guess";
    report
        .error("unknown-attribute", child.name.span,
               fmt::format("`{}` has no attribute `{}`", modifier.name.text, child.name.text))
        .help(advice);
  }
}

void bind_members(Context& context, Instance& instance) {
  for (std::uint32_t index = 0; index < instance.type->members.size(); ++index) {
    const Member& member = instance.type->members[index];
    const Slot& slot = instance.slots[index];
    if (slot.state != Slot::State::ready || slot.value.kind == Kind::absent || slot.value.kind == Kind::path) continue;
    const syntax::Declaration& declaration = *member.declaration;
    if (declaration.kind == DeclarationKind::outer || !member.type->is_numeric()) continue;
    if (InstanceTree::is_folded(instance, member, *member.type)) continue;
    const Pool::Frame frame(context.scratch);
    const Layers layers = context.instances.layers_of(instance, member, *member.type);
    const bool is_parameter = declaration.kind == DeclarationKind::parameter;
    if (layers.empty() && !is_parameter) continue;
    context.report.attempt([&] {
      const Settings settings(context, instance, member, layers);
      settings.check_attributes();
      if (is_parameter) {
        bind_parameter(context, settings, slot.value);
      } else if (declaration.creation != nullptr && !declaration.creation->generators.empty()) {
        bind_generated(context, instance, member, layers, slot.value);
      } else {
        bind_variable(context, instance, settings, slot.value);
      }
    });
  }
}

}  // namespace couplet::flattening
