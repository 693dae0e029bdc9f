#include "compiler/structure/explain/explain_hints.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "compiler/structure/explain/model_wording.h"

namespace couplet {

bool explain_by_hints(const FlatModel& model, std::span<const VarId> undetermined, std::span<const Origin> redundant,
                      Diagnostics& diags) {
  std::vector<bool> is_undetermined(model.names.size());
  for (const VarId variable : undetermined) is_undetermined[index_of(model.variables[variable].name)] = true;
  const Hint* first = nullptr;
  std::vector<std::string> variables;
  std::map<std::string_view, std::vector<std::string>> parts_by_advice;
  for (const Hint& hint : model.hints) {
    const auto found =
        std::ranges::find_if(hint.variables, [&](NameId name) { return bool{is_undetermined[index_of(name)]}; });
    if (found == hint.variables.end()) continue;
    if (first == nullptr) first = &hint;
    variables.push_back(model.names.text(*found));
    std::vector<std::string>& parts = parts_by_advice[hint.advice];
    std::string part = instance_phrase(model, hint.part);
    if (parts.empty() || parts.back() != part) parts.push_back(std::move(part));
  }
  if (first == nullptr) return false;

  std::string help;
  for (const auto& [advice, parts] : parts_by_advice) {
    help += fmt::format("{}for {}, {}", help.empty() ? "" : "; or ", listed(parts), advice);
  }
  Diagnostic& error =
      diags.error("singular", first->declaration,
                  fmt::format("some equations repeat or contradict others, and nothing is left to determine {}",
                              quoted(variables)));
  note_origins(error, model, redundant, "is one of them");
  error.help(std::move(help));
  return true;
}

}  // namespace couplet
