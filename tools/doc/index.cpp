#include "tools/doc/index.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "compiler/dyad/format/flat_source.h"
#include "compiler/dyad/library/file_system.h"
#include "compiler/dyad/syntax/parse.h"
#include "compiler/dyad/syntax/walk.h"
#include "compiler/support/utf8.h"

namespace couplet::doc {
namespace {

char lower(char c) { return static_cast<char>(std::tolower(static_cast<unsigned char>(c))); }

const Definition* meaning_of(const Entry& from, syntax::List<syntax::Identifier> parts) {
  // These spans lie in the merged text and not in a source file, so no message may point at them.
  std::vector<syntax::Identifier> words;
  for (const syntax::Identifier& part : parts) words.push_back({.text = part.text});
  return from.workspace->lookup(words, *from.definition->scope).definition;
}

/// The definitions that an entry names.
class UseFinder final : public syntax::Walker {
 public:
  explicit UseFinder(const Entry& entry) : entry_(entry) { walk(*entry.flat); }

  std::vector<const Definition*> used;

 private:
  void note(syntax::List<syntax::Identifier> parts) {
    const Definition* found = meaning_of(entry_, parts);
    if (found != nullptr && seen_.insert(found).second) used.push_back(found);
  }
  void visit_name(const syntax::Name& name) override { note(name.parts); }
  void visit_reference(const syntax::Reference& reference) override {
    if (entry_.members.contains(reference.parts[0].name.text)) return;
    std::vector<syntax::Identifier> parts;
    for (const syntax::Reference::Part& part : reference.parts) parts.push_back(part.name);
    note(parts);
  }

  const Entry& entry_;
  std::set<const Definition*> seen_;
};

}  // namespace

bool comes_before(std::string_view a, std::string_view b) {
  return std::ranges::lexicographical_compare(a, b, {}, lower, lower);
}

Section& Index::section_of(const std::string& name) {
  if (const auto known = by_name_.find(name); known != by_name_.end()) return *known->second;
  const std::size_t dot = name.rfind('.');
  Section* parent = dot != std::string::npos && dot > 0 ? &section_of(name.substr(0, dot)) : nullptr;
  Section& section =
      sections_.emplace_back(Section{name, parent != nullptr ? name.substr(dot + 1) : name, pages_.add(name), parent});
  (parent != nullptr ? parent->sections : top_sections_).push_back(&section);
  return *(by_name_[name] = &section);
}

Entry& Index::entry_of(Workspace& workspace, const Definition& definition) {
  Entry*& known = by_definition_[&definition];
  if (known != nullptr) return *known;
  const SourceFile& file = *workspace.files().locate(definition.node->span.begin)->file;
  const std::filesystem::path path = library::real_path(file.path);
  Entry*& same = by_place_[fmt::format("{}:{}", path.string(), definition.node->span.begin - file.begin)];
  if (same == nullptr) {
    const std::string& scope = definition.scope->name;
    Section& section = section_of(scope.empty() ? path.parent_path().filename().string() : scope);
    same = &entries_.emplace_back(Entry{&workspace, &definition, &section});
    same->address =
        same->has_page() ? pages_.add(definition.full_name()) : fmt::format("{}#{}", section.page, same->name());
    section.entries.push_back(same);
  }
  return *(known = same);
}

void Index::read(Entry& entry, Diagnostics& diags) {
  Workspace& workspace = *entry.workspace;
  const Definition& definition = *entry.definition;
  const auto parse = [&](std::string text) {
    Diagnostics faults;
    const SourceFile& source = files_.add("", std::move(text));
    entry.flat_text = source.text;
    entry.flat_file = syntax::parse_file(source, symbols_, arena_, faults);
    return !faults.has_errors();
  };
  std::optional<std::string> merged = format::flat_source(workspace, definition, diags);
  entry.is_merged = merged && parse(std::move(*merged));
  if (!entry.is_merged) parse(format::own_source(definition, workspace.files()));
  entry.flat = &entry.flat_file.definitions.front();
  entry.metadata = format::read_metadata(entry.flat->metadata);
  for (const auto list : {entry.flat->parameters, entry.flat->declarations}) {
    for (const syntax::Declaration& member : list) entry.members.emplace(member.name.text, &member);
  }

  for (const syntax::Declaration& member : definition.node->declarations) {
    if (member.kind != syntax::DeclarationKind::extends) continue;
    if (const Definition* found = workspace.lookup(member.creation->name.parts, *definition.scope).definition) {
      Entry& base = entry_of(workspace, *found);
      entry.bases.push_back(&base);
      base.extended_by.push_back(&entry);
    }
  }
  for (const Definition* used : UseFinder(entry).used) entry_of(workspace, *used).used_by.push_back(&entry);
}

void Index::add(Workspace& workspace, const std::vector<const Definition*>& definitions, Diagnostics& diags) {
  for (const Definition* definition : definitions) {
    for (const Section* section = entry_of(workspace, *definition).section; section != nullptr;
         section = section->parent) {
      by_name_[section->name]->is_asked_for = true;
    }
  }
  for (; entries_read_ < entries_.size(); ++entries_read_) read(entries_[entries_read_], diags);
}

void Index::finish() {
  std::ranges::stable_sort(top_sections_, comes_before, &Section::name);
  for (Section& section : sections_) {
    std::ranges::stable_sort(section.sections, comes_before, &Section::name);
    std::ranges::stable_sort(section.entries, comes_before, &Entry::name);
  }
}

const Entry* Index::find(const Entry& from, syntax::List<syntax::Identifier> parts) const {
  const auto found = by_definition_.find(meaning_of(from, parts));
  return found != by_definition_.end() ? found->second : nullptr;
}

const Entry* Index::type_of(const Entry& owner, const syntax::Declaration& member) const {
  return find(owner, (member.creation != nullptr ? member.creation->name : member.type->name).parts);
}

std::string Index::description(const Entry& owner, SourceSpan item, syntax::Doc doc) const {
  std::string text;
  for (const syntax::String& string : doc) text.append(text.empty() ? "" : "\n\n").append(string.value);
  if (!doc.empty()) return text;
  const syntax::List<SourceSpan> comments = owner.flat_file.comments;
  const SourceSpan above = format::preamble(item, doc, owner.flat_file, files_);
  for (auto comment = std::ranges::lower_bound(comments, above.begin, {}, &SourceSpan::begin);
       comment != comments.end() && comment->begin < above.end; ++comment) {
    text.append(files_.text(*comment).substr(1)).append("\n");
  }
  return text;
}

}  // namespace couplet::doc
