#include "compiler/flatten/classes.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "compiler/support/suggest.h"

namespace couplet::flattening {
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

void rebuild_table(Class& type) {
  type.table.assign(std::bit_ceil((type.members.size() * 4) + 4), no_member);
  for (std::uint32_t index = 0; index < type.members.size(); ++index) {
    std::uint32_t& entry = type.table[type.place_of(type.members[index].name().symbol)];
    entry = std::min(entry, index);
  }
}

Modifier& add_child(Modifier& parent, const syntax::Identifier& name, SourceSpan span) {
  return parent.children.emplace_back(Modifier{name, span, parent.scope, parent.source});
}

/// Whether a declaration states an inherited one again, as published libraries do; the two are then one member.
bool repeats(const syntax::Declaration& later, const syntax::Declaration& earlier, const syntax::Definition& owner) {
  const bool is_inherited = earlier.span.begin < owner.span.begin || earlier.span.end > owner.span.end;
  const auto type_name = [](const syntax::Declaration& d) {
    return (d.creation != nullptr ? d.creation->name : d.type->name).parts.back().symbol;
  };
  return is_inherited && later.kind == earlier.kind && type_name(later) == type_name(earlier) &&
         later.condition == nullptr && earlier.condition == nullptr;
}

void make_final(Modifier& modifier) {
  modifier.is_final = true;
  for (Modifier& child : modifier.children) make_final(child);
}

/// Of ranges between two numbers, as in `1:4`; 0 for any other.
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

const Modifier* Modifier::child(Symbol symbol) const {
  const auto found = std::ranges::lower_bound(children, symbol, {}, [](const Modifier& m) { return m.name.symbol; });
  return found != children.end() && found->name.symbol == symbol ? &*found : nullptr;
}

std::string Type::text() const {
  switch (kind) {
    case TypeKind::real: return "a number";
    case TypeKind::integer: return "an Integer";
    case TypeKind::boolean: return "a Boolean";
    case TypeKind::string: return "a string";
    case TypeKind::native: return "a `Native`";
    case TypeKind::function: return "a function";
    default: return fmt::format("a `{}`", definition->node->name.text);
  }
}

bool Class::extends(const Definition& base) const { return std::ranges::find(lineage, &base) != lineage.end(); }

std::string Class::suggest(std::string_view misspelt) const {
  Suggestion suggestion(misspelt);
  for (const Member& member : members) suggestion.consider(member.name().text);
  if (!suggestion.best().empty() || members.empty() || members.size() > 16) return suggestion.advice();
  std::string names;
  for (const Member& member : members) names += fmt::format("{}`{}`", names.empty() ? "" : ", ", member.name().text);
  return fmt::format("`{}` has {}", name(), names);
}

// Types

const Definition& ClassTable::resolve(const syntax::Name& name, const Namespace& scope) {
  const Lookup found = workspace_.lookup(name.parts, scope);
  if (found.definition != nullptr && found.parts_used == name.parts.size()) return *found.definition;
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

template <class T, class Build>
const T& ClassTable::build_once(std::unordered_map<const Definition*, const T*>& built, std::deque<T>& storage,
                                const Definition& definition, SourceSpan use, Build build) {
  if (const auto found = built.find(&definition); found != built.end()) {
    if (found->second == nullptr) throw Abandon{};
    return *found->second;
  }
  const Temporarily no_instance(report_.place, {});
  enter(definition, use);
  try {
    T result = build();
    unfinished_.pop_back();
    return *(built[&definition] = &storage.emplace_back(std::move(result)));
  } catch (const Abandon&) {
    unfinished_.pop_back();
    built[&definition] = nullptr;
    throw;
  }
}

const Type& ClassTable::type_of(const Definition& definition, SourceSpan use) {
  if (definition.node->kind == DefinitionKind::function || definition.node->kind == DefinitionKind::analysis) {
    report_.fail("wrong-kind", use,
                 fmt::format("the {} `{}` is not a type or a component", syntax::keyword(definition.node->kind),
                             definition.node->name.text));
  }
  return build_once(types_, type_storage_, definition, use, [&] { return derive_type(definition); });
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

// Modifiers

void ClassTable::add_children(Modifier& parent, syntax::List<syntax::Modification> modifications) {
  for (const syntax::Modification& modification : modifications) {
    if (modification.target.parts.size() > limits::instance_depth) {
      report_.exceed(modification.target.span, "this name has", limits::instance_depth, "parts");
    }
    Modifier* target = &parent;
    for (const syntax::Identifier& part : modification.target.parts) {
      target = &add_child(*target, part, modification.span);
    }
    target->binding = modification.binding;
    add_children(*target, modification.nested);
    if (modification.is_final) make_final(*target);
  }
}

void ClassTable::merge_children(Modifier& parent) {
  std::vector<Modifier*> order;
  order.reserve(parent.children.size());
  for (Modifier& child : parent.children) order.push_back(&child);
  std::ranges::sort(order, {}, [](Modifier* child) { return std::pair(child->name.symbol, child); });
  std::vector<Modifier> merged;
  for (Modifier* child : order) {
    if (merged.empty() || merged.back().name.symbol != child->name.symbol) {
      merged.push_back(std::move(*child));
      continue;
    }
    Modifier& first = merged.back();
    for (const auto part : {&syntax::Binding::value, &syntax::Binding::initial, &syntax::Binding::guess}) {
      if (child->binding.*part == nullptr) continue;
      if (first.binding.*part != nullptr) {
        report_.error("duplicate-modification", child->span, fmt::format("`{}` is set twice", child->name.text))
            .note(first.span, "it is first set here");
      }
      first.binding.*part = child->binding.*part;
    }
    first.is_final |= child->is_final;
    std::ranges::move(child->children, std::back_inserter(first.children));
  }
  parent.children = std::move(merged);
  for (Modifier& child : parent.children) merge_children(child);
}

const Modifier* ClassTable::own_modifier(const syntax::Declaration& declaration, const Namespace& scope) {
  Modifier own{declaration.name,     declaration.span,   &scope, Modifier::Source::component,
               declaration.is_final, declaration.binding};
  if (declaration.type != nullptr) add_children(own, declaration.type->attributes);
  if (declaration.creation != nullptr) add_children(own, declaration.creation->modifications);
  const auto& [value, initial, guess] = own.binding;
  if (own.children.empty() && !own.is_final && value == nullptr && initial == nullptr && guess == nullptr) {
    return nullptr;
  }
  merge_children(own);
  return &modifier_storage_.emplace_back(std::move(own));
}

const Modifier& ClassTable::modifier_of(const syntax::Call& call, const Modifier& holder) {
  if (const auto found = call_modifiers_.find(&call); found != call_modifiers_.end()) return *found->second;
  Modifier arguments{holder.name, holder.span, holder.scope};
  for (const syntax::Argument& argument : call.arguments) {
    if (!argument.name.present()) {
      report_.fail("wrong-arguments", argument.value->span, "the arguments of a component need names",
                   "write `name = value`");
    }
    add_child(arguments, argument.name, {argument.name.span.begin, argument.value->span.end}).binding.value =
        argument.value;
  }
  merge_children(arguments);
  return *(call_modifiers_[&call] = &modifier_storage_.emplace_back(std::move(arguments)));
}

void ClassTable::check_members(const Modifier& modifier, const Class& type) {
  if (std::exchange(modifier.checked_against, &type) == &type) return;
  for (const Modifier& child : modifier.children) {
    if (type.find(child.name.symbol) != no_member) continue;
    report_
        .error("unknown-member", child.name.span, fmt::format("`{}` has no member `{}`", type.name(), child.name.text))
        .help(type.suggest(child.name.text));
  }
}

// Classes

const Class& ClassTable::class_of(const Definition& definition, SourceSpan use) {
  return build_once(classes_, class_storage_, definition, use, [&] { return merge(definition); });
}

Class ClassTable::merge(const Definition& definition) {
  const syntax::Definition& node = *definition.node;

  Class type{&definition};
  rebuild_table(type);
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
  return type;
}

void ClassTable::inherit(Class& derived, const syntax::Declaration& extends) {
  const Namespace& scope = *derived.definition->scope;
  const syntax::Name& name = extends.creation->name;
  const Definition& definition = resolve(name, scope);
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
    const Modifier* modifier = arguments != nullptr ? arguments->child(member.name().symbol) : nullptr;
    if (modifier != nullptr) member.modifiers.insert(member.modifiers.begin(), modifier);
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
  if (type.members.size() * 2 > type.table.size()) rebuild_table(type);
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

}  // namespace couplet::flattening
