#pragma once

#include <optional>
#include <string>
#include <vector>

#include "compiler/modelica/library/libraries.h"

/// Finds classes by what a command line says, without instantiating any.
namespace couplet::modelica {

struct NamedClass {
  std::string full_name;
  const syntax::Class* definition;

  /// A model or a block that is not partial.
  [[nodiscard]] bool can_run() const;
  [[nodiscard]] bool has_experiment() const { return find_argument(definition->annotation, "experiment") != nullptr; }
};

/// The classes that have been opened, and all that the packages among them hold. It reads all their files.
[[nodiscard]] std::vector<NamedClass> opened_classes(Libraries& libraries);
/// That class and, if it is a package, all that it holds.
[[nodiscard]] std::vector<NamedClass> classes_in(Libraries& libraries, const NamedClass& outer);
/// By its full name, by its name in an opened class, or by a unique tail. Empty after reporting why there is none.
[[nodiscard]] std::optional<NamedClass> select_class(Libraries& libraries, const std::string& name, Diagnostics& diags);
/// Whether the first class declares a component whose type has the second one's name.
[[nodiscard]] bool seems_to_use(const syntax::Class& user, const syntax::Class& used);

}  // namespace couplet::modelica
