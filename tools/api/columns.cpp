#include "tools/api/columns.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <unordered_map>

#include "compiler/support/suggest.h"
#include "tools/common/text.h"

namespace couplet {
namespace {

/// `body.r` for `body.r[1]`; empty for a scalar.
std::string_view array_name(std::string_view name) {
  return name.ends_with(']') ? name.substr(0, name.rfind('[')) : "";
}

std::string advice_for(const FlatModel& model, const std::string& pattern, std::string_view flag) {
  for (const Parameter& parameter : model.parameters) {
    const std::string name = model.names.text(parameter.name);
    if (name == pattern || name.starts_with(pattern + '[')) {
      return fmt::format("`{}` is a parameter, and only `simulate --var` takes one, by its whole name", pattern);
    }
  }
  const std::string as_parent = pattern + '.';
  Suggestion suggestion(pattern);
  for (const Variable& variable : model.variables) {
    const std::string name = model.names.text(variable.name);
    if (name.starts_with(as_parent)) return fmt::format("for all its variables, write {} '{}.*'", flag, pattern);
    suggestion.consider(name);
    if (name.ends_with(']')) suggestion.consider(array_name(name));
  }
  if (!suggestion.best().empty()) return suggestion.advice();
  return pattern.find(',') != std::string::npos && pattern.find('[') == std::string::npos
             ? fmt::format("repeat {} for each name", flag)
             : "`couplet flatten` lists the variables";
}

}  // namespace

std::optional<std::vector<VarId>> select_columns(const FlatModel& model, std::span<const std::string> patterns,
                                                 Diagnostics& diags, std::string_view flag) {
  std::vector<VarId> columns;
  if (patterns.empty()) {
    for (const VarId id : model.variables.ids()) {
      if (model.variables[id].role != VariableRole::internal) columns.push_back(id);
    }
    return columns;
  }

  std::vector<std::string> wanted(patterns.begin(), patterns.end());
  std::unordered_map<std::string_view, std::vector<VarId>> found;
  std::vector<std::string_view> with_wildcard;
  for (std::string& pattern : wanted) {
    std::erase(pattern, ' ');  // as in `T[2, 3]`
    if (found.try_emplace(pattern).second && pattern.find('*') != std::string::npos) with_wildcard.push_back(pattern);
  }
  for (const VarId id : model.variables.ids()) {
    if (model.variables[id].role == VariableRole::internal) continue;
    // Building a variable's full name is slow, so first test whether its last part occurs in a pattern.
    const auto may_name_it = [&label = model.names.label(model.variables[id].name)](const std::string& pattern) {
      return pattern.find(label) != std::string::npos;
    };
    if (with_wildcard.empty() && wanted.size() <= 16 && std::ranges::none_of(wanted, may_name_it)) continue;
    const std::string name = model.names.text(model.variables[id].name);
    const std::string_view array = array_name(name);
    for (const std::string_view key : {std::string_view(name), array}) {
      const auto entry = key.empty() ? found.end() : found.find(key);
      if (entry != found.end()) entry->second.push_back(id);
    }
    for (const std::string_view pattern : with_wildcard) {
      if (matches(pattern, name) || (!array.empty() && matches(pattern, array))) found[pattern].push_back(id);
    }
  }

  bool all_found = true;
  std::vector<bool> taken(model.variables.size());
  for (const std::string& pattern : wanted) {
    if (found[pattern].empty() && pattern != "time") {  // which every result has
      diags.error("unknown-variable", {}, fmt::format("{} `{}` matches no variable of `{}`", flag, pattern, model.name))
          .help(advice_for(model, pattern, flag));
      all_found = false;
    }
    for (const VarId id : found[pattern]) {
      if (!taken[index_of(id)]) columns.push_back(id);
      taken[index_of(id)] = true;
    }
  }
  return all_found ? std::optional(std::move(columns)) : std::nullopt;
}

void add_named_columns(FlatModel& model, std::span<const std::string> names) {
  std::set<std::string> wanted;
  for (std::string name : names) {
    std::erase(name, ' ');
    wanted.insert(std::move(name));
  }
  const auto add = [&](NameId name, SourceSpan declaration, ExprId value) {
    const VarId id = model.variables.add({.name = name, .owner = model.names.parent(name), .declaration = declaration});
    model.equations.add({model.graph.variable(id), value, {declaration, model.names.parent(name)}});
  };
  const auto is_derivative = [](const std::string& name) { return name.starts_with("der("); };
  if (std::ranges::any_of(wanted, is_derivative)) {
    for (const VarId id : model.variables.ids()) {
      const Variable variable = model.variables[id];
      const std::string name = fmt::format("der({})", model.names.text(variable.name));
      if (wanted.contains(name))
        add(model.names.add(NameTree::root, model.names.add_label(name)), variable.declaration,
            model.graph.variable(id, 1));
    }
  }
  // As in `select_columns`, the last part of a name is tried first.
  std::set<std::string_view> labels;
  for (const std::string_view name : wanted) {
    const std::string_view last = name.substr(name.rfind('.') + 1);
    labels.insert(last.substr(0, last.find('[')));
  }
  for (const ParamId id : wanted.empty() ? IdRange<ParamId>{0} : model.parameters.ids()) {
    const Parameter& parameter = model.parameters[id];
    if (!labels.contains(model.names.label(parameter.name))) continue;
    const std::string name = model.names.text(parameter.name);
    if (wanted.contains(name) || wanted.contains(std::string(array_name(name))))
      add(parameter.name, parameter.declaration, model.graph.parameter(id));
  }
}

std::vector<VarId> summary_columns(const FlatModel& model) {
  constexpr std::size_t summary_lines = 20;
  std::vector<VarId> own;
  std::vector<VarId> of_parts;
  for (const VarId id : model.variables.ids()) {
    const Variable& variable = model.variables[id];
    if (variable.role == VariableRole::internal) continue;
    if (variable.owner == NameTree::root) {
      if (own.size() < summary_lines) own.push_back(id);
    } else if (model.names.parent(variable.owner) == NameTree::root && of_parts.size() < summary_lines) {
      of_parts.push_back(id);
    }
  }
  return own.empty() ? of_parts : own;
}

}  // namespace couplet
