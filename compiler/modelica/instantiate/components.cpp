#include "compiler/modelica/instantiate/components.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/build/routines/value_parts.h"
#include "compiler/modelica/instantiate/apart.h"
#include "compiler/support/suggest.h"

namespace couplet::modelica {
namespace {

bool is_in_connector(const Element& element) {
  for (const Element* at = &element; at != nullptr; at = at->owner().element) {
    if (at->type->is_connector()) return true;
    if (at != &element && at->type->restriction != Restriction::record) break;
  }
  return false;
}

/// Only a public input or output is a source or a sink of a signal.
VariableRole role_of(const Element& element) {
  const bool is_port = is_in_connector(element);
  if (is_port && element.prefixes.flow != Flow::none)
    return element.prefixes.flow == Flow::flow ? VariableRole::flow : VariableRole::plain;
  bool is_signal =
      element.prefixes.direction != Direction::none && (is_port || element.owner().component().name == NameTree::root);
  for (const Element* at = &element; at != nullptr && is_signal; at = at->owner().element) {
    is_signal = !at->is_protected() && !at->owner().type->is_expandable;
    if (&at->owner() == &at->owner().component()) break;
  }
  if (!is_signal) return is_port ? VariableRole::potential : VariableRole::plain;
  return element.prefixes.direction == Direction::input ? VariableRole::input : VariableRole::output;
}

}  // namespace

std::string Components::name_of(const Element& element) const {
  const std::string owner = element.owner().is_in_model ? build_.model.names.text(element.owner().name) : "";
  return fmt::format("{}{}{}", owner, owner.empty() ? "" : ".", element.name().text);
}

Instance& Components::create_top(Class& type, Layers layers, NameId name, SourceSpan declaration, Instance* parent) {
  if (type.base != Base::structured || !type.dimensions.empty() || type.restriction == Restriction::package)
    report_.fail("wrong-kind", declaration,
                 fmt::format("the {} `{}` is no model", keyword(type.restriction), type.name));
  if (type.is_partial && build_.purpose != build::Purpose::check)
    report_.fail("partial-component", declaration,
                 fmt::format("`{}` is partial, so it can only be extended", type.name));
  std::vector<Layer> all(layers.begin(), layers.end());
  all.insert(all.end(), type.layers.begin(), type.layers.end());
  Instance& instance = classes_.instantiate(type, classes_.keep(all), parent, nullptr, declaration);
  instance.is_in_model = true;
  instance.name = name;
  instance.depth = 1;
  return instance;
}

void Components::expand(Instance& instance) {
  instances_.push_back(&instance);
  const Temporarily place(report_.place, place_of(instance));
  for (Element* element : instance.components) {
    report_.attempt([&] {
      const bool waits = instance.type->is_expandable && !classes_.resolve(*element).type->is_expandable;
      if (!waits) expand(*element);
    });
  }
  if (instance.type->is_connector() && !build_.streams.empty())
    report_.attempt([&] { give_streams_their_flow(instance); });
}

void Components::expand(Element& element) {
  // The type of a component that does not exist may be in a library that is not there.
  if (element.written->condition != nullptr && !exists(element)) return;
  classes_.visible(element);
  if (element.is_outer && !element.is_inner) return;
  // A parameter needs no value if nothing reads it, and an object is made only for a call.
  const bool is_lazy = element.prefixes.variability <= Variability::parameter || element.type->base == Base::object;
  if (element.type->base == Base::string && !is_lazy && classes_.binding(element) == nullptr) {
    check_attribute_names(element);
    return;
  }
  if (const auto problem = report_.try_resolving([&] { value(element, element.declaration->span); })) {
    if (is_lazy || build_.purpose == build::Purpose::check) return;
    report_.fail_unresolved(*problem);
  }
  if (element.type->base != Base::structured) return;
  for (const Value& part : element.value.elements()) expand(instance_of(part));
}

void Components::give_streams_their_flow(const Instance& connector) {
  std::vector<Value> flows;
  Element* flow = nullptr;
  for (Element* field : connector.components) {
    if (field->prefixes.flow != Flow::flow) continue;
    std::ranges::copy(field->value.elements(), std::back_inserter(flows));
    flow = field;
  }
  const auto stops_at_zero = [&](bool is_upper) {
    Value limit;
    report_.try_resolving(
        [&] { limit = attribute(*flow, is_upper ? "max" : "min", {Base::real}).value_or(Typed{}).value; });
    return limit.is_constant() && (is_upper ? limit.number <= 0 : limit.number >= 0);
  };
  for (const Element* field : connector.components) {
    if (field->prefixes.flow != Flow::stream || field->valuation != Progress::ready) continue;
    if (flows.size() != 1 || !flows[0].is_scalar()) {
      report_.fail("stream-without-flow", field->declaration->span,
                   fmt::format("`{}` has a stream, so it needs exactly one scalar flow", connector.type->name));
    }
    const Typed streams = evaluator_.materialized({field->value, Type::named(*field->type)}, field->declaration->span);
    const bool has_minimum = stops_at_zero(false);
    const bool has_maximum = stops_at_zero(true);
    for (const Value& stream : build::numbers_in(streams.value)) {
      const VarId variable = algebra_.variable_in(stream);
      build_.streams.set_flow(variable, flows[0].expr);
      if (has_minimum) build_.streams.limit_flow(variable, false);
      if (has_maximum) build_.streams.limit_flow(variable, true);
    }
  }
}

bool Components::exists(Element& element) {
  const syntax::Expr* condition = element.written->condition;
  if (condition == nullptr || element.presence == Progress::ready) return element.exists;
  if (element.presence == Progress::under_way) report_cycle(element);
  const Apart apart(*this, element, element.presence);
  element.exists = evaluator_.decide(*condition, {element.frame}, "the condition of a component");
  element.presence = Progress::ready;
  return element.exists;
}

void Components::report_cycle(const Element& element) {
  std::vector<build::CycleLink> links;
  for (const Element* waiting : pending_) {
    if (links.empty() ? waiting == &element : links.back().span != waiting->name().span)
      links.push_back({name_of(*waiting), waiting->name().span});
  }
  report_parameter_cycle(report_, links);
  report_.abandon();
}

// Sizes

std::uint32_t Components::compute_extent(Element& element, std::size_t axis) {
  const auto [written, scope] = element.dimensions[axis];
  if (written->kind != syntax::Expr::Kind::colon) return evaluator_.extent(*written, {scope});
  const Setting* setting = settings.empty() ? nullptr : setting_for(name_of(element), false);
  Layer given = classes_.attribute(element.layers, "start");
  if (const Layer* layer = setting != nullptr ? &setting->layer : classes_.binding(element)) given = *layer;
  if (given.value == nullptr) {
    report_.fail_unresolved({element.declaration->span, fmt::format("nothing gives `{}` its size", name_of(element)),
                             "give it a value, or write the size in place of `:`", "missing-value"});
  }
  const Shape shape = evaluator_.read(given, true).shape();
  if (shape.rank != element.dimensions.size()) {
    report_.fail("shape-mismatch", given.value->span,
                 fmt::format("`{}` has {}, but is given {}", name_of(element),
                             counted(element.dimensions.size(), "dimension"), shape.text()));
  }
  return shape.extents[axis];
}

const Shape& Components::shape(Element& element) {
  if (element.dimensions.empty() || element.sizing == Progress::ready) return element.shape;
  if (element.sizing == Progress::under_way) report_cycle(element);
  const Apart apart(*this, element, element.sizing);
  element.shape = {};
  for (std::size_t axis = 0; axis < element.dimensions.size(); ++axis)
    algebra_.append(element.shape, compute_extent(element, axis), element.declaration->span);
  element.sizing = Progress::ready;
  return element.shape;
}

// One dimension may name another, as in `A[:, size(A, 1)]`.
std::uint32_t Components::extent(Element& element, std::size_t axis) {
  if (element.sizing != Progress::under_way) return shape(element).extents[axis];
  if (axis == element.shape.rank) report_cycle(element);
  return axis < element.shape.rank ? element.shape.extents[axis] : compute_extent(element, axis);
}

// Values

Typed Components::value(Element& element, SourceSpan use) {
  const Type type = Type::named(*element.type);
  const Variability declared = element.prefixes.variability;
  if (element.valuation == Progress::under_way && element.value.kind == Kind::absent) {
    // The elements of an array of parameters may name each other.
    if (type.base != Base::real || declared != Variability::parameter || element.sizing != Progress::ready)
      report_cycle(element);
    add_parameter_leaves(element);
  } else if (element.valuation != Progress::ready && element.valuation != Progress::under_way) {
    if (!element.owner().is_in_model && declared != Variability::constant) {
      report_.fail("not-invariant", use,
                   fmt::format("`{}` is no constant, so it cannot be read from the class `{}`", element.name().text,
                               element.owner().type->name));
    }
    shape(element);
    const Apart apart(*this, element, element.valuation);
    element.value = algebra_.keep(declare(element));
    element.valuation = Progress::ready;
  }
  const bool is_stepwise = type.base != Base::real && type.base != Base::structured;
  const Variability variability = type.base == Base::object ? Variability::parameter
                                  : is_stepwise             ? std::min(declared, Variability::discrete)
                                                            : declared;
  if (!element.is_found_at_start) return {element.value, type, variability};
  const Value known = algebra_.map({&element.value, 1}, use, [&](std::span<const Value> scalar) {
    const auto found = found_at_start_.find(scalar[0].expr);
    return found != found_at_start_.end() ? algebra_.value_of(found->second, scalar[0].kind) : scalar[0];
  });
  return {known, type, variability};
}

Value Components::declare(Element& element) {
  const SourceSpan span = element.declaration->span;
  const Class& type = *element.type;
  require_room(element.shape.size(), span);
  if (type.base == Base::structured) return declare_instances(element);
  if (type.base != Base::object) check_attribute_names(element);
  const bool is_variable = element.prefixes.variability > Variability::parameter && Type{type.base}.is_scalar_data();
  return is_variable ? declare_variables(element) : declare_parameter(element);
}

Value Components::declare_instances(Element& element) {
  const SourceSpan span = element.declaration->span;
  Instance& owner = element.owner();
  Class& type = *element.type;
  if (type.is_partial) {
    if (build_.purpose == build::Purpose::check && element.declaration->is_replaceable) report_.abandon();
    report_.fail("partial-component", span, fmt::format("`{}` is partial, so it can only be extended", type.name),
                 element.declaration->is_replaceable ? fmt::format("redeclare `{}`", name_of(element)) : "");
  }
  if (owner.depth >= limits::instance_depth) {
    const Temporarily no_instance(report_.place, {});
    for (const Instance* above = &owner; above != nullptr; above = above->parent) {
      if (above->type->body->definition != type.body->definition) continue;
      report_.error("cyclic-definition", span, fmt::format("`{}` contains itself", type.name));
      report_.stop();
    }
    report_.exceed(span, "components are nested", limits::instance_depth, "deep");
  }
  const Shape& shape = element.shape;
  const LabelId text = owner.is_in_model ? label(element) : LabelId{};
  const auto create = [&](std::uint32_t at) {
    std::vector<Layer> split;
    for (const Layer& layer : shape.rank > 0 ? element.layers : Layers()) {
      const Selector*& selectors = split.emplace_back(layer).selectors;
      std::size_t stride = shape.size();
      for (const std::uint32_t extent : layer.is_of_class ? std::span<const std::uint32_t>() : shape.dimensions()) {
        stride /= extent;
        selectors =
            classes_.make(Selector{selectors, nullptr, static_cast<std::uint32_t>(at / stride % extent), extent});
      }
    }
    Instance& instance =
        classes_.instantiate(type, shape.rank > 0 ? classes_.keep(split) : element.layers, &owner, &element, span);
    instance.is_in_model = owner.is_in_model;
    instance.depth = owner.depth + 1;
    if (owner.is_in_model) instance.name = build_.model.names.add(owner.name, text, at);
    return Value::of(&instance);
  };
  if (type.restriction != Restriction::record && !type.is_connector()) {
    if (const Layer* layer = classes_.binding(element))
      report_.fail(
          "wrong-kind", layer->span,
          fmt::format("`{}` is a {}, and cannot be given a value", name_of(element), keyword(type.restriction)));
  }
  if (shape.rank == 0) return create(0);
  const build::Array& array = algebra_.kept_array(shape);
  for (std::uint32_t at = 0; at < array.elements.size(); ++at) array.elements[at] = create(at);
  return Value::of(&array);
}

Value Components::declare_variables(Element& element) {
  FlatModel& model = build_.model;
  const SourceSpan span = element.declaration->span;
  if (model.variables.size() + element.shape.size() > limits::equations)
    report_.exceed(span, "the model has", limits::equations, "variables");
  const Instance& owner = element.owner();
  const LabelId text = label(element);
  const VariableRole role = classes_.is_clock(element.type) ? VariableRole::internal : role_of(element);
  const Base base = element.type->base;
  const auto leaf = [&](std::uint32_t at) {
    const VarId id = model.variables.add({.name = model.names.add(owner.name, text, at),
                                          .owner = owner.component().name,
                                          .declaration = span,
                                          .type = value_type(base),
                                          .role = role});
    elements_.resize(model.variables.size());
    elements_[id] = &element;
    if (role == VariableRole::flow) build_.connections.add_flow(id, owner.declaration);
    if (element.prefixes.flow == Flow::stream) build_.streams.add(id, owner.type->name);
    return Value{base == Base::boolean ? Kind::boolean : Kind::number, model.graph.variable(id)};
  };
  variables_.push_back(&element);
  if (element.shape.rank == 0) return leaf(0);
  const build::Array& array = algebra_.kept_array(element.shape);
  for (std::uint32_t at = 0; at < array.elements.size(); ++at) array.elements[at] = leaf(at);
  return Value::of(&array);
}

// Modifiers

std::optional<Typed> Components::binding(Element& element) {
  const Layer* layer = classes_.binding(element);
  if (layer == nullptr) return std::nullopt;
  const auto what = [&] { return fmt::format("`{}`", name_of(element)); };
  const SourceSpan span = layer->value->span;
  const bool gave_size = std::ranges::any_of(
      element.dimensions, [](const Dimension& at) { return at.extent->kind == syntax::Expr::Kind::colon; });
  const Typed given = evaluator_.materialized(evaluator_.read(*layer, gave_size), span);
  if (element.shape.size() == 0 && given.value.elements().empty())
    return given.with(evaluator_.filled(element.shape, {}, span));
  evaluator_.require_shape(given, element.shape, span, what);
  return evaluator_.conform(given, Type::named(*element.type), span, what);
}

std::optional<Typed> Components::attribute(Element& element, std::string_view name, const Type& type) {
  const Layer layer = classes_.attribute(element.layers, name);
  if (layer.value == nullptr) return std::nullopt;
  const auto what = [&] { return fmt::format("the `{}` of `{}`", name, name_of(element)); };
  const SourceSpan span = layer.value->span;
  const Typed given =
      evaluator_.conform(evaluator_.materialized(evaluator_.read(layer, false), span), type, span, what);
  const Shape& whole = element.shape;
  const Shape own = given.shape();
  if (own == whole) return given;
  // What a type or `each` says holds for all of the dimensions before its own.
  if (own.rank >= whole.rank || !std::ranges::equal(own.dimensions(), whole.dimensions().last(own.rank)))
    evaluator_.require_shape(given, whole, span, what);
  const build::Array& all = algebra_.new_array(whole, span);
  for (std::size_t at = 0; at < all.elements.size(); ++at) all.elements[at] = given.value.elements()[at % own.size()];
  return given.with(Value::of(&all));
}

Value Components::start_value(Element& element) {
  const Apart apart(*this, element);
  const Base base = element.type->base;
  if (const std::optional<Typed> start = attribute(element, "start", Type::named(*element.type)))
    return algebra_.keep(start->value);
  const Value first = base == Base::string    ? evaluator_.string({}).value
                      : base == Base::boolean ? Value::truth(false)
                                              : Value::of(base == Base::enumeration ? 1.0 : 0.0);
  return algebra_.keep(evaluator_.filled(element.shape, first, element.declaration->span));
}

void Components::check_attribute_names(const Element& element) {
  // Strings and Booleans have the first three, and Integers and enumerations the first five.
  constexpr std::array<std::string_view, 10> names{"quantity", "start",       "fixed",   "min",       "max",
                                                   "unit",     "displayUnit", "nominal", "unbounded", "stateSelect"};
  const Base base = element.type->base;
  const std::span<const std::string_view> own =
      std::span(names).first(base == Base::real                              ? names.size()
                             : base == Base::string || base == Base::boolean ? 3
                                                                             : 5);
  for (const Layer& layer : element.layers) {
    if (layer.modification == nullptr) continue;
    for (const syntax::Argument& argument : layer.modification->arguments) {
      if (std::ranges::count(own, argument.name.text) > 0) continue;
      report_.fail("unknown-attribute", argument.name.span,
                   fmt::format("{} has no attribute `{}`", type_text(base, element.type), argument.name.text),
                   did_you_mean(argument.name.text, own));
    }
  }
}

LabelId Components::label(Element& element) {
  const syntax::Expr* unit =
      element.type->base == Base::real ? classes_.attribute(element.layers, "unit").value : nullptr;
  const auto [entry, is_new] = labels_.try_emplace(element.declaration);
  Label& known = entry->second;
  if (is_new || known.shape != element.shape || known.unit != unit) {
    // A fault inside a library is shown at the line of the model that uses it.
    const Instance& owner = element.owner();
    const bool is_import = element.type->base == Base::structured && owner.parent == nullptr &&
                           element.type->body->definition->folder != element.frame->definition->folder;
    const std::string_view description =
        element.declaration->description.empty() ? element.written->description : element.declaration->description;
    known = {build_.model.names.add_label(element.name().text, element.shape.dimensions(),
                                          {std::string(unit != nullptr ? unit->text : ""), std::string(description),
                                           is_import ? element.declaration->span : SourceSpan{}}),
             element.shape, unit};
  }
  return known.id;
}

void Components::require_room(std::size_t members, SourceSpan span) {
  members_ += members;
  if (members_ > limits::members)
    report_.exceed(span, "the model has", limits::members, "components, variables and parameters");
}

}  // namespace couplet::modelica
