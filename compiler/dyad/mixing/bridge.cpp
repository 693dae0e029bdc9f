#include "compiler/dyad/mixing/bridge.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace couplet::dyad {
namespace {

namespace mo = modelica::syntax;
using modelica::Base;
using syntax::DeclarationKind;

DeclarationKind kind_of(const modelica::Element& element) {
  const mo::Prefixes& prefixes = element.prefixes;
  if (prefixes.variability <= mo::Variability::parameter) return DeclarationKind::parameter;
  if (element.type->base == Base::structured) return DeclarationKind::instance;
  if (prefixes.flow != mo::Flow::none)
    return prefixes.flow == mo::Flow::flow ? DeclarationKind::flow : DeclarationKind::stream;
  if (prefixes.direction != mo::Direction::none)
    return prefixes.direction == mo::Direction::input ? DeclarationKind::input : DeclarationKind::output;
  return element.owner().type->is_connector() ? DeclarationKind::potential : DeclarationKind::variable;
}

Type dyad_type(const modelica::Class& type, const Definition* definition) {
  constexpr std::array plain{TypeKind::real, TypeKind::integer, TypeKind::boolean, TypeKind::string};
  if (type.base <= Base::string) {
    const bool is_signal = type.is_connector() && type.direction != mo::Direction::none;
    return {plain[static_cast<std::size_t>(type.base)], !is_signal ? VariableRole::plain
                                                        : type.direction == mo::Direction::input
                                                            ? VariableRole::input
                                                            : VariableRole::output};
  }
  if (type.base != Base::structured || type.restriction == mo::Restriction::record) return {TypeKind::native};
  return {type.is_connector() ? TypeKind::connector : TypeKind::component, VariableRole::plain, definition};
}

modelica::Instance& original_of(const Instance& proxy) { return static_cast<modelica::Instance&>(*proxy.foreign); }

}  // namespace

Bridge::Bridge(Workspace& workspace, InstanceTree& instances)
    : workspace_(workspace),
      instances_(instances),
      build_(instances.builder()),
      report_(build_.report),
      modelica_(workspace.modelica(), build_) {}

// Names

mo::Identifier Bridge::identifier(std::string_view text, SourceSpan span) {
  Symbols& symbols = modelica_.classes.libraries().symbols();
  const Symbol symbol = symbols.intern(text);
  return {symbol, symbols.text(symbol), span};
}

const mo::Reference& Bridge::name_of(const Definition& definition, SourceSpan span) {
  const std::string name = definition.full_name();
  const std::span<mo::Reference::Part> parts =
      build_.kept.allocate<mo::Reference::Part>(1 + std::ranges::count(name, '.'));
  std::size_t first = 0;
  for (mo::Reference::Part& part : parts) {
    part.name = identifier(std::string_view(name).substr(first, name.find('.', first) - first), span);
    first += part.name.text.size() + 1;
  }
  return *build_.kept.make(mo::Reference{parts, span, true});
}

Type Bridge::type_of(const Definition& definition, SourceSpan use) {
  modelica::Class& type = modelica_.classes.class_named(name_of(definition, use), nullptr);
  if (!type.dimensions.empty()) report_.unsupported(use, "a Modelica type with dimensions, in a Dyad declaration");
  if (type.base == Base::function || type.restriction == mo::Restriction::package)
    report_.fail("wrong-kind", use,
                 fmt::format("the {} `{}` is not a type or a component", keyword(type.restriction), type.name));
  return dyad_type(type, &definition);
}

Value Bridge::value_of(const Definition& definition, SourceSpan span) {
  const mo::Expr expr{.kind = mo::Expr::Kind::reference, .span = span, .reference = &name_of(definition, span)};
  return to_dyad(modelica_.evaluator.evaluate(expr, {}), span);
}

Value Bridge::call(const Definition& definition, std::span<const Argument> arguments, SourceSpan span) {
  modelica::Evaluator& evaluator = modelica_.evaluator;
  // Dyad writes a literal of an enumeration with parentheses.
  if (arguments.empty() && modelica_.classes.element_named(definition.full_name()) == nullptr)
    return value_of(definition, span);
  std::vector<const mo::Expr*> operands;
  std::vector<mo::NamedArgument> named;
  for (const auto& [name, value, place] : arguments) {
    const mo::Expr* given = evaluator.literal(to_modelica(value, place), place);
    name.present() ? named.push_back({identifier(name.text, name.span), given}) : operands.push_back(given);
  }
  const std::vector<modelica::Typed> results = evaluator.call({.kind = mo::Expr::Kind::call,
                                                               .span = span,
                                                               .reference = &name_of(definition, span),
                                                               .operands = operands,
                                                               .named = named},
                                                              {});
  if (results.empty())
    report_.fail("type-mismatch", span, fmt::format("`{}` has no result", definition.node->name.text));
  return to_dyad(results[0], span);
}

// Instances

/// Stands for a Dyad instance among Modelica's.
modelica::Instance& Bridge::host_for(const Instance& parent) {
  const Instance& component = parent.component();
  if (const auto known = hosts_.find(component.name); known != hosts_.end()) return *known->second;
  modelica::Instance* above = component.parent != nullptr ? &host_for(*component.parent) : nullptr;
  return *(hosts_[component.name] = &modelica_.create_host(component.name, component.declaration, above));
}

/// `initial` is a `start` that is fixed, and `guess` one that is not.
const mo::Modification* Bridge::modification_of(const Modifier& modifier, const Layer& layer) {
  const auto given = [&](const syntax::Expr& expr) {
    const Value value = instances_.evaluator().evaluate(expr, {modifier.scope, layer.instance, layer.locals});
    return modelica_.evaluator.literal(to_modelica(value, expr.span), expr.span);
  };
  std::vector<mo::Argument> arguments;
  const auto add = [&](std::string_view name, const mo::Expr* value, bool is_each) {
    arguments.push_back({identifier(name, value->span), is_each, false,
                         build_.kept.make(mo::Modification{.value = value, .span = value->span})});
  };
  const auto add_start = [&](const syntax::Expr& expr, bool is_fixed) {
    add("start", given(expr), false);
    if (is_fixed) add("fixed", modelica_.evaluator.literal({Value::truth(true), {Base::boolean}}, expr.span), true);
  };
  const syntax::Binding& binding = modifier.binding;
  if (binding.initial != nullptr || binding.guess != nullptr)
    add_start(binding.initial != nullptr ? *binding.initial : *binding.guess, binding.initial != nullptr);
  for (const Modifier& child : modifier.children) {
    if (!child.subscripts.empty())
      report_.unsupported(child.span, "modifying one element of an array in a Modelica component");
    if (child.binding.value != nullptr && (child.name.text == "initial" || child.name.text == "guess")) {
      add_start(*child.binding.value, child.name.text == "initial");
    } else {
      arguments.push_back(
          {identifier(child.name.text, child.span), false, child.is_final, modification_of(child, layer)});
    }
  }
  const std::span<mo::Argument> kept = build_.kept.allocate<mo::Argument>(arguments.size());
  std::ranges::copy(arguments, kept.begin());
  const bool is_own = &modifier == layer.modifier;  // its value, if any, names the class
  return build_.kept.make(mo::Modification{kept, binding.value != nullptr && !is_own ? given(*binding.value) : nullptr,
                                           false, modifier.span});
}

Value Bridge::instantiate(const Definition& definition, Layers layers, Instance& proxy) {
  modelica::Class& type = modelica_.classes.class_named(name_of(definition, proxy.declaration), nullptr);
  std::vector<modelica::Layer> converted;
  for (const Layer& layer : layers) {
    const mo::Modification* modification = modification_of(*layer.modifier, layer);
    converted.push_back({.modification = modification, .source = modification, .span = layer.modifier->span});
  }
  const mo::Identifier name = identifier(build_.model.names.label(proxy.name), proxy.declaration);
  modelica::Instance& original = modelica_.create_in_host(host_for(*proxy.parent), name, type, converted, proxy.name);
  tops_.push_back(&original);
  make_proxy(proxy, original);
  return Value::of(&proxy);
}

const Class& Bridge::proxy_class(modelica::Instance& original) {
  ProxyClass& made = proxy_classes_.emplace_back();
  const bool is_connector = original.type->is_connector();
  made.node = {.kind = is_connector ? syntax::DefinitionKind::connector : syntax::DefinitionKind::component};
  made.node.name.text = original.type->name;
  made.node.span = made.node.name.span = original.type->definition->name.span;
  made.definition = {.node = &made.node, .scope = &scope_, .is_modelica = true};
  Class& type = made.type;
  type.definition = &made.definition;
  type.lineage = {&made.definition};
  type.description = fmt::format("a `{}` {}", original.type->name, keyword(original.type->restriction));
  for (modelica::Element* element : original.components) {
    if (element->is_protected() || modelica_.classes.resolve(*element).is_outer) continue;
    syntax::Declaration& declaration =
        made.declarations.emplace_back(syntax::Declaration{.kind = kind_of(*element), .span = element->written->span});
    declaration.name = {workspace_.symbols().intern(element->name().text), element->name().span, element->name().text};
    if (element->written->condition != nullptr)
      declaration.condition = &made.conditions.emplace_back(syntax::Expr{element->written->condition->span});
    type.members.push_back({.declaration = &declaration,
                            .scope = &scope_,
                            .type = &made.types.emplace_back(dyad_type(*element->type, &made.definition))});
  }
  type.index_members();
  return type;
}

void Bridge::make_proxy(Instance& proxy, modelica::Instance& original) {
  proxy.foreign = &original;
  proxy.type = &proxy_class(original);
  proxy.description = &proxy.type->description;
  proxy.members = build_.kept.allocate<MemberState>(proxy.type->members.size()).data();
}

Value Bridge::member(Instance& proxy, const Member& member) {
  modelica::Instance& original = original_of(proxy);
  const modelica::Typed owner{Value::of(&original), modelica::Type::named(*original.type)};
  return build_.algebra.keep(
      to_dyad(modelica_.evaluator.member(owner, {identifier(member.name().text, member.name().span)}, {}).value,
              member.name().span, &proxy));
}

void Bridge::note_connection(const Value& connector) {
  if (connector.kind != Kind::instance) {
    if (connector.is_scalar()) modelica_.count_connection(connector);
  } else if (instance_of(connector).foreign != nullptr) {
    modelica_.count_connection(Value::of(&original_of(instance_of(connector))));
  }
}

bool Bridge::takes_connection(Instance& a, Instance& b, const Origin& origin) {
  Instance& own = a.foreign != nullptr ? a : b;
  if (own.foreign == nullptr || !modelica_.is_more_than_fields(original_of(own), origin.span)) return false;
  if (a.foreign == nullptr || b.foreign == nullptr)
    report_.fail("incompatible-connectors", origin.span,
                 fmt::format("a `{}` of Modelica cannot be connected to a connector of Dyad", own.type->name()),
                 "between multibody frames, put an `Adapters.FrameFromDyad` or an `Adapters.FrameToDyad`");
  modelica_.add_connection(original_of(a), original_of(b), origin);
  return true;
}

void Bridge::expand() {
  for (modelica::Instance* top : tops_) modelica_.add(*top);
}

}  // namespace couplet::dyad
