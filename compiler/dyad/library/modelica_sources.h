#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "compiler/dyad/library/workspace.h"
#include "compiler/modelica/library/class_names.h"

namespace couplet::library {

/// The Modelica of a workspace, with a `Definition` to stand for each class that a command or a Dyad model names.
/// A run that names none pays nothing for it.
class ModelicaSources {
 public:
  ModelicaSources(SourceFiles& files, Diagnostics& diags) : files_(files), diags_(diags) {}

  modelica::Libraries& libraries();
  const Definition& definition_for(const modelica::NamedClass& named);
  /// Null unless the first part is a Modelica library. What the rest means is up to the caller.
  const Definition* definition_for(syntax::List<syntax::Identifier> parts);
  std::vector<const Definition*> definitions_for(const std::vector<modelica::NamedClass>& classes);

  std::vector<std::string> folders;  ///< In which libraries are sought.
  bool is_opened = false;            ///< The path holds Modelica.

 private:
  struct Entry {
    syntax::Definition node;
    Namespace scope;
    Definition definition;
  };
  Entry& entry_for(const std::string& full_name, std::size_t last_part, SourceSpan span);

  SourceFiles& files_;
  Diagnostics& diags_;
  std::optional<modelica::Libraries> libraries_;
  Library library_{.name = "Modelica"};
  std::map<std::string, Entry> entries_;
};

}  // namespace couplet::library
