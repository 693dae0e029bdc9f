#include "compiler/flatten/instances.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/flatten/context.h"
#include "compiler/flatten/settings.h"
#include "compiler/flatten/unused_variables.h"

namespace couplet::flattening {
namespace {

using syntax::DeclarationKind;

/// Thrown to clear the call stack in a long chain of members that need each other; the innermost is then done first.
struct Postpone {};
constexpr std::size_t most_nested = 24;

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

std::string description_of(const syntax::Doc& doc) {
  std::string text;
  for (const syntax::String& part : doc) text.append(text.empty() ? "" : "\n").append(part.value);
  return text;
}

/// The outermost that is set, if it is plain text.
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

InstanceTree::InstanceTree(Context& context)
    : context_(context),
      root_(context.kept.make(Instance{.depth = 1})),
      analysis_(context.kept.make(Instance{})),
      units_(context.workspace.symbols().intern("units")) {}

void InstanceTree::create_root(const Definition& component, Layers overrides) {
  const SourceSpan span = component.node->name.span;
  root_->declaration = span;
  const bool is_checked = context_.purpose == Purpose::check;
  const Class& type = is_checked ? context_.classes.class_of(component, span) : instantiable(component, span);
  require_room(context_.classes.least_size(type), span);
  initialize(*root_, type, overrides);
}

void InstanceTree::create_analysis(const Class& type, Layers own_overrides, std::vector<Layer> model_overrides) {
  root_overrides_ = std::move(model_overrides);
  analysis_->declaration = type.definition->node->name.span;
  initialize(*analysis_, type, own_overrides);
}

std::string InstanceTree::name_of(const Instance& instance, const Member& member) const {
  const std::string prefix = context_.model.names.text(instance.name);
  return fmt::format("{}{}{}", prefix, prefix.empty() ? "" : ".", member.name().text);
}

bool InstanceTree::is_folded(const Instance& instance, const Member& member, const Type& type) {
  return member.declaration->kind == DeclarationKind::parameter &&
         (member.declaration->is_structural || !type.is_numeric() || is_analysis(instance) || instance.is_stand_in);
}

Layers InstanceTree::layers_of(Instance& instance, const Member& member, const Type& type) {
  const std::size_t most = instance.layers.size() + member.modifiers.size() + type.modifiers.size();
  if (most == 0) return {};
  const std::span<Layer> layers = context_.scratch.allocate<Layer>(most);
  std::size_t count = 0;
  for (const Layer& outer : instance.layers) {
    const Modifier* child = outer.modifier->child(member.name().symbol);
    if (child != nullptr) layers[count++] = {child, outer.instance, outer.locals};
  }
  for (const Modifier* modifier : member.modifiers) layers[count++] = {modifier, &instance};
  for (const Modifier* modifier : type.modifiers) layers[count++] = {modifier};
  return layers.first(count);
}

// Declaring on demand

const Value& InstanceTree::alternative(Instance& instance, std::uint32_t index) {
  while (declared(instance, index).kind == Kind::absent && instance.type->members[index].alternative != no_member) {
    index = instance.type->members[index].alternative;
  }
  return declared(instance, index);
}

void InstanceTree::declare_now(Instance& instance, std::uint32_t index) {
  Slot& slot = instance.slots[index];
  if (slot.state == Slot::State::failed) throw Abandon{};
  if (slot.state == Slot::State::busy) report_cycle(instance, index);
  slot.state = Slot::State::busy;
  pending_.push_back({&instance, index});
  if (pending_.size() > 1) {
    if (nested_ >= most_nested || context_.evaluator.depth() > limits::inlined_nesting / 4) throw Postpone{};
    const Temporarily deeper(nested_, nested_ + 1);
    finish_last_pending();
    return;
  }
  while (!pending_.empty()) {
    try {
      finish_last_pending();
    } catch (const Postpone&) {
      continue;
    } catch (const Abandon&) {
      give_up_pending(Slot::State::failed);
      throw;
    } catch (const NeedsJulia&) {
      give_up_pending(Slot::State::untouched);
      throw;
    }
  }
}

void InstanceTree::finish_last_pending() {
  const auto [instance, index] = pending_.back();
  const Pool::Frame frame(context_.scratch);
  const Temporarily place(context_.report.place, instance->place());
  const Temporarily calls(context_.evaluator.calls, {});
  instance->slots[index] = {declare(*instance, instance->type->members[index]), Slot::State::ready};
  pending_.pop_back();
}

void InstanceTree::give_up_pending(Slot::State state) {
  for (const auto& [instance, index] : pending_) instance->slots[index].state = state;
  pending_.clear();
}

void InstanceTree::report_cycle(const Instance& instance, std::uint32_t index) {
  std::vector<CycleLink> links;
  for (const Pending& waiting : pending_) {
    if (links.empty() && (waiting.instance != &instance || waiting.index != index)) continue;
    const Member& member = waiting.instance->type->members[waiting.index];
    links.push_back({name_of(*waiting.instance, member), member.name().span});
  }
  report_parameter_cycle(context_.report, links);
  throw Abandon{};
}

// One member. All that may be postponed comes before anything is added to the model.

Value InstanceTree::declare(Instance& instance, const Member& member) {
  const syntax::Declaration& declaration = *member.declaration;
  Reporter& report = context_.report;
  if (declaration.condition != nullptr &&
      !context_.evaluator.decide(*declaration.condition, {member.scope, &instance}, "the condition of a member")) {
    return {};
  }
  if (declaration.kind == DeclarationKind::outer) return Value::of(&outer({&declaration, 1}, *member.scope));
  if (declaration.kind == DeclarationKind::path) return context_.connections.add_path(instance, member);

  const Type& type = context_.classes.type_of(member);
  const Layers layers = layers_of(instance, member, type);
  const bool is_instance = declaration.kind == DeclarationKind::instance;
  if (type.kind >= TypeKind::connector) {
    if (is_instance && layers.empty() && drops_idle_source(context_, instance, member)) return {};
    if (is_instance) return declare_instances(instance, member, type, layers);
    report.fail("wrong-kind", declaration.type->name.span,
                fmt::format("`{}` is a {}, not the type of a value", declaration.type->name.text(),
                            syntax::keyword(type.definition->node->kind)),
                type.kind == TypeKind::component && type.definition->library().name != "Dyad"
                    ? fmt::format("write `{0} = {1}()` for a subcomponent, or `Dyad.{1}` for a quantity of that name",
                                  declaration.name.text, declaration.type->name.text())
                    : fmt::format("write `{} = {}()`", declaration.name.text, declaration.type->name.text()));
  }
  if (is_instance && type.role == VariableRole::plain) {
    report.fail("wrong-kind", declaration.span,
                fmt::format("`{}` would be {}, not a component or a connector", declaration.name.text, type.text()),
                fmt::format("declare it as `parameter {0}::...` or `variable {0}::...`", declaration.name.text));
  }
  if (is_folded(instance, member, type)) {
    const Value value = Settings(context_, instance, member, layers).folded_value();
    require_room(value.elements().size(), declaration.span);
    members_ += value.elements().size();
    return context_.algebra.keep(value);
  }
  if (!type.is_numeric()) {
    report.unsupported(declaration.span, fmt::format("a variable that is {}", type.text()));
  }
  return declare_leaves(instance, member, type, layers);
}

Value InstanceTree::declare_leaves(Instance& instance, const Member& member, const Type& type, Layers layers) {
  const syntax::Declaration& declaration = *member.declaration;
  FlatModel& model = context_.model;
  std::vector<const Local*> indices;
  const bool is_generated = declaration.creation != nullptr && !declaration.creation->generators.empty();
  const Shape shape =
      is_generated ? generate(instance, member, 1, indices) : Settings(context_, instance, member, layers).shape();
  const std::size_t size = shape.size();
  const bool is_parameter = declaration.kind == DeclarationKind::parameter;
  if (!is_parameter && model.variables.size() + size > limits::equations) {
    context_.report.exceed(declaration.span, "the model has", limits::equations, "variables");
  }
  require_room(size, declaration.span);
  members_ += size;
  const bool may_be_unused = declaration.kind == DeclarationKind::variable ||
                             (declaration.kind == DeclarationKind::instance && type.role == VariableRole::output);
  if (may_be_unused && !member.scope->library->name.empty()) library_variables_.insert(declaration.span.begin);

  const LabelId text = label(member, shape, unit_in(layers, units_));
  const auto value_type = type.kind == TypeKind::real      ? ValueType::real
                          : type.kind == TypeKind::integer ? ValueType::integer
                                                           : ValueType::boolean;
  const NameId owner = instance.component().name;
  const auto leaf = [&](std::uint32_t element) {
    const NameId name = model.names.add(instance.name, text, element);
    Value value{type.kind == TypeKind::boolean ? Kind::boolean : Kind::number};
    if (is_parameter) {
      value.expr = model.graph.parameter(context_.parameters.add(name, owner, declaration.span, value_type));
      model.parameters[model.graph[value.expr].parameter()].is_final =
          std::ranges::any_of(layers, [](const Layer& layer) { return layer.modifier->is_final; });
      return value;
    }
    const VarId id = model.variables.add({.name = name,
                                          .owner = owner,
                                          .declaration = declaration.span,
                                          .type = value_type,
                                          .role = role_of(declaration.kind, type)});
    if (declaration.kind == DeclarationKind::stream) context_.connections.add_stream(id, instance);
    if (declaration.is_discrete) context_.events.declare_discrete(id);
    value.expr = model.graph.variable(id);
    return value;
  };
  if (shape.rank == 0) return leaf(0);
  Array& array = context_.algebra.kept_array(shape);
  for (std::uint32_t element = 0; element < size; ++element) array.elements[element] = leaf(element);
  return Value::of(&array);
}

Shape InstanceTree::generate(Instance& parent, const Member& member, std::size_t size_each,
                             std::vector<const Local*>& indices) {
  const syntax::Creation& creation = *member.declaration->creation;
  const Scope scope{member.scope, &parent};
  // A first pass only counts, so that an array past the limits takes no memory.
  std::size_t count = 0;
  context_.evaluator.iterate(creation.generators, scope,
                             [&](const Scope&) { require_room(++count * size_each, creation.span); });
  indices.reserve(count);
  return context_.evaluator.iterate(creation.generators, scope, [&](const Scope& inner) {
    const Local* copies = nullptr;
    for (const Local* local = inner.locals; local != nullptr; local = local->previous) {
      copies = context_.kept.make(Local{local->symbol, context_.algebra.keep(local->value), copies});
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
    const auto* call = value != nullptr ? value->as<syntax::Call>() : nullptr;
    const Definition* definition =
        call != nullptr ? context_.evaluator.callee_of(call->callee, *modifier.scope).definition : nullptr;
    const Type* type = definition != nullptr ? &context_.classes.type_of(*definition, call->callee_span) : nullptr;
    if (type == nullptr || type->kind != declared.kind) {
      context_.report.fail("wrong-kind", modifier.span,
                           fmt::format("`{}` is {} {}, and cannot be given a value", modifier.name.text,
                                       declared.text(), syntax::keyword(declared.definition->node->kind)),
                           fmt::format("set its members: `{}.name = ...`", modifier.name.text));
    }
    const std::span<Layer> replaced = context_.scratch.allocate<Layer>(at + 2 + type->modifiers.size());
    auto next = std::ranges::copy(layers.first(at + 1), replaced.begin()).out;
    *next++ = {&context_.classes.modifier_of(*call, modifier), layers[at].instance, layers[at].locals};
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
      declaration.creation == nullptr || (is_analysis(parent) && definition.library().name == "Dyad");
  if (is_placeholder && definition.node->is_partial) {
    if (context_.purpose == Purpose::check) throw Abandon{};
    context_.report.fail("missing-value", parent.declaration,
                         fmt::format("nothing says which component `{}` is", name_of(parent, member)),
                         fmt::format("write `{} = SomeComponent()`", declaration.name.text));
  }
  const SourceSpan use = declaration.creation != nullptr ? declaration.creation->name.span : declaration.span;
  const Class& type = instantiable(definition, use);
  check_depth(parent, type, use);
  const std::size_t size_each = 1 + context_.classes.least_size(type);

  if (is_analysis(parent) && declaration.name.text == "model") {
    const bool is_single = declaration.creation == nullptr || declaration.creation->generators.empty();
    if (!is_single || type.is_connector()) {
      context_.report.fail("wrong-kind", declaration.span, "the `model` of an analysis must be one component");
    }
    std::vector<Layer> all_layers = root_overrides_;
    all_layers.insert(all_layers.end(), layers.begin(), layers.end());
    root_->declaration = declaration.span;
    initialize(*root_, type, all_layers);
    return Value::of(root_);
  }

  std::vector<const Local*> indices;
  const Settings settings(context_, parent, member, layers);
  const bool is_generated = declaration.creation != nullptr && !declaration.creation->generators.empty();
  const Shape shape = is_generated ? generate(parent, member, size_each, indices) : settings.shape();
  require_room(shape.size() * size_each, declaration.span);
  const bool is_import = root_->type != nullptr && &definition.library() != &root_->type->definition->library();
  const LabelId text = label(member, shape, {}, is_import);
  const std::span<Layer> own_layers = context_.scratch.allocate<Layer>(layers.size());
  const auto create = [&](std::uint32_t element) {
    std::size_t count = 0;
    for (const Layer& layer : layers) {
      const Modifier& modifier = *layer.modifier;
      if (!modifier.subscripts.empty() && settings.element_of(modifier, shape) != element) continue;
      own_layers[count] = layer;
      if (is_generated && &modifier == member.own) own_layers[count].locals = indices[element];
      ++count;
    }
    const NameId name = context_.model.names.add(parent.name, text, element);
    Instance* instance = context_.kept.make(
        Instance{.parent = &parent, .declaration = declaration.span, .name = name, .depth = parent.depth + 1});
    initialize(*instance, type, own_layers.first(count));
    return Value::of(instance);
  };
  members_ += shape.size();
  if (shape.rank == 0) return create(0);
  Array& array = context_.algebra.kept_array(shape);
  for (std::uint32_t element = 0; element < array.elements.size(); ++element) array.elements[element] = create(element);
  return Value::of(&array);
}

const Class& InstanceTree::instantiable(const Definition& definition, SourceSpan use) {
  const Class& type = context_.classes.class_of(definition, use);
  if (definition.node->is_partial) {
    context_.report.fail("partial-component", use,
                         fmt::format("`{}` is partial, so it can only be extended", type.name()),
                         fmt::format("use a component that has `extends {}`", type.name()));
  }
  for (const Definition* part : type.lineage) {
    if (!part->node->is_external) continue;
    context_.report.fail(
        "external-component", use,
        fmt::format("`{}` is external: its equations are Julia code, which Couplet cannot run", part->node->name.text),
        "write its equations under `relations`, and remove the word `external`");
  }
  return type;
}

void InstanceTree::initialize(Instance& instance, const Class& type, Layers layers) {
  for (const Layer& layer : layers) context_.classes.check_members(*layer.modifier, type);
  const std::span<Layer> kept_layers = context_.kept.allocate<Layer>(layers.size());
  std::ranges::copy(layers, kept_layers.begin());
  instance.type = &type;
  instance.layers = kept_layers;
  instance.slots = context_.kept.allocate<Slot>(type.members.size()).data();
  if (context_.kept.bytes() > limits::members * 64) require_room(limits::members + 1, instance.declaration);
}

void InstanceTree::check_depth(const Instance& parent, const Class& type, SourceSpan use) {
  if (parent.depth < limits::instance_depth) return;
  const Temporarily no_instance(context_.report.place, {});
  std::string chain = fmt::format("`{}`", type.name());
  for (const Instance* above = &parent; above != nullptr; above = above->parent) {
    chain = fmt::format("`{}` → {}", above->type->name(), chain);
    if (above->type != &type) continue;
    context_.report.error("cyclic-definition", use, fmt::format("`{}` contains itself: {}", type.name(), chain))
        .help(fmt::format("a component may contain itself only under a condition that ends it within {} levels",
                          limits::instance_depth));
    throw Stop{};
  }
  context_.report.exceed(use, "components are nested", limits::instance_depth, "deep");
}

LabelId InstanceTree::label(const Member& member, const Shape& shape, std::string_view unit, bool is_import) {
  if (member.label == no_id<LabelId> || member.label_shape != shape || member.label_unit != unit) {
    member.label = context_.model.names.add_label(member.name().text, shape.dimensions(),
                                                  {std::string(unit), description_of(member.declaration->doc),
                                                   is_import ? member.declaration->span : SourceSpan{}});
    member.label_unit = unit;
    member.label_shape = shape;
  }
  return member.label;
}

void InstanceTree::require_room(std::size_t members, SourceSpan span) {
  if (members_ + members > limits::members) {
    context_.report.exceed(span, "the model has", limits::members, "components, variables and parameters");
  }
}

// The whole tree

void InstanceTree::expand() {
  context_.model.names.describe_root(description_of(root_->type->definition->node->doc));
  expand(*root_);
  is_expanded_ = true;
  for (const auto& [type, use] : early_outers_) {
    context_.report.attempt([this, type = type, use = use] { only_instance(*type, use); });
  }
}

void InstanceTree::expand(Instance& instance) {
  all_.push_back(&instance);
  context_.report.spend(1 + instance.type->members.size(), instance.declaration);
  for (std::uint32_t index = 0; index < instance.type->members.size(); ++index) {
    context_.report.attempt([&] { expand_member(instance, index); });
  }
}

void InstanceTree::expand_member(Instance& instance, std::uint32_t index) {
  const Member& member = instance.type->members[index];
  const syntax::Declaration& declaration = *member.declaration;
  if (declaration.kind == DeclarationKind::outer) return;
  if (declaration.kind == DeclarationKind::parameter) {
    // These exist for Julia's sake, so they are looked at only if an equation uses them.
    const TypeKind kind = declaration.condition == nullptr ? context_.classes.type_of(member).kind : TypeKind::real;
    if (kind == TypeKind::native || kind == TypeKind::function) return;
    try {
      declared(instance, index);
    } catch (const NeedsJulia&) {
      return;
    }
  }
  const Value& value = declared(instance, index);
  if (value.kind == Kind::absent) {
    if (member.alternative == no_member && declaration.condition != nullptr) check_absent(instance, member);
    return;
  }
  if (member.alternative != no_member && alternative(instance, member.alternative).kind != Kind::absent) {
    context_.report.fail("duplicate-member", declaration.name.span,
                         fmt::format("the conditions of two members called `{}` both hold", name_of(instance, member)));
  }
  if (declaration.kind != DeclarationKind::instance) return;
  for (const Value& element : value.elements()) {
    if (element.kind == Kind::instance) expand(*element.instance);
  }
}

void InstanceTree::check_absent(Instance& instance, const Member& member) {
  if (alternative(instance, instance.type->find(member.name().symbol)).kind != Kind::absent) return;
  for (const Layer& layer : instance.layers) {
    const Modifier* child = layer.modifier->child(member.name().symbol);
    if (child == nullptr || (!child->is_override() && child->scope->library->dialect != Dialect::c)) continue;
    context_.report
        .error("absent-member", child->span,
               fmt::format("`{}` cannot be modified, since it does not exist", name_of(instance, member)))
        .note(member.declaration->condition->span, "this condition is false");
  }
}

}  // namespace couplet::flattening
