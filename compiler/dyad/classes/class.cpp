#include "compiler/dyad/classes/class.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/support/suggest.h"

namespace couplet::dyad {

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
  constexpr std::size_t most_listed = 16;
  Suggestion suggestion(misspelt);
  for (const Member& member : members) suggestion.consider(member.name().text);
  if (!suggestion.best().empty() || members.empty() || members.size() > most_listed) return suggestion.advice();
  std::string names;
  for (const Member& member : members) names += fmt::format("{}`{}`", names.empty() ? "" : ", ", member.name().text);
  return fmt::format("`{}` has {}", name(), names);
}

std::string description_of(const syntax::Doc& doc) {
  std::string text;
  for (const StringLiteral& part : doc) text.append(text.empty() ? "" : "\n").append(part.value);
  return text;
}

}  // namespace couplet::dyad
