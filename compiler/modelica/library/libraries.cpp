#include "compiler/modelica/library/libraries.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <filesystem>

#include "compiler/modelica/syntax/lexer.h"
#include "compiler/modelica/syntax/parse.h"

namespace couplet::modelica {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view package_file = "package.mo";

/// A clock can be equated and connected, and has no values to tell apart.
constexpr std::string_view predefined_text = R"(
type StateSelect = enumeration(never, avoid, default, prefer, always);
type AssertionLevel = enumeration(warning, error);
type Clock = enumeration(ticking);
)";

bool is_file(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

struct Stored {
  std::string name;  ///< With any version.
  std::string path;
};

/// The classes that a folder holds as files and as folders, by name.
std::vector<Stored> stored_in(const fs::path& folder) {
  std::vector<Stored> found;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    const fs::path& path = entry->path();
    std::string name = path.filename();
    std::error_code ignored;
    if (name.starts_with('.') || name == package_file) continue;
    if (name.ends_with(".mo") && !entry->is_directory(ignored)) {
      found.push_back({path.stem(), path});
    } else if (entry->is_directory(ignored) && is_file(path / package_file)) {
      found.push_back({std::move(name), path / package_file});
    }
  }
  std::ranges::sort(found, {}, &Stored::name);
  return found;
}

/// The folder above, spelt in the manner of the path.
fs::path above(const fs::path& path) {
  const fs::path parent = (path / "..").lexically_normal();
  return parent.has_filename() ? parent : parent.parent_path();
}

std::string_view major_of(std::string_view version) { return version.substr(0, version.find('.')); }

}  // namespace

bool holds_modelica(const std::string& path) {
  return path.ends_with(".mo") || is_file(fs::path(path) / package_file) || !stored_in(path).empty();
}

Libraries::Libraries(std::vector<std::string> folders, SourceFiles& files, Diagnostics& diags,
                     syntax::Annotations annotations)
    : files_(files),
      diags_(diags),
      annotations_(annotations),
      symbols_(syntax::symbols_with_keywords()),
      folders_(std::move(folders)) {}

const syntax::File* Libraries::parse(const std::string& path) {
  const auto [entry, is_new] = parsed_.try_emplace(path);
  if (!is_new && entry->second != nullptr) return entry->second;
  const SourceFile* file = files_.load(path, diags_);
  return entry->second = file != nullptr ? syntax::parse_file(*file, symbols_, arena_, diags_, annotations_) : nullptr;
}

const syntax::File& Libraries::predefined() {
  if (predefined_ == nullptr)
    predefined_ =
        syntax::parse_file(files_.add("predefined types", std::string(predefined_text)), symbols_, arena_, diags_);
  return *predefined_;
}

const syntax::Expr* Libraries::parse_expression(std::string label, std::string text) {
  return syntax::parse_expression(files_.add(std::move(label), std::move(text)), symbols_, arena_, diags_);
}

// What the user names

bool Libraries::open(const std::string& path) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) {
    if (const fs::path top = fs::path(path) / package_file; is_file(top)) return open(top);
    return std::ranges::all_of(stored_in(path), [&](const Stored& stored) { return open(stored.path); });
  }
  const syntax::File* file = parse(path);
  if (file == nullptr) return false;
  if (file->within != nullptr) return open_enclosed(path, *file);
  for (const syntax::Element& element : file->classes) {
    if (add_top_level(element, path) == nullptr) return false;
    opened_.emplace_back(element.name.text);
  }
  return true;
}

bool Libraries::open(const SourceFile& file) {
  const syntax::File* parsed = parsed_[file.path] = syntax::parse_file(file, symbols_, arena_, diags_, annotations_);
  return parsed != nullptr && open(file.path);
}

bool Libraries::open_enclosed(const std::string& path, const syntax::File& file) {
  fs::path root = fs::path(path).filename() == package_file ? above(above(path)) : above(path);
  std::string prefix;
  for (const syntax::Reference::Part& part : file.within->parts) {
    if (!prefix.empty()) root = above(root);
    prefix.append(part.name.text) += '.';
  }
  const std::string_view library = file.within->parts[0].name.text;
  const std::string top = root / package_file;
  const std::size_t errors = diags_.error_count();
  const syntax::File* outer = is_file(top) ? parse(top) : nullptr;
  if (diags_.error_count() > errors) return false;
  if (outer == nullptr || outer->classes.size() != 1 || outer->classes[0].name.text != library) {
    diags_
        .error("no-library", file.within->span,
               fmt::format("this file does not lie in the package `{}`", files_.text(file.within->span)))
        .help("move it to that package's folder, or remove the name after `within`");
    return false;
  }
  for (const syntax::Element& element : file.classes) opened_.push_back(prefix + std::string(element.name.text));
  return top_level_.contains(library) || add_top_level(outer->classes[0], top) != nullptr;
}

// Libraries

const syntax::Element* Libraries::add_top_level(const syntax::Element& element, const std::string& path) {
  const syntax::Element*& entry = top_level_[std::string(element.name.text)];
  if (entry != nullptr) {
    diags_
        .error("duplicate-name", element.name.span, fmt::format("there are two classes called `{}`", element.name.text))
        .note(entry->name.span, "this is the other");
    return nullptr;
  }
  syntax::Element whole = element;
  const bool is_folder = fs::path(path).filename() == package_file;
  if (is_folder) whole.definition = with_stored_members(*element.definition);
  // Libraries that come together, as the parts of the standard library do, lie side by side.
  add_folder(is_folder ? above(above(path)) : above(path));
  if (const syntax::Modification* uses = find_argument(element.definition->annotation, "uses")) {
    for (const syntax::Argument& used : uses->arguments)
      wanted_versions_.try_emplace(used.name.text, find_value(used.modification, "version"));
  }
  return entry = arena_.make(whole);
}

void Libraries::add_folder(const std::string& folder) {
  if (std::ranges::count(folders_, folder) == 0) folders_.push_back(folder);
}

void Libraries::list_candidates() {
  for (; listed_ < folders_.size(); ++listed_) {
    const fs::path folder = folders_[listed_];
    std::vector<Stored> all;
    if (!is_file(folder / package_file) && !is_file(folder)) {
      all = stored_in(folder);
    } else if (const std::string top = is_file(folder) ? folder : folder / package_file;
               const auto* file = parse(top)) {
      for (const syntax::Element& element : file->classes) all.push_back({std::string(element.name.text), top});
    }
    for (const auto& [name, path] : all) {
      const std::size_t space = std::min(name.find(' '), name.size());
      candidates_.emplace(name.substr(0, space), Candidate{name.substr(std::min(space + 1, name.size())), path});
    }
  }
}

const syntax::Element* Libraries::top_level(std::string_view name) {
  const auto known = top_level_.find(name);
  return known != top_level_.end() ? known->second : search(name);
}

// The wanted version comes first, then a library whose folder names none, then the same major version, then the latest.
const syntax::Element* Libraries::search(std::string_view name) {
  list_candidates();
  const auto wish = wanted_versions_.find(name);
  const std::string_view wanted = wish != wanted_versions_.end() && wish->second != nullptr ? wish->second->text : "";
  const auto rank = [&](const Candidate& candidate) {
    const std::string_view version =
        std::string_view(candidate.version).substr(0, candidate.version.find_first_of(" +"));
    return version == wanted ? 3 : version.empty() ? 2 : major_of(version) == major_of(wanted) ? 1 : 0;
  };
  const Candidate* best = nullptr;
  for (auto [at, end] = candidates_.equal_range(name); at != end; ++at) {
    const Candidate& next = at->second;
    if (best == nullptr || rank(next) > rank(*best) ||
        (rank(next) == rank(*best) && strverscmp(next.version.c_str(), best->version.c_str()) > 0))
      best = &next;
  }
  const syntax::File* file = best != nullptr ? parse(best->path) : nullptr;
  if (file == nullptr || file->within != nullptr) return nullptr;
  for (const syntax::Element& element : file->classes) {
    if (element.name.text != name) continue;
    check_version(*element.definition);
    return add_top_level(element, best->path);
  }
  return nullptr;
}

void Libraries::check_version(const syntax::Class& library) {
  const auto wish = wanted_versions_.find(library.name.text);
  const syntax::Expr* found = find_value(library.annotation, "version");
  if (wish == wanted_versions_.end() || wish->second == nullptr || found == nullptr) return;
  if (major_of(found->text) == major_of(wish->second->text)) return;
  diags_
      .warning("library-version", wish->second->span,
               fmt::format("this asks for version {} of `{}`, but only {} is here", wish->second->text,
                           library.name.text, found->text))
      .help("names may have changed, and Couplet converts none; add the right version with -L");
}

std::string Libraries::advice_for_missing(std::string_view name) const {
  constexpr std::string_view placing = "and name the folder that holds it with -L, or in MODELICAPATH";
  if (name == "Modelica" || name == "ModelicaServices" || name == "Complex") {
    return fmt::format("get the Modelica Standard Library from https://github.com/modelica/ModelicaStandardLibrary, {}",
                       placing);
  }
  if (!wanted_versions_.contains(name)) return {};
  return fmt::format("get the library `{}` from its authors (https://modelica.org/libraries lists many), {}", name,
                     placing);
}

// Packages that are folders

const syntax::Class* Libraries::with_stored_members(const syntax::Class& package) {
  const auto kept = [&](const std::string& text) {
    return std::string_view(arena_.copy<char>(text).data(), text.size());
  };
  std::vector<syntax::Element> elements(package.elements.begin(), package.elements.end());
  for (const auto& [name, path] : stored_in(package.folder)) {
    const Symbol symbol = symbols_.intern(name);
    elements.push_back({.kind = syntax::Element::Kind::class_,
                        .name = {symbol, symbols_.text(symbol), package.name.span},
                        .span = package.name.span,
                        .path = kept(path)});
  }
  syntax::Class whole = package;
  whole.elements = arena_.copy<syntax::Element>(elements);
  whole.index = index_elements(whole.elements, arena_);
  return arena_.make(whole);
}

const syntax::Class* Libraries::definition_of(const syntax::Element& element) {
  if (element.definition != nullptr) return element.definition;
  const syntax::Class*& known = stored_[&element];
  const syntax::File* file = known == nullptr ? parse(std::string(element.path)) : nullptr;
  if (file == nullptr) return known;
  if (file->classes.size() != 1 || file->classes[0].name.symbol != element.name.symbol) {
    diags_.error("no-library", file->classes.empty() ? SourceSpan{} : file->classes.back().name.span,
                 fmt::format("`{}` must hold one class, called `{}`", element.path, element.name.text));
    return nullptr;
  }
  const syntax::Class& read = *file->classes[0].definition;
  return known = element.path.ends_with("/package.mo") ? with_stored_members(read) : &read;
}

}  // namespace couplet::modelica
