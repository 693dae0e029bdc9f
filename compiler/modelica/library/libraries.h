#pragma once

#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "compiler/modelica/syntax/tree.h"
#include "compiler/support/diagnostics.h"
#include "compiler/support/source_files.h"

namespace couplet::modelica {

/// Whether the path is a `.mo` file, a package's folder, or a folder that holds either.
[[nodiscard]] bool holds_modelica(const std::string& path);

/// The Modelica files that the user has named, and the libraries that they can see. A file is read when a name in it is
/// first needed. All that it returns lives as long as it does.
class Libraries {
 public:
  /// Each of `folders` is a library or holds some. The first library of a name wins, unless `uses` asks for another.
  Libraries(std::vector<std::string> folders, SourceFiles& files, Diagnostics& diags,
            syntax::Annotations annotations = syntax::Annotations::for_simulation);

  /// Returns false after an error. A file inside a package brings in that package.
  bool open(const std::string& path);
  bool open(const SourceFile& file);
  /// The full names of the classes that have been opened.
  [[nodiscard]] const std::vector<std::string>& opened() const { return opened_; }

  /// Null if there is none of that name.
  const syntax::Element* top_level(std::string_view name);
  /// Reads its file, if it has one of its own. Null after an error.
  const syntax::Class* definition_of(const syntax::Element& element);
  /// For a name that is no library here: where to get it, if it is known to be one. Otherwise empty.
  [[nodiscard]] std::string advice_for_missing(std::string_view name) const;
  /// `StateSelect` and the like.
  const syntax::File& predefined();

  /// Parses text from the command line as a file called `label`. Null after an error.
  const syntax::Expr* parse_expression(std::string label, std::string text);

  [[nodiscard]] const std::vector<std::string>& folders() const { return folders_; }
  Symbols& symbols() { return symbols_; }
  [[nodiscard]] const SourceFiles& files() const { return files_; }

 private:
  struct Candidate {
    std::string version;  ///< As the name of its folder has it.
    std::string path;     ///< Of its top file.
  };

  const syntax::File* parse(const std::string& path);
  bool open_enclosed(const std::string& path, const syntax::File& file);
  const syntax::Element* add_top_level(const syntax::Element& element, const std::string& path);
  const syntax::Class* with_stored_members(const syntax::Class& package);
  const syntax::Element* search(std::string_view name);
  void list_candidates();
  void add_folder(const std::string& folder);
  void check_version(const syntax::Class& library);

  SourceFiles& files_;
  Diagnostics& diags_;
  syntax::Annotations annotations_;
  Symbols symbols_;
  Arena arena_;
  std::vector<std::string> folders_;
  std::size_t listed_ = 0;  // of the folders
  std::multimap<std::string, Candidate, std::less<>> candidates_;
  std::map<std::string, const syntax::Element*, std::less<>> top_level_;
  std::map<std::string_view, const syntax::Expr*> wanted_versions_;
  std::unordered_map<std::string, const syntax::File*> parsed_;
  std::unordered_map<const syntax::Element*, const syntax::Class*> stored_;
  std::vector<std::string> opened_;
  const syntax::File* predefined_ = nullptr;
};

}  // namespace couplet::modelica
