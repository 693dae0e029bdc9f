#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>

#include "compiler/modelica/instantiate/components.h"
#include "compiler/modelica/instantiate/run_texts.h"
#include "compiler/support/spare_stacks.h"

namespace couplet::modelica {

class CallSharing;
class Externals;

/// A range of Reals includes an end that rounding misses by this share of a step, as in `0:0.1:0.3`.
inline constexpr double range_slack = 1e-10;

/// Turns expressions into values, and checks their types.
class Evaluator {
 public:
  /// What the expression at hand is part of.
  struct Context {
    Activation* activation = nullptr;
    std::size_t calls = 0;       ///< Of functions, one inside the other.
    bool is_event_free = false;  ///< In a function or under `noEvent`.
    bool is_repeated = false;    ///< In a loop or a recursion, where choices by parameters are made at once.
    bool is_message = false;     ///< Numbers are only shown.
    bool is_initial = false;     ///< It holds during initialization alone.
  };
  /// A call of `semiLinear`.
  struct SemiLinear {
    ExprId x;
    ExprId is_negative;
    ExprId positive;
    ExprId negative;
  };
  /// What a reference leads to.
  struct Designated {
    Typed value;                 ///< Records and components are their instances. Absent if a condition has removed it.
    Element* element = nullptr;  ///< The last on the way.
  };

  Evaluator(build::ModelBuilder& builder, ClassTree& class_tree);
  Evaluator(const Evaluator&) = delete;
  Evaluator& operator=(const Evaluator&) = delete;
  ~Evaluator();

  // evaluator.cpp
  Typed evaluate(const syntax::Expr& expr, const Scope& scope);
  /// A scalar Boolean.
  Typed condition(const syntax::Expr& expr, const Scope& scope);
  /// Of a Boolean that must be known before the run.
  bool decide(const syntax::Expr& expr, const Scope& scope, std::string_view what);
  /// Of an Integer that must be known before the run.
  double integer(const Typed& value, SourceSpan span, std::string_view what);
  std::uint32_t extent(const syntax::Expr& expr, const Scope& scope);
  /// The value that a modifier gives. A record may stay its instance.
  Typed read(const Layer& layer, bool is_remembered);
  /// Makes `read` give this value for a layer with the returned expression and no scope.
  const syntax::Expr* literal(const Typed& value, SourceSpan span);
  /// The same value, for something of that type. `what` names that thing.
  Typed conform(const Typed& value, const Type& type, SourceSpan span, const std::function<std::string()>& what);
  void require_shape(const Typed& value, const Shape& shape, SourceSpan span, const std::function<std::string()>& what);
  /// The type that holds both, or an error.
  Type common_type(const Type& a, const Type& b, SourceSpan span);
  /// A choice by a condition that is not constant.
  Value select(const Value& condition, const Value& if_true, const Value& if_false, SourceSpan span);
  Typed string(std::string text, Variability variability = Variability::constant);
  /// The text of a String, for people to read.
  std::string message(const Typed& text, SourceSpan span) {
    return texts.for_message(algebra.string(text.value, span).value);
  }
  Value filled(const Shape& shape, const Value& element, SourceSpan span);
  [[nodiscard]] Origin origin(SourceSpan span) const { return {span, report.place.instance}; }

  // arrays.cpp
  Typed stack(std::span<const Typed> parts, SourceSpan span);
  Typed concatenate(std::size_t axis, std::span<const Typed> parts, SourceSpan span);
  /// The same elements in another shape.
  Typed reshaped(const Typed& value, const Shape& shape, SourceSpan span);
  Typed transposed(const Typed& value, SourceSpan span);
  /// The values that an index takes. `uses` are searched for the arrays that decide an implicit range.
  Typed sequence(const syntax::Iterator& iterator, const Scope& scope, syntax::List<syntax::Clause> uses,
                 const syntax::Expr* use = nullptr);
  /// Calls `body` for each value of the indices, with the first index outermost.
  void iterate(syntax::List<syntax::Iterator> iterators, const Scope& scope, syntax::List<syntax::Clause> uses,
               const syntax::Expr* use, const std::function<void(const Scope&)>& body);

  // operators.cpp
  Typed unary(Operator op, const Typed& operand, SourceSpan span);
  Typed binary(Operator op, const Typed& left, const Typed& right, SourceSpan span);
  /// An operand of a comparison or a `floor`, which causes no event if none is wanted here.
  ExprId watched(const Value& operand, Variability variability);
  /// Calls the overload of that name that takes the arguments, if their classes have one.
  std::optional<Typed> overloaded(std::string_view name, const Arguments& arguments, SourceSpan span,
                                  Class* owner = nullptr);

  // references.cpp
  Designated designate(const syntax::Reference& reference, const Scope& scope);
  Designated member(const Typed& owner, const syntax::Reference::Part& part, const Scope& scope);
  /// Makes records of instances.
  Typed materialized(const Typed& value, SourceSpan span);
  Typed field(const Typed& owner, const syntax::Identifier& name, SourceSpan span);
  std::vector<Value> subscripts(syntax::List<const syntax::Expr*> written, const Shape& shape, const Scope& scope,
                                Variability& variability);
  Typed subscripted(const Typed& array, syntax::List<const syntax::Expr*> written, const Scope& scope, SourceSpan name);
  /// `size(x, axis + 1)`, which does not need all of `x`. Empty if it has no such dimension.
  std::optional<std::uint32_t> extent_of(const syntax::Expr& array, std::size_t axis, const Scope& scope);
  /// The class that the expression names, or null.
  Class* as_class(const syntax::Expr& expr, const Scope& scope);
  [[nodiscard]] Local* local_of(const Element& element) const;
  const build::RecordType& record_type(Class& type, SourceSpan span);

  // calls.cpp
  /// All results of a call.
  std::vector<Typed> call(const syntax::Expr& expr, const Scope& scope);
  std::vector<Typed> invoke(Class& function, const Arguments& arguments, SourceSpan span);
  /// Inlines the body. `given` has an argument or null for each input.
  std::vector<Typed> execute(Class& function, std::span<Element* const> inputs, std::span<const Typed* const> given,
                             SourceSpan span);
  /// What all its variables have before the body, by their slots.
  std::vector<Typed> first_locals(Class& function, std::span<Element* const> inputs,
                                  std::span<const Typed* const> given, SourceSpan span);
  Typed construct(Class& record, const Arguments& arguments, SourceSpan span);
  /// Whether the function's inputs have the types and ranks of the arguments.
  bool accepts(Class& function, const Arguments& arguments, SourceSpan span);
  /// Its inputs or its outputs, in order.
  std::vector<Element*> ports(Class& function, Direction direction, SourceSpan span);
  /// The value of a local, which is made first if it has none yet.
  const Local& ready_local(Element& element, Local& local);

  // effects.cpp
  /// Carries out a call that stands alone, such as `assert(...)`. Returns false if nothing after it is reached.
  bool perform(const syntax::Expr& expr, const Scope& scope);
  /// `initial()`
  ExprId initial(SourceSpan span);
  /// If the present guards hold during initialization alone: what they ask besides. Otherwise `no_id`.
  ExprId guard_at_start();
  ExprId previous(ExprId id, SourceSpan span);
  void add_initial_equation(ExprId left, ExprId right, SourceSpan span);

  /// Each step of the recursion through expressions and the values that they name goes through this.
  template <class Step>
  Typed deeper(SourceSpan span, Step step) {
    report.spend(1, span);
    const Temporarily level(depth_, depth_ + 1);
    return depth_ <= stack_end_ ? step() : on_spare_stack(span, step);
  }

  [[nodiscard]] Externals& externals();
  [[nodiscard]] CallSharing& sharing() { return *sharing_; }

  build::ModelBuilder& build;
  Reporter& report;
  build::Algebra& algebra;
  ExprGraph& graph;
  ClassTree& classes;
  Components components{build, classes, *this};
  RunTexts texts{build};
  Context context;
  /// A zero from each impure call at the start that has no output. The results of the functions around such a call
  /// depend on it, so that what uses them comes later.
  std::vector<Value> effects;

  /// By the address of a connector's instance, or the leaf of one that is a variable. Empty before the connections.
  std::optional<std::map<std::uintptr_t, std::size_t>> cardinalities;
  /// What connections have added to expandable connectors.
  std::map<std::pair<const Instance*, Symbol>, Element*> added_members;
  std::unordered_map<ExprId, SemiLinear> semi_linears;  ///< By their results.
  /// The operands of `pre` outside a `when`.
  std::vector<std::pair<VarId, SourceSpan>> bare_previous;
  /// For `Connections.isRoot` and the like.
  std::function<Typed(const syntax::Expr&, const Scope&)> ask_connection_graph;

 private:
  // evaluator.cpp
  Typed on_spare_stack(SourceSpan span, const std::function<Typed()>& step);
  Typed dispatch(const syntax::Expr& expr, const Scope& scope);
  Typed conditional(const syntax::Expr& expr, const Scope& scope);
  Typed chain(const syntax::Expr& expr, const Scope& scope);
  Typed selected(const Typed& whole, const Selector* selector, SourceSpan span);

  // arrays.cpp
  Typed range(const syntax::Expr& expr, const Scope& scope);
  Typed comprehension(const syntax::Expr& expr, std::size_t count, const Scope& scope);
  Typed matrix(const syntax::Expr& expr, const Scope& scope);

  // operators.cpp
  Typed scalar_binary(Operator op, const Typed& left, const Typed& right, SourceSpan span);
  Typed compare(Operator op, const Typed& left, const Typed& right, SourceSpan span);
  Typed product(const Typed& left, const Typed& right, SourceSpan span);
  Typed matrix_power(const Typed& base, const Typed& exponent, SourceSpan span);
  std::vector<Class*> overloads(Class* type, std::string_view name, SourceSpan span);
  std::optional<Typed> overloaded_binary(Operator op, const Typed& left, const Typed& right, SourceSpan span);

  // references.cpp
  Typed reference(const syntax::Reference& reference, const Scope& scope);
  Designated follow(Designated so_far, const syntax::Reference& reference, std::size_t next, const Scope& scope);
  Designated read_element(Element& element, syntax::List<const syntax::Expr*> written, const Scope& scope,
                          SourceSpan name);
  Element& member_element(Instance& instance, const syntax::Identifier& name);
  Typed literal_of(Class& type, const syntax::Identifier& name);
  Typed built_in_name(const syntax::Reference& reference, const Scope& scope);

  // calls.cpp
  const Closure* callee(const syntax::Reference& name, const Scope& scope);
  Arguments arguments_of(const syntax::Expr& expr, const Closure& closure, const Scope& scope);
  Typed partial_call(const syntax::Expr& expr, const Scope& scope);
  Typed closure_of(Class& function);
  std::vector<const Typed*> match(std::span<Element* const> inputs, const Arguments& arguments, const Class& callee,
                                  SourceSpan span);
  std::optional<Typed> vectorized(Class& function, std::span<Element* const> inputs, const Arguments& arguments,
                                  SourceSpan span);
  void activate(Activation& activation, std::span<Element* const> inputs, std::span<const Typed* const> given,
                SourceSpan span);
  Value initial_value(Element& element);
  Value record_of(Activation& activation, SourceSpan span);

  // effects.cpp
  bool check(const syntax::Expr& expr, const Scope& scope);
  void add_branch(WhenBranch branch, ExprId condition);

  std::size_t depth_ = 0;
  /// The depth at which the present stack counts as full. Any thread has room for this many levels.
  std::size_t stack_end_ = 100;
  SpareStacks stacks_;
  std::map<std::pair<const syntax::Expr*, const Frame*>, Typed> remembered_;
  std::map<std::vector<std::string_view>, build::RecordType> record_types_;
  std::deque<std::string> texts_;
  std::deque<Closure> closures_;
  std::unordered_map<const Class*, const Closure*> plain_closures_;
  std::unique_ptr<CallSharing> sharing_;
  std::unique_ptr<Externals> externals_;
  ExprId initial_ = no_id<ExprId>;
};

/// The key of a connector in `Evaluator::cardinalities`.
[[nodiscard]] inline std::uintptr_t connector_key(const Value& connector) {
  return connector.kind == Kind::instance ? reinterpret_cast<std::uintptr_t>(connector.instance)
                                          : (std::uintptr_t{index_of(connector.expr)} * 2) + 1;
}

}  // namespace couplet::modelica
