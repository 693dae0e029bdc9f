#include "tools/sweep/member_spelling.h"

#include <algorithm>
#include <span>
#include <vector>

#include "compiler/support/suggest.h"
#include "tools/common/text.h"

namespace couplet::sweep {
namespace {

struct Member {
  const syntax::Declaration* declaration;
  const Definition* owner;
};

/// What a member is an instance of, or what an `extends` names; null for a built-in type.
const Definition* definition_of(Workspace& workspace, const Member& member) {
  const syntax::Declaration& declaration = *member.declaration;
  const syntax::Name& name = declaration.creation != nullptr ? declaration.creation->name : declaration.type->name;
  return name.parts.empty() ? nullptr : workspace.lookup(name.parts, *member.owner->scope).definition;
}

std::vector<Member> members_of(Workspace& workspace, const Definition* definition) {
  std::vector<Member> members;
  std::vector<const Definition*> lineage{definition};
  for (std::size_t next = 0; next < lineage.size(); ++next) {
    if (lineage[next] == nullptr) continue;
    for (const syntax::Declaration& declaration : lineage[next]->node->declarations) {
      const Member member{&declaration, lineage[next]};
      if (declaration.kind != syntax::DeclarationKind::extends) {
        members.push_back(member);
      } else if (const Definition* base = definition_of(workspace, member); std::ranges::count(lineage, base) == 0) {
        lineage.push_back(base);
      }
    }
  }
  return members;
}

std::optional<Member> find_member(std::span<const Member> members, std::string_view name) {
  const auto name_of = [](const Member& member) { return member.declaration->name.text; };
  if (const auto exact = std::ranges::find(members, name, name_of); exact != members.end()) return *exact;
  std::optional<Member> found;
  for (const Member& member : members) {
    if (!equal_but_for_case(name_of(member), name)) continue;
    if (found && name_of(*found) != name_of(member)) return std::nullopt;
    if (!found) found = member;
  }
  return found;
}

}  // namespace

std::optional<std::string> member_spelling(Workspace& workspace, const Definition& model, const std::string& name) {
  std::vector<Member> members = members_of(workspace, &model);
  if (model.node->kind == syntax::DefinitionKind::analysis) {
    if (const std::optional<Member> inner = find_member(members, "model")) {
      for (const Member& member : members_of(workspace, definition_of(workspace, *inner))) members.push_back(member);
    }
  }
  std::string spelling;
  for (const std::string_view part : split(name, '.')) {
    const std::string_view bare = part.substr(0, part.find('['));
    const std::optional<Member> member = find_member(members, bare);
    if (!member && spelling.empty()) return std::nullopt;
    if (!spelling.empty()) spelling += '.';
    spelling.append(member                                ? member->declaration->name.text
                    : equal_but_for_case(bare, "initial") ? "initial"
                                                          : bare)
        .append(part.substr(bare.size()));
    members = members_of(workspace, member ? definition_of(workspace, *member) : nullptr);
  }
  return spelling;
}

}  // namespace couplet::sweep
