#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "compiler/dyad/syntax/tree.h"

namespace couplet::syntax {

enum class TokenKind : std::uint8_t {
  end_of_file,
  identifier,  ///< Contextual keywords too.
  number,      ///< With any letters that touch it.
  string,
  braces,  ///< JSON or a link, through the matching `}`.
  op,      ///< `and`, `or` and `not` too.
  open_paren,
  close_paren,
  open_bracket,
  close_bracket,
  comma,
  dot,
  colon,
  double_colon,
  equals,
  question,
  bar,
  at,
  semicolon,

  // Faults, which the parser explains when it meets them.
  foreign,  ///< A character or an operator that the language does not have.
  open_string,
  open_braces,

  // What lies between tokens.
  comment,
  foreign_comment,  ///< `//` or `/* */`
  foreign_space,

  // Reserved words.
  analysis,
  case_,
  component,
  connector,
  else_,
  elseif,
  end,
  enum_,
  extends,
  false_,
  final,
  for_,
  if_,
  in,
  initial,
  metadata,
  parameter,
  relations,
  struct_,
  switch_,
  then,
  true_,
  type,
  variable,
};

struct Token {
  TokenKind kind = TokenKind::end_of_file;
  Operator op{};             ///< For the kind `op`. A sign is `add` or `subtract`.
  bool starts_line = false;  ///< The end of the file counts as beginning a line.
  std::uint32_t indent = 0;  ///< Of its line, in bytes.
  std::string_view text;

  [[nodiscard]] bool is_trivia() const { return kind >= TokenKind::comment && kind <= TokenKind::foreign_space; }
  [[nodiscard]] bool is_reserved() const { return kind >= TokenKind::analysis; }
  [[nodiscard]] bool is(Operator other) const { return kind == TokenKind::op && op == other; }
  [[nodiscard]] bool is_word(std::string_view word) const { return kind == TokenKind::identifier && text == word; }
  [[nodiscard]] bool touches(const Token& next) const { return text.data() + text.size() == next.text.data(); }
};

/// Splits any bytes into tokens, and reports nothing. A copy goes on from the same place, which is how to look ahead.
class Lexer {
 public:
  explicit Lexer(std::string_view text);

  Token next_with_trivia();
  Token next();

 private:
  [[nodiscard]] char peek(std::size_t ahead = 0) const {
    return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0';
  }
  TokenKind take(std::size_t bytes, TokenKind kind);
  TokenKind take(std::size_t bytes, Operator op);
  void skip_space();
  void skip_line();
  void skip_word();
  bool skip_quoted();
  TokenKind scan();
  TokenKind scan_word();
  TokenKind scan_string();
  TokenKind scan_braces();
  TokenKind scan_dot();
  TokenKind scan_slash();
  TokenKind scan_non_ascii();

  std::string_view text_;
  std::size_t at_ = 0;
  std::size_t line_start_ = 0;
  std::uint32_t indent_ = 0;
  bool line_is_fresh_ = true;
  Operator op_{};
};

/// `partial`, `test`, `example` or `external`
[[nodiscard]] bool is_tag(const Token& token);
/// The reserved words that begin a definition; `function` is not reserved.
[[nodiscard]] bool is_definition_keyword(TokenKind kind);
[[nodiscard]] bool is_import_word(const Token& token);

/// The length of the digits, fraction and exponent that begin `text`.
[[nodiscard]] std::size_t numeral_length(std::string_view text);

}  // namespace couplet::syntax
