#pragma once

#include <array>
#include <span>
#include <string_view>

#include "compiler/modelica/instantiate/evaluator.h"

/// The functions and operators of sections 3.7 and 10.3 of the specification.
namespace couplet::modelica {

/// One call of a built-in. Each argument is evaluated when it is asked for, since some are never values.
class BuiltinCall {
 public:
  /// `inputs` has their names, with blanks between them, and `|` between those of one place. If it ends in `...`, any
  /// number may follow.
  BuiltinCall(Evaluator& owner, const syntax::Expr& written, const Scope& where, std::string_view inputs,
              std::size_t required);

  [[nodiscard]] std::size_t size() const { return arguments_.size(); }
  [[nodiscard]] bool has(std::size_t at) const { return at < arguments_.size() && arguments_[at] != nullptr; }
  [[nodiscard]] const syntax::Expr& written(std::size_t at) const { return *arguments_[at]; }
  [[nodiscard]] SourceSpan span_of(std::size_t at) const { return arguments_[at]->span; }
  [[nodiscard]] std::string_view name() const { return expr.reference->parts.back().name.text; }
  Typed operator[](std::size_t at) const { return evaluator.evaluate(*arguments_[at], scope); }
  /// It must be Real or Integer.
  [[nodiscard]] Typed number(std::size_t at) const;
  [[nodiscard]] double integer(std::size_t at) const {
    return evaluator.integer((*this)[at], span_of(at), "this argument");
  }
  /// The model's own variables, and not what an algorithm has assigned to them so far.
  [[nodiscard]] Typed leaves(std::size_t at) const;
  /// Replaces each number in the value, also inside records.
  Typed each_number(const Typed& value, const std::function<ExprId(ExprId)>& replace) const;
  /// Refuses the call in a function.
  void require_model() const;

  Evaluator& evaluator;
  const syntax::Expr& expr;
  const Scope& scope;
  SourceSpan span;

 private:
  std::vector<const syntax::Expr*> arguments_;
};

struct Builtin {
  std::string_view name;
  std::string_view inputs;
  std::size_t required;
  Typed (*call)(const BuiltinCall&);
};

/// The families of built-ins, each a table in a file of its own.
std::span<const Builtin> scalar_builtins();
std::span<const Builtin> string_builtins();
std::span<const Builtin> array_builtins();
std::span<const Builtin> event_builtins();
std::span<const Builtin> clock_builtins();
/// `sample(u)`, or with a clock `sample(u, clock)`.
Typed sampled_on_clock(const BuiltinCall& call, const Typed* clock);
/// The clock that the value of a `Clock` stands for.
build::ClockId clock_of(Evaluator& evaluator, const Typed& clock, SourceSpan span);

/// Null if there is none of that name.
const Builtin* find_builtin(std::string_view name);
/// Reports a name that is no built-in.
Typed call_builtin(Evaluator& evaluator, const syntax::Expr& expr, const Scope& scope);

}  // namespace couplet::modelica
