#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "compiler/modelica/classes/class_tree.h"
#include "compiler/modelica/library/class_names.h"

namespace couplet::modelica_doc {

namespace syntax = modelica::syntax;

/// A class with a page.
struct Entry : modelica::NamedClass {
  std::string page;
  const Entry* package = nullptr;
  std::vector<const Entry*> members;  ///< In the library's own order.

  [[nodiscard]] std::string_view name() const { return definition->name.text; }
};

/// The classes of a site, and what their names mean. A name that cannot be resolved is no fault here: it has no link.
class Catalog {
 public:
  /// Takes those that have been opened, and the public classes of all packages among them.
  explicit Catalog(modelica::Libraries& libraries);

  [[nodiscard]] const std::deque<Entry>& entries() const { return entries_; }
  [[nodiscard]] const std::vector<const Entry*>& tops() const { return tops_; }
  [[nodiscard]] std::string_view text(SourceSpan span) const { return libraries_.files().text(span); }

  // Each of these gives null if there is none.
  [[nodiscard]] const Entry* entry_named(std::string_view full_name) const;
  [[nodiscard]] const Entry* entry_of(const modelica::Class* type) const;
  modelica::Class* class_of(const Entry& entry);
  modelica::Class* class_named(const syntax::Reference& name, modelica::Frame* scope);
  /// The class with its bases merged in.
  modelica::Instance* members_of(modelica::Class* type);
  /// With its modifiers applied.
  modelica::Element* resolved(modelica::Element& element);
  const syntax::Expr* binding(modelica::Element& element);
  const syntax::Expr* attribute(modelica::Layers layers, std::string_view name);

  /// The picture that a `modelica://` address names, as a `data:` address. Empty unless it lies inside that library.
  const std::string& picture(std::string_view uri);

 private:
  const Entry& add(const modelica::NamedClass& named, const Entry* package, std::size_t depth);
  template <class Find>
  auto quietly(Find find);

  modelica::Libraries& libraries_;
  Diagnostics ignored_;
  NameTree names_;
  Reporter report_{ignored_, libraries_.files(), names_};
  modelica::ClassTree classes_{libraries_, report_};
  std::deque<Entry> entries_;
  std::vector<const Entry*> tops_;
  std::map<std::string_view, const Entry*> by_name_;
  std::map<const syntax::Class*, const Entry*> by_definition_;
  std::map<std::string, std::string, std::less<>> pictures_;
};

}  // namespace couplet::modelica_doc
