#include "compiler/dyad/syntax/lexer.h"

#include <algorithm>
#include <array>
#include <utility>

#include "compiler/support/utf8.h"

namespace couplet::syntax {
namespace {

using enum TokenKind;

constexpr auto reserved_words = std::to_array<std::pair<std::string_view, TokenKind>>({
    {"analysis", analysis},
    {"case", case_},
    {"component", component},
    {"connector", connector},
    {"else", else_},
    {"elseif", elseif},
    {"end", end},
    {"enum", enum_},
    {"extends", extends},
    {"false", false_},
    {"final", final},
    {"for", for_},
    {"if", if_},
    {"in", in},
    {"initial", initial},
    {"metadata", metadata},
    {"parameter", parameter},
    {"relations", relations},
    {"struct", struct_},
    {"switch", switch_},
    {"then", then},
    {"true", true_},
    {"type", type},
    {"variable", variable},
});

struct CodeRange {
  char32_t first;
  char32_t last;
};

/// Unicode's alphabets, by block, less the punctuation and spaces in them that could be taken for Dyad's own.
constexpr auto letters = std::to_array<CodeRange>({
    {0xAA, 0xAA},     {0xB5, 0xB5},     {0xBA, 0xBA},     {0xC0, 0xD6},       {0xD8, 0xF6},       {0xF8, 0x2C1},
    {0x370, 0x37D},   {0x386, 0x386},   {0x388, 0x167F},  {0x1681, 0x17FF},   {0x1820, 0x1FFC},   {0x2090, 0x209C},
    {0x2102, 0x2102}, {0x210A, 0x2115}, {0x2118, 0x211D}, {0x2124, 0x2139},   {0x2C00, 0x2DFF},   {0x3041, 0x30FA},
    {0x30FC, 0x3163}, {0x3165, 0xD7FF}, {0xF900, 0xFDFF}, {0x10000, 0x1EFFF}, {0x20000, 0x3FFFF},
});
/// Combining accents and subscript digits, which cannot begin a name.
constexpr auto marks = std::to_array<CodeRange>({{0x300, 0x36F}, {0x2080, 0x2089}, {0x20D0, 0x20EF}});
constexpr auto spaces = std::to_array<CodeRange>({
    {0x85, 0x85},
    {0xA0, 0xA0},
    {0xAD, 0xAD},
    {0x1680, 0x1680},
    {0x2000, 0x200F},
    {0x2028, 0x202F},
    {0x205F, 0x2069},
    {0x3000, 0x3000},
    {0xFEFF, 0xFEFF},
});

bool is_among(char32_t code, std::span<const CodeRange> ranges) {
  return std::ranges::any_of(ranges, [&](CodeRange range) { return code >= range.first && code <= range.last; });
}

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }
bool is_ascii(char c) { return (c & 0x80) == 0; }
bool is_line_break(char c) { return c == '\n' || c == '\r'; }

constexpr auto word_bytes = [] {
  std::array<bool, 256> table{};
  for (char c = '0'; c <= 'z'; ++c) {
    table[c] = is_letter(c) || is_digit(c);
  }
  return table;
}();

/// A quick filter for reserved words: for each length, a bit for each letter that begins one of that length.
constexpr auto reserved_initials = [] {
  std::array<std::uint32_t, 10> table{};
  for (const auto& [word, kind] : reserved_words) {
    table.at(word.size()) |= 1U << (word[0] - 'a');
  }
  return table;
}();

bool may_be_reserved(std::string_view word) {
  return word.size() < reserved_initials.size() && word[0] >= 'a' && word[0] <= 'z' &&
         (reserved_initials[word.size()] >> (word[0] - 'a') & 1U) != 0;
}

}  // namespace

bool is_tag(const Token& token) {
  return token.is_word("partial") || token.is_word("test") || token.is_word("example") || token.is_word("external");
}

bool is_definition_keyword(TokenKind kind) {
  return kind == component || kind == analysis || kind == connector || kind == type || kind == enum_ || kind == struct_;
}

bool is_import_word(const Token& token) { return token.is_word("import") || token.is_word("using"); }

std::size_t numeral_length(std::string_view text) {
  const auto at = [&](std::size_t i) { return i < text.size() ? text[i] : '\0'; };
  const auto after_digits = [&](std::size_t i) {
    while (is_digit(at(i))) {
      ++i;
    }
    return i;
  };
  std::size_t length = after_digits(0);
  // In `2.*x` the dot belongs to the operator.
  if (at(length) == '.' && std::string_view("*/^+-.").find(at(length + 1)) == std::string_view::npos) {
    length = after_digits(length + 1);
  }
  if (at(length) == 'e' || at(length) == 'E') {
    const std::size_t exponent = length + (at(length + 1) == '+' || at(length + 1) == '-' ? 2 : 1);
    if (is_digit(at(exponent))) {
      length = after_digits(exponent);
    }
  }
  return length;
}

Lexer::Lexer(std::string_view text) : text_(text) {
  if (text_.starts_with(byte_order_mark)) {
    at_ = line_start_ = byte_order_mark.size();
  }
}

Token Lexer::next_with_trivia() {
  skip_space();
  const std::size_t begin = at_;
  if (line_is_fresh_) {
    indent_ = static_cast<std::uint32_t>(begin - line_start_);
  }
  const TokenKind kind = at_ < text_.size() ? scan() : end_of_file;
  const Token token{kind, op_, line_is_fresh_ || kind == end_of_file, indent_, text_.substr(begin, at_ - begin)};
  line_is_fresh_ = line_is_fresh_ && token.is_trivia();
  return token;
}

Token Lexer::next() {
  Token token = next_with_trivia();
  while (token.is_trivia()) {
    token = next_with_trivia();
  }
  return token;
}

TokenKind Lexer::take(std::size_t bytes, TokenKind kind) {
  at_ += bytes;
  return kind;
}

TokenKind Lexer::take(std::size_t bytes, Operator op) {
  op_ = op;
  return take(bytes, TokenKind::op);
}

void Lexer::skip_space() {
  for (char c = peek();; c = peek()) {
    if (is_line_break(c)) {
      line_is_fresh_ = true;
      line_start_ = at_ + 1;
    } else if (c != ' ' && c != '\t' && c != '\f') {
      return;
    }
    ++at_;
  }
}

void Lexer::skip_line() {
  at_ = std::find_if(text_.begin() + at_, text_.end(), [](char c) { return is_line_break(c); }) - text_.begin();
}

void Lexer::skip_word() {
  for (;;) {
    at_ =
        std::find_if_not(text_.begin() + at_, text_.end(), [](char c) { return word_bytes[c & 0xFF]; }) - text_.begin();
    if (is_ascii(peek())) {
      return;
    }
    const Character wide = first_character(text_.substr(at_));
    if (!is_among(wide.code, letters) && !is_among(wide.code, marks)) {
      return;
    }
    at_ += wide.bytes;
  }
}

/// Returns false, at the end of the line, if the closing quote is missing.
bool Lexer::skip_quoted() {
  for (++at_; at_ < text_.size() && !is_line_break(text_[at_]); ++at_) {
    if (text_[at_] == '"') {
      ++at_;
      return true;
    }
    if (text_[at_] == '\\' && (peek(1) == '"' || peek(1) == '\\')) {
      ++at_;
    }
  }
  return false;
}

TokenKind Lexer::scan() {
  const char c = peek();
  if (is_letter(c)) {
    return scan_word();
  }
  const char second = peek(1);
  if (is_digit(c) || (c == '.' && is_digit(second))) {
    at_ += numeral_length(text_.substr(at_));
    skip_word();
    return number;
  }
  switch (c) {
    case '#': skip_line(); return comment;
    case '"': return scan_string();
    case '{': return scan_braces();
    case '.': return scan_dot();
    case '/': return scan_slash();
    case '(': return take(1, open_paren);
    case ')': return take(1, close_paren);
    case '[': return take(1, open_bracket);
    case ']': return take(1, close_bracket);
    case ',': return take(1, comma);
    case '?': return take(1, question);
    case '@': return take(1, at);
    case ';': return take(1, semicolon);
    case '^': return take(1, Operator::power);
    case '%': return take(1, Operator::remainder);
    case '+': return second == '=' ? take(2, foreign) : take(1, Operator::add);
    case '-': return second == '=' || second == '>' ? take(2, foreign) : take(1, Operator::subtract);
    case '*': return second == '*' || second == '=' ? take(2, foreign) : take(1, Operator::multiply);
    case '|': return second == '|' ? take(2, foreign) : take(1, bar);
    case '&': return take(second == '&' ? 2 : 1, foreign);
    case '~': return take(second == '=' ? 2 : 1, foreign);
    case '!': return second == '=' ? take(2, Operator::not_equal) : take(1, Operator::logical_not);
    case '>': return second == '=' ? take(2, Operator::greater_equal) : take(1, Operator::greater);
    case '<':
      if (second == '>') {
        return take(2, foreign);
      }
      return second == '=' ? take(2, Operator::less_equal) : take(1, Operator::less);
    case '=':
      if (second == '>' || second == '<') {
        return take(2, foreign);
      }
      return second == '=' ? take(2, Operator::equal) : take(1, equals);
    case ':':
      if (second == '=') {
        return take(2, foreign);
      }
      return second == ':' ? take(2, double_colon) : take(1, colon);
    default: return is_ascii(c) ? take(1, foreign) : scan_non_ascii();
  }
}

TokenKind Lexer::scan_word() {
  const std::size_t begin = at_;
  skip_word();
  const std::string_view word = text_.substr(begin, at_ - begin);
  if (may_be_reserved(word)) {
    for (const auto& [spelt, kind] : reserved_words) {
      if (spelt[0] == word[0] && spelt == word) {
        return kind;
      }
    }
  }
  if (word == "and" || word == "or") {
    return take(0, word == "and" ? Operator::logical_and : Operator::logical_or);
  }
  return word == "not" ? take(0, Operator::logical_not) : identifier;
}

TokenKind Lexer::scan_string() {
  constexpr std::string_view triple = R"(""")";
  if (!text_.substr(at_).starts_with(triple)) {
    return skip_quoted() ? string : open_string;
  }
  const std::size_t close = text_.find(triple, at_ + triple.size());
  at_ = close == std::string_view::npos ? text_.size() : close + triple.size();
  return close == std::string_view::npos ? open_string : string;
}

TokenKind Lexer::scan_braces() {
  std::size_t depth = 0;
  while (at_ < text_.size()) {
    const char c = text_[at_];
    if (c == '"') {
      skip_quoted();
      continue;
    }
    // JSON never has such a line, so a brace is missing. Ending the token here keeps the rest of the file readable.
    if (c == '\n' && text_.substr(at_).starts_with("\nend")) {
      break;
    }
    ++at_;
    if (c == '{') {
      ++depth;
    } else if (c == '}' && --depth == 0) {
      return braces;
    }
  }
  return open_braces;
}

TokenKind Lexer::scan_dot() {
  switch (peek(1)) {
    case '+': return take(2, Operator::elementwise_add);
    case '-': return take(2, Operator::elementwise_subtract);
    case '*': return take(2, Operator::elementwise_multiply);
    case '/': return take(2, Operator::elementwise_divide);
    case '^': return take(2, Operator::elementwise_power);
    case '.': return take(2, foreign);
    default: return take(1, dot);
  }
}

TokenKind Lexer::scan_slash() {
  if (peek(1) == '/') {
    skip_line();
    return foreign_comment;
  }
  if (peek(1) == '*') {
    const std::size_t close = text_.find("*/", at_ + 2);
    at_ = close == std::string_view::npos ? text_.size() : close + 2;
    return foreign_comment;
  }
  return peek(1) == '=' ? take(2, foreign) : take(1, Operator::divide);
}

TokenKind Lexer::scan_non_ascii() {
  const Character c = first_character(text_.substr(at_));
  if (is_among(c.code, letters)) {
    return scan_word();
  }
  return take(std::max<std::size_t>(c.bytes, 1), is_among(c.code, spaces) ? foreign_space : foreign);
}

}  // namespace couplet::syntax
