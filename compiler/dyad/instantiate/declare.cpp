// The part of `InstanceTree` that declares one member: its variables, parameters or instances.

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/dyad/compat/intrinsics.h"
#include "compiler/dyad/instantiate/instance_tree.h"
#include "compiler/dyad/instantiate/merged_modifiers.h"

namespace couplet::dyad {
namespace {

using syntax::DeclarationKind;

VariableRole role_of(DeclarationKind kind, const Type& type) {
  switch (kind) {
    case DeclarationKind::potential: return VariableRole::potential;
    case DeclarationKind::flow: return VariableRole::flow;
    case DeclarationKind::input: return VariableRole::input;
    case DeclarationKind::output: return VariableRole::output;
    default: return type.role;
  }
}

bool is_analysis(const Instance& instance) {
  return instance.type->definition->node->kind == syntax::DefinitionKind::analysis;
}

/// `structural parameter Ts = SampleTime()` is known only once the clocks are, so it stays an ordinary parameter.
bool is_structural(const syntax::Declaration& declaration) {
  if (!declaration.is_structural) return false;
  const auto* call = declaration.binding.value != nullptr ? declaration.binding.value->as<syntax::Call>() : nullptr;
  return call == nullptr || !is_sample_time(*call);
}

/// The outermost `units` that is set, if it is plain text.
std::string_view unit_in(Layers layers, Symbol units) {
  for (const Layer& layer : layers) {
    const Modifier* unit = layer.modifier->child(units);
    if (unit == nullptr || unit->binding.value == nullptr) continue;
    const auto* text = unit->binding.value->as<syntax::String>();
    return text != nullptr ? text->value : std::string_view();
  }
  return {};
}

}  // namespace

bool InstanceTree::is_folded(const Instance& instance, const Member& member, const Type& type) {
  return member.declaration->kind == DeclarationKind::parameter &&
         (is_structural(*member.declaration) || !type.is_numeric() || is_analysis(instance) || instance.is_stand_in);
}

Value InstanceTree::declare(Instance& instance, const Member& member) {
  const syntax::Declaration& declaration = *member.declaration;
  if (instance.foreign != nullptr) return foreign().member(instance, member);
  if (declaration.condition != nullptr &&
      !evaluator_.decide(*declaration.condition, {member.scope, &instance}, "the condition of a member")) {
    return {};
  }
  if (declaration.kind == DeclarationKind::outer) return Value::of(&outer({&declaration, 1}, *member.scope));
  const Type& type = classes_.type_of(member);
  if (declaration.kind == DeclarationKind::path) return paths_.add(instance, member);
  const Layers layers = layers_of(instance, member, type);
  const bool is_instance = declaration.kind == DeclarationKind::instance;
  if (type.kind >= TypeKind::connector) {
    if (is_instance) return declare_instances(instance, member, type, layers);
    report_.fail("wrong-kind", declaration.type->name.span,
                 fmt::format("`{}` is a {}, not the type of a value", declaration.type->name.text(),
                             syntax::keyword(type.definition->node->kind)),
                 type.kind == TypeKind::component && !is_base_library(type.definition->library())
                     ? fmt::format("write `{0} = {1}()` for a subcomponent, or `Dyad.{1}` for a quantity of that name",
                                   declaration.name.text, declaration.type->name.text())
                     : fmt::format("write `{} = {}()`", declaration.name.text, declaration.type->name.text()));
  }
  if (is_instance && type.role == VariableRole::plain) {
    report_.fail("wrong-kind", declaration.span,
                 fmt::format("`{}` would be {}, not a component or a connector", declaration.name.text, type.text()),
                 fmt::format("declare it as `parameter {0}::...` or `variable {0}::...`", declaration.name.text));
  }
  if (is_folded(instance, member, type)) {
    const Value value = MergedModifiers(*this, instance, member, layers).folded_value();
    require_room(value.elements().size(), declaration.span);
    members_ += value.elements().size();
    return algebra_.keep(value);
  }
  if (!type.is_numeric() &&
      (type.kind != TypeKind::record || !classes_.record_class(*type.definition, nullptr).is_plain)) {
    const bool is_enum = type.kind == TypeKind::record && !type.definition->node->variants.empty();
    report_.unsupported(declaration.span, fmt::format("a variable that is {}{}", type.text(),
                                                      is_enum ? ", whose variants have fields" : ""));
  }
  return declare_leaves(instance, member, type, layers);
}

Value InstanceTree::declare_leaves(Instance& instance, const Member& member, const Type& type, Layers layers) {
  const syntax::Declaration& declaration = *member.declaration;
  FlatModel& model = build_.model;
  std::vector<const Local*> indices;
  const bool is_generated = declaration.creation != nullptr && !declaration.creation->generators.empty();
  const MergedModifiers modifiers(*this, instance, member, layers);
  const Shape shape = is_generated ? generate(instance, member, 1, indices) : modifiers.shape();
  const std::size_t size = shape.size();
  const bool is_parameter = declaration.kind == DeclarationKind::parameter;
  if (!is_parameter && model.variables.size() + size > limits::equations) {
    report_.exceed(declaration.span, "the model has", limits::equations, "variables");
  }
  require_room(size, declaration.span);
  members_ += size;
  const Instance& component = instance.component();
  leniency_.note_variable(member, type, component.name,
                          component.parent != nullptr ? &component.parent->type->definition->library() : nullptr);
  const LabelId text = label(member, shape, unit_in(layers, units_));
  const auto value_type = type.kind == TypeKind::real      ? ValueType::real
                          : type.kind == TypeKind::boolean ? ValueType::boolean
                                                           : ValueType::integer;
  const NameId owner = component.name;
  bool is_all_final = false;
  std::set<std::uint32_t> final_elements;
  for (const Layer& layer : layers) {
    if (!layer.modifier->is_final) continue;
    if (layer.modifier->subscripts.empty()) {
      is_all_final = true;
    } else {
      final_elements.insert(modifiers.element_of(layer, shape));
    }
  }
  const auto leaf = [&](std::uint32_t element) {
    const NameId name = model.names.add(instance.name, text, element);
    Value value{type.kind == TypeKind::boolean ? Kind::boolean : Kind::number};
    if (is_parameter) {
      const bool is_final = is_all_final || final_elements.contains(element);
      value.expr = build_.parameters.add(
          {.name = name, .declaration = declaration.span, .type = value_type, .is_final = is_final}, owner);
      return value;
    }
    const VarId id = model.variables.add({.name = name,
                                          .owner = owner,
                                          .declaration = declaration.span,
                                          .type = value_type,
                                          .role = role_of(declaration.kind, type)});
    if (declaration.kind == DeclarationKind::flow && instance.type->is_connector())
      build_.connections.add_flow(id, instance.declaration);
    if (declaration.kind == DeclarationKind::stream) {
      build_.streams.add(id, instance.type->name());
      streams_.emplace_back(id, &instance);
    }
    if (declaration.is_discrete) build_.events.declare_discrete(id);
    value.expr = model.graph.variable(id);
    if (type.kind == TypeKind::record) {
      value = {.kind = Kind::enumeration,
               .expr = value.expr,
               .enumeration = &classes_.record_class(*type.definition, nullptr)};
      model.variables[id].guess = ExprGraph::one;  // the first variant, since 0 is none
    }
    return value;
  };
  if (shape.rank == 0) return leaf(0);
  Array& array = algebra_.kept_array(shape);
  for (std::uint32_t element = 0; element < size; ++element) array.elements[element] = leaf(element);
  return Value::of(&array);
}

/// Runs the generators of `[Part() for i in 1:n]`, and keeps the indices of each element.
Shape InstanceTree::generate(Instance& parent, const Member& member, std::size_t size_each,
                             std::vector<const Local*>& indices) {
  const syntax::Creation& creation = *member.declaration->creation;
  const Scope scope{member.scope, &parent};
  // A first pass only counts, so that an array past the limits takes no memory.
  std::size_t count = 0;
  evaluator_.iterate(creation.generators, scope,
                     [&](const Scope&) { require_room(++count * size_each, creation.span); });
  indices.reserve(count);
  return evaluator_.iterate(creation.generators, scope, [&](const Scope& inner) {
    const Local* copies = nullptr;
    for (const Local* local = inner.locals; local != nullptr; local = local->previous) {
      copies = build_.kept.make(Local{local->symbol, algebra_.keep(local->value), copies});
    }
    indices.push_back(copies);
  });
}

// A modification `part = Other(k = 1)` puts another component in the place of the declared one.
const Type& InstanceTree::replaced_type(const Type& declared, Layers& layers) {
  for (std::size_t at = 0; at < layers.size(); ++at) {
    const Modifier& modifier = *layers[at].modifier;
    const auto& [value, initial, guess] = modifier.binding;
    if (value == nullptr && initial == nullptr && guess == nullptr) continue;
    if (!modifier.subscripts.empty())
      report_.unsupported(modifier.span, "replacing one element of an array of components");
    const auto* call = value != nullptr ? value->as<syntax::Call>() : nullptr;
    const Definition* definition =
        call != nullptr ? evaluator_.callee_of(call->callee, *modifier.scope).definition : nullptr;
    const Type* type = definition != nullptr ? &classes_.type_of(*definition, call->callee_span) : nullptr;
    if (type == nullptr || type->kind != declared.kind) {
      report_.fail("wrong-kind", modifier.span,
                   fmt::format("`{}` is {} {}, and cannot be given a value", modifier.name.text, declared.text(),
                               syntax::keyword(declared.definition->node->kind)),
                   fmt::format("set its members: `{}.name = ...`", modifier.name.text));
    }
    const std::span<Layer> replaced = build_.scratch.allocate<Layer>(at + 2 + type->modifiers.size());
    auto next = std::ranges::copy(layers.first(at + 1), replaced.begin()).out;
    *next++ = {&classes_.modifier_of(*call, modifier), layers[at].instance, layers[at].locals};
    for (const Modifier* inner : type->modifiers) *next++ = {inner};
    layers = replaced;
    return *type;
  }
  return declared;  // NOLINT(bugprone-return-const-ref-from-parameter): types live in their table
}

Value InstanceTree::declare_instances(Instance& parent, const Member& member, const Type& declared, Layers layers) {
  const syntax::Declaration& declaration = *member.declaration;
  const Definition& definition = *replaced_type(declared, layers).definition;
  const bool is_placeholder =
      declaration.creation == nullptr || (is_analysis(parent) && is_base_library(definition.library()));
  if (is_placeholder && definition.node->is_partial) {
    if (build_.purpose == Purpose::check) report_.abandon();
    report_.fail("missing-value", parent.declaration,
                 fmt::format("nothing says which component `{}` is", name_of(parent, member)),
                 fmt::format("write `{} = SomeComponent()`", declaration.name.text));
  }
  const SourceSpan use = declaration.creation != nullptr ? declaration.creation->name.span : declaration.span;
  const Class& type = instantiable(definition, use, &member);
  check_depth(parent, type, use);
  const std::size_t size_each = 1 + classes_.least_size(type);

  if (is_analysis(parent) && declaration.name.text == "model") {
    const bool is_single = declaration.creation == nullptr || declaration.creation->generators.empty();
    if (!is_single || type.is_connector()) {
      report_.fail("wrong-kind", declaration.span, "the `model` of an analysis must be one component");
    }
    if (definition.is_modelica) report_.unsupported(use, "an analysis of a Modelica class; put it in a component");
    std::vector<Layer> all_layers = root_overrides_;
    all_layers.insert(all_layers.end(), layers.begin(), layers.end());
    root_->declaration = declaration.span;
    initialize(*root_, type, all_layers);
    return Value::of(root_);
  }

  std::vector<const Local*> indices;
  const MergedModifiers modifiers(*this, parent, member, layers);
  const bool is_generated = declaration.creation != nullptr && !declaration.creation->generators.empty();
  const Shape shape = is_generated ? generate(parent, member, size_each, indices) : modifiers.shape();
  require_room(shape.size() * size_each, declaration.span);
  const bool is_import = root_->type != nullptr && &definition.library() != &root_->type->definition->library();
  const LabelId text = label(member, shape, {}, is_import);
  const std::span<Layer> own_layers = build_.scratch.allocate<Layer>(layers.size());
  const std::span<std::uint32_t> elements = build_.scratch.allocate<std::uint32_t>(layers.size());
  for (std::size_t at = 0; at < layers.size(); ++at) {
    elements[at] = layers[at].modifier->subscripts.empty() ? no_member : modifiers.element_of(layers[at], shape);
  }
  const auto create = [&](std::uint32_t element) {
    std::size_t count = 0;
    for (std::size_t at = 0; at < layers.size(); ++at) {
      if (elements[at] != no_member && elements[at] != element) continue;
      const Layer& layer = layers[at];
      const Modifier& modifier = *layer.modifier;
      own_layers[count] = layer;
      // The indices are seen by the declaration, and by what an `extends` adds to it, but not by a replacement.
      if (is_generated && modifier.binding.value == nullptr && std::ranges::count(member.modifiers, &modifier) > 0)
        own_layers[count].locals = indices[element];
      ++count;
    }
    const NameId name = build_.model.names.add(parent.name, text, element);
    Instance* instance = new_instance(&parent, declaration.span, name);
    if (definition.is_modelica) return foreign().instantiate(definition, own_layers.first(count), *instance);
    initialize(*instance, type, own_layers.first(count));
    return Value::of(instance);
  };
  members_ += shape.size();
  if (shape.rank == 0) return create(0);
  Array& array = algebra_.kept_array(shape);
  for (std::uint32_t element = 0; element < array.elements.size(); ++element) array.elements[element] = create(element);
  return Value::of(&array);
}

const Class& InstanceTree::instantiable(const Definition& definition, SourceSpan use, const Member* member) {
  const Class& type = classes_.class_of(definition, use);
  if (definition.node->is_partial && (member == nullptr || !leniency_.allows_partial(*member, type, use))) {
    report_.fail("partial-component", use, fmt::format("`{}` is partial, so it can only be extended", type.name()),
                 fmt::format("use a component that has `extends {}`", type.name()));
  }
  for (const Definition* part : type.lineage) {
    if (!part->node->is_external) continue;
    report_.fail(
        "external-component", use,
        fmt::format("`{}` is external: its equations are Julia code, which Couplet cannot run", part->node->name.text),
        "write its equations under `relations`, and remove the word `external`");
  }
  return type;
}

Instance* InstanceTree::new_instance(const Instance* parent, SourceSpan declaration, NameId name) {
  Instance* instance = build_.kept.make(Instance{});
  instance->parent = parent;
  instance->declaration = declaration;
  instance->name = name;
  instance->depth = parent != nullptr ? parent->depth + 1 : 1;
  return instance;
}

void InstanceTree::initialize(Instance& instance, const Class& type, Layers layers) {
  for (const Layer& layer : layers) classes_.check_members(*layer.modifier, type);
  const std::span<Layer> kept_layers = build_.kept.allocate<Layer>(layers.size());
  std::ranges::copy(layers, kept_layers.begin());
  instance.description = &type.description;
  instance.type = &type;
  instance.layers = kept_layers;
  instance.members = build_.kept.allocate<MemberState>(type.members.size()).data();
  // Members that do not exist take memory too, and are not counted.
  constexpr std::size_t most_bytes_of_a_member = 64;
  if (build_.kept.bytes() > limits::members * most_bytes_of_a_member)
    require_room(limits::members + 1, instance.declaration);
}

void InstanceTree::check_depth(const Instance& parent, const Class& type, SourceSpan use) {
  if (parent.depth < limits::instance_depth) return;
  const Temporarily no_instance(report_.place, {});
  std::string chain = fmt::format("`{}`", type.name());
  for (const Instance* above = &parent; above != nullptr; above = above->parent) {
    chain = fmt::format("`{}` → {}", above->type->name(), chain);
    if (above->type != &type) continue;
    report_.error("cyclic-definition", use, fmt::format("`{}` contains itself: {}", type.name(), chain))
        .help(fmt::format("a component may contain itself only under a condition that ends it within {} levels",
                          limits::instance_depth));
    report_.stop();
  }
  report_.exceed(use, "components are nested", limits::instance_depth, "deep");
}

LabelId InstanceTree::label(const Member& member, const Shape& shape, std::string_view unit, bool is_import) {
  if (member.label == no_id<LabelId> || member.label_shape != shape || member.label_unit.data() != unit.data()) {
    member.label = build_.model.names.add_label(member.name().text, shape.dimensions(),
                                                {std::string(unit), description_of(member.declaration->doc),
                                                 is_import ? member.declaration->span : SourceSpan{}});
    member.label_unit = unit;
    member.label_shape = shape;
  }
  return member.label;
}

void InstanceTree::require_room(std::size_t members, SourceSpan span) {
  if (members_ + members > limits::members) {
    report_.exceed(span, "the model has", limits::members, "components, variables and parameters");
  }
}

}  // namespace couplet::dyad
