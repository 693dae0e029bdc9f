#include "compiler/structure/explain/model_wording.h"

#include <fmt/core.h>

#include <algorithm>

namespace couplet {

std::vector<std::string> variable_names(const FlatModel& model, std::span<const VarId> variables) {
  std::vector<std::string> names;
  for (const VarId variable : variables) names.push_back(variable_name(model, variable));
  return names;
}

UnknownName unknown_name(const FlatModel& model, const Unknowns& unknowns, std::uint32_t unknown) {
  std::uint32_t named = unknown;
  while (unknowns[named].name == no_id<VarId>) --named;
  const VarId variable = unknowns[named].name;
  return {derivative_text(variable_name(model, variable), unknown - named), variable};
}

std::string listed(std::span<const std::string> items, std::size_t most) {
  const std::size_t shown = items.size() <= most + 1 ? items.size() : most;
  std::string text;
  for (std::size_t k = 0; k < shown; ++k) text += (k == 0 ? "" : k + 1 == items.size() ? " and " : ", ") + items[k];
  return shown == items.size() ? text : fmt::format("{} and {} more", text, items.size() - shown);
}

std::string quoted(std::span<const std::string> names, std::size_t most) {
  std::vector<std::string> items;
  for (const std::string& name : names) items.push_back(fmt::format("`{}`", name));
  return listed(items, most);
}

SourceSpan place_of(const FlatModel& model, VarId variable) {
  const SourceSpan import = model.names.import_of(model.variables[variable].name);
  return import.known() ? import : model.variables[variable].declaration;
}

SourceSpan place_of(const FlatModel& model, const Origin& origin) {
  const SourceSpan import = model.names.import_of(origin.instance);
  return import.known() ? import : origin.span;
}

void note_imported(Diagnostic& diagnostic, const FlatModel& model, const Origin& origin) {
  if (place_of(model, origin) != origin.span) diagnostic.note(origin.span, "the library has it here");
}

std::string instance_phrase(const FlatModel& model, NameId instance) {
  return fmt::format("`{}`", instance == NameTree::root ? model.name : model.names.text(instance));
}

std::string equation_phrase(const FlatModel& model, const Origin& origin) {
  const bool is_shown = place_of(model, origin) == origin.span;
  const char* subject = origin.kind == OriginKind::relation     ? (is_shown ? "this equation" : "an equation")
                        : origin.kind == OriginKind::connection ? (is_shown ? "this connection" : "a connection")
                                                                : "the zero flow of an unconnected connector";
  if (origin.instance == NameTree::root) return subject;
  return fmt::format("{} in {}", subject, instance_phrase(model, origin.instance));
}

std::string contact_phrase(const FlatModel& model, const Contact& contact, ExprId Contact::* part) {
  constexpr std::size_t longest_phrase = 80;
  const char* motion = contact.is_friction ? "speed" : "gap";
  return fmt::format("the {} `{}`", part == &Contact::gap ? motion : "force",
                     expr_text(model.graph, contact.*part, leaf_names(model), longest_phrase));
}

void note_origins(Diagnostic& diagnostic, const FlatModel& model, std::span<const Origin> origins,
                  const std::string& what) {
  constexpr std::size_t most_notes = 5;
  for (const Origin& origin : origins) {
    if (diagnostic.notes.size() == most_notes) return;
    std::string message = fmt::format("{} {}", equation_phrase(model, origin), what);
    const SourceSpan span = place_of(model, origin);
    const auto same = [&](const Diagnostic::Note& note) { return note.span == span && note.message == message; };
    if (std::ranges::none_of(diagnostic.notes, same)) diagnostic.note(span, std::move(message));
  }
}

std::vector<VarId> variables_in(const FlatModel& model, const Equation& equation, NodeOrder& scratch) {
  std::vector<VarId> variables;
  for (const ExprId side : {equation.lhs, equation.rhs}) {
    scratch.collect(model.graph, side);
    for (const ExprId id : scratch.nodes()) {
      if (model.graph[id].op == Op::variable) variables.push_back(model.graph[id].derivative().variable);
    }
  }
  std::ranges::sort(variables);
  variables.erase(std::ranges::unique(variables).begin(), variables.end());
  return variables;
}

}  // namespace couplet
