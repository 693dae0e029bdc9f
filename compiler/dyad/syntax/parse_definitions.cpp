#include <fmt/core.h>

#include <algorithm>

#include "compiler/dyad/syntax/foreign_hints.h"
#include "compiler/dyad/syntax/parse.h"
#include "compiler/dyad/syntax/parser.h"
#include "compiler/support/suggest.h"

namespace couplet::syntax {

File parse_file(const SourceFile& source, Symbols& symbols, Arena& arena, Diagnostics& diags) {
  return Parser(source, symbols, arena, diags).whole_file();
}

const Expr* parse_expression(const SourceFile& source, Symbols& symbols, Arena& arena, Diagnostics& diags) {
  const std::size_t errors = diags.error_count();
  const Expr* value = Parser(source, symbols, arena, diags).whole_expression();
  return diags.error_count() == errors ? value : nullptr;
}

List<Modification> parse_modifications(const SourceFile& source, Symbols& symbols, Arena& arena, Diagnostics& diags) {
  return Parser(source, symbols, arena, diags).whole_modifications();
}

List<Modification> Parser::whole_modifications() {
  std::vector<Modification> all;
  try {
    surroundings_.brackets = true;
    for (start(); !at(TokenKind::end_of_file); accept(TokenKind::comma)) all.push_back(modification());
  } catch (const StatementFailed&) {
    return {};
  } catch (const FileFailed&) {
    return {};
  }
  return keep(all);
}

const Expr* Parser::whole_expression() {
  try {
    surroundings_.brackets = true;
    start();
    const Expr* value = expression();
    expect(TokenKind::end_of_file, "an operator");
    return value;
  } catch (const StatementFailed&) {
    return nullptr;
  } catch (const FileFailed&) {
    return nullptr;
  }
}

File Parser::whole_file() {
  std::vector<Import> imports;
  std::vector<Definition> definitions;
  const auto result = [&] { return File{keep(imports), keep(definitions), keep(comments()), keep(loose_strings_)}; };
  try {
    start();
    Doc strings = doc();
    for (; !at(TokenKind::end_of_file); strings = doc()) {
      const Token first = token();
      try {
        if (is_import_word(first)) {
          keep_loose(strings);
          imports.push_back(import());
        } else {
          definitions.push_back(definition());
          definitions.back().doc = strings;
        }
      } catch (const StatementFailed&) {
        skip_to_definition(first);
      }
    }
    keep_loose(strings);
  } catch (const FileFailed&) {
    return result();
  }
  return result();
}

bool Parser::at_definition() const {
  if (is_definition_keyword(token().kind) || token().is_word("function")) {
    const Token next = peek();
    return next.kind == TokenKind::identifier && !next.starts_line;
  }
  if (!is_tag(token())) {
    return false;
  }
  const Token next = peek();
  return !next.starts_line && (is_tag(next) || next.kind == TokenKind::component || next.kind == TokenKind::analysis);
}

bool Parser::at_end_of_body() const {
  return at(TokenKind::end) || at(TokenKind::metadata) || at(TokenKind::end_of_file) || at_definition();
}

void Parser::skip_to_definition(const Token& first) {
  surroundings_ = {};
  if (token().text.data() == first.text.data()) {
    advance();
  }
  while (!at(TokenKind::end_of_file) &&
         !(token().starts_line && (at_definition() || token().is_word("model")) && peek().kind != TokenKind::equals)) {
    advance();
  }
}

Import Parser::import() {
  const Token keyword = advance();
  Import read{.is_using = keyword.text == "using", .path = name("the name of a library")};
  std::vector<Identifier> names;
  if (accept(TokenKind::colon)) {
    do {
      names.push_back(identifier("a name"));
    } while (accept(TokenKind::comma));
  }
  if (token().is(Operator::elementwise_multiply) || at(TokenKind::equals) || token().is_word("as")) {
    fail(span_of(token()), fmt::format("an import takes no `{}`", token().text),
         "write `using Library` for all its names, or `using Library: A, B` for some");
  }
  read.names = keep(names);
  read.span = span_from(keyword);
  return read;
}

void Parser::tags(Definition& defined) {
  const Token first = token();
  while (is_tag(token())) {
    const std::string_view tag = advance().text;
    defined.is_partial = defined.is_partial || tag == "partial";
    defined.is_test = defined.is_test || tag == "test";
    defined.is_example = defined.is_example || tag == "example";
    defined.is_external = defined.is_external || tag == "external";
  }
  if (is_tag(first) && is_definition_keyword(token().kind) && !at(TokenKind::component) && !at(TokenKind::analysis)) {
    report(span_of(first), fmt::format("only a component or an analysis can be `{}`", first.text), "remove the word");
  }
}

Definition Parser::definition() {
  suspect_block_.reset();
  end_is_missing_ = false;
  prefixed_numbers_.clear();
  body_.reset();
  const Token first = token();
  Definition read;
  tags(read);
  Token keyword = token();
  if (keyword.is_word("model") || keyword.is_word("block") || keyword.is_word("class")) {
    report(span_of(keyword), fmt::format("a definition cannot begin with `{}`", keyword.text),
           foreign_hints::for_definition(keyword.text));
    keyword.kind = TokenKind::component;
  } else if (!is_definition_keyword(keyword.kind) && !keyword.is_word("function")) {
    const auto keywords = {"component", "connector", "analysis", "function", "type", "enum", "struct", "partial"};
    std::string advice(foreign_hints::for_definition(keyword.text));
    advice = advice.empty() ? did_you_mean(keyword.text, keywords) : advice;
    if (previous().kind == TokenKind::end && (keyword.indent > 0 || at(TokenKind::end) || at(TokenKind::relations))) {
      report(span_of(keyword), fmt::format("{} is outside any definition", quoted(keyword.text)),
             previous().starts_line ? "remove the `end` that is one too many"
                                    : "remove that `end`: a value such as `if c then a else b` takes none")
          .note(span_of(previous()), "this `end` has closed the definition");
      throw StatementFailed{};
    }
    fail_stray("a definition",
               advice.empty() ? "begin with `component Name`, or look above for an `end` too many" : advice);
  }
  advance();
  read.name = identifier("a name");
  switch (keyword.kind) {
    case TokenKind::type:
      read.kind = DefinitionKind::type;
      expect(TokenKind::equals, "`=`", R"(write `type Gap = Real(units = "m")`)");
      read.type = type();
      read.metadata = definition_metadata();
      break;
    case TokenKind::enum_: enumeration(read); break;
    case TokenKind::struct_:
      read.kind = DefinitionKind::structure;
      read.declarations = members(&Parser::field);
      end_of_definition(read, keyword);
      break;
    case TokenKind::connector: connector(read, keyword); break;
    case TokenKind::identifier: function(read, keyword); break;
    default: component_body(read, keyword); break;
  }
  read.span = span_from(first);
  warn_of_prefixes_like_members(read);
  return read;
}

/// Warns of `2k` beside a member `k`: here it means 2000, but in Julia it is a product.
void Parser::warn_of_prefixes_like_members(const Definition& defined) {
  for (const std::string_view number : prefixed_numbers_) {
    const std::string_view numeral = number.substr(0, numeral_length(number));
    const std::string_view prefix = number.substr(numeral.size());
    const auto has_that_name = [&](const Declaration& member) { return member.name.text == prefix; };
    if (std::ranges::any_of(defined.declarations, has_that_name) ||
        std::ranges::any_of(defined.parameters, has_that_name)) {
      warn("metric-prefix", span_of(number),
           fmt::format("the `{0}` of {1} is a metric prefix, and not the `{0}` of {2}", prefix, quoted(number),
                       quoted(defined.name.text)),
           fmt::format("for a product write {}; otherwise write the number with an exponent",
                       quoted(fmt::format("{} * {}", numeral, prefix))));
    }
  }
}

void Parser::enumeration(Definition& defined) {
  const auto bar_follows = [&] {
    Lexer lexer = ahead();
    Token next = token();
    while (next.kind == TokenKind::string) {
      next = lexer.next();
    }
    return next.kind == TokenKind::bar;
  };
  constexpr std::string_view advice = "write `enum Mode = Off | On`";
  defined.kind = DefinitionKind::enumeration;
  expect(TokenKind::equals, "`=`", advice);
  std::vector<Variant> variants;
  do {
    const Doc before_bar = doc();
    accept(TokenKind::bar);
    const Doc after_bar = doc();
    std::vector<String> strings(before_bar.begin(), before_bar.end());
    strings.insert(strings.end(), after_bar.begin(), after_bar.end());
    Variant variant{.name = identifier("the name of a variant"), .doc = keep(strings)};
    if (continues_with(TokenKind::open_paren)) {
      variant.fields = bracketed([&] { return field(); });
    }
    variants.push_back(variant);
  } while (bar_follows());
  if (at(TokenKind::comma)) {
    fail_expected("`|`", advice);
  }
  defined.variants = keep(variants);
  defined.metadata = definition_metadata();
}

void Parser::connector(Definition& defined, const Token& keyword) {
  defined.clocks = clocks();
  if (!accept(TokenKind::equals)) {
    defined.kind = DefinitionKind::connector;
    defined.declarations = members(&Parser::connector_field);
    if (at(TokenKind::relations)) {
      defined.relations_keyword = span_of(advance());
      defined.relations = relations();
      for (const Relation& relation : defined.relations) {
        const auto* statement = relation.as<CallStatement>();
        if (statement == nullptr || statement->call.callee.parts.front().name.text != "draw") {
          report(relation.span, "a connector's relations can only `draw`", "move this into a component");
        }
      }
    }
    end_of_definition(defined, keyword);
    return;
  }
  defined.kind = DefinitionKind::scalar_connector;
  defined.is_input = accept_word("input");
  if (!defined.is_input && !accept_word("output")) {
    fail_expected("`input` or `output`", "write `connector Level = input Real`");
  }
  defined.type = type();
  defined.metadata = definition_metadata();
}

List<Declaration> Parser::members(Declaration (Parser::*member)()) {
  const bool in_component = member == &Parser::declaration;
  std::vector<Declaration> all;
  for (;;) {
    const Doc strings = doc();
    const bool may_have_relations = in_component || member == &Parser::connector_field;
    const bool at_section = (may_have_relations && at(TokenKind::relations)) || (in_component && at_foreign_section());
    const bool at_relation = in_component && !at_section && at_relation_among_declarations();
    if (at_section || at_end_of_body() || (at_relation && !relations_keyword_follows())) {
      keep_loose(strings);
      return keep(all);
    }
    recovering([&] {
      if (at_relation) {
        fail(span_of(token()), "this is not a declaration",
             "move an equation below `relations`; declare a value as `parameter k::Real = 1`");
      }
      Declaration read = (this->*member)();
      read.doc = strings;
      read.metadata = item_metadata();
      all.push_back(read);
    });
  }
}

bool Parser::at_foreign_section() const {
  const bool is_word = token().is_word("equation") || token().is_word("equations") || token().is_word("relation");
  return is_word && (peek().starts_line || peek().kind == TokenKind::colon);
}

bool Parser::relations_keyword_follows() const {
  Lexer lexer = ahead();
  TokenKind kind = lexer.next().kind;
  while (kind != TokenKind::relations && kind != TokenKind::end_of_file && !is_definition_keyword(kind)) {
    kind = lexer.next().kind;
  }
  return kind == TokenKind::relations;
}

void Parser::component_body(Definition& defined, const Token& keyword) {
  defined.kind = keyword.kind == TokenKind::analysis ? DefinitionKind::analysis : DefinitionKind::component;
  defined.clocks = clocks();
  if (continues_with(TokenKind::open_paren)) {
    report(span_of(token()), fmt::format("the {} takes no list of arguments", keyword.text),
           "declare each on a line below, as `parameter k::Real = 1`, and a base as `extends Base`");
    skip_line();
  }
  end_of_heading();
  defined.declarations = members(&Parser::declaration);
  if (at(TokenKind::relations)) {
    defined.relations_keyword = span_of(advance());
  } else if (at_foreign_section()) {
    report(span_of(token()), fmt::format("there is no `{}` section", token().text), "write `relations`");
    advance();
  } else if (!at_end_of_body()) {
    report(span_of(token()), "this is not a declaration, and no `relations` comes before it",
           "write `relations` on a line between the declarations and the equations; declare a value as "
           "`parameter k::Real = 1`");
  }
  end_of_heading();
  defined.relations = relations();
  end_of_definition(defined, keyword);
}

/// Moves past the first `end` that is indented no more than the current line.
void Parser::skip_block() {
  const std::uint32_t indent = advance().indent;
  while (!at(TokenKind::end_of_file) && !(at(TokenKind::end) && token().indent <= indent)) {
    advance();
  }
  if (token().indent == indent) {
    accept(TokenKind::end);
  }
}

void Parser::end_of_definition(Definition& defined, const Token& keyword) {
  if (at(TokenKind::metadata)) {
    recovering([&] { defined.metadata = definition_metadata(); });
    keep_loose(doc());
    if (!at_end_of_body()) {
      fail_stray("`end`", "`metadata` comes last, just before `end`");
    }
  }
  end_of_block(keyword);
  if (!token().starts_line && token().text == defined.name.text) {
    report(span_of(token()), "`end` takes no name", "write `end` alone");
    advance();
  }
}

}  // namespace couplet::syntax
