#include "compiler/dyad/library/catalog.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/dyad/library/file_system.h"
#include "compiler/dyad/library/project.h"
#include "compiler/dyad/syntax/parse.h"
#include "compiler/support/limits.h"
#include "compiler/support/utf8.h"

namespace couplet::library {
namespace {

/// Whether the file is known to define only names that begin with its own.
bool is_named_after_contents(const Folder& folder, const SourceEntry& file) {
  return folder.is_bundled && file.name[0] >= 'A' && file.name[0] <= 'Z';
}

std::string_view stem(const SourceEntry& file) {
  return std::string_view(file.name).substr(0, file.name.size() - source_extension.size());
}

void report_duplicates(const Folder::Entry& entry, Diagnostics& diags) {
  const syntax::Identifier& first = entry.definition->node->name;
  for (const Definition* duplicate : entry.duplicates) {
    Diagnostic& error =
        diags.error("duplicate-name", duplicate->node->name.span, fmt::format("`{}` is defined twice", first.text));
    error.note(first.span, "the other definition is here")
        .help(duplicate->file == entry.definition->file
                  ? "rename or remove one of them"
                  : "rename one of them: the files of a folder share their names");
  }
}

}  // namespace

Folder& Catalog::add_folder(const Library& library, std::string name, std::string path) {
  return folders_.emplace_back(Folder{{&library, std::move(name)}, std::move(path)});
}

Folder* Catalog::add_library(const std::string& root) {
  std::optional<Library> project = read_project(root, files, diags);
  if (!project) {
    return nullptr;
  }
  const Library& added = libraries_.emplace_back(std::move(*project));
  Folder& folder = add_folder(added, added.name, join_path(root, "dyad"));
  if (!added.name.empty()) roots_.try_emplace(added.name, &folder);
  return &folder;
}

void Catalog::add_bundled_libraries(const std::string& path) {
  bundled_path_ = path;
  bundled_names_ = list_folder(path, diags).folders;
}

Folder& Catalog::add_loose_folder(const std::string& path) {
  return add_folder(libraries_.emplace_back(Library{.root = path}), "", path);
}

Folder& Catalog::add_loose_file(const std::string& path) {
  Folder& folder = add_loose_folder(parent_path(path));
  folder.is_listed = true;
  folder.files.push_back({.name = path, .path = path});
  return folder;
}

Folder* Catalog::library(std::string_view name) {
  if (const auto known = roots_.find(name); known != roots_.end()) {
    return known->second;
  }
  const auto bundled = std::ranges::find(bundled_names_, name);
  if (bundled == bundled_names_.end()) {
    return nullptr;
  }
  const std::string root = join_path(bundled_path_, name);
  Folder* folder = is_library(root) ? add_library(root) : nullptr;
  if (folder != nullptr) {
    folder->is_bundled = true;
  }
  return roots_[*bundled] = folder;
}

std::vector<std::string_view> Catalog::library_names() {
  std::vector<std::string_view> all(bundled_names_.begin(), bundled_names_.end());
  for (const auto& [name, folder] : roots_) {
    all.push_back(name);
  }
  std::ranges::sort(all);
  all.erase(std::ranges::unique(all).begin(), all.end());
  return all;
}

void Catalog::list(Folder& folder) {
  if (std::exchange(folder.is_listed, true)) {
    return;
  }
  if (folder.depth > limits::folder_depth) {
    diags.error("limit", {}, fmt::format("`{}` lies more than {} folders deep", folder.path, limits::folder_depth));
    return;
  }
  const FolderListing listing = list_folder(folder.path, diags);
  folder.files.reserve(listing.sources.size());
  for (const std::string& name : listing.sources) {
    folder.files.push_back({.name = name, .path = join_path(folder.path, name)});
  }
  for (const std::string& name : listing.folders) {
    folder.subfolders.push_back({name});
  }
}

Folder* Catalog::subfolder(Folder& parent, std::string_view name) {
  list(parent);
  const auto found = std::ranges::lower_bound(parent.subfolders, name, std::less{}, &Folder::Subfolder::name);
  if (found == parent.subfolders.end() || found->name != name) {
    return nullptr;
  }
  if (found->folder == nullptr) {
    found->folder = &add_folder(*parent.library, parent.name.empty() ? found->name : parent.name + "." + found->name,
                                join_path(parent.path, name));
    found->folder->depth = parent.depth + 1;
    found->folder->is_bundled = parent.is_bundled;
  }
  return found->folder;
}

void Catalog::read(Folder& folder, SourceEntry& file) {
  if (file.progress != SourceEntry::Progress::listed) {
    return;
  }
  file.source = file.source != nullptr ? file.source : files.load(file.path, diags);
  if (file.source == nullptr) {
    file.progress = SourceEntry::Progress::parsed;
    file.has_errors = true;
    return;
  }
  file.progress = SourceEntry::Progress::read;
  const syntax::Outline outline =
      folder.is_bundled ? syntax::outline_of_margin(file.source->text) : syntax::outline(file.source->text);
  for (const std::string_view name : outline.names) {
    Folder::Entry& entry = folder.entries[name];
    if (entry.file == nullptr) {
      entry.file = &file;
    } else if (entry.file != &file && (entry.other_files.empty() || entry.other_files.back() != &file)) {
      entry.other_files.push_back(&file);
    }
  }
  if (outline.has_imports) {
    parse(folder, file);
  }
}

void Catalog::parse(Folder& folder, SourceEntry& file) {
  read(folder, file);
  if (std::exchange(file.progress, SourceEntry::Progress::parsed) == SourceEntry::Progress::parsed) {
    return;
  }
  const std::size_t errors = diags.error_count();
  file.tree = syntax::parse_file(*file.source, symbols, arena, diags);
  file.has_errors = diags.error_count() > errors;
  for (const syntax::Import& import : file.tree.imports) {
    folder.imports.push_back(&import);
  }
  if (file.has_errors) {
    return;
  }
  file.definitions.reserve(file.tree.definitions.size());
  for (const syntax::Definition& node : file.tree.definitions) {
    const Definition& definition = file.definitions.emplace_back(Definition{&node, &folder, &file.tree});
    Folder::Entry& entry = folder.entries[node.name.text];
    entry.file = entry.file != nullptr ? entry.file : &file;
    if (entry.definition == nullptr) {
      entry.definition = &definition;
    } else {
      entry.duplicates.push_back(&definition);
    }
  }
}

void Catalog::index(Folder& folder) {
  if (std::exchange(folder.is_indexed, true)) {
    return;
  }
  list(folder);
  for (SourceEntry& file : folder.files) {
    if (!is_named_after_contents(folder, file)) {
      read(folder, file);
    }
  }
}

bool Catalog::offers(Folder& folder, std::string_view name) {
  index(folder);
  if (folder.is_bundled) {
    for (SourceEntry& file : folder.files) {
      if (file.progress == SourceEntry::Progress::listed && name.starts_with(stem(file))) {
        read(folder, file);
      }
    }
  }
  return folder.entries.contains(name);
}

Lookup Catalog::find(Folder& folder, std::string_view name) {
  if (!offers(folder, name)) {
    return {};
  }
  Folder::Entry& entry = folder.entries[name];
  parse(folder, *entry.file);
  bool failed = entry.file->has_errors;
  for (SourceEntry* file : entry.other_files) {
    parse(folder, *file);
    failed = failed || file->has_errors;
  }
  if (!entry.duplicates.empty() && !std::exchange(entry.duplicates_reported, true)) {
    report_duplicates(entry, diags);
  }
  if (failed || !entry.duplicates.empty()) {
    return {.failed = true};
  }
  return {entry.definition, entry.definition != nullptr ? 1U : 0U};
}

std::vector<std::string_view> Catalog::names(Folder& folder) {
  list(folder);
  for (SourceEntry& file : folder.files) {
    read(folder, file);
  }
  std::vector<std::string_view> all;
  all.reserve(folder.entries.size());
  for (const auto& [name, entry] : folder.entries) {
    all.push_back(name);
  }
  std::ranges::sort(all);
  return all;
}

bool Catalog::find_hidden_errors(Folder& folder, std::string_view name) {
  index(folder);
  bool found = false;
  for (SourceEntry& file : folder.files) {
    if (file.progress == SourceEntry::Progress::read) {
      const std::string_view text = file.source->text;
      if (text.find(name) == std::string_view::npos && text.find('\0') == std::string_view::npos &&
          valid_utf8_length(text) == text.size()) {
        continue;
      }
      parse(folder, file);
    }
    found = found || file.has_errors;
  }
  return found;
}

}  // namespace couplet::library
