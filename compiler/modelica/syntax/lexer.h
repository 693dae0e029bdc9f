#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "compiler/support/source_files.h"
#include "compiler/support/symbols.h"

namespace couplet::modelica::syntax {

/// The keywords come first, and have the numbers of their symbols.
enum class Token : std::uint8_t {
  // clang-format off
  algorithm, and_, annotation, block, break_, class_, connect, connector, constant, constrainedby, der, discrete, each,
  else_, elseif, elsewhen, encapsulated, end, enumeration, equation, expandable, extends, external, false_, final, flow,
  for_, function, if_, import, impure, in, initial, inner, input, loop, model, not_, operator_, or_, outer, output,
  package, parameter, partial, protected_, public_, pure, record, redeclare, replaceable, return_, stream, then, true_,
  type, when, while_, within,

  open, close, open_bracket, close_bracket, open_brace, close_brace, comma, semicolon, dot, colon, assign, equals,
  plus, minus, star, slash, caret, dot_plus, dot_minus, dot_star, dot_slash, dot_caret,
  less, less_equal, greater, greater_equal, equal, not_equal,

  identifier, integer, real, string, end_of_file,
  // clang-format on
};

/// For a keyword or a sign.
[[nodiscard]] std::string_view spelling(Token token);
/// A table for the lexer, which begins with the keywords.
[[nodiscard]] Symbols symbols_with_keywords();

/// Ends the parsing of a file.
struct SyntaxError {
  std::string_view code;
  SourceSpan span;
  std::string message;
  std::string advice;
};

/// Reads one token at a time. A copy can look ahead.
class Lexer {
 public:
  Lexer(const SourceFile& file, Symbols& symbols);

  void advance();
  /// Goes on to the next `,` or `)` outside brackets. It makes no tokens, since most of a library's text is the
  /// documentation and the graphics that are passed over in this way.
  void skip_argument();

  [[nodiscard]] Token token() const { return token_; }
  [[nodiscard]] Symbol symbol() const { return symbol_; }
  [[nodiscard]] std::string_view text() const { return text_.substr(begin_, at_ - begin_); }
  [[nodiscard]] SourceSpan span() const { return span_of(begin_, at_); }
  /// Where the token before this one ends.
  [[nodiscard]] std::uint32_t last_end() const { return base_ + static_cast<std::uint32_t>(last_end_); }

 private:
  [[nodiscard]] SourceSpan span_of(std::size_t begin, std::size_t end) const {
    return {base_ + static_cast<std::uint32_t>(begin), base_ + static_cast<std::uint32_t>(end)};
  }
  [[nodiscard]] char peek(std::size_t ahead = 0) const {
    return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0';
  }
  bool skip_comment();
  void skip_quoted();
  Token word();
  Token number();
  Token sign();

  std::string_view text_;
  std::uint32_t base_;
  Symbols* symbols_;
  std::size_t at_ = 0;
  std::size_t begin_ = 0;
  std::size_t last_end_ = 0;
  Token token_ = Token::end_of_file;
  Symbol symbol_ = no_id<Symbol>;
};

}  // namespace couplet::modelica::syntax
