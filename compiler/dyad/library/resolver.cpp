#include "compiler/dyad/library/resolver.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "compiler/support/suggest.h"

namespace couplet::library {
namespace {

constexpr std::string_view base_library = "Dyad";

/// The most folders of one library that are searched for a suggestion, since links can make the tree endless.
constexpr std::size_t folders_searched = 256;
/// A suggestion compares every visible name, so only the first few unknown names get one.
constexpr std::size_t names_advised = 100;

constexpr std::string_view hidden_by_errors = "mend the errors above first: one of them may hide it";

constexpr auto built_in_types = std::to_array<std::string_view>({"Real", "Integer", "Boolean", "String"});

constexpr auto foreign_types = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"Float64", "Real"},
    {"Float", "Real"},
    {"float", "Real"},
    {"double", "Real"},
    {"Number", "Real"},
    {"Int", "Integer"},
    {"Int64", "Integer"},
    {"int", "Integer"},
    {"Bool", "Boolean"},
    {"bool", "Boolean"},
    {"str", "String"},
});

bool is_settled(const Lookup& lookup) { return lookup.definition != nullptr || lookup.failed; }

std::string text_of(Resolver::Parts parts) { return syntax::Name{parts}.text(); }

SourceSpan span_of(Resolver::Parts parts) { return {parts.front().span.begin, parts.back().span.end}; }

}  // namespace

Resolver::Imports& Resolver::imports_of(Folder& folder) {
  catalog_.index(folder);
  Imports& imports = imports_[&folder];
  while (imports.count < folder.imports.size()) {
    take_in(*folder.imports[imports.count++], imports);
  }
  return imports;
}

void Resolver::take_in(const syntax::Import& import, Imports& imports) {
  const Parts parts = import.path.parts;
  const Walk walked = descend(parts, top_folder(parts[0].text));
  if (walked.folder == nullptr) {
    const std::string advice = did_you_mean(parts[0].text, catalog_.library_names());
    catalog_.diags.error("unknown-name", parts[0].span, fmt::format("there is no library `{}`", parts[0].text))
        .help(advice.empty() ? "add its folder with `-L` or `COUPLET_PATH`" : advice);
    return;
  }
  const auto bind = [&](std::string_view name, Folder* source) {
    std::vector<Folder*>& sources = imports.named[name];
    if (std::ranges::find(sources, source) == sources.end()) {
      sources.push_back(source);
    }
  };
  if (walked.folder_parts < parts.size()) {
    if (walked.found.failed || (walked.found.parts_used == parts.size() && import.names.empty())) {
      bind(parts.back().text, walked.folder);
    } else if (walked.found.definition != nullptr) {
      catalog_.diags.error("unknown-name", import.span,
                           fmt::format("`{}` is not a folder to import from", walked.found.definition->full_name()));
    } else {
      report_missing_member(parts, walked);
    }
    return;
  }
  for (const syntax::Identifier& name : import.names) {
    if (catalog_.subfolder(*walked.folder, name.text) != nullptr ||
        is_settled(catalog_.find(*walked.folder, name.text))) {
      bind(name.text, walked.folder);
    } else {
      report_missing_member({&name, 1}, {.folder = walked.folder});
    }
  }
  if (import.names.empty() && parts.size() > 1) {
    bind(parts.back().text, descend(parts.first(parts.size() - 1), top_folder(parts[0].text)).folder);
  }
  if (import.names.empty() && import.is_using &&
      std::ranges::find(imports.opened, walked.folder) == imports.opened.end()) {
    imports.opened.push_back(walked.folder);
  }
}

/// An import of this very name takes precedence over imports of whole folders.
std::vector<Folder*> Resolver::import_sources(Folder& from, std::string_view name) {
  const Imports& imports = imports_of(from);
  const auto named = imports.named.find(name);
  return named != imports.named.end() ? named->second : imports.opened;
}

Lookup Resolver::find_imported(const syntax::Identifier& name, Folder& from) {
  Lookup result;
  for (Folder* source : import_sources(from, name.text)) {
    const Lookup found = catalog_.find(*source, name.text);
    if (found.failed) {
      return found;
    }
    if (found.definition != nullptr && result.definition != nullptr) {
      catalog_.diags
          .error("ambiguous-name", name.span,
                 fmt::format("`{}` could mean `{}` or `{}`", name.text, result.definition->full_name(),
                             found.definition->full_name()))
          .help("write the full name");
      return {.failed = true};
    }
    result = found.definition != nullptr ? found : result;
  }
  return result;
}

Lookup Resolver::find_bare(const syntax::Identifier& name, Folder& from) {
  if (const Lookup own = catalog_.find(from, name.text); is_settled(own)) {
    return own;
  }
  if (const Lookup imported = find_imported(name, from); is_settled(imported)) {
    return imported;
  }
  Folder* base = catalog_.library(base_library);
  return base != nullptr ? catalog_.find(*base, name.text) : Lookup{};
}

Folder* Resolver::top_folder(std::string_view name) {
  Folder* root = catalog_.library(name);
  return root == nullptr && loose_root != nullptr ? catalog_.subfolder(*loose_root, name) : root;
}

/// Follows the parts after the first, which led to `top`.
Resolver::Walk Resolver::descend(Parts parts, Folder* top) {
  Walk walked{.folder = top, .folder_parts = 1};
  for (; walked.folder != nullptr && walked.folder_parts < parts.size(); ++walked.folder_parts) {
    const std::string_view part = parts[walked.folder_parts].text;
    Folder* inner = catalog_.subfolder(*walked.folder, part);
    if (inner == nullptr || walked.folder_parts + 1 == parts.size()) {
      walked.found = catalog_.find(*walked.folder, part);
      if (inner == nullptr || is_settled(walked.found)) {
        walked.found.parts_used = walked.found.definition != nullptr ? walked.folder_parts + 1 : 0;
        break;
      }
    }
    walked.folder = inner;
  }
  return walked;
}

Resolver::Walk Resolver::walk(Parts parts, Folder& from) {
  const Lookup bare = find_bare(parts[0], from);
  // Only an enum can be followed by a dot, so a component with the name of a library does not hide that library.
  const bool may_be_folder = bare.definition == nullptr ||
                             (parts.size() > 1 && bare.definition->node->kind != syntax::DefinitionKind::enumeration);
  if (bare.failed || !may_be_folder) {
    return {bare};
  }
  Folder* top = top_folder(parts[0].text);
  if (top == nullptr) {
    for (Folder* source : import_sources(from, parts[0].text)) {
      Folder* inner = catalog_.subfolder(*source, parts[0].text);
      if (inner != nullptr && top != nullptr) {
        catalog_.diags
            .error("ambiguous-name", parts[0].span,
                   fmt::format("`{}` could mean `{}` or `{}`", parts[0].text, top->name, inner->name))
            .help("write the full name");
        return {{.failed = true}};
      }
      top = inner != nullptr ? inner : top;
    }
  }
  return top != nullptr ? descend(parts, top) : Walk{bare};
}

Lookup Resolver::lookup(Parts parts, Folder& from) { return parts.empty() ? Lookup{} : walk(parts, from).found; }

const Definition* Resolver::resolve(Parts parts, Folder& from) {
  const Walk walked = walk(parts, from);
  const Lookup& found = walked.found;
  if (found.failed || found.parts_used == parts.size()) {
    return found.definition;
  }
  if (found.definition != nullptr) {
    const syntax::Identifier& extra = parts[found.parts_used];
    catalog_.diags.error(
        "unknown-name", extra.span,
        fmt::format("the {} `{}` holds no definition `{}`", syntax::keyword(found.definition->node->kind),
                    found.definition->full_name(), extra.text));
  } else if (walked.folder == nullptr) {
    report_unknown(parts, from);
  } else if (walked.folder_parts < parts.size()) {
    report_missing_member(parts, walked);
  } else {
    const std::vector<std::string_view> names = catalog_.names(*walked.folder);
    catalog_.diags
        .error("unknown-name", span_of(parts),
               fmt::format("`{}` is a folder of definitions, and not one of them", text_of(parts)))
        .help(names.empty() ? "" : fmt::format("name one, such as `{}.{}`", walked.folder->name, names[0]));
  }
  return nullptr;
}

/// The nearest to the root, or null.
Folder* Resolver::folder_defining(std::string_view name, Folder& root) {
  std::vector<Folder*> queue{&root};
  for (std::size_t next = 0; next < std::min(queue.size(), folders_searched); ++next) {
    Folder& folder = *queue[next];
    if (catalog_.offers(folder, name)) {
      return &folder;
    }
    for (const Folder::Subfolder& inner : folder.subfolders) {
      queue.push_back(catalog_.subfolder(folder, inner.name));
    }
  }
  return nullptr;
}

void Resolver::report_missing_member(Parts parts, const Walk& walked) {
  const syntax::Identifier& missing = parts[walked.folder_parts];
  const std::string advice = ++unknown_names_ <= names_advised ? advice_for_missing_member(parts, walked) : "";
  catalog_.diags.error("unknown-name", missing.span, fmt::format("`{}` has no `{}`", walked.folder->name, missing.text))
      .help(advice);
}

std::string Resolver::advice_for_missing_member(Parts parts, const Walk& walked) {
  Folder& folder = *walked.folder;
  const syntax::Identifier& missing = parts[walked.folder_parts];
  const bool may_be_hidden = catalog_.find_hidden_errors(folder, missing.text);
  Suggestion suggestion(missing.text);
  for (const std::string_view name : catalog_.names(folder)) {
    suggestion.consider(name);
  }
  for (const Folder::Subfolder& inner : folder.subfolders) {
    suggestion.consider(inner.name);
  }
  std::string advice = suggestion.advice();
  Folder* root = catalog_.library(folder.library->name);
  const Folder* elsewhere = root != nullptr ? folder_defining(parts.back().text, *root) : nullptr;
  if (elsewhere != nullptr && (advice.empty() || &missing == &parts.back())) {
    advice = fmt::format("did you mean `{}.{}`?", elsewhere->name, parts.back().text);
  }
  return advice.empty() && may_be_hidden ? std::string(hidden_by_errors) : advice;
}

/// The full names of up to three definitions like the last part, from the nearest libraries, as a list in words.
std::string Resolver::full_name_for(Parts parts, Folder& from) {
  constexpr std::size_t most = 3;
  Folder* own = from.library->name.empty() ? loose_root : catalog_.library(from.library->name);
  std::vector<Folder*> roots{own};
  for (const std::string_view name : catalog_.library_names()) {
    if (Folder* root = catalog_.library(name); root != own) {
      roots.push_back(root);
    }
  }
  std::string choices;
  std::size_t count = 0;
  for (Folder* root : roots) {
    const Folder* folder = root != nullptr && count < most ? folder_defining(parts.back().text, *root) : nullptr;
    if (folder != nullptr && !folder->name.empty()) {
      choices += fmt::format("{}`{}.{}`", count++ == 0 ? "" : " or ", folder->name, parts.back().text);
    }
  }
  return choices;
}

void Resolver::report_unknown(Parts parts, Folder& from) {
  const syntax::Identifier& first = parts[0];
  const std::string advice = ++unknown_names_ <= names_advised ? advice_for_unknown(parts, from) : "";
  catalog_.diags
      .error("unknown-name", first.span,
             parts.size() > 1 ? fmt::format("there is no library `{}`", first.text)
                              : fmt::format("`{}` is not defined", first.text))
      .help(advice);
}

std::string Resolver::advice_for_unknown(Parts parts, Folder& from) {
  const syntax::Identifier& first = parts[0];
  const bool may_be_hidden = catalog_.find_hidden_errors(from, first.text);
  Suggestion suggestion(first.text);
  for (const std::string_view name : parts.size() > 1 ? catalog_.library_names() : visible_names(from)) {
    suggestion.consider(name);
  }
  for (const std::string_view name : built_in_types) {
    suggestion.consider(name);
  }
  std::string advice = suggestion.advice();
  if (const auto foreign = std::ranges::find(foreign_types, first.text, [](const auto& pair) { return pair.first; });
      foreign != foreign_types.end()) {
    advice = fmt::format("write `{}`", foreign->second);
  } else if (parts.size() == 1 || advice.empty()) {
    if (const std::string choices = full_name_for(parts, from); !choices.empty()) {
      advice = parts.size() == 1 ? "write its full name: " + choices
                                 : fmt::format("add the library's folder with `-L`, or write {}", choices);
    }
  }
  if (!advice.empty() || may_be_hidden) {
    return advice.empty() ? std::string(hidden_by_errors) : advice;
  }
  if (catalog_.library(base_library) == nullptr) {
    return "the standard libraries were not found; give their folder, `stdlib`, with `-L`";
  }
  if (parts.size() > 1) {
    return "add the library's folder with `-L` or `COUPLET_PATH`";
  }
  const bool is_loose_file = from.library->name.empty() && loose_root == nullptr;
  return is_loose_file ? "a file outside a library sees no other file; if it is defined beside this one, give their "
                         "folder as the path"
                       : "";
}

std::vector<std::string_view> Resolver::visible_names(Folder& from) {
  std::vector<std::string_view> all = catalog_.names(from);
  const auto add = [&](const std::vector<std::string_view>& names) {
    all.insert(all.end(), names.begin(), names.end());
  };
  const Imports& imports = imports_of(from);
  const auto own_count = static_cast<std::ptrdiff_t>(all.size());
  for (const auto& [name, sources] : imports.named) {
    all.push_back(name);
  }
  std::sort(all.begin() + own_count, all.end());
  for (Folder* opened : imports.opened) {
    add(catalog_.names(*opened));
  }
  if (Folder* base = catalog_.library(base_library)) {
    add(catalog_.names(*base));
  }
  return all;
}

}  // namespace couplet::library
