#pragma once

#include <array>
#include <deque>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "compiler/build/values/pool.h"
#include "compiler/flat/reporter.h"
#include "compiler/modelica/classes/instance.h"
#include "compiler/modelica/library/libraries.h"

namespace couplet::modelica {

/// Looks names up, applies redeclarations, and merges classes with their bases. It evaluates no expression.
///
/// Unlike a definition in Dyad, a class means something else in each instance that redeclares a part of it. So classes
/// are elements of instances, and only those in unmodified packages are shared.
class ClassTree {
 public:
  struct Found {
    Element* element = nullptr;
    bool is_enclosing = false;  ///< It is in a class around the one that names it.
  };

  ClassTree(Libraries& libraries, Reporter& report);

  // lookup.cpp
  /// The element that a name begins with, if any. It is not resolved.
  Found lookup(const syntax::Identifier& name, Frame* scope, bool is_global = false);
  /// Among its own and its inherited elements.
  [[nodiscard]] static Element* find(const Frame& frame, Symbol symbol);
  /// Reports a member that is absent or protected.
  Element& member(Instance& instance, const syntax::Identifier& name);
  Class& class_named(const syntax::Reference& name, Frame* scope);
  /// By its full name; null if there is none.
  Element* element_named(std::string_view name);
  /// Resolves it, and goes from an `outer` to its `inner`.
  Element& visible(Element& element);
  [[noreturn]] void fail_at_unknown(const syntax::Identifier& name, Frame* scope);
  [[nodiscard]] static std::string full_name(const Class& type);

  // elements.cpp
  Element& resolve(Element& element) {
    if (element.resolution != Progress::ready) resolve_now(element);
    return element;
  }
  /// What the layers of a variable set on one of its attributes; empty if nothing does.
  Layer attribute(Layers layers, std::string_view name);
  /// The outermost layer with a value, or null. Reports one that changes what is final.
  const Layer* binding(const Element& element);

  // instances.cpp
  /// Its elements are not yet resolved.
  Instance& instantiate(Class& type, Layers layers, Instance* parent, Element* element, SourceSpan use);
  /// The instance in which the class's names are looked up.
  Instance& prototype(Class& type, SourceSpan use);
  /// A new element that is not written in the instance's class.
  Element& add_element(const syntax::Element& written, Frame& frame);
  Class& clock();
  [[nodiscard]] bool is_clock(const Class* type) const {
    return type != nullptr && type->enumeration == libraries_.predefined().classes.back().definition;
  }
  Class& predefined(Base base) { return predefined_[static_cast<std::size_t>(base)]; }

  // subtypes.cpp
  /// Checks the redeclarations so far against their constraining types.
  void check_constraints();
  /// Why `given` cannot stand for `wanted`; empty if it can.
  std::string why_no_subtype(Class& given, Class& wanted, SourceSpan use);

  Layers keep(const std::vector<Layer>& layers) { return copy<Layer>(layers); }
  template <class T>
  const T* make(const T& value) {
    return pool_.make(value);
  }
  Libraries& libraries() { return libraries_; }

  /// The components that have been added to the model since an `outer` had no `inner`.
  std::vector<Element*> automatic_inners;

 private:
  struct Constraint {
    const syntax::Element* given;
    Class* given_type;
    const syntax::Element* constraining;
    Frame* scope;
  };
  class Resolution;

  template <class T>
  std::span<T> copy(const std::vector<T>& values) {
    const std::span<T> result = pool_.allocate<T>(values.size());
    std::ranges::copy(values, result.begin());
    return result;
  }
  [[nodiscard]] Temporarily<std::size_t> descend(SourceSpan span);

  // lookup.cpp
  Element* global(const syntax::Identifier& name);
  Element* predefined_element(const syntax::Identifier& name);
  Element* imported(const Frame& frame, const syntax::Identifier& name);
  Element& follow(Element& first, const syntax::Reference& name);
  Element& inner_of(Element& outer);
  Element& automatic_inner(Element& outer);

  // elements.cpp
  void resolve_now(Element& element);
  std::vector<Layer> layers_of(const Element& element);
  Class& new_class(const syntax::Element& declaration, Frame* scope, Layers layers, Class* replaced);
  void follow_short_definition(Class& type);
  void find_predefined_base(Class& type);
  void check_final(const Layer& change, const Layer& inner);

  // instances.cpp
  Frame& add_frame(Instance& instance, Class& body, Layers layers, bool is_protected);
  bool are_alike(Element& first, Element& second);
  void merge_duplicates(Frame& frame);
  void add_bases(Frame& frame, Class& body);
  Frame* add_base(Frame& frame, const syntax::Element& clause, Class& base);
  Class& base_named(const syntax::Element& clause, Frame& frame);
  void check_modified_names(const Layer& layer, Frame& frame);
  void list_components(Frame& frame);

  Libraries& libraries_;
  Reporter& report_;
  build::Pool pool_;
  std::deque<Instance> instances_;
  std::array<Class, 6> predefined_;
  std::array<syntax::Element, 6> predefined_declarations_;
  std::unordered_map<Symbol, Element*> globals_;
  std::unordered_map<Symbol, Element*> predefined_elements_;
  std::set<const syntax::Class*> checked_;
  std::vector<Constraint> constraints_;
  std::set<std::array<const void*, 3>> known_constraints_;
  std::size_t depth_ = 0;
};

/// What has been given up with no error is tried anew when it is next needed, since only some readers make it one.
[[nodiscard]] inline Progress after_failure(const Reporter& report) {
  return report.has_errors() && !report.unresolved() ? Progress::failed : Progress::waiting;
}
/// "Real", "`Start`"
[[nodiscard]] std::string type_text(Base base, const Class* type);
[[nodiscard]] bool have_same_literals(const syntax::Class& a, const syntax::Class& b);

}  // namespace couplet::modelica
