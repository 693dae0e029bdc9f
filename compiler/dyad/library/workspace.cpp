#include "compiler/dyad/library/workspace.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

#include "compiler/dyad/library/catalog.h"
#include "compiler/dyad/library/file_system.h"
#include "compiler/dyad/library/modelica_sources.h"
#include "compiler/dyad/library/parameter_file.h"
#include "compiler/dyad/library/resolver.h"
#include "compiler/dyad/syntax/parse.h"
#include "compiler/support/suggest.h"

namespace couplet {

using library::Folder;
using library::SourceEntry;

namespace {

constexpr std::size_t choices_shown = 10;

/// Namespaces are handed out as constants only to keep callers from changing them.
Folder& folder_of(const Namespace& scope) { return static_cast<Folder&>(const_cast<Namespace&>(scope)); }

std::string qualified(const Namespace& scope, std::string_view name) {
  return scope.name.empty() ? std::string(name) : fmt::format("{}.{}", scope.name, name);
}

std::string listed(const std::vector<std::string>& names) {
  std::string text;
  for (std::size_t i = 0; i < std::min(names.size(), choices_shown); ++i) {
    text += fmt::format("{}`{}`", i == 0 ? "" : ", ", names[i]);
  }
  return names.size() > choices_shown ? fmt::format("{} and {} more", text, names.size() - choices_shown) : text;
}

std::vector<syntax::Identifier> split_at_dots(std::string_view name) {
  std::vector<syntax::Identifier> parts;
  for (std::size_t begin = 0; begin <= name.size(); begin += parts.back().text.size() + 1) {
    parts.push_back({.text = name.substr(begin, name.find('.', begin) - begin)});
  }
  return parts;
}

}  // namespace

std::string Definition::full_name() const { return qualified(*scope, node->name.text); }

struct Workspace::State {
  /// One of the files that the user has named, directly or by their folder.
  struct Member {
    Folder* folder;
    SourceEntry* file;
  };

  State(SourceFiles& files, Diagnostics& diags) : catalog(files, diags), modelica(files, diags) {}

  void open_path();
  void open_text(const SourceFile& file);
  bool open_inside_library(const library::PlaceInLibrary& place);
  void add_tree(Folder& top);
  void add_library_path(const std::string& folder);
  std::vector<Member> members_defining(std::string_view name);
  void report_no_match(std::string_view name, std::string_view last_part);

  library::Catalog catalog;
  library::Resolver resolver{catalog};
  library::ModelicaSources modelica;
  std::string path;
  Folder* home = nullptr;  ///< Where a name from the command line is resolved.
  std::vector<Member> members;
  std::unordered_map<std::string, const SourceFile*> data_files;
  std::unordered_map<const SourceFile*, std::optional<syntax::List<syntax::Modification>>> parameter_files;
  std::unordered_set<const Definition*> used;  ///< Empty unless uses are being followed.
};

void Workspace::State::open_path() {
  const auto place = library::enclosing_library(path);
  if (place && open_inside_library(*place)) {
    return;
  }
  if (library::is_folder(path)) {
    home = resolver.loose_root = &catalog.add_loose_folder(path);
    add_tree(*home);
  } else {
    home = &catalog.add_loose_file(path);
    members.push_back({home, home->files.data()});
  }
}

void Workspace::State::open_text(const SourceFile& file) {
  home = &catalog.add_loose_file(path);
  home->files[0].source = &file;
  members.push_back({home, home->files.data()});
}

/// Returns false if the path is not among the library's sources; it can then still use the library by name.
bool Workspace::State::open_inside_library(const library::PlaceInLibrary& place) {
  Folder* folder = catalog.add_library(place.root);
  if (folder == nullptr) {
    return true;
  }
  if (folder->library->name.empty() || (!place.steps.empty() && place.steps[0] != "dyad")) {
    return false;
  }
  for (std::size_t i = 1; i < place.steps.size(); ++i) {
    if (Folder* inner = catalog.subfolder(*folder, place.steps[i])) {
      folder = inner;
      continue;
    }
    const auto file = std::ranges::find(folder->files, place.steps[i], &SourceEntry::name);
    if (file == folder->files.end()) {
      return false;
    }
    file->path = path;
    home = folder;
    members.push_back({folder, &*file});
    return true;
  }
  home = folder;
  add_tree(*folder);
  return true;
}

/// A library among loose files stays a library. A folder that links lead to twice is taken once.
void Workspace::State::add_tree(Folder& top) {
  std::unordered_set<std::string> seen;
  for (std::vector<Folder*> pending{&top}; !pending.empty();) {
    Folder* folder = pending.back();
    pending.pop_back();
    if (!seen.insert(library::real_path(folder->path)).second) {
      continue;
    }
    if (folder->library->name.empty() && library::is_library(folder->path)) {
      Folder* root = catalog.add_library(folder->path);
      if (root == nullptr) continue;
      if (!root->library->name.empty()) {
        pending.push_back(root);
        continue;
      }
    }
    catalog.list(*folder);
    for (SourceEntry& file : folder->files) {
      members.push_back({folder, &file});
    }
    for (std::size_t i = folder->subfolders.size(); i-- > 0;) {
      pending.push_back(catalog.subfolder(*folder, folder->subfolders[i].name));
    }
  }
}

void Workspace::State::add_library_path(const std::string& folder) {
  if (library::is_library(folder)) {
    if (const Folder* root = catalog.add_library(folder); root != nullptr && root->library->name.empty()) {
      catalog.diags.error("project", {}, fmt::format("the library `{}` has no name", folder))
          .help(R"(begin its `Project.toml` with a line such as `name = "Plant"`)");
    }
    return;
  }
  if (folder.ends_with(".mo") && library::exists(folder)) return;
  const std::size_t errors = catalog.diags.error_count();
  bool found = false;
  for (const std::string& name : library::list_folder(folder, catalog.diags).folders) {
    if (const std::string root = library::join_path(folder, name); library::is_library(root)) {
      catalog.add_library(root);
      found = true;
    }
  }
  if (!found && catalog.diags.error_count() == errors && !modelica::holds_modelica(folder)) {
    catalog.diags.error("no-library", {}, fmt::format("`{}` is not a library, and holds none", folder))
        .help("a library is a folder with `Project.toml` and `dyad/` in it, or with `package.mo`");
  }
}

Workspace::Workspace(std::unique_ptr<State> state) : state_(std::move(state)) {}
Workspace::Workspace(Workspace&& other) noexcept = default;
Workspace& Workspace::operator=(Workspace&& other) noexcept = default;
Workspace::~Workspace() = default;

std::optional<Workspace> Workspace::open(const WorkspaceOptions& options, SourceFiles& files, Diagnostics& diags) {
  const std::size_t errors = diags.error_count();
  auto state = std::make_unique<State>(files, diags);
  state->path = options.path;
  const auto given = std::ranges::find(files.all(), options.path, &SourceFile::path);
  library::ModelicaSources& modelica = state->modelica;
  modelica.folders = options.library_paths;
  modelica.folders.insert(modelica.folders.end(), options.modelica_paths.begin(), options.modelica_paths.end());
  const bool is_folder = library::is_folder(options.path);
  modelica.is_opened =
      is_folder ? library::exists(library::join_path(options.path, "package.mo")) : options.path.ends_with(".mo");
  if (!modelica.is_opened) {
    given != files.all().end() ? state->open_text(*given) : state->open_path();
    modelica.is_opened = state->members.empty() && is_folder && modelica::holds_modelica(options.path);
    modelica.folders.push_back(is_folder ? options.path : library::parent_path(options.path));
  }
  if (!options.bundled_libraries.empty())
    modelica.folders.push_back(library::join_path(options.bundled_libraries, "Adapters.mo"));
  if (modelica.is_opened) {
    given != files.all().end() ? modelica.libraries().open(*given) : modelica.libraries().open(options.path);
  } else if (state->members.size() == 1) {
    state->catalog.read(*state->members[0].folder, *state->members[0].file);
  } else if (state->members.empty() && diags.error_count() == errors) {
    diags.error("no-sources", {}, fmt::format("`{}` holds no `.dyad` or `.mo` file", options.path));
  }
  for (const std::string& folder : options.library_paths) {
    state->add_library_path(folder);
  }
  if (!options.bundled_libraries.empty()) {
    state->catalog.add_bundled_libraries(options.bundled_libraries);
  }
  if (diags.error_count() > errors) {
    return std::nullopt;
  }
  return Workspace(std::move(state));
}

Workspace Workspace::of_text(std::string label, std::string text, const std::string& bundled_libraries,
                             SourceFiles& files, Diagnostics& diags) {
  auto state = std::make_unique<State>(files, diags);
  state->path = label;
  state->open_text(files.add(std::move(label), std::move(text)));
  if (!bundled_libraries.empty()) {
    state->catalog.add_bundled_libraries(bundled_libraries);
  }
  return Workspace(std::move(state));
}

bool Workspace::is_modelica() const { return state_->modelica.is_opened; }
modelica::Libraries& Workspace::modelica() { return state_->modelica.libraries(); }

const Definition* Workspace::modelica_definition(syntax::List<syntax::Identifier> parts) {
  return state_->modelica.definition_for(parts);
}

std::vector<const Definition*> Workspace::definitions_in(const Definition& outer) {
  if (outer.modelica_class == nullptr) return {&outer};
  return state_->modelica.definitions_for(classes_in(modelica(), {outer.full_name(), outer.modelica_class}));
}

std::size_t Workspace::check_syntax() {
  if (is_modelica()) {
    std::ignore = opened_classes(modelica());
    return std::ranges::count_if(files().all(), [](const SourceFile& file) { return file.path.ends_with(".mo"); });
  }
  for (const auto [folder, file] : state_->members) {
    state_->catalog.parse(*folder, *file);
  }
  return state_->members.size();
}

std::vector<const Definition*> Workspace::definitions() {
  if (is_modelica()) return state_->modelica.definitions_for(opened_classes(modelica()));
  check_syntax();
  std::vector<const Definition*> all;
  for (const auto [folder, file] : state_->members) {
    state_->resolver.check_imports(*folder);
    for (const Definition& definition : file->definitions) {
      if (state_->catalog.find(*folder, definition.node->name.text).definition == &definition) {
        all.push_back(&definition);
      }
    }
  }
  return all;
}

/// One for each folder in which a file of the path may define the name.
std::vector<Workspace::State::Member> Workspace::State::members_defining(std::string_view name) {
  std::vector<Member> found;
  for (const auto [folder, file] : members) {
    if ((found.empty() || found.back().folder != folder) && catalog.offers(*folder, name)) {
      const Folder::Entry& entry = folder->entries[name];
      if (entry.file == file || std::ranges::find(entry.other_files, file) != entry.other_files.end()) {
        found.push_back({folder, file});
      }
    }
  }
  return found;
}

void Workspace::State::report_no_match(std::string_view name, std::string_view last_part) {
  Suggestion suggestion(last_part);
  std::vector<std::string> choices;
  std::string advice;
  bool may_be_hidden = false;
  const Folder* last_folder = nullptr;
  for (const auto [folder, file] : members) {
    if (std::exchange(last_folder, folder) != folder) {
      may_be_hidden = catalog.find_hidden_errors(*folder, last_part) || may_be_hidden;
    }
    if (file->source == nullptr) {
      continue;
    }
    for (const std::string_view defined : syntax::outline(file->source->text).names) {
      suggestion.consider(defined);
      choices.emplace_back(defined);
      advice = defined == last_part ? fmt::format("did you mean `{}`?", qualified(*folder, defined)) : advice;
    }
  }
  advice = advice.empty() ? suggestion.advice() : advice;
  if (advice.empty() && (may_be_hidden || !choices.empty())) {
    advice = may_be_hidden ? "mend the errors above first: one of them may hide it" : "it defines " + listed(choices);
  }
  catalog.diags.error("unknown-name", {}, fmt::format("`{}` does not define `{}`", path, name)).help(advice);
}

const Definition* Workspace::select(std::string_view name) {
  State& state = *state_;
  if (is_modelica()) {
    const auto found = select_class(modelica(), std::string(name), state.catalog.diags);
    return found ? &state.modelica.definition_for(*found) : nullptr;
  }
  if (state.members.size() == 1) {
    check_syntax();
    if (state.members[0].file->has_errors) {
      return nullptr;
    }
  }
  const std::vector<syntax::Identifier> parts = split_at_dots(name);
  const std::string_view last_part = parts.back().text;
  std::vector<std::string> matches;
  Folder* match = nullptr;
  for (const auto [folder, file] : state.members_defining(last_part)) {
    const std::string full_name = qualified(*folder, last_part);
    if (full_name == name) {
      return state.catalog.find(*folder, last_part).definition;
    }
    if (full_name.ends_with(fmt::format(".{}", name))) {
      matches.push_back(full_name);
      match = folder;
    }
  }
  if (matches.size() > 1) {
    state.catalog.diags.error("ambiguous-name", {}, fmt::format("`{}` could mean several definitions", name))
        .help("choose among " + listed(matches));
    return nullptr;
  }
  if (match != nullptr) {
    if (const Lookup found = state.catalog.find(*match, last_part); found.definition != nullptr || found.failed) {
      return found.definition;
    }
  }
  const Lookup outside = state.resolver.lookup(parts, *state.home);
  if (outside.failed || outside.definition != nullptr ||
      (parts.size() > 1 && state.catalog.library(parts[0].text) != nullptr)) {
    return outside.failed ? nullptr : state.resolver.resolve(parts, *state.home);
  }
  state.report_no_match(name, last_part);
  return nullptr;
}

Lookup Workspace::lookup(syntax::List<syntax::Identifier> parts, const Namespace& from) {
  const Lookup found = state_->resolver.lookup(parts, folder_of(from));
  if (!state_->used.empty()) state_->used.insert(found.definition);
  return found;
}

const Definition* Workspace::resolve(const syntax::Name& name, const Namespace& from) {
  const Definition* found = state_->resolver.resolve(name.parts, folder_of(from));
  if (!state_->used.empty()) state_->used.insert(found);
  return found;
}

void Workspace::follow_uses(const Definition& root) { state_->used = {&root}; }

bool Workspace::is_unused(SourceSpan span) const {
  return !state_->used.empty() && std::ranges::none_of(state_->used, [&](const Definition* used) {
    return used != nullptr && span.begin >= used->node->span.begin && span.end <= used->node->span.end;
  });
}

std::vector<std::string_view> Workspace::visible_names(const Namespace& from) {
  return state_->resolver.visible_names(folder_of(from));
}

bool Workspace::is_bundled(SourceSpan span) const {
  const std::string& folder = state_->catalog.bundled_path();
  const std::optional<SourceLocation> location = files().locate(span.begin);
  return location && !folder.empty() && location->file->path.starts_with(library::join_path(folder, ""));
}

const Library* Workspace::library(std::string_view name) {
  const Folder* root = state_->catalog.library(name);
  return root != nullptr ? root->library : nullptr;
}

const SourceFile* Workspace::load_data(const std::string& path, Diagnostics& diags) {
  const SourceFile*& file = state_->data_files[path];
  if (file == nullptr) {
    file = state_->catalog.files.load(path, diags);
  }
  return file;
}

std::optional<syntax::List<syntax::Modification>> Workspace::read_modifications(const SourceFile& file) {
  const auto [known, is_new] = state_->parameter_files.try_emplace(&file);
  if (!is_new) return known->second;
  library::Catalog& catalog = state_->catalog;
  const std::size_t errors = catalog.diags.error_count();
  if (std::optional<std::string> text = library::modifications_in(file, catalog.diags)) {
    const auto read = syntax::parse_modifications(catalog.files.add(file.path, std::move(*text)), catalog.symbols,
                                                  catalog.arena, catalog.diags);
    if (catalog.diags.error_count() == errors) known->second = read;
  }
  return known->second;
}

const syntax::Expr* Workspace::parse_expression(std::string label, std::string text) {
  library::Catalog& catalog = state_->catalog;
  return syntax::parse_expression(catalog.files.add(std::move(label), std::move(text)), catalog.symbols, catalog.arena,
                                  catalog.diags);
}

Symbols& Workspace::symbols() { return state_->catalog.symbols; }

const SourceFiles& Workspace::files() const { return state_->catalog.files; }

}  // namespace couplet
