#include "tools/modelica_doc/source_html.h"

#include "compiler/modelica/syntax/lexer.h"
#include "tools/common/text.h"
#include "tools/doc/html.h"

namespace couplet::modelica_doc {

using modelica::syntax::Token;

std::string source_html(std::string_view text) {
  const SourceFile file{.text = std::string(text)};
  Symbols symbols = modelica::syntax::symbols_with_keywords();
  modelica::syntax::Lexer lexer(file, symbols);
  std::string markup;
  Token before = Token::semicolon;
  for (lexer.advance(); lexer.token() != Token::end_of_file; lexer.advance()) {
    const Token token = lexer.token();
    const std::string_view gap = text.substr(lexer.last_end(), lexer.span().begin - lexer.last_end());
    if (token == Token::annotation) {
      for (lexer.advance(); lexer.token() != Token::close; lexer.skip_argument()) lexer.advance();
      if (before == Token::semicolon) lexer.advance();
      continue;
    }
    markup += trimmed(gap).empty() ? doc::escaped(gap) : doc::element("span", "comment", doc::escaped(gap));
    const std::string_view css_class = token <= Token::within                            ? "keyword"
                                       : token == Token::string                          ? "string"
                                       : token == Token::integer || token == Token::real ? "number"
                                                                                         : "";
    const std::string word = doc::escaped(lexer.text());
    markup += css_class.empty() ? word : doc::element("span", css_class, word);
    before = token;
  }
  return markup;
}

}  // namespace couplet::modelica_doc
