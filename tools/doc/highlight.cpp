#include "tools/doc/highlight.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "compiler/dyad/syntax/lexer.h"
#include "tools/doc/html.h"

namespace couplet::doc {
namespace {

using syntax::Token;
using syntax::TokenKind;

/// These are keywords if a name or a value follows them, and ordinary names otherwise.
constexpr auto contextual_words = std::to_array<std::string_view>(
    {"discrete", "elsewhen", "example", "external",  "flow",   "function", "guess",      "import", "input", "outer",
     "output",   "partial",  "path",    "potential", "return", "stream",   "structural", "test",   "using", "when"});

std::string_view class_of(const Token& token, const Token& next) {
  if (token.is_reserved() || token.text == "and" || token.text == "or" || token.text == "not") return "keyword";
  switch (token.kind) {
    case TokenKind::comment: return "comment";
    case TokenKind::string: return "string";
    case TokenKind::number: return "number";
    case TokenKind::braces: return "metadata";
    case TokenKind::identifier: break;
    default: return "";
  }
  const bool is_call = next.kind == TokenKind::open_paren && token.touches(next);
  const bool begins_operand = next.kind == TokenKind::identifier || next.kind == TokenKind::number ||
                              next.is_reserved() || next.kind == TokenKind::open_bracket ||
                              next.kind == TokenKind::open_paren;
  const bool is_keyword = begins_operand && !next.starts_line && !token.touches(next) &&
                          std::ranges::count(contextual_words, token.text) > 0;
  return is_keyword ? "keyword" : is_call ? "call" : "";
}

}  // namespace

std::string link_to(const Entry& entry, std::string_view text) {
  return fmt::format(R"(<a href="{}">{}</a>)", escaped(entry.address), escaped(text));
}

std::string highlighted(const Index& index, const Entry& entry, std::string_view text) {
  std::string markup;
  syntax::Lexer lexer(text);
  const char* done = text.data();
  for (Token token = lexer.next_with_trivia(), before; token.kind != TokenKind::end_of_file;
       before = std::exchange(token, lexer.next_with_trivia())) {
    markup.append(done, std::to_address(token.text.begin()));
    const Entry* target = nullptr;
    if (token.kind == TokenKind::identifier && before.kind != TokenKind::dot) {
      std::vector<syntax::Identifier> parts{{.text = token.text}};
      for (syntax::Lexer ahead = lexer; ahead.next().kind == TokenKind::dot; lexer = ahead) {
        parts.push_back({.text = ahead.next().text});
      }
      const bool is_member =
          entry.members.contains(token.text) || syntax::Lexer(lexer).next().kind == TokenKind::equals;
      if (!is_member || before.kind == TokenKind::double_colon) target = index.find(entry, parts);
      token.text = {token.text.begin(), parts.back().text.end()};
    }
    const std::string_view css_class = class_of(token, syntax::Lexer(lexer).next_with_trivia());
    markup += target != nullptr && target != &entry ? link_to(*target, token.text)
              : css_class.empty()                   ? escaped(token.text)
                                                    : element("span", css_class, escaped(token.text));
    done = std::to_address(token.text.end());
  }
  return markup;
}

}  // namespace couplet::doc
