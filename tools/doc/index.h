#pragma once

#include <deque>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "compiler/dyad/format/json_text.h"
#include "compiler/dyad/library/workspace.h"
#include "compiler/support/arena.h"
#include "tools/doc/site_folder.h"

namespace couplet::doc {

struct Entry;

/// A library, a folder of one, or the folder of some files outside any library.
struct Section {
  std::string name;   ///< `Plant.Wet`
  std::string title;  ///< `Wet`
  std::string page;
  const Section* parent = nullptr;
  std::vector<const Section*> sections;  ///< This and the next are in alphabetical order.
  std::vector<const Entry*> entries;
  bool is_asked_for = false;  ///< Otherwise it holds only what other sections use.
};

/// A definition in the site.
struct Entry {
  Workspace* workspace = nullptr;
  const Definition* definition = nullptr;
  const Section* section = nullptr;
  std::string address;  ///< Its page; for a type, its place in the page of its section.

  /// The definition with its bases merged in, parsed from `flat_text`, which lies in `Index::files`.
  /// Its names mean the same as in `definition`.
  const syntax::Definition* flat = nullptr;
  syntax::File flat_file;
  std::string_view flat_text;
  bool is_merged = true;  ///< False if a base is unknown or faulty; `flat` is then the definition as it is written.
  format::JsonText metadata;
  std::unordered_map<std::string_view, const syntax::Declaration*> members;

  std::vector<const Entry*> bases;
  std::vector<const Entry*> extended_by;
  std::vector<const Entry*> used_by;

  [[nodiscard]] std::string_view name() const { return definition->node->name.text; }
  [[nodiscard]] syntax::DefinitionKind kind() const { return definition->node->kind; }
  [[nodiscard]] bool is_connector() const {
    return kind() == syntax::DefinitionKind::connector || kind() == syntax::DefinitionKind::scalar_connector;
  }
  [[nodiscard]] bool has_page() const { return kind() != syntax::DefinitionKind::type; }
};

/// What a site holds: the definitions that were asked for and all that they use, so that every link works.
class Index {
 public:
  /// A definition that two workspaces share counts once. Faults in merging its bases go to `diags`.
  void add(Workspace& workspace, const std::vector<const Definition*>& definitions, Diagnostics& diags);
  /// Call it after the last `add`.
  void finish();

  [[nodiscard]] const std::deque<Entry>& entries() const { return entries_; }
  [[nodiscard]] const std::deque<Section>& sections() const { return sections_; }
  [[nodiscard]] const std::vector<const Section*>& top_sections() const { return top_sections_; }
  [[nodiscard]] const SourceFiles& files() const { return files_; }

  /// What the start of a dotted name means in an entry; null if it is unknown or built in.
  [[nodiscard]] const Entry* find(const Entry& from, syntax::List<syntax::Identifier> parts) const;
  /// The component, connector or type of a member.
  [[nodiscard]] const Entry* type_of(const Entry& owner, const syntax::Declaration& member) const;
  /// The doc strings of an item of `owner.flat` or, if it has none, the comments just above it.
  [[nodiscard]] std::string description(const Entry& owner, SourceSpan item, syntax::Doc doc) const;
  [[nodiscard]] std::string description(const Entry& entry) const {
    return description(entry, entry.flat->span, entry.flat->doc);
  }

 private:
  Entry& entry_of(Workspace& workspace, const Definition& definition);
  Section& section_of(const std::string& name);
  void read(Entry& entry, Diagnostics& diags);

  std::deque<Entry> entries_;
  std::deque<Section> sections_;
  std::vector<const Section*> top_sections_;
  std::unordered_map<const Definition*, Entry*> by_definition_;
  std::map<std::string, Entry*> by_place_;
  std::map<std::string, Section*> by_name_;
  PageNames pages_;
  std::size_t entries_read_ = 0;
  SourceFiles files_;
  Symbols symbols_;
  Arena arena_;
};

/// Alphabetical, whatever the case.
[[nodiscard]] bool comes_before(std::string_view a, std::string_view b);

}  // namespace couplet::doc
