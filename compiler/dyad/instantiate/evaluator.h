#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <unordered_map>
#include <utility>
#include <vector>

#include "compiler/dyad/compat/leniency.h"
#include "compiler/dyad/instantiate/datasets.h"
#include "compiler/dyad/instantiate/instance.h"
#include "compiler/dyad/julia/reader/headings.h"

namespace couplet::julia {
class Interpreter;
struct Binding;
}  // namespace couplet::julia

namespace couplet::build {
class Recursion;
struct Range;
struct Reduction;
}  // namespace couplet::build

namespace couplet::dyad {

class InstanceTree;

/// What the start of a name means outside any component: a definition, a built-in function, a Julia helper, or none.
struct Callee : build::Function {
  const Definition* definition = nullptr;
  const Builtin* builtin = nullptr;
  std::size_t parts_used = 0;
  bool failed = false;                     ///< The definition is there but faulty, which has been reported.
  const julia::Binding* helper = nullptr;  ///< With a `builtin`, it adds methods to that.
};

/// Turns expressions into values, inlining functions on the way. Results are valid in the current scratch frame.
class Evaluator {
 public:
  /// A function being inlined, linked to its caller.
  struct Call {
    const Definition* function;
    const Call* caller;
    const build::Guard* guard = nullptr;
    build::Recursion* recursion = nullptr;   ///< If this is the body of a routine.
    mutable bool calls_own_routine = false;  ///< A deeper call of the function has become one.
  };

  /// What an evaluation has depended on.
  struct Trace {
    std::vector<std::pair<const Instance*, std::uint32_t>> members;
    std::vector<const Instance*> outers;  ///< Those that functions have declared.
    bool is_pure = true;  ///< Its result follows from those members alone, and it has added nothing else to the model.
  };

  /// Where the evaluation stands. The declaration of a member starts from nothing, whoever first needs it.
  struct Nesting {
    const Call* calls = nullptr;
    std::size_t depth = 0;
    Trace* trace = nullptr;                ///< To be filled, if given.
    const Definition* expected = nullptr;  ///< If this is an enum, its variants may stand alone.
  };

  Evaluator(Workspace& workspace, ModelBuilder& builder, ClassTable& classes, Leniency& leniency,
            InstanceTree& instances);

  Value evaluate(const syntax::Expr& expr, const Scope& scope);
  /// Checks the elements against a type. `target` makes the name of what is being set, for a message.
  Value evaluate_as(const syntax::Expr& expr, const Scope& scope, const Type& type,
                    const std::function<std::string()>& target);
  /// Evaluates what `other` is equated or compared with, and so may have the type of.
  Value evaluate_beside(const Value& other, const syntax::Expr& expr, const Scope& scope);
  /// Evaluates an operand of `connect` or `continuity`: it may be absent, and a path stays a path.
  Value designate(const syntax::Expr& expr, const Scope& scope);
  /// A condition that must be known when flattening; `what` names it for a message.
  bool decide(const syntax::Expr& condition, const Scope& scope, std::string_view what);
  /// Runs `body` for each combination of the indices, the last varying fastest. Returns the shape that they span.
  Shape iterate(syntax::List<syntax::Generator> generators, const Scope& scope,
                const std::function<void(const Scope&)>& body);

  /// A struct or a variant with the fields that `layers` set. Without a `base`, all others take their defaults.
  Value modify_record(const Value& base, const Type& type, Layers layers, SourceSpan span);

  [[nodiscard]] Workspace& workspace() const { return workspace_; }

  const syntax::Variant& variant_of(const Definition& enumeration, const syntax::Identifier& name);
  /// The result of a function, whose statements are executed here; an absent argument takes its default.
  Value evaluate_body(const Definition& function, std::span<Record::Field> arguments, SourceSpan span);

  /// Reads the declaration of an external function, and reports its faults.
  void check_external(const Definition& function);

  /// Looked up once for each place in the text.
  const Callee& callee_of(const syntax::Reference& reference, const Namespace& names);
  /// The built-in that a call has been found to mean, if it has been evaluated; it loads nothing.
  [[nodiscard]] const Builtin* known_builtin(const syntax::Reference& callee) const {
    const auto found = callees_.find(&callee);
    return found != callees_.end() ? found->second.builtin : nullptr;
  }

  Nesting nesting;

 private:
  /// The values of an index: the elements of an array, or a range that is never stored.
  struct Sequence {
    double first = 0;
    double step = 1;
    std::size_t size = 0;
    const Array* array = nullptr;
    double denominator = 1;  ///< Of `first` and `step`.

    Value operator[](std::size_t at) const {
      return array != nullptr ? array->elements[at]
                              : Value::of((first + (step * static_cast<double>(at))) / denominator);
    }
  };
  using Bounds = build::Range;
  struct Loop;
  class Executor;
  class Externals;

  // evaluator.cpp
  Value chain(const syntax::Chain& chain, SourceSpan span, const Scope& scope);
  Value comparisons(const syntax::Chain& chain, const Scope& scope);
  Value conditional(syntax::List<syntax::Conditional::Arm> arms, const syntax::Expr& otherwise, SourceSpan span,
                    const Scope& scope);
  Value logical_operand(const syntax::Chain::Link& link, const Value& so_far, const Scope& scope);
  Value array(const syntax::Array& array, SourceSpan span, const Scope& scope);
  /// With a `reduction`, the elements over a range that the run decides are reduced to one.
  Value comprehension(const syntax::Comprehension& comprehension, SourceSpan span, const Scope& scope,
                      const build::Reduction* reduction = nullptr);
  Shape add_elements(const syntax::Comprehension& comprehension, SourceSpan span, const Scope& scope,
                     const build::Reduction* reduction, std::vector<Value>& parts);
  Shape run_through(Loop& loop, const Scope& scope);
  Value shifted(const syntax::Clocked& clocked, SourceSpan span, const Scope& scope);
  Sequence sequence(const syntax::Expr& expr, const Scope& scope);
  Bounds bounds_of(const syntax::Range& range, const Scope& scope);
  Sequence sequence(const syntax::Expr& expr, const Bounds& bounds);
  Value stored(const Sequence& range, SourceSpan span);
  void iterate_from(Loop& loop, std::size_t level, const Scope& scope);
  std::optional<Value> short_variant(const syntax::Expr& expr, const Scope& scope);
  void conform(const Value& value, const Type& type, SourceSpan span, const std::function<std::string()>& target);
  [[nodiscard]] Temporarily<std::size_t> descend(SourceSpan span);

  // loop_routines.cpp
  [[nodiscard]] static bool is_decided_by_run(const Bounds& range);
  /// Evaluates the only argument of the function of that name.
  Value reduced_argument(const syntax::Expr& argument, std::string_view function, const Scope& scope);
  /// The first generator of the `list` has this range.
  Value reduce_in_routine(const syntax::Comprehension& list, const Bounds& range, const build::Reduction& reduction,
                          const Scope& scope);

  // loop_invariants.cpp
  /// Evaluates a call, or with `may_be_array` any expression whose elements will only be read.
  Value hoisted(const syntax::Expr& expr, const Scope& scope, bool may_be_array);

  // references.cpp
  const Local* find_local(const syntax::Identifier& name, const Scope& scope);
  Value reference(const syntax::Reference& reference, SourceSpan span, const Scope& scope, bool designates);
  Value follow(Value value, const syntax::Reference& reference, std::size_t next, const Scope& scope, bool designates);
  Value global(const syntax::Reference& reference, SourceSpan span, const Scope& scope, std::size_t& parts_used);
  Value member(const Value& owner, const syntax::Identifier& name, SourceSpan owner_span, bool designates);
  Value member_of(Instance& instance, std::uint32_t index, SourceSpan span, bool designates);
  Value subscripted(Value value, syntax::List<syntax::List<const syntax::Expr*>> brackets, SourceSpan name,
                    const Scope& scope);
  std::string suggest(std::string_view misspelt, const Scope& scope, bool is_called);

  // calls.cpp
  Value call(const syntax::Call& call, SourceSpan span, const Scope& scope);
  Value call_builtin(const Builtin& builtin, const syntax::Call& call, SourceSpan span, const Scope& scope);
  Value inline_function(const Definition& function, const syntax::Call& call, SourceSpan span, const Scope& scope);
  Value invoke(const Definition& function, std::span<Record::Field> arguments, SourceSpan name, SourceSpan span);
  std::size_t position_of(const syntax::Identifier& name, syntax::List<syntax::Declaration> parameters,
                          const Definition& owner);
  void match_arguments(syntax::List<syntax::Argument> arguments, syntax::List<syntax::Declaration> parameters,
                       const Definition& owner, std::span<Record::Field> fields, const Scope& scope);
  const Local* fill_defaults(syntax::List<syntax::Declaration> parameters, const Definition& owner,
                             std::span<Record::Field> fields, const Local* locals, SourceSpan span);
  void check_shape(const Value& value, const syntax::Type& written, const Scope& scope, SourceSpan span,
                   std::string_view name);
  [[nodiscard]] Temporarily<std::size_t> enter_call(SourceSpan span);
  [[noreturn]] void refuse_recursion(const Definition& function, SourceSpan span);
  /// Whether a function is being checked on its own. Its arguments are then variables, though a caller may give
  /// constants.
  [[nodiscard]] bool has_made_up_arguments() const;
  Unresolved unknown_function(const syntax::Call& call, const Scope& scope);
  /// The declared type of the member that an argument names, as a parameter would state it; else `Real`.
  std::string type_of_argument(const syntax::Expr& argument, const Scope& scope);

  // julia_helpers.cpp
  julia::Interpreter& julia();
  /// For a name that is no definition.
  void seek_helper(Callee& callee, syntax::List<syntax::Identifier> parts, const Namespace& names);
  Value helper_value(const Callee& callee, SourceSpan span);
  /// The same text, which a helper takes for a symbol.
  Value symbol_for_helpers(const Value& text, SourceSpan span);
  [[nodiscard]] bool is_julia_function(const Value& value) const;
  Value call_helper(const Value& function, const syntax::Call& call, SourceSpan span, const Scope& scope);
  /// A step of a helper that only the interpreter knows.
  Value operate(const syntax::Call& call, SourceSpan span, const Scope& scope);
  [[nodiscard]] bool is_in_helper(const Scope& scope) const;
  /// A sentence on Julia code that could not be read, if there is any.
  std::string unread_julia(const Namespace& names);

  // recursion.cpp
  /// Evaluates the body of a call, or makes a recursion a routine.
  Value expand(const Definition& function, std::span<Record::Field> arguments, SourceSpan name, SourceSpan span);
  Value call_recursion(const Definition& function, std::span<Record::Field> arguments, const Value& likely);
  Value try_recursion(const Definition& function, std::span<Record::Field> arguments);
  Value likely_result(const Definition& function);

  // external_calls.cpp
  Externals& externals();
  Value call_external(const Definition& function, std::span<Record::Field> arguments, const Local* locals,
                      SourceSpan span);

  // records.cpp
  Value construct(const Callee& callee, const syntax::Reference& name, syntax::List<syntax::Argument> arguments,
                  SourceSpan span, const Scope& scope);
  Record& new_record(const RecordClass& type);
  void set_fields(Record& record, Layers layers);
  Value finish_record(Record& record, SourceSpan span);

  Workspace& workspace_;
  ModelBuilder& build_;
  Reporter& report_;
  Algebra& algebra_;
  ClassTable& classes_;
  Leniency& leniency_;
  InstanceTree& instances_;
  Datasets datasets_;
  julia::Headings headings_;
  std::shared_ptr<julia::Interpreter> julia_;  // made when it is first needed
  Symbol time_;
  std::size_t open_calls_ = 0;   // of functions and structs
  std::size_t inner_calls_ = 0;  // since the outermost of those began
  SourceSpan outermost_call_;
  std::shared_ptr<Externals> externals_;  // made when it is first needed
  /// The bodies of the loops and functions that could not become routines where that was optional.
  std::set<const syntax::Statement*> unrolled_;
  std::set<const syntax::Statement*> unrolled_if_short_;  ///< Those that could not where they had few passes.
  std::unordered_map<const syntax::Reference*, Callee> callees_;
  std::unordered_map<const syntax::Call*, Unresolved> unknown_functions_;
  /// The results of built-ins on declared arrays, for the instances and functions that each ask for `sum(x)`.
  std::map<std::tuple<const Builtin*, const Array*, const Array*>, Value> reductions_;
  /// The results of expressions in loops that read no index. One that is absent has been evaluated only once.
  std::map<std::tuple<const syntax::Expr*, const Instance*, bool>, Value> invariants_;
  /// The results of costly calls on scalars inside the outermost call. Without them, functions that each call the next
  /// one twice would take exponential time.
  std::map<std::pair<const Definition*, std::vector<std::uint64_t>>, Value> results_;
};

}  // namespace couplet::dyad
