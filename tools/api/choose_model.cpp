#include "tools/api/choose_model.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <unordered_set>
#include <vector>

#include "compiler/modelica/library/class_names.h"

namespace couplet {
namespace {

using syntax::DeclarationKind;
using syntax::DefinitionKind;
using Definitions = std::vector<const Definition*>;

constexpr std::size_t most_choices_listed = 30;

/// What an `extends` or an instance in `owner` refers to; null for other declarations and for unknown names.
const Definition* used_definition(Workspace& workspace, const Definition& owner, const syntax::Declaration& use) {
  if (use.kind != DeclarationKind::extends && use.kind != DeclarationKind::instance) return nullptr;
  const syntax::Name& name = use.creation != nullptr ? use.creation->name : use.type->name;
  return workspace.lookup(name.parts, *owner.scope).definition;
}

bool is_wanted(const Definition& definition, Wanted wanted) {
  const DefinitionKind kind = definition.node->kind;
  return kind == DefinitionKind::analysis || (kind == DefinitionKind::component && wanted != Wanted::analysis) ||
         definition.is_modelica;
}

std::string_view describe(Wanted wanted) { return wanted == Wanted::analysis ? "analysis" : "component or analysis"; }

Definitions outermost(Workspace& workspace, const Definitions& all, const Definitions& candidates) {
  std::unordered_set<const Definition*> used;
  for (const Definition* definition : all) {
    for (const syntax::Declaration& declaration : definition->node->declarations) {
      // A model that a variant extends is as likely to be meant as the variant.
      if (declaration.kind == DeclarationKind::instance)
        used.insert(used_definition(workspace, *definition, declaration));
    }
  }
  Definitions found;
  std::ranges::copy_if(candidates, std::back_inserter(found), [&](const Definition* candidate) {
    return !used.contains(candidate) && !awaits_connections(workspace, *candidate);
  });
  return found;
}

/// Those with an `experiment`, or else those that no other seems to use.
Definitions likely_modelica_models(Definitions candidates) {
  const auto is_example = [](const Definition* one) { return one->node->is_example; };
  const bool has_example = std::ranges::any_of(candidates, is_example);
  std::erase_if(candidates, [&, all = candidates](const Definition* one) {
    if (has_example) return !is_example(one);
    return std::ranges::any_of(all, [&](const Definition* other) {
      return modelica::seems_to_use(*other->modelica_class, *one->modelica_class);
    });
  });
  return candidates;
}

[[noreturn]] void ask_for_name(const Definitions& choices, Wanted wanted) {
  std::string list;
  for (std::size_t i = 0; i < std::min(choices.size(), most_choices_listed); ++i) {
    list += fmt::format("{}{}", i == 0 ? "" : ", ", choices[i]->full_name());
  }
  if (choices.size() > most_choices_listed) list += fmt::format(" and {} more", choices.size() - most_choices_listed);
  throw UsageError(fmt::format("there is more than one {} to choose from", describe(wanted)),
                   fmt::format("name one after the path: {}", list));
}

const Definition* obvious_choice(Sources& sources, Wanted wanted) {
  const Definitions all = sources.workspace().definitions();
  if (sources.diags.has_errors()) return nullptr;  // the choice may be among those that could not be read
  Definitions candidates;
  std::ranges::copy_if(all, std::back_inserter(candidates),
                       [&](const Definition* one) { return is_wanted(*one, wanted) && !one->node->is_partial; });
  if (candidates.empty()) {
    Diagnostic& error =
        sources.diags.error("no-model", {}, fmt::format("there is no {} to run here", describe(wanted)));
    if (wanted == Wanted::analysis) error.help("`couplet simulate` runs a component");
    return nullptr;
  }
  if (candidates.size() == 1) return candidates.front();
  const Definitions likely = sources.workspace().is_modelica() ? likely_modelica_models(candidates)
                                                               : outermost(sources.workspace(), all, candidates);
  if (likely.size() != 1) ask_for_name(likely.empty() ? candidates : likely, wanted);
  return likely.front();
}

const Definition* named_choice(Sources& sources, const std::string& name, Wanted wanted) {
  const Definition* definition = sources.workspace().select(name);
  if (definition == nullptr || is_wanted(*definition, wanted)) return definition;
  Diagnostic& error = sources.diags.error(
      "no-model", definition->node->name.span,
      fmt::format("the {} `{}` is no {}", syntax::keyword(definition->node->kind), name, describe(wanted)));
  if (definition->node->kind == DefinitionKind::component) error.help("`couplet simulate` runs a component");
  return nullptr;
}

}  // namespace

const Definition* choose_model(Sources& sources, const std::string& name, Wanted wanted) {
  if (!sources.is_open()) return nullptr;
  const Definition* definition = name.empty() ? obvious_choice(sources, wanted) : named_choice(sources, name, wanted);
  if (definition != nullptr) sources.workspace().follow_uses(*definition);
  return definition;
}

bool awaits_connections(Workspace& workspace, const Definition& component) {
  Definitions pending{&component};
  std::unordered_set<const Definition*> seen{&component};
  while (!pending.empty()) {
    const Definition& owner = *pending.back();
    pending.pop_back();
    for (const syntax::Declaration& declaration : owner.node->declarations) {
      const Definition* used = used_definition(workspace, owner, declaration);
      if (used == nullptr) continue;
      const syntax::Definition& node = *used->node;
      if (node.kind == DefinitionKind::connector || (node.kind == DefinitionKind::scalar_connector && node.is_input)) {
        return true;
      }
      if (declaration.kind == DeclarationKind::extends && seen.insert(used).second) pending.push_back(used);
    }
  }
  return false;
}

}  // namespace couplet
