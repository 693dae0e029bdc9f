#pragma once

#include <deque>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "compiler/dyad/library/workspace.h"
#include "compiler/support/arena.h"

namespace couplet::library {

struct Folder;

/// A `.dyad` file, which is listed, then perhaps read, then perhaps parsed.
struct SourceEntry {
  enum class Progress : std::uint8_t { listed, read, parsed };

  std::string name;
  std::string path;
  Progress progress = Progress::listed;
  bool has_errors = false;
  const SourceFile* source = nullptr;  ///< Once read, if that worked.
  syntax::File tree;
  std::vector<Definition> definitions;
};

/// A namespace, and what is known so far of the files behind it. Every `Namespace` of a workspace is one of these.
struct Folder : Namespace {
  struct Subfolder {
    std::string name;
    Folder* folder = nullptr;  ///< Once entered.
  };
  /// What a name stands for here. The files come from outlines; the definitions are added as those are parsed.
  struct Entry {
    SourceEntry* file = nullptr;
    std::vector<SourceEntry*> other_files;
    const Definition* definition = nullptr;
    std::vector<const Definition*> duplicates;
    bool duplicates_reported = false;
  };

  std::string path;
  std::size_t depth = 0;
  bool is_bundled = false;
  bool is_listed = false;
  bool is_indexed = false;
  std::vector<SourceEntry> files;  ///< Sorted, and fixed once listed; so are the subfolders.
  std::vector<Subfolder> subfolders;
  std::unordered_map<std::string_view, Entry> entries;
  std::vector<const syntax::Import*> imports;  ///< Of the files parsed so far.
};

/// The libraries and their folders, read no further than is asked. It knows where definitions are; which of them a
/// name means from a given place is for `Resolver`.
class Catalog {
 public:
  Catalog(SourceFiles& source_files, Diagnostics& diagnostics) : files(source_files), diags(diagnostics) {}

  /// The root namespace, or null after an error. The first library of a name is the one that the name finds.
  Folder* add_library(const std::string& root);
  /// Each subfolder is a library of that name, unless one was added before it is first sought.
  void add_bundled_libraries(const std::string& path);
  [[nodiscard]] const std::string& bundled_path() const { return bundled_path_; }
  Folder& add_loose_folder(const std::string& path);
  /// A namespace of just this file.
  Folder& add_loose_file(const std::string& path);

  Folder* library(std::string_view name);
  std::vector<std::string_view> library_names();

  void list(Folder& folder);
  Folder* subfolder(Folder& parent, std::string_view name);
  /// Loads the file, unless it has its text already, and enters its outline.
  void read(Folder& folder, SourceEntry& file);
  /// Reads enough of the folder to know its imports.
  void index(Folder& folder);
  /// Whether the outline of one of the folder's files has this name.
  bool offers(Folder& folder, std::string_view name);
  /// Parses the files that may define `name`, and reports duplicates.
  Lookup find(Folder& folder, std::string_view name);
  /// Sorted. Reads all files, but parses only those with imports.
  std::vector<std::string_view> names(Folder& folder);
  void parse(Folder& folder, SourceEntry& file);
  /// Parses the files in which a syntax error could hide `name` from the outline. Returns whether any has errors.
  bool find_hidden_errors(Folder& folder, std::string_view name);

  SourceFiles& files;
  Diagnostics& diags;
  Symbols symbols;
  Arena arena;

 private:
  Folder& add_folder(const Library& library, std::string name, std::string path);

  std::deque<Library> libraries_;
  std::deque<Folder> folders_;
  std::unordered_map<std::string_view, Folder*> roots_;  ///< Null for a bundled library that cannot be read.
  std::string bundled_path_;
  std::vector<std::string> bundled_names_;
};

}  // namespace couplet::library
