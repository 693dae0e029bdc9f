#include "compiler/modelica/syntax/tree.h"

#include <algorithm>
#include <array>
#include <vector>

namespace couplet::modelica::syntax {

List<Class::Entry> index_elements(List<Element> elements, Arena& arena) {
  std::vector<Class::Entry> entries;
  entries.reserve(elements.size());
  for (std::uint32_t at = 0; at < elements.size(); ++at) {
    if (elements[at].kind != Element::Kind::extends) entries.push_back({elements[at].name.symbol, at});
  }
  std::ranges::sort(entries, {}, [](const Class::Entry& entry) { return std::pair(entry.symbol, entry.element); });
  return arena.copy<Class::Entry>(entries);
}

std::uint32_t find_element(const Class& owner, Symbol symbol) {
  const auto found = std::ranges::lower_bound(owner.index, symbol, {}, &Class::Entry::symbol);
  return found != owner.index.end() && found->symbol == symbol ? found->element : no_element;
}

const Modification* find_argument(const Modification* modification, std::string_view name) {
  if (modification == nullptr) return nullptr;
  for (const Argument& argument : modification->arguments) {
    if (argument.name.text == name) return argument.modification;
  }
  return nullptr;
}

const Expr* find_value(const Modification* modification, std::string_view name) {
  const Modification* argument = find_argument(modification, name);
  return argument != nullptr ? argument->value : nullptr;
}

std::string_view keyword(Restriction restriction) {
  constexpr std::array<std::string_view, 9> words{"class", "model",   "record",   "block",   "connector",
                                                  "type",  "package", "function", "operator"};
  return words[static_cast<std::size_t>(restriction)];
}

}  // namespace couplet::modelica::syntax
