#pragma once

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "compiler/build/builtins/reduction.h"
#include "compiler/dyad/julia/translate.h"

namespace couplet::julia {

/// Behind `translate`. Its members throw a `Refusal`, which `expression` and `statement` turn into an operation.
class Translator {
 public:
  Translator(const Method& method, Translation& into) : method_(method), into_(into) {}

  const syntax::Definition& definition(IntegerMask integers);

 private:
  using Expr = syntax::Expr;
  using Exprs = std::vector<const Expr*>;
  using Statements = std::vector<syntax::Statement>;

  struct Variable {
    syntax::Identifier name;
    const Expr* alias = nullptr;     ///< If it stands for a part of another value, and so cannot be assigned.
    std::size_t assignments = 0;     ///< In the text.
    const Form* type = nullptr;      ///< If it is declared as a kind of array.
    std::optional<bool> is_integer;  ///< Whether all assignments so far have given it an `Int`.
  };
  /// Opens a scope while it lives.
  struct Scope {
    explicit Scope(Translator& translator) : owner(translator) { owner.scopes_.emplace_back(); }
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() { owner.scopes_.pop_back(); }
    Translator& owner;
  };
  /// Every statement of Julia has a value. This says where it goes.
  struct Sink {
    bool is_result = false;
    const Expr* target = nullptr;  ///< If it is assigned.

    [[nodiscard]] bool discards() const { return !is_result && target == nullptr; }
  };
  /// What `end` means in the innermost subscript.
  struct Subscript {
    const Expr* array = nullptr;
    std::size_t axis = 0;  ///< From 1; 0 if it is the only subscript.
  };

  template <class T>
  syntax::List<T> keep(const std::vector<T>& items) {
    return into_.arena.copy(syntax::List<T>(items));
  }
  template <class Node>
  const Expr* make(SourceSpan span, const Node& node) {
    return into_.arena.make(Expr{span, node});
  }

  // translate.cpp
  syntax::Identifier identifier(std::string_view text, SourceSpan span);
  Variable& declare(const std::string& name, SourceSpan span);
  Variable* find(std::string_view name);
  const Expr* read(const Variable& variable, SourceSpan span);
  void declare_pattern(const Form& pattern, const Expr* value);
  void declare_index(const Form& index);
  void declare_locals(const Form& body);
  void declare_type_variables(const Parameter& parameter, const Expr* value);
  [[nodiscard]] Meaning global(const Form& name);
  const Expr* closure(const Form& function, bool is_used_at_once);
  bool is_integer(const Form& form);
  const Expr* operation(Operation step, const Exprs& operands, SourceSpan span);
  const Expr* base(std::string_view name, const Exprs& operands, SourceSpan span);
  /// Null unless the package has methods of its own for this operator.
  [[nodiscard]] const Binding* overload(const Form& op);
  const Expr* labelled(const Expr* array, const Form& type);
  const Expr* number(double value, SourceSpan span) { return make(span, syntax::Number{value}); }
  const Expr* text(std::string_view value, SourceSpan span);

  // translate_expressions.cpp
  const Expr* expression(const Form& form);
  const Expr* unguarded_expression(const Form& form);
  /// `use` may read the value any number of times, and it is still evaluated once.
  const Expr* with_value(const Form& form, const std::function<const Expr*(const Expr*)>& use);
  const Expr* element(const Form& index);
  Exprs expressions(std::span<const Form> forms);
  const Expr* name(const Form& form);
  const Expr* literal(const Form& form);
  const Expr* unary(const Form& form, bool is_operand);
  const Expr* binary(const Form& op, const Expr* left, const Expr* right);
  const Expr* chain(const Form& form);
  const Expr* comparison(const Form& form);
  const Expr* comparisons_from(const Form& form, std::size_t at, const Expr* left);
  const Expr* conditional(const Form& form);
  Exprs subscripts(const Form& index, const Expr* array);
  void add_generators(const Form& iterations, std::string_view listing, std::vector<syntax::Generator>& generators);
  const Expr* comprehension(const Form& form, const build::Reduction* reduction = nullptr);

  // translate_calls.cpp
  const Expr* call(const Form& form);
  const Expr* with_arguments(Operation step, Exprs operands, std::span<const Form> arguments, SourceSpan span);
  const Expr* tuple(const Form& form);
  const Expr* macro(const Form& form);

  // translate_statements.cpp
  syntax::List<syntax::Statement> block(const Form& form, Sink sink);
  void statement(const Form& form, Sink sink, Statements& out);
  void unguarded_statement(const Form& form, Sink sink, Statements& out);
  bool needs_statements(const Form& form);
  bool is_failure(const Form& form);
  void deliver(const Expr* value, Sink sink, Statements& out);
  const Expr* new_local(SourceSpan span);
  const Expr* temporary(const Form& value, Statements& out);
  const Expr* target(const Form& name);
  [[nodiscard]] Form stable_place(const Form& place, Statements& out);
  bool is_new_array(const Form& form);
  void assignment(const Form& form, Sink sink, Statements& out);
  void assign(const Form& place, const Expr* value, bool broadcasts, Statements& out);
  void choice(const Form& form, Sink sink, Statements& out);
  void short_circuit(const Form& form, Sink sink, Statements& out);
  void loop(const Form& form, Statements& out);
  void loop_over_collections(const Form& form, Statements& out);
  void check(const Expr* condition, const Form& message, SourceSpan span, Statements& out);

  const Method& method_;
  Translation& into_;
  std::deque<std::map<std::string, Variable, std::less<>>> scopes_;
  std::map<std::string, std::size_t> declared_;  // how often each name has been
  std::set<Symbol> locals_;
  Subscript subscript_;
  std::size_t loops_ = 0;
  bool adds_dots_ = false;  // under `@.`
};

}  // namespace couplet::julia
