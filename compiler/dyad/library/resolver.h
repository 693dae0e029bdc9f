#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "compiler/dyad/library/catalog.h"

namespace couplet::library {

/// The rules for what a dotted name means from a given namespace; see `Workspace` for each member's promise.
class Resolver {
 public:
  using Parts = syntax::List<syntax::Identifier>;

  explicit Resolver(Catalog& catalog) : catalog_(catalog) {}

  Lookup lookup(Parts parts, Folder& from);
  const Definition* resolve(Parts parts, Folder& from);
  std::vector<std::string_view> visible_names(Folder& from);
  /// Reports those of the folder's imports that lead nowhere.
  void check_imports(Folder& folder) { imports_of(folder); }

  /// The folder of loose files, whose subfolders stand in for a library's name.
  Folder* loose_root = nullptr;

 private:
  /// How far a name led: to a definition, or to the last folder on its way.
  struct Walk {
    Lookup found;
    Folder* folder = nullptr;
    std::size_t folder_parts = 0;
  };
  struct Imports {
    std::size_t count = 0;  ///< Of the folder's imports that are taken in.
    /// The folder that holds a definition or a subfolder of each name.
    std::unordered_map<std::string_view, std::vector<Folder*>> named;
    std::vector<Folder*> opened;
  };

  Imports& imports_of(Folder& folder);
  void take_in(const syntax::Import& import, Imports& imports);
  std::vector<Folder*> import_sources(Folder& from, std::string_view name);
  Lookup find_imported(const syntax::Identifier& name, Folder& from);
  Lookup find_bare(const syntax::Identifier& name, Folder& from);
  Folder* top_folder(std::string_view name);
  Walk descend(Parts parts, Folder* top);
  Walk walk(Parts parts, Folder& from);
  void report_missing_member(Parts parts, const Walk& walked);
  void report_unknown(Parts parts, Folder& from);
  std::string advice_for_missing_member(Parts parts, const Walk& walked);
  std::string advice_for_unknown(Parts parts, Folder& from);
  std::string full_name_for(Parts parts, Folder& from);
  Folder* folder_defining(std::string_view name, Folder& root);

  Catalog& catalog_;
  std::size_t unknown_names_ = 0;
  std::unordered_map<const Folder*, Imports> imports_;
};

}  // namespace couplet::library
