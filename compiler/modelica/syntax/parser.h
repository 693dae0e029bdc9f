#pragma once

#include <initializer_list>
#include <optional>
#include <vector>

#include "compiler/modelica/syntax/lexer.h"
#include "compiler/modelica/syntax/tree.h"
#include "compiler/support/temporarily.h"

namespace couplet::modelica::syntax {

/// Recursive descent along appendix A of the specification. It throws a `SyntaxError`.
class Parser {
 public:
  Parser(const SourceFile& file, Symbols& symbols, Arena& arena, Annotations annotations);

  const File* file();
  const Expr* whole_expression();

 private:
  // parser.cpp
  [[nodiscard]] bool is(Token token) const { return lexer_.token() == token; }
  [[nodiscard]] Token next_token() const;
  bool take(Token token);
  void expect(Token token);
  [[noreturn]] void unexpected(std::string_view expected) const;
  [[nodiscard]] Temporarily<std::size_t> descend();
  [[nodiscard]] SourceSpan since(SourceSpan first) const { return {first.begin, lexer_.last_end()}; }
  template <class T>
  List<T> stored(const std::vector<T>& items) {
    return arena_.copy<T>(items);
  }
  Identifier identifier();
  std::string_view string();
  std::string_view description();

  // parse_classes.cpp
  [[nodiscard]] bool is_at_class() const;
  void class_element(Element& element);
  void class_prefixes(Class& result);
  void short_class(Class& result);
  void composition(Class& result);
  void element(bool is_protected, std::vector<Element>& elements, std::vector<Import>& imports);
  void import_clause(std::vector<Import>& imports);
  Prefixes type_prefixes();
  void components(Element shared, std::vector<Element>& elements, bool is_single);
  void constraint(std::span<Element> elements);
  const External* external();
  const Modification* modification();
  const Modification* class_modification();
  Argument argument();
  const Modification* annotation();
  std::string_view comment(const Modification** annotated = nullptr);

  // parse_clauses.cpp
  List<Clause> clauses(bool are_statements);
  Clause clause(bool is_statement);
  void simple_clause(Clause& result, bool is_statement);
  List<Clause::Branch> branches(Token opening, Token further, bool are_statements);

  // parse_expressions.cpp
  const Expr* expression();
  const Expr* simple_expression();
  const Expr* chain(int level);
  const Expr* operand(int level);
  [[nodiscard]] std::optional<Operator> operator_of(int level) const;
  const Expr* primary();
  const Expr* parenthesized();
  const Expr* matrix();
  void arguments(Expr& call, Token closing);
  const Expr* function_argument();
  const Reference* reference(bool has_subscripts);
  List<const Expr*> subscripts();
  List<Iterator> iterators();
  const Expr* finish(Expr expr);

  Lexer lexer_;
  Arena& arena_;
  Annotations annotations_;
  std::string_view folder_;
  std::size_t depth_ = 0;
};

}  // namespace couplet::modelica::syntax
