#include <algorithm>

#include "compiler/dyad/syntax/lexer.h"
#include "compiler/dyad/syntax/parse.h"

namespace couplet::syntax {
namespace {

void note(Outline& found, const Token& keyword, const Token& name) {
  if (name.kind != TokenKind::identifier) {
    return;
  }
  if (is_definition_keyword(keyword.kind) || keyword.is_word("function")) {
    found.names.push_back(name.text);
  }
  found.has_imports = found.has_imports || is_import_word(keyword);
}

}  // namespace

Outline outline(std::string_view text) {
  Outline found;
  Lexer lexer(text);
  Token before;
  for (Token token = lexer.next(); token.kind != TokenKind::end_of_file; token = lexer.next()) {
    note(found, before, token);
    before = token;
  }
  return found;
}

Outline outline_of_margin(std::string_view text) {
  Outline found;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    if (!line.empty() && line[0] >= 'a' && line[0] <= 'z') {
      Lexer lexer(line);
      Token keyword = lexer.next();
      while (is_tag(keyword)) {
        keyword = lexer.next();
      }
      note(found, keyword, lexer.next());
    }
  }
  return found;
}

}  // namespace couplet::syntax
