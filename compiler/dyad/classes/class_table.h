#pragma once

#include <deque>
#include <functional>
#include <unordered_map>
#include <vector>

#include "compiler/dyad/classes/class.h"
#include "compiler/flat/reporter.h"

namespace couplet::dyad {

/// All that follows from definitions alone, worked out once for each. Every function may give up; see `Reporter`.
class ClassTable {
 public:
  ClassTable(Workspace& workspace, Reporter& report) : workspace_(workspace), report_(report) {}

  /// `use` is where it is asked for, to report a cycle at.
  const Class& class_of(const Definition& definition, SourceSpan use);
  const Type& type_of(const Definition& definition, SourceSpan use);
  /// Without the attributes and dimensions that follow the name.
  const Type& type_of(const syntax::Type& type, const Namespace& scope);
  const Type& type_of(const Member& member);

  /// `variant` is null for a struct, and for an enum as a whole.
  const RecordClass& record_class(const Definition& definition, const syntax::Variant* variant);

  /// The named arguments of `Part(k = 1)`, where that call is the value of a modification.
  const Modifier& modifier_of(const syntax::Call& call, const Modifier& holder);
  /// Reports the children of `modifier` that are no members of `type`.
  void check_members(const Modifier& modifier, const Class& type);

  /// A lower bound on the members of an instance, at all depths, so that a huge model is refused before it is built.
  std::size_t least_size(const Class& type, std::size_t depth = 0);

  /// For a definition that `is_modelica`.
  std::function<Type(const Definition&, SourceSpan use)> modelica_type;

 private:
  const Definition& resolve(const syntax::Name& name, const Namespace& scope);
  const Type& named_type(const syntax::Name& name, const Namespace& scope);
  Type derive_type(const Definition& definition);
  Class merge(const Definition& definition);
  void inherit(Class& derived, const syntax::Declaration& extends);
  void add_member(Class& type, Member member);
  const Modifier* own_modifier(const syntax::Declaration& declaration, const Namespace& scope);
  void add_children(Modifier& parent, syntax::List<syntax::Modification> modifications);
  void merge_children(Modifier& parent);
  void enter(const Definition& definition, SourceSpan use);
  template <class T, class Make>
  const T& build_once(std::unordered_map<const Definition*, const T*>& built, std::deque<T>& storage,
                      const Definition& definition, SourceSpan use, Make make);

  Workspace& workspace_;
  Reporter& report_;
  std::deque<Class> class_storage_;
  std::deque<Type> type_storage_;
  std::deque<Modifier> modifier_storage_;
  std::unordered_map<const Definition*, const Class*> classes_;  // null for a faulty one, as in the next
  std::unordered_map<const Definition*, const Type*> types_;
  std::unordered_map<const syntax::Name*, const Type*> named_types_;
  std::unordered_map<const syntax::Call*, const Modifier*> call_modifiers_;
  std::unordered_map<const void*, RecordClass> records_;  // by definition or variant
  std::unordered_map<const Class*, std::size_t> least_sizes_;
  std::vector<const Definition*> unfinished_;
};

}  // namespace couplet::dyad
