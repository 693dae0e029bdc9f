#include "compiler/modelica/syntax/parser.h"

#include <fmt/core.h>

#include <string>

#include "compiler/modelica/syntax/parse.h"
#include "compiler/support/limits.h"

namespace couplet::modelica::syntax {
namespace {

void append_unescaped(std::string_view written, std::string& text) {
  constexpr std::string_view letters = "abfnrtv";
  constexpr std::string_view meanings = "\a\b\f\n\r\t\v";
  for (std::size_t at = 0; at < written.size(); ++at) {
    if (written[at] == '\\') {
      const std::size_t letter = letters.find(written[++at]);
      text += letter != std::string_view::npos ? meanings[letter] : written[at];
    } else if (!written.substr(at).starts_with("\r\n")) {
      text += written[at];
    }
  }
}

template <class Result>
const Result* parse_by(const Result* (Parser::*rule)(), const SourceFile& file, Symbols& symbols, Arena& arena,
                       Diagnostics& diags, Annotations annotations = Annotations::for_simulation) {
  try {
    return (Parser(file, symbols, arena, annotations).*rule)();
  } catch (SyntaxError& error) {
    diags.error(error.code, error.span, std::move(error.message)).help(std::move(error.advice));
    return nullptr;
  }
}

}  // namespace

const File* parse_file(const SourceFile& file, Symbols& symbols, Arena& arena, Diagnostics& diags,
                       Annotations annotations) {
  return parse_by(&Parser::file, file, symbols, arena, diags, annotations);
}

const Expr* parse_expression(const SourceFile& file, Symbols& symbols, Arena& arena, Diagnostics& diags) {
  return parse_by(&Parser::whole_expression, file, symbols, arena, diags);
}

Parser::Parser(const SourceFile& file, Symbols& symbols, Arena& arena, Annotations annotations)
    : lexer_(file, symbols), arena_(arena), annotations_(annotations) {
  const std::size_t slash = file.path.rfind('/');
  folder_ = slash == std::string::npos ? "." : std::string_view(file.path).substr(0, slash);
  lexer_.advance();
}

const File* Parser::file() {
  File result;
  if (take(Token::within)) {
    if (!is(Token::semicolon)) result.within = reference(false);
    expect(Token::semicolon);
  }
  std::vector<Element> classes;
  while (!is(Token::end_of_file)) {
    Element& element = classes.emplace_back(Element{.span = lexer_.span()});
    element.is_final = take(Token::final);
    if (!is_at_class()) unexpected("a class, such as `model Name`");
    class_element(element);
    expect(Token::semicolon);
  }
  result.classes = stored(classes);
  return arena_.make(result);
}

const Expr* Parser::whole_expression() {
  const Expr* result = expression();
  if (!is(Token::end_of_file)) unexpected("the end of the expression");
  return result;
}

Token Parser::next_token() const {
  Lexer ahead = lexer_;
  ahead.advance();
  return ahead.token();
}

bool Parser::take(Token token) {
  if (!is(token)) return false;
  lexer_.advance();
  return true;
}

void Parser::expect(Token token) {
  if (take(token)) return;
  if (token == Token::semicolon && !is(Token::equals) && !is(Token::assign))
    throw SyntaxError{"syntax", {lexer_.last_end() - 1, lexer_.last_end()}, "expected `;` after this"};
  unexpected(fmt::format("`{}`", spelling(token)));
}

void Parser::unexpected(std::string_view expected) const {
  const std::string found = is(Token::end_of_file) ? "the end of the text"
                            : is(Token::string)    ? "a string"
                                                   : fmt::format("`{}`", lexer_.text());
  throw SyntaxError{"syntax", lexer_.span(), fmt::format("expected {}, but found {}", expected, found)};
}

Temporarily<std::size_t> Parser::descend() {
  if (depth_ == limits::nesting) {
    throw SyntaxError{"limit", lexer_.span(),
                      fmt::format("this is nested more than {} deep, which is the limit", limits::nesting)};
  }
  return {depth_, depth_ + 1};
}

Identifier Parser::identifier() {
  if (!is(Token::identifier)) unexpected("a name");
  const Identifier result{lexer_.symbol(), lexer_.text(), lexer_.span()};
  lexer_.advance();
  return result;
}

std::string_view Parser::string() {
  if (!is(Token::string)) unexpected("a string");
  const std::string_view written = lexer_.text().substr(1, lexer_.text().size() - 2);
  lexer_.advance();
  if (written.find('\\') == std::string_view::npos && written.find('\r') == std::string_view::npos) return written;
  std::string text;
  append_unescaped(written, text);
  const List<char> copy = arena_.copy<char>(text);
  return {copy.data(), copy.size()};
}

std::string_view Parser::description() {
  if (!is(Token::string)) return {};
  const std::string_view first = string();
  if (!is(Token::plus)) return first;
  std::string text(first);
  while (take(Token::plus)) text += string();
  const List<char> copy = arena_.copy<char>(text);
  return {copy.data(), copy.size()};
}

}  // namespace couplet::modelica::syntax
