#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "compiler/dyad/syntax/token_reader.h"
#include "compiler/dyad/syntax/tree.h"
#include "compiler/support/arena.h"

namespace couplet::syntax {

/// Recursive descent, behind parse.h. A member named after a part of the grammar reads that part or throws.
class Parser : public TokenReader {
 public:
  Parser(const SourceFile& source, Symbols& symbols, Arena& arena, Diagnostics& diags)
      : TokenReader(source, diags), symbols_(symbols), arena_(arena) {}

  File whole_file();
  const Expr* whole_expression();
  List<Modification> whole_modifications();

 private:
  /// What surrounds an expression decides where it ends.
  struct Surroundings {
    bool brackets = false;    ///< Line breaks mean nothing.
    bool middle_arm = false;  ///< The middle of `? :`, where a colon does not make a range.
  };
  enum class Precedence : std::uint8_t { disjunction, conjunction, comparison, range, sum, product, unary };

  template <class T>
  List<T> keep(const std::vector<T>& items) {
    return arena_.copy(List<T>(items));
  }

  /// Reads items separated by commas, from the current token, which is `(` or `[`, through its partner.
  /// In the arguments of a function, one `;` may stand before the named ones, as in Julia.
  template <class Read>
  auto bracketed(Read read, bool allows_semicolon = false) {
    const Surroundings outside = std::exchange(surroundings_, {.brackets = true});
    const Token open = advance();
    std::vector<decltype(read())> items;
    const auto accept_semicolon = [&] {
      return at(TokenKind::semicolon) && allows_semicolon && peek().kind == TokenKind::identifier &&
             std::exchange(allows_semicolon, false) && accept(TokenKind::semicolon);
    };
    accept_semicolon();
    while (!at(closer_of(open))) {
      items.push_back(read());
      if (!accept(TokenKind::comma) && !accept_semicolon()) {
        break;
      }
    }
    close(open, true);
    surroundings_ = outside;
    return keep(items);
  }

  /// Runs `read`; after an error, moves on to the next statement and returns false.
  template <class Read>
  bool recovering(Read read) {
    const Token first = token();
    try {
      read();
      return true;
    } catch (const StatementFailed&) {
      surroundings_ = {};
      skip_statement(first);
      return false;
    }
  }

  // parse_terminals.cpp
  static TokenKind closer_of(const Token& open);
  void close(const Token& open, bool is_list);
  [[nodiscard]] bool continues_with(TokenKind kind) const;
  Identifier as_identifier(const Token& word);
  Identifier identifier(std::string_view what);
  Name name(std::string_view what);
  Number number();
  String string();
  Doc doc();
  void keep_loose(Doc strings);
  [[nodiscard]] bool at_bracketed_metadata() const;
  Metadata json_object();
  const Metadata* item_metadata();
  const Metadata* definition_metadata();

  // parse_expressions.cpp
  template <class Node>
  const Expr* make(SourceSpan first, const Node& node) {
    return arena_.make(Expr{span_from(first), node});
  }
  const Expr* expression();
  const Expr* condition();
  const Expr* if_expression(const Token& keyword, const Expr* first_condition);
  const Expr* ternary(const Expr* first_condition);
  [[nodiscard]] bool at_operator_of(Precedence level) const;
  const Expr* binary(Precedence level);
  const Expr* range();
  const Expr* unary();
  const Expr* primary();
  [[noreturn]] void fail_no_operand();
  const Expr* parenthesized();
  const Expr* array();
  const Expr* element();
  const Expr* reference_or_call();
  const Expr* subscripted(const Expr* value);
  [[nodiscard]] bool at_subscripts() const;
  List<const Expr*> subscripts();
  Reference reference();
  const Expr* reference_expression();
  Argument argument();
  List<Generator> generators(bool in_brackets);

  // parse_declarations.cpp
  const Type* type();
  const FunctionType* function_type();
  List<Clock> clocks();
  List<Modification> modifications();
  Modification modification();
  void modification_target(Modification& read);
  [[nodiscard]] bool at_guess() const;
  Binding binding();
  const Creation* creation();
  Creation instance();
  void typed_name(Declaration& declared, std::string_view keyword);
  Declaration field();
  Declaration connector_field();
  Declaration declaration();
  void value_declaration(Declaration& declared);
  void instance_declaration(Declaration& declared);
  void refuse_foreign_declaration();
  [[nodiscard]] bool at_relation_among_declarations() const;

  // parse_relations.cpp
  List<Relation> relations();
  [[nodiscard]] bool at_event_word(std::string_view word) const;
  [[nodiscard]] bool at_end_of_relations() const;
  bool relation(Relation& read);
  void refuse_foreign_relation();
  void equation_or_call(Relation& read);
  Connection connection(Connection::Kind kind);
  bool end_of_heading();
  void skip_heading();
  bool branch(std::vector<Branch>& branches, bool has_condition);
  bool for_block(Relation& read);
  bool if_block(Relation& read);
  bool when_block(Relation& read);
  bool switch_block(Relation& read);
  void end_of_block(const Token& opener);

  // parse_definitions.cpp
  [[nodiscard]] bool at_definition() const;
  [[nodiscard]] bool at_end_of_body() const;
  void skip_to_definition(const Token& first);
  Import import();
  Definition definition();
  void warn_of_prefixes_like_members(const Definition& defined);
  void tags(Definition& defined);
  void enumeration(Definition& defined);
  void connector(Definition& defined, const Token& keyword);
  List<Declaration> members(Declaration (Parser::*member)());
  void component_body(Definition& defined, const Token& keyword);
  [[nodiscard]] bool at_foreign_section() const;
  [[nodiscard]] bool relations_keyword_follows() const;

  void skip_block();
  void end_of_definition(Definition& defined, const Token& keyword);

  // parse_statements.cpp
  void function(Definition& defined, const Token& keyword);
  List<Statement> statements();
  [[nodiscard]] bool at_statement_word(std::string_view word) const;
  void statement(Statement& read);
  void assignment_or_call(Statement& read);
  const Expr* values();
  void add_local(const Expr& target);
  Block block(bool has_condition);
  template <class Read>
  void heading(Read read);

  /// What is collected while the body of a function is read.
  struct Body {
    std::vector<Declaration> outers;
    std::vector<Symbol> locals;
    std::size_t blocks = 0;  ///< Those that are open; likewise the next.
    std::size_t loops = 0;
    bool has_return = false;
    bool is_whole = true;
  };
  std::optional<Body> body_;
  const char* equation_start_ = nullptr;  ///< Outside a function, a tuple can only begin an equation.

  Symbols& symbols_;
  Arena& arena_;
  Surroundings surroundings_;
  std::vector<String> loose_strings_;
  std::vector<std::string_view> prefixed_numbers_;  ///< For each metric prefix, its first use in this definition.
  /// The first block of this definition whose `end` is indented less than its heading. If an `end` is missing, it is
  /// most likely this block's.
  std::optional<Token> suspect_block_;
  bool end_is_missing_ = false;  ///< And that has been reported for this definition.
};

}  // namespace couplet::syntax
