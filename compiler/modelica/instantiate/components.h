#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "compiler/build/model_builder.h"
#include "compiler/modelica/instantiate/typed.h"

namespace couplet::modelica {

class Evaluator;

/// A value from outside the model, as `--set` gives it.
struct Setting {
  Layer layer;
  bool is_start = false;  ///< Of a variable.
  bool is_used = false;
};

/// Gives components their sizes and values, each when it is first needed.
///
/// A Real parameter stays a leaf of the graph, so that it can be varied with no new compilation. If its value then
/// decides the structure, it is *frozen*: the flat model marks it as final. All other parameters are constants at once.
class Components {
 public:
  Components(build::ModelBuilder& builder, ClassTree& classes, Evaluator& evaluator)
      : build_(builder), report_(builder.report), algebra_(builder.algebra), classes_(classes), evaluator_(evaluator) {}

  /// An instance that no Modelica class declares.
  Instance& create_top(Class& type, Layers layers, NameId name, SourceSpan declaration, Instance* parent = nullptr);
  /// Declares its members, at all depths. Those of an expandable connector wait for their connections.
  void expand(Instance& instance);
  void expand(Element& element);
  /// All that have been expanded, each before its own members.
  [[nodiscard]] const std::vector<Instance*>& instances() const { return instances_; }
  /// Those with a type such as `Real`, that are neither parameters nor constants.
  [[nodiscard]] const std::vector<Element*>& variables() const { return variables_; }
  /// Null for one that is not Modelica's.
  [[nodiscard]] Element* element_of(VarId id) const {
    return index_of(id) < elements_.size() ? elements_[id] : nullptr;
  }

  // The element must be resolved, and must not be outer.
  bool exists(Element& element);
  const Shape& shape(Element& element);
  std::uint32_t extent(Element& element, std::size_t axis);
  /// A record or a component is its instance.
  Typed value(Element& element, SourceSpan use);
  /// With the element's type and shape.
  std::optional<Typed> binding(Element& element);
  /// With the element's shape.
  std::optional<Typed> attribute(Element& element, std::string_view name, const Type& type);
  /// What the element has before anything assigns it: its `start`, or the default of its type.
  Value start_value(Element& element);
  void check_attribute_names(const Element& element);
  [[nodiscard]] std::string name_of(const Element& element) const;
  [[nodiscard]] static Reporter::Place place_of(const Instance& instance) {
    return {instance.name, instance.declaration, {}};
  }

  // parameters.cpp
  /// The same value as a constant. `what` names the thing that must be known before the run.
  Value force(const Value& value, SourceSpan span, std::string_view what);
  [[nodiscard]] bool is_fixed(const Value& scalar) const {
    return scalar.is_constant() || (scalar.is_scalar() && build_.model.graph[scalar.expr].is_parameter_expression());
  }
  /// Whether the value holds for the whole run, once initialization is over.
  [[nodiscard]] static bool is_invariant(const Typed& value) { return value.variability <= Variability::parameter; }
  /// If an initial equation states outright a parameter that is not fixed, all that follows uses that expression.
  void note_initial_equation(ExprId left, ExprId right);
  /// Gives a String variable its value.
  void define_string(Element& element, const Value& value, SourceSpan span);
  /// The binding, or what is set in its place.
  std::optional<Typed> value_with_settings(Element& element);
  /// The setting for a whole element or for one of its scalars, if there is one.
  Setting* setting_for(const std::string& name, bool is_start);

  std::map<std::string, Setting> settings;

 private:
  class Apart;

  Value declare(Element& element);
  Value declare_instances(Element& element);
  Value declare_variables(Element& element);
  std::uint32_t compute_extent(Element& element, std::size_t axis);
  void give_streams_their_flow(const Instance& connector);
  LabelId label(Element& element);
  void require_room(std::size_t members, SourceSpan span);
  [[noreturn]] void report_cycle(const Element& element);

  // parameters.cpp
  Value declare_parameter(Element& element);
  Value default_value(Element& element);
  void add_parameter_leaves(Element& element);
  Value add_found_at_start(Element& element, NameId name, const Value* binding, const Value* guess);
  void add_parameter_bounds(Element& element, const Value& values, SourceSpan span);
  void freeze(ExprId expression, SourceSpan span);

  build::ModelBuilder& build_;
  Reporter& report_;
  build::Algebra& algebra_;
  ClassTree& classes_;
  Evaluator& evaluator_;
  std::vector<Instance*> instances_;
  std::vector<Element*> variables_;
  Store<VarId, Element*> elements_;
  std::vector<const Element*> pending_;  // whose values are under way; each waits for the next
  std::size_t members_ = 0;
  struct Label {
    LabelId id;
    Shape shape;
    const syntax::Expr* unit;
  };
  std::unordered_map<const syntax::Element*, Label> labels_;
  NodeMap<char> is_frozen_;
  std::unordered_map<ExprId, ExprId> found_at_start_;  // each leaf, with what is known to be its value
};

[[nodiscard]] inline ValueType value_type(Base base) {
  return base == Base::real ? ValueType::real : base == Base::boolean ? ValueType::boolean : ValueType::integer;
}

}  // namespace couplet::modelica
