#include "compiler/modelica/syntax/lexer.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "compiler/support/utf8.h"

namespace couplet::modelica::syntax {
namespace {

constexpr auto spellings = std::to_array<std::string_view>({
    // clang-format off
    "algorithm", "and", "annotation", "block", "break", "class", "connect", "connector", "constant", "constrainedby",
    "der", "discrete", "each", "else", "elseif", "elsewhen", "encapsulated", "end", "enumeration", "equation",
    "expandable", "extends", "external", "false", "final", "flow", "for", "function", "if", "import", "impure", "in",
    "initial", "inner", "input", "loop", "model", "not", "operator", "or", "outer", "output", "package", "parameter",
    "partial", "protected", "public", "pure", "record", "redeclare", "replaceable", "return", "stream", "then", "true",
    "type", "when", "while", "within",
    "(", ")", "[", "]", "{", "}", ",", ";", ".", ":", ":=", "=", "+", "-", "*", "/", "^", ".+", ".-", ".*", "./", ".^",
    "<", "<=", ">", ">=", "==", "<>",
    // clang-format on
});
static_assert(spellings.size() == static_cast<std::size_t>(Token::identifier));
constexpr auto keyword_count = static_cast<std::uint32_t>(Token::open);

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }
bool is_blank(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

}  // namespace

std::string_view spelling(Token token) { return spellings[static_cast<std::size_t>(token)]; }

Symbols symbols_with_keywords() {
  Symbols symbols;
  for (std::uint32_t at = 0; at < keyword_count; ++at) symbols.intern(spellings[at]);
  return symbols;
}

Lexer::Lexer(const SourceFile& file, Symbols& symbols) : text_(file.text), base_(file.begin), symbols_(&symbols) {
  if (text_.starts_with(byte_order_mark)) at_ = byte_order_mark.size();
}

bool Lexer::skip_comment() {
  if (peek() != '/' || (peek(1) != '/' && peek(1) != '*')) return false;
  if (peek(1) == '/') {
    at_ = std::min(text_.find_first_of("\r\n", at_), text_.size());
    return true;
  }
  const std::size_t end = text_.find("*/", at_ + 2);
  if (end == std::string_view::npos) throw SyntaxError{"syntax", span_of(at_, at_ + 2), "this comment has no end"};
  at_ = end + 2;
  return true;
}

void Lexer::skip_quoted() {
  const std::size_t first = at_;
  for (std::size_t backslashes = 1; backslashes % 2 == 1;) {
    at_ = text_.find(text_[first], at_ + 1);
    if (at_ == std::string_view::npos)
      throw SyntaxError{"syntax", span_of(first, first + 1), "this quotation mark is never closed"};
    for (backslashes = 0; text_[at_ - 1 - backslashes] == '\\';) ++backslashes;
  }
  ++at_;
}

void Lexer::skip_argument() {
  at_ = begin_;
  for (std::size_t depth = 0; at_ < text_.size();) {
    const char c = text_[at_];
    if (c == '"' || c == '\'') {
      skip_quoted();
    } else if (depth == 0 && (c == ',' || c == ')' || c == ']' || c == '}' || c == ';')) {
      break;
    } else if (c != '/' || !skip_comment()) {
      depth += c == '(' || c == '{' || c == '[' ? 1 : 0;
      depth -= c == ')' || c == '}' || c == ']' ? 1 : 0;
      ++at_;
    }
  }
  advance();
}

void Lexer::advance() {
  last_end_ = at_;
  do {
    while (is_blank(peek())) ++at_;
  } while (skip_comment());
  begin_ = at_;
  const char c = peek();
  if (at_ == text_.size()) {
    token_ = Token::end_of_file;
  } else if (is_letter(c) || c == '\'') {
    token_ = word();
  } else if (is_digit(c) || (c == '.' && is_digit(peek(1)))) {
    token_ = number();
  } else if (c == '"') {
    skip_quoted();
    token_ = Token::string;
  } else {
    token_ = sign();
  }
  if ((c == '"' || c == '\'') && valid_utf8_length(text()) < text().size())
    throw SyntaxError{"encoding", span(), "this text is not in UTF-8", "save the file as UTF-8"};
}

Token Lexer::word() {
  if (peek() == '\'') {
    skip_quoted();
  } else {
    while (is_letter(peek()) || is_digit(peek())) ++at_;
  }
  symbol_ = symbols_->intern(text());
  return index_of(symbol_) < keyword_count ? static_cast<Token>(index_of(symbol_)) : Token::identifier;
}

Token Lexer::number() {
  const auto digits = [&] {
    while (is_digit(peek())) ++at_;
  };
  digits();
  const std::size_t whole = at_;
  if (peek() == '.') {
    ++at_;
    digits();
  }
  const std::size_t signs = peek(1) == '+' || peek(1) == '-' ? 1 : 0;
  if ((peek() == 'e' || peek() == 'E') && is_digit(peek(1 + signs))) {
    at_ += 1 + signs;
    digits();
  }
  return at_ == whole ? Token::integer : Token::real;
}

Token Lexer::sign() {
  const char first = peek();
  const char second = peek(1);
  std::size_t found = 0;
  for (std::size_t at = keyword_count; at < spellings.size(); ++at) {
    if (spellings[at][0] != first) continue;
    if (spellings[at].size() == 2 ? spellings[at][1] == second : found == 0) found = at;
  }
  if (found != 0) {
    at_ += spellings[found].size();
    return static_cast<Token>(found);
  }
  const std::size_t bytes = first_character(text_.substr(at_)).bytes;
  if (bytes == 0 || first == '\0')
    throw SyntaxError{"encoding", span_of(at_, at_ + 1), "this file is not in UTF-8", "save it as UTF-8"};
  throw SyntaxError{"syntax", span_of(at_, at_ + bytes),
                    fmt::format("`{}` has no meaning here", text_.substr(at_, bytes)),
                    first == '!'                   ? "Modelica writes `not a` and `a <> b`"
                    : first == '&' || first == '|' ? "Modelica writes `and` and `or`"
                    : first == '#' || first == '%' ? "a comment begins with `//`"
                                                   : ""};
}

}  // namespace couplet::modelica::syntax
