#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "compiler/build/values/pool.h"
#include "compiler/build/values/value.h"
#include "compiler/flat/flat_model.h"
#include "compiler/flat/plain_variable.h"
#include "compiler/flat/reporter.h"
#include "compiler/support/operators.h"
#include "compiler/symbolic/traverse.h"

namespace couplet::build {

/// The operators on values, scalars and arrays alike. Each `span` is where a misuse is reported.
/// New arrays are in scratch memory.
class Algebra {
 public:
  Algebra(FlatModel& model, Reporter& report, Pool& kept, Pool& scratch)
      : model_(model), graph_(model.graph), report_(report), kept_(kept), scratch_(scratch), event_remover_(graph_) {}

  ExprId expr(const Value& scalar) {
    return scalar.expr != no_id<ExprId> ? scalar.expr : graph_.constant(scalar.number);
  }
  /// As `expr`, but -0 stays -0.
  ExprId signed_expr(const Value& scalar) {
    return scalar.expr != no_id<ExprId> ? scalar.expr : graph_.signed_constant(scalar.number);
  }
  /// As `expr`, but reports anything other than a number or a Boolean.
  ExprId numeric(const Value& value, SourceSpan span) {
    if (!value.is_scalar()) mismatch(value, "a number", span);
    return expr(value);
  }
  [[nodiscard]] Value value_of(ExprId id, Kind kind = Kind::number) const;

  /// A value for which `enum_of` holds as its ordinal, and any other as it is.
  [[nodiscard]] Value as_number(const Value& value) const;
  /// The reverse of `as_number`: the expression as a value of the same kind as `pattern`.
  [[nodiscard]] Value like(const Value& pattern, ExprId id) const;
  /// The same value, with no event where a comparison in it changes.
  ExprId no_event(ExprId id);

  Value unary(Operator op, const Value& operand, SourceSpan span);
  Value binary(Operator op, const Value& left, const Value& right, SourceSpan span);
  /// `ifelse`: a constant condition chooses now, and any other by `select`.
  Value choose(const Value& condition, const Value& if_true, const Value& if_false, SourceSpan span);
  /// A choice that is made during the run. The condition must not be constant.
  Value select(const Value& condition, const Value& if_true, const Value& if_false, SourceSpan span);
  Value dot(std::span<const Value> left, std::span<const Value> right, SourceSpan span);

  /// Applies `function` to the elements of arrays of one shape; a scalar among `arguments` goes with every element.
  template <class Function>
  Value map(std::span<const Value> arguments, SourceSpan span, Function function) {
    const Array* first = common_array(arguments, span);
    if (first == nullptr) return function(arguments);
    Array& result = new_array(first->shape, span);
    result.is_row = first->is_row;
    const std::span<Value> scalars = scratch_.allocate<Value>(arguments.size());
    for (std::size_t at = 0; at < result.elements.size(); ++at) {
      for (std::size_t k = 0; k < arguments.size(); ++k) {
        scalars[k] = arguments[k].kind == Kind::array ? arguments[k].array->elements[at] : arguments[k];
      }
      result.elements[at] = function(std::span<const Value>(scalars));
      check_graph(span);
    }
    return Value::of(&result);
  }

  /// The array of these parts, which must be alike; the dimensions of the parts follow those of `outer`.
  Value stack(std::span<const Value> parts, const Shape& outer, SourceSpan span);
  /// An absent subscript stands for `:`. One that is known only during the run is checked there.
  /// `name` is where the array is written.
  Value subscript(const Value& array, std::span<const Value> subscripts, SourceSpan name, SourceSpan span);

  /// A vector subscripted by a range, if the result can share its elements and so needs no copy.
  std::optional<Value> shared_slice(const Value& vector, double first, double step, std::size_t size);
  /// Of an array that shares the elements of a `whole`.
  Value sum_of_slice(const Array& slice, SourceSpan span);

  /// `array[subscripts] = value`, in place. It takes effect only where the present guards hold.
  void store(const Value& array, std::span<const Value> subscripts, const Value& value, SourceSpan name,
             SourceSpan span);
  Value field(const Record& record, std::string_view name, SourceSpan span);

  Array& new_array(const Shape& shape, SourceSpan span);
  Array& kept_array(const Shape& shape);
  /// The same value, moved from scratch memory to the pool that lasts.
  Value keep(const Value& value);
  /// Adds a dimension, within the limits.
  void append(Shape& shape, std::size_t extent, SourceSpan span);

  /// `what` names the thing that must be known when flattening, as in "a subscript".
  double constant(const Value& value, SourceSpan span, std::string_view what);
  double integer(const Value& value, SourceSpan span, std::string_view what);
  std::size_t extent(const Value& value, SourceSpan span);
  void require_boolean(const Value& value, SourceSpan span);
  const StringLiteral& string(const Value& value, SourceSpan span, std::string_view expected = "a string");
  /// The variable that a scalar is; `no_id` for anything else.
  [[nodiscard]] VarId variable_in(const Value& value) const {
    return value.expr != no_id<ExprId> ? plain_variable(graph_, value.expr) : no_id<VarId>;
  }
  /// As `variable_in`, but reports anything else.
  VarId variable(const Value& value, SourceSpan span);
  /// The variable that stands for a whole array of them.
  VarId first_variable(const Value& value, SourceSpan span) {
    return variable(value.elements().empty() ? Value{} : value.elements().front(), span);
  }
  /// Enforces the limit on the size of the expression graph.
  void check_graph(SourceSpan span) {
    if (graph_.size() > limits::expression_nodes) {
      report_.exceed(span, "the model's equations have", limits::expression_nodes, "operations");
    }
  }

  /// Adds a guard. The caller restores `guard` when the guarded part ends.
  void assume(ExprId condition, bool holds = true) { guard = scratch_.make(Guard{condition, holds, false, guard}); }
  /// Null if there is none.
  [[nodiscard]] const Guard* outermost_guard() const;
  /// That all guards hold, from the present one out to `until`, and apart from that of a `when`.
  ExprId guard_condition(const Guard* until = nullptr);
  /// That all guards hold, and that of a `when` too: the condition for a call to run.
  ExprId call_condition();
  /// Has the run check a condition wherever the present guards hold. If it is sure to fail, that is an error now.
  void require(ExprId condition, std::string message, const Origin& origin, std::string_view code = "assertion-failed");
  /// Grows whenever a result depends on the guards or a check is added, so that such a result is not reused.
  [[nodiscard]] std::size_t guard_uses() const { return guard_uses_; }
  /// Grows with each choice whose condition can change during a run.
  [[nodiscard]] std::size_t varying_choices() const { return varying_choices_; }

  /// What is evaluated now matters only if these conditions hold.
  const Guard* guard = nullptr;

  [[noreturn]] void mismatch(const Value& found, std::string_view expected, SourceSpan span);
  [[noreturn]] void not_structural(const Value& value, SourceSpan span, std::string_view what);
  /// One reason why an expression is not constant: "the variable `x`".
  [[nodiscard]] std::string dependency(ExprId id) const;

 private:
  Value scalar_binary(Operator op, const Value& left, const Value& right, SourceSpan span);
  Value equal(const Value& left, const Value& right, SourceSpan span);
  Value matrix_product(const Array& left, const Array& right, SourceSpan span);
  const Array* common_array(std::span<const Value> arguments, SourceSpan span);
  std::uint32_t position(const Value& index, const Shape& shape, std::uint32_t axis, SourceSpan name, SourceSpan span);
  Value varying_subscript(const Value& array, std::span<const Value> subscripts, std::size_t axis, SourceSpan name,
                          SourceSpan span);
  Value select_parts(const Value& condition, const Value& if_true, const Value& if_false, SourceSpan span);
  void unshare(const Array& slice);
  Value sum_of_block(const Value* first, std::size_t size, SourceSpan span);
  [[nodiscard]] Node varying_leaf(ExprId id) const;

  FlatModel& model_;
  ExprGraph& graph_;
  Reporter& report_;
  Pool& kept_;
  Pool& scratch_;
  Rewriter event_remover_;
  std::size_t guard_uses_ = 0;
  std::size_t varying_choices_ = 0;
  ExprId when_of_calls_ = no_id<ExprId>;  // the latest guard of a `when` that a call has been given
  std::map<std::pair<const Value*, std::size_t>, Value> block_sums_;
};

}  // namespace couplet::build
