#include "compiler/dyad/classes/class_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

namespace couplet::dyad {
namespace {

using syntax::DeclarationKind;
using syntax::DefinitionKind;

const Type* built_in_type(const syntax::Name& name) {
  static const std::array<std::pair<std::string_view, Type>, 5> types{{{"Real", {TypeKind::real}},
                                                                       {"Integer", {TypeKind::integer}},
                                                                       {"Boolean", {TypeKind::boolean}},
                                                                       {"String", {TypeKind::string}},
                                                                       {"Native", {TypeKind::native}}}};
  if (name.parts.size() > 2 || (name.parts.size() == 2 && name.parts[0].text != "Dyad")) return nullptr;
  for (const auto& [text, type] : types) {
    if (text == name.parts.back().text) return &type;
  }
  return nullptr;
}

/// Whether a declaration repeats an inherited one, which Dyad allows. The two are then one member.
bool repeats(const syntax::Declaration& later, const syntax::Declaration& earlier, const syntax::Definition& owner) {
  const bool is_inherited = earlier.span.begin < owner.span.begin || earlier.span.end > owner.span.end;
  const auto type_name = [](const syntax::Declaration& d) {
    return (d.creation != nullptr ? d.creation->name : d.type->name).parts.back().symbol;
  };
  return is_inherited && later.kind == earlier.kind && type_name(later) == type_name(earlier) &&
         later.condition == nullptr && earlier.condition == nullptr;
}

/// How many elements the generators give, if all their ranges are between two numbers as in `1:4`; otherwise 0.
std::size_t least_passes(syntax::List<syntax::Generator> generators) {
  double passes = 1;
  for (const syntax::Generator& generator : generators) {
    const auto* range = generator.range->as<syntax::Range>();
    if (range == nullptr || range->step != nullptr) return 0;
    const auto* first = range->first->as<syntax::Number>();
    const auto* last = range->last->as<syntax::Number>();
    if (first == nullptr || last == nullptr || !(last->value - first->value >= 0)) return 0;
    passes = std::min<double>(passes * (std::floor(last->value - first->value) + 1), limits::members);
  }
  return static_cast<std::size_t>(passes);
}

}  // namespace

void Class::index_members() {
  table.assign(std::bit_ceil((members.size() * 4) + 4), no_member);
  for (std::uint32_t index = 0; index < members.size(); ++index) {
    std::uint32_t& entry = table[place_of(members[index].name().symbol)];
    entry = std::min(entry, index);
  }
}

// Types

const Definition& ClassTable::resolve(const syntax::Name& name, const Namespace& scope) {
  const Lookup found = workspace_.lookup(name.parts, scope);
  if (found.definition != nullptr && found.parts_used == name.parts.size()) return *found.definition;
  if (found.definition == nullptr && !found.failed) {
    if (const Definition* foreign = workspace_.modelica_definition(name.parts)) return *foreign;
  }
  if (!found.failed && !report_.holds_error_within(name.span)) workspace_.resolve(name, scope);
  report_.fail_as_reported();
}

void ClassTable::enter(const Definition& definition, SourceSpan use) {
  const auto first = std::ranges::find(unfinished_, &definition);
  if (first != unfinished_.end()) {
    std::string chain;
    for (auto at = first; at != unfinished_.end(); ++at) chain += fmt::format("`{}` → ", (*at)->node->name.text);
    const bool is_class = definition.node->type == nullptr;
    report_.fail("cyclic-definition", use,
                 fmt::format("`{0}` {1} itself: {2}`{0}`", definition.node->name.text,
                             is_class ? "extends" : "is derived from", chain));
  }
  if (unfinished_.size() >= limits::instance_depth) {
    report_.exceed(use, "this chain of bases has", limits::instance_depth, "levels");
  }
  unfinished_.push_back(&definition);
}

template <class T, class Make>
const T& ClassTable::build_once(std::unordered_map<const Definition*, const T*>& built, std::deque<T>& storage,
                                const Definition& definition, SourceSpan use, Make make) {
  if (const auto found = built.find(&definition); found != built.end()) {
    if (found->second == nullptr) report_.abandon();
    return *found->second;
  }
  const Temporarily no_instance(report_.place, {});
  enter(definition, use);
  const OnExit leave([&] {
    unfinished_.pop_back();
    built.try_emplace(&definition, nullptr);
  });
  T result = make();
  return *(built[&definition] = &storage.emplace_back(std::move(result)));
}

const Type& ClassTable::type_of(const Definition& definition, SourceSpan use) {
  if (definition.node->kind == DefinitionKind::function || definition.node->kind == DefinitionKind::analysis) {
    report_.fail("wrong-kind", use,
                 fmt::format("the {} `{}` is not a type or a component", syntax::keyword(definition.node->kind),
                             definition.node->name.text));
  }
  return build_once(types_, type_storage_, definition, use,
                    [&] { return definition.is_modelica ? modelica_type(definition, use) : derive_type(definition); });
}

Type ClassTable::derive_type(const Definition& definition) {
  const syntax::Definition& node = *definition.node;
  switch (node.kind) {
    case DefinitionKind::enumeration:
    case DefinitionKind::structure: return {TypeKind::record, VariableRole::plain, &definition};
    case DefinitionKind::connector: return {TypeKind::connector, VariableRole::plain, &definition};
    case DefinitionKind::component: return {TypeKind::component, VariableRole::plain, &definition};
    default: break;
  }

  Type type = type_of(*node.type, *definition.scope);
  if (node.kind == DefinitionKind::scalar_connector) {
    type.role = node.is_input ? VariableRole::input : VariableRole::output;
  }
  if (!node.type->attributes.empty()) {
    Modifier attributes{node.name, node.type->span, definition.scope, Modifier::Source::type};
    add_children(attributes, node.type->attributes);
    merge_children(attributes);
    type.modifiers.insert(type.modifiers.begin(), &modifier_storage_.emplace_back(std::move(attributes)));
  }
  auto place = type.dimensions.begin();
  for (const syntax::Expr* extent : node.type->dimensions) {
    place = type.dimensions.insert(place, {extent, definition.scope}) + 1;
  }
  return type;
}

const Type& ClassTable::named_type(const syntax::Name& name, const Namespace& scope) {
  if (const auto found = named_types_.find(&name); found != named_types_.end()) return *found->second;
  const Type* type = built_in_type(name);
  if (type == nullptr) type = &type_of(resolve(name, scope), name.span);
  return *(named_types_[&name] = type);
}

const Type& ClassTable::type_of(const syntax::Type& type, const Namespace& scope) {
  static const Type function{TypeKind::function};
  return type.function != nullptr ? function : named_type(type.name, scope);
}

const Type& ClassTable::type_of(const Member& member) {
  if (member.type == nullptr) {
    const syntax::Declaration& declaration = *member.declaration;
    const Type* stated = declaration.type != nullptr ? &type_of(*declaration.type, *member.scope) : nullptr;
    member.type = declaration.creation != nullptr ? &named_type(declaration.creation->name, *member.scope) : stated;
  }
  return *member.type;
}

const RecordClass& ClassTable::record_class(const Definition& definition, const syntax::Variant* variant) {
  const auto [entry, is_new] =
      records_.try_emplace(variant != nullptr ? static_cast<const void*>(variant) : &definition);
  RecordClass& type = entry->second;
  if (!is_new) return type;
  type.definition = &definition;
  type.declarations = variant != nullptr ? variant->fields : definition.node->declarations;
  type.name = definition.node->name.text;
  for (const syntax::Declaration& field : type.declarations) type.fields.push_back(field.name.text);
  if (variant != nullptr) {
    type.variant = variant->name.text;
    type.name.append(".").append(type.variant);
    type.enumeration = &record_class(definition, nullptr);
    type.ordinal = static_cast<std::uint32_t>(variant - definition.node->variants.data()) + 1;
  } else {
    const auto is_bare = [](const syntax::Variant& each) { return each.fields.empty(); };
    type.is_plain = !definition.node->variants.empty() && std::ranges::all_of(definition.node->variants, is_bare);
  }
  return type;
}

// Classes

const Class& ClassTable::class_of(const Definition& definition, SourceSpan use) {
  return build_once(classes_, class_storage_, definition, use, [&] { return merge(definition); });
}

Class ClassTable::merge(const Definition& definition) {
  const syntax::Definition& node = *definition.node;

  Class type{&definition};
  type.index_members();
  for (const syntax::Declaration& declaration : node.declarations) {
    if (declaration.kind == DeclarationKind::extends) {
      inherit(type, declaration);
      continue;
    }
    Member member{&declaration, definition.scope};
    member.own = own_modifier(declaration, *definition.scope);
    if (member.own != nullptr) member.modifiers.push_back(member.own);
    add_member(type, std::move(member));
  }
  type.lineage.push_back(&definition);
  for (const Definition* part : type.lineage) {
    if (!part->node->clocks.empty()) type.clocks = part->node->clocks;
  }
  type.description = fmt::format("a `{}` {}", node.name.text, syntax::keyword(node.kind));
  return type;
}

void ClassTable::inherit(Class& derived, const syntax::Declaration& extends) {
  const Namespace& scope = *derived.definition->scope;
  const syntax::Name& name = extends.creation->name;
  const Definition& definition = resolve(name, scope);
  if (definition.is_modelica) {
    report_.fail("unsupported", name.span, fmt::format("Dyad cannot extend the Modelica class `{}`", name.text()),
                 "make it a member, or write the derived class in Modelica");
  }
  if (definition.node->kind != derived.definition->node->kind) {
    report_.fail("wrong-kind", name.span,
                 fmt::format("the {} `{}` cannot extend the {} `{}`", syntax::keyword(derived.definition->node->kind),
                             derived.name(), syntax::keyword(definition.node->kind), name.text()));
  }
  const Class& base = class_of(definition, name.span);
  const Modifier* arguments = own_modifier(extends, scope);
  if (arguments != nullptr) check_members(*arguments, base);
  report_.spend(base.members.size() * base.lineage.size(), extends.span);
  for (Member member : base.members) {
    if (arguments != nullptr) {
      auto place = member.modifiers.begin();
      for (const Modifier& modifier : arguments->children_named(member.name().symbol))
        place = member.modifiers.insert(place, &modifier) + 1;
    }
    member.alternative = no_member;
    add_member(derived, std::move(member));
  }
  for (const auto& entry : base.clocked_bases) {
    const auto is_same = [&](const auto& other) { return other.first.data() == entry.first.data(); };
    if (std::ranges::none_of(derived.clocked_bases, is_same)) derived.clocked_bases.push_back(entry);
  }
  if (!extends.creation->clocks.empty()) derived.clocked_bases.emplace_back(extends.creation->clocks, &base);
  for (const Definition* ancestor : base.lineage) {
    if (!derived.extends(*ancestor)) derived.lineage.push_back(ancestor);
  }
}

void ClassTable::add_member(Class& type, Member member) {
  const syntax::Declaration& declaration = *member.declaration;
  const auto index = static_cast<std::uint32_t>(type.members.size());
  for (std::uint32_t at = type.find(declaration.name.symbol); at != no_member; at = type.members[at].alternative) {
    Member& other = type.members[at];
    if (other.declaration == &declaration) {
      // A base that is reached twice counts once, with the modifications of both ways.
      std::erase_if(member.modifiers, [&](const Modifier* m) { return std::ranges::count(other.modifiers, m) > 0; });
      other.modifiers.insert(other.modifiers.begin(), member.modifiers.begin(), member.modifiers.end());
      return;
    }
    const bool fills_placeholder =
        declaration.kind == DeclarationKind::instance && other.declaration->kind == DeclarationKind::instance &&
        (other.declaration->creation == nullptr || type.definition->node->kind == DefinitionKind::analysis);
    if (fills_placeholder) {
      other = std::move(member);
      return;
    }
    if (repeats(declaration, *other.declaration, *type.definition->node)) {
      member.modifiers.insert(member.modifiers.end(), other.modifiers.begin(), other.modifiers.end());
      other = std::move(member);
      return;
    }
    if (declaration.condition == nullptr || other.declaration->condition == nullptr) {
      report_
          .error("duplicate-member", declaration.name.span,
                 fmt::format("`{}` already has a member `{}`", type.name(), declaration.name.text))
          .note(other.name().span, "it is first declared here");
      return;
    }
    if (other.alternative == no_member) {
      other.alternative = index;
      break;
    }
  }
  type.members.push_back(std::move(member));
  std::uint32_t& entry = type.table[type.place_of(declaration.name.symbol)];
  entry = std::min(entry, index);
  if (type.members.size() * 2 > type.table.size()) type.index_members();
}

std::size_t ClassTable::least_size(const Class& type, std::size_t depth) {
  // A class that contains itself counts as empty here; instantiating it finds the cycle.
  const auto [known, is_new] = least_sizes_.emplace(&type, 0);
  if (!is_new || depth > limits::instance_depth) return known->second;
  std::size_t size = 0;
  for (const Member& member : type.members) {
    const syntax::Declaration& declaration = *member.declaration;
    if (declaration.condition != nullptr) continue;
    ++size;
    if (declaration.creation == nullptr) continue;
    const std::size_t count = least_passes(declaration.creation->generators);
    if (count == 0) continue;
    report_.attempt([&] {
      const Type& part = type_of(member);
      if (part.kind < TypeKind::connector) return;
      size += count - 1 + (count * least_size(class_of(*part.definition, declaration.span), depth + 1));
    });
  }
  return least_sizes_[&type] = std::min(size, limits::members + 1);
}

}  // namespace couplet::dyad
