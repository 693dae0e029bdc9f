#include "compiler/modelica/library/class_names.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/support/limits.h"
#include "compiler/support/suggest.h"

namespace couplet::modelica {
namespace {

using syntax::Restriction;

std::optional<NamedClass> by_full_name(Libraries& libraries, const std::string& name) {
  const syntax::Class* definition = nullptr;
  for (std::string_view rest = name; !rest.empty();) {
    const std::size_t end = std::min(rest.find('.', rest[0] == '\'' ? rest.find('\'', 1) : 0), rest.size());
    const std::string_view part = rest.substr(0, end);
    const std::uint32_t at = definition != nullptr ? find_element(*definition, libraries.symbols().find(part)) : 0;
    const syntax::Element* element = definition == nullptr      ? libraries.top_level(part)
                                     : at != syntax::no_element ? &definition->elements[at]
                                                                : nullptr;
    definition = element != nullptr && element->kind == syntax::Element::Kind::class_
                     ? libraries.definition_of(*element)
                     : nullptr;
    if (definition == nullptr) return std::nullopt;
    rest.remove_prefix(std::min(end + 1, rest.size()));
  }
  return definition != nullptr ? std::optional(NamedClass{name, definition}) : std::nullopt;
}

void collect_classes(Libraries& libraries, const NamedClass& outer, std::size_t depth, std::vector<NamedClass>& found) {
  found.push_back(outer);
  if (outer.definition->restriction != Restriction::package || outer.definition->is_partial) return;
  for (const syntax::Element& element : outer.definition->elements) {
    // A link may lead back to a folder above.
    if (element.kind != syntax::Element::Kind::class_ || (!element.path.empty() && depth >= limits::folder_depth))
      continue;
    if (const syntax::Class* inner = libraries.definition_of(element))
      collect_classes(libraries, {fmt::format("{}.{}", outer.full_name, element.name.text), inner}, depth + 1, found);
  }
}

}  // namespace

bool NamedClass::can_run() const {
  const Restriction kind = definition->restriction;
  return !definition->is_partial && (kind == Restriction::model || kind == Restriction::block ||
                                     (kind == Restriction::class_ && !definition->sections.empty()));
}

std::vector<NamedClass> classes_in(Libraries& libraries, const NamedClass& outer) {
  std::vector<NamedClass> found;
  collect_classes(libraries, outer, 0, found);
  return found;
}

std::vector<NamedClass> opened_classes(Libraries& libraries) {
  std::vector<NamedClass> found;
  for (const std::string& name : libraries.opened()) {
    if (const std::optional<NamedClass> outer = by_full_name(libraries, name))
      collect_classes(libraries, *outer, 0, found);
  }
  return found;
}

std::optional<NamedClass> select_class(Libraries& libraries, const std::string& name, Diagnostics& diags) {
  const std::size_t errors = diags.error_count();
  if (auto found = by_full_name(libraries, name)) return found;
  for (const std::string& outer : libraries.opened()) {
    if (auto found = by_full_name(libraries, fmt::format("{}.{}", outer, name))) return found;
  }
  if (diags.error_count() > errors) return std::nullopt;
  std::vector<NamedClass> matches;
  Suggestion suggestion(name);
  for (const NamedClass& candidate : opened_classes(libraries)) {
    if (candidate.full_name.ends_with('.' + name)) matches.push_back(candidate);
    suggestion.consider(name.find('.') != std::string::npos ? candidate.full_name : candidate.definition->name.text);
  }
  if (matches.size() == 1) return matches[0];
  if (matches.empty()) {
    const std::string missing = libraries.advice_for_missing(name.substr(0, name.find('.')));
    diags.error("no-model", {}, fmt::format("there is no class `{}`", name))
        .help(suggestion.best().empty() ? missing : suggestion.advice());
  } else {
    diags.error("ambiguous-name", {}, fmt::format("{} classes are called `{}`", matches.size(), name))
        .help(fmt::format("write the full name, such as `{}` or `{}`", matches[0].full_name, matches[1].full_name));
  }
  return std::nullopt;
}

bool seems_to_use(const syntax::Class& user, const syntax::Class& used) {
  return std::ranges::any_of(user.elements, [&](const syntax::Element& element) {
    return element.kind == syntax::Element::Kind::component &&
           element.type->parts.back().name.symbol == used.name.symbol;
  });
}

}  // namespace couplet::modelica
