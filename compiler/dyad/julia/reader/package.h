#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/dyad/julia/reader/form.h"
#include "compiler/dyad/julia/reader/outline.h"
#include "compiler/dyad/library/workspace.h"

namespace couplet::julia {

struct Module;
class Package;

/// What a name stands for in a module.
struct Binding {
  std::string name;
  Module* owner = nullptr;
  std::optional<Item> declaration;  ///< If it is a constant or a type.
  std::vector<Item> methods;
  Module* module = nullptr;  ///< If it is one.
  /// Its methods are added to a function that the package does not define, such as `Base.length`.
  bool extends_foreign = false;
  std::optional<Refusal> obstacle;  ///< Code that is passed over may define or assign it.
  std::optional<Refusal> mutation;  ///< Code that is passed over may change the arrays in it.

  [[nodiscard]] bool is(Item::Kind kind) const { return declaration && declaration->kind == kind; }
};

struct Module {
  /// `A.B.c`, with an empty name for each leading dot.
  using Path = std::vector<std::string>;

  Package* package = nullptr;
  Module* parent = nullptr;
  std::map<std::string, Binding, std::less<>> bindings;
  std::map<std::string, Path, std::less<>> imports;
  std::vector<Path> used;  ///< The modules whose exports it sees.
  std::set<std::string, std::less<>> exports;
};

/// The Julia code of one library, split into definitions that are not yet parsed: `src/Name.jl`, `dyad/module.jl`, each
/// `definitions.jl` under `dyad/`, and what these include, apart from the generated code. It reports nothing.
class Package {
 public:
  Package(Workspace& workspace, const Library& owner);
  Package(const Package&) = delete;
  Package& operator=(const Package&) = delete;

  /// The module of a folder of `.dyad` files, or the nearest around it.
  [[nodiscard]] const Module& module_of(const Namespace& folder) const;
  /// What the module defines or imports under that name; null if that is not in this package.
  [[nodiscard]] const Binding* find(const Module& module, std::string_view name, std::size_t depth = 0) const;
  /// The methods that some module adds to a function of this name that is not its own; null if there are none.
  [[nodiscard]] const Binding* extension(std::string_view name) const {
    const auto found = extensions_.find(name);
    return found != extensions_.end() ? found->second : nullptr;
  }

  const Library& library;
  /// The first file or statement that could not be read to its end, and may hide definitions.
  std::optional<Refusal> damage;

 private:
  void read_folder(const std::string& path, Module* parent, const std::string& name, std::size_t depth);
  void read_file(const std::string& path, Module& outermost, std::size_t depth, SourceSpan cause);
  static void add_imports(const Item& item, Module& module);
  void add_definition(const Item& item, Module& module);
  Module& submodule(Module& parent, const std::string& name);
  void mark_what_loading_may_change();
  [[nodiscard]] const Binding* follow(const Module& from, const Module::Path& path, std::size_t depth) const;

  Workspace& workspace_;
  std::deque<Module> modules_;  // the first lies around the package's own
  Module* root_;
  std::deque<std::vector<Token>> files_;
  std::set<std::pair<const Module*, std::string>> read_;
  std::map<std::string, const Binding*, std::less<>> extensions_;
  std::vector<Tokens> effects_;  // the code that runs when Julia loads the package
};

}  // namespace couplet::julia
