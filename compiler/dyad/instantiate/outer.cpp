// The part of `InstanceTree` that finds the instance which an `outer` declaration means.

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <string>
#include <vector>

#include "compiler/dyad/instantiate/instance_tree.h"

namespace couplet::dyad {

using syntax::DeclarationKind;

const Definition& InstanceTree::outer_type(const syntax::Declaration& declaration, const Namespace& scope) {
  const Type& type = classes_.type_of(*declaration.type, scope);
  if (type.kind != TypeKind::component) {
    report_.fail("wrong-kind", declaration.type->span, "the type of an `outer` must be a component");
  }
  return *type.definition;
}

Instance* InstanceTree::find_outer(const Definition& type, SourceSpan use) {
  if (const auto known = outers_.find(&type); known != outers_.end()) return known->second;
  if (is_expanded_) return outers_[&type] = only_instance(type, use);
  Instance* found = search_unexpanded(type);
  if (found == nullptr) return nullptr;
  early_outers_.emplace_back(&type, use);
  return outers_[&type] = found;
}

// It is never expanded, so only the members that are read get declared.
Instance& InstanceTree::make_stand_in(const syntax::Declaration& declaration, const Definition& type) {
  const NameId name = build_.model.names.add(NameTree::root, build_.model.names.add_label(declaration.name.text));
  Instance& stand_in = *new_instance(nullptr, declaration.span, name);
  initialize(stand_in, classes_.class_of(type, declaration.span), {});
  return stand_in;
}

Instance& InstanceTree::outer(syntax::List<syntax::Declaration> choices, const Namespace& scope) {
  for (const syntax::Declaration& choice : choices) {
    if (Instance* found = find_outer(outer_type(choice, scope), choice.span)) return *found;
  }
  const syntax::Declaration& declaration = choices.front();
  const Definition& definition = outer_type(declaration, scope);
  if (choices.back().binding.value != nullptr) {
    const Definition& type = outer_type(choices.back(), scope);
    if (!stand_ins_.contains(&type)) {
      Instance& stand_in = make_stand_in(choices.back(), type);
      stand_in.is_stand_in = true;
      stand_ins_[&type] = &stand_in;
    }
    return *stand_ins_[&type];
  }
  if (build_.purpose == Purpose::check) return *(outers_[&definition] = &make_stand_in(declaration, definition));
  std::string cures;
  for (const syntax::Declaration& choice : choices) {
    cures += fmt::format("{}`{} = {}()`", cures.empty() ? "" : " or ", choice.name.text,
                         outer_type(choice, scope).full_name());
  }
  const NameId user = report_.place.instance;
  report_
      .error("missing-outer", root_->declaration,
             fmt::format("the model has no `{}`, which {} needs", definition.node->name.text,
                         user == NameTree::root ? "it" : fmt::format("`{}`", build_.model.names.text(user))))
      .help(fmt::format("add {} to the model", cures));
  report_.abandon();
}

// Breadth first, and in each instance the members of the right type first, so that little is declared out of turn.
Instance* InstanceTree::search_unexpanded(const Definition& type) {
  if (root_->type == nullptr) return nullptr;
  if (root_->type->extends(type)) return root_;
  std::vector<Instance*> queue{root_};
  for (std::size_t next = 0; next < queue.size(); ++next) {
    Instance& instance = *queue[next];
    for (const bool wants_match : {true, false}) {
      for (std::uint32_t index = 0; index < instance.type->members.size(); ++index) {
        const Member& member = instance.type->members[index];
        if (member.declaration->kind != DeclarationKind::instance) continue;
        const MemberState::Progress progress = instance.members[index].progress;
        if (progress == MemberState::Progress::declaring || progress == MemberState::Progress::failed) continue;
        const Type& part = classes_.type_of(member);
        if (part.kind != TypeKind::component) continue;
        if (classes_.class_of(*part.definition, member.declaration->span).extends(type) != wants_match) continue;
        if (!wants_match && is_unset_source(instance, index)) continue;
        for (const Value& element : declared(instance, index).elements()) {
          if (element.kind != Kind::instance) continue;
          if (instance_of(element).type->extends(type)) return &instance_of(element);
          queue.push_back(&instance_of(element));
        }
      }
    }
  }
  return nullptr;
}

Instance* InstanceTree::only_instance(const Definition& type, SourceSpan use) {
  std::vector<Instance*> candidates;
  std::ranges::copy_if(all_, std::back_inserter(candidates),
                       [&](const Instance* instance) { return instance->type->extends(type); });
  // An `outer` reads a source that would otherwise be left out.
  for (const auto& [owner, index] : unset_sources_) {
    if (!classes_.class_of(*owner->type->members[index].type->definition, use).extends(type)) continue;
    for (const Value& element : declared(*owner, index).elements()) candidates.push_back(&instance_of(element));
  }
  Instance* found = nullptr;
  for (Instance* instance : candidates) {
    if (found == nullptr) {
      found = instance;
      continue;
    }
    const Temporarily no_instance(report_.place, {});
    const NameTree& names = build_.model.names;
    report_
        .error("ambiguous-outer", instance->declaration,
               fmt::format("the model may have only one `{}`, but has `{}` and `{}`", type.node->name.text,
                           names.text(found->name), names.text(instance->name)))
        .note(found->declaration, "the first is declared here")
        .note(use, "this refers to the model's one instance");
    report_.abandon();
  }
  return found;
}

}  // namespace couplet::dyad
