#include "compiler/dyad/library/modelica_sources.h"

namespace couplet::library {

modelica::Libraries& ModelicaSources::libraries() {
  return libraries_ ? *libraries_ : libraries_.emplace(folders, files_, diags_);
}

ModelicaSources::Entry& ModelicaSources::entry_for(const std::string& full_name, std::size_t last_part,
                                                   SourceSpan span) {
  const auto [place, is_new] = entries_.try_emplace(full_name);
  Entry& entry = place->second;
  if (!is_new) return entry;
  const std::size_t first = full_name.size() - last_part;
  entry.node = {.kind = syntax::DefinitionKind::component, .span = span};
  entry.node.name.text = std::string_view(place->first).substr(first);
  entry.node.name.span = span;
  entry.scope = {&library_, full_name.substr(0, first > 0 ? first - 1 : 0)};
  entry.definition = {.node = &entry.node, .scope = &entry.scope, .is_modelica = true};
  return entry;
}

const Definition& ModelicaSources::definition_for(const modelica::NamedClass& named) {
  const modelica::syntax::Class& written = *named.definition;
  Entry& entry = entry_for(named.full_name, written.name.text.size(), written.name.span);
  entry.definition.modelica_class = &written;
  entry.node.is_partial = !named.can_run();
  entry.node.is_example = named.has_experiment();
  return entry.definition;
}

const Definition* ModelicaSources::definition_for(syntax::List<syntax::Identifier> parts) {
  // A library that is known to be missing gets its message when the name is resolved.
  if (libraries().top_level(parts[0].text) == nullptr && libraries().advice_for_missing(parts[0].text).empty())
    return nullptr;
  std::string name;
  for (const syntax::Identifier& part : parts) name.append(name.empty() ? "" : ".").append(part.text);
  return &entry_for(name, parts.back().text.size(), {parts[0].span.begin, parts.back().span.end}).definition;
}

std::vector<const Definition*> ModelicaSources::definitions_for(const std::vector<modelica::NamedClass>& classes) {
  std::vector<const Definition*> definitions;
  definitions.reserve(classes.size());
  for (const modelica::NamedClass& named : classes) definitions.push_back(&definition_for(named));
  return definitions;
}

}  // namespace couplet::library
