// Names, literals, calls and what stands in brackets.

#include <fmt/core.h>

#include "compiler/dyad/julia/reader/parser.h"
#include "compiler/dyad/syntax/token_reader.h"

namespace couplet::julia {
namespace {

std::string unescaped(std::string_view text) {
  std::string lines(text);
  std::erase(lines, '\r');
  return syntax::unescape(lines, R"("'\$)");
}

}  // namespace

Form Parser::postfix() {
  const Temporarily restore(depth_, depth_);
  Form form = primary();
  const SourceSpan first = form.span;
  if (form.head == Head::number && !form.is_parenthesized) return form;
  while (true) {
    if (form.head == Head::call && token().is("do")) form = do_block(std::move(form));
    if (token().follows_space) break;
    if (token().is("(") || (token().is(".") && after().is("("))) {
      const bool is_broadcast = accept(".");
      advance();
      form = make(Head::call, first, is_broadcast ? "." : "", std::move(form));
      arguments(form, ")");
    } else if (accept("{")) {
      form = make(Head::curly, first, "", std::move(form));
      arguments(form, "}");
    } else if (token().is("[")) {
      Form inside = brackets(true);
      if (inside.head == Head::vector) {
        inside.parts.insert(inside.parts.begin(), std::move(form));
        form = finish({Head::index, first, "", std::move(inside.parts)});
      } else {
        form = make(Head::prefixed, first, "", std::move(form), std::move(inside));
      }
    } else if (accept("'")) {
      form = make(Head::unary, first, "'", std::move(form));
    } else if (accept(".")) {
      if (token().kind == TokenKind::macro) return macro();
      // `Base.:+` and `Base.:(==)` name operators.
      const bool is_quoted = accept(":");
      const bool is_enclosed = is_quoted && accept("(");
      if (token().kind != TokenKind::name && !(is_quoted && token().kind == TokenKind::op)) unexpected();
      const std::string name = canonical(advance().text);
      if (is_enclosed) expect(")");
      form = make(Head::field, first, name, std::move(form));
    } else {
      break;
    }
    descend();
  }
  return form;
}

Form Parser::primary() {
  const Token& first = token();
  switch (first.kind) {
    case TokenKind::name:
      if (first.is("mutable") && after().is("struct")) return keyword_form();
      advance();
      if (token().kind != TokenKind::string || token().follows_space)
        return {Head::name, first.span, canonical(first.text)};
      if (!first.is("raw")) throw Refusal{first.span, fmt::format("the literal `{}\"...\"`", first.text)};
      return string(true);
    case TokenKind::number: return {Head::number, first.span, std::string(advance().text)};
    case TokenKind::string: return string(false);
    case TokenKind::character:
      return {Head::character, first.span, unescaped(advance().text.substr(1, first.text.size() - 2))};
    case TokenKind::macro: return macro();
    case TokenKind::keyword:
      if (!surroundings_.in_subscript || !(first.is("end") || first.is("begin"))) return keyword_form();
      return {Head::name, first.span, std::string(advance().text)};
    case TokenKind::op:
      if (first.is(":") && after().kind == TokenKind::name && !after().follows_space) {
        advance();
        const std::string name = canonical(advance().text);
        return make(Head::symbol, first.span, name);
      }
      if (first.is("<:")) {
        descend();
        return make(Head::unary, advance().span, "<:", postfix());
      }
      if (after().kind != TokenKind::comma && after().kind != TokenKind::close && !is_called_operator()) unexpected();
      return {Head::name, first.span, canonical(advance().text)};
    default:
      if (first.is("(")) return parenthesized();
      if (first.is("[")) return brackets(surroundings_.in_subscript);
      unexpected();
  }
}

Form Parser::string(bool is_raw) {
  const Token& whole = advance();
  if (whole.text[0] == '`') throw Refusal{whole.span, "a command"};
  const std::size_t quotes = whole.text.starts_with(R"(""")") ? 3 : 1;
  const std::string_view text = whole.text.substr(quotes, whole.text.size() - (2 * quotes));
  if (is_raw) return {Head::text, whole.span, std::string(text)};
  Form form{Head::string, whole.span};
  std::size_t begin = 0;
  for (std::size_t at = 0; at < text.size(); at += text[at] == '\\' ? 2 : 1) {
    if (text[at] != '$') continue;
    const std::string_view rest = text.substr(at + 1);
    const std::size_t length = rest.starts_with('(') ? interpolation_length(rest) : name_length(rest);
    if (length == 0) throw Refusal{whole.span, "a lone `$` in a string"};
    const std::vector<Token> inner =
        tokenize(rest.substr(0, length), whole.span.begin + static_cast<std::uint32_t>(quotes + at + 1));
    form.parts.push_back({Head::text, whole.span, unescaped(text.substr(begin, at - begin))});
    form.parts.push_back(Parser(inner, depth_).whole());
    at += length;
    begin = at + 1;
  }
  Form rest{Head::text, whole.span, unescaped(text.substr(begin))};
  if (form.parts.empty()) return rest;
  form.parts.push_back(std::move(rest));
  return form;
}

Form Parser::parenthesized() {
  Form tuple{Head::tuple, advance().span};
  arguments(tuple, ")");
  std::size_t last = at_ - 2;
  while (tokens_[last].kind == TokenKind::newline) --last;
  const auto has_keywords = [&] { return tuple.parts.back().head == Head::keywords; };
  if (tuple.parts.size() == 2 && has_keywords() && !token().is("->")) {
    // `(a; b)`
    Form sequence = std::move(tuple.parts[1]);
    sequence.parts.insert(sequence.parts.begin(), std::move(tuple.parts[0]));
    return {Head::block, tuple.span, "", std::move(sequence.parts), true};
  }
  if (tuple.parts.size() != 1 || tokens_[last].is(",") || has_keywords() || tuple[0].is(Head::unary, "..."))
    return tuple;
  Form inner = std::move(tuple.parts[0]);
  inner.span = tuple.span;
  inner.is_parenthesized = true;
  return inner;
}

/// Adds what follows an opening bracket to the parts of `call`.
void Parser::arguments(Form& call, std::string_view closer) {
  const Temporarily inside(surroundings_, {.skips_newlines = true, .in_subscript = surroundings_.in_subscript});
  std::vector<Form>* list = &call.parts;
  while (!accept(closer)) {
    if (token().is(";")) {
      const SourceSpan span = advance().span;
      if (list == &call.parts) list = &call.parts.emplace_back(Form{Head::keywords, span}).parts;
      continue;
    }
    Form argument = expression();
    // `...` takes all that stands before it.
    Form* last = &argument;
    while ((last->head == Head::chain || last->head == Head::range) && !last->is_parenthesized)
      last = &last->parts.back();
    if (last != &argument && last->is(Head::unary, "...")) {
      *last = Form(std::move(last->parts[0]));
      const SourceSpan span = argument.span;
      argument = make(Head::unary, span, "...", std::move(argument));
    }
    list->push_back(token().is("for") ? generator(std::move(argument)) : std::move(argument));
    if (!accept(",") && !token().is(closer) && !token().is(";")) unexpected();
  }
  call.span.end = last_end_;
}

Form Parser::generator(Form element) {
  const Temporarily inside(surroundings_, {.skips_newlines = true, .in_subscript = surroundings_.in_subscript});
  const SourceSpan first = element.span;
  Form form = make(Head::generator, first, "", std::move(element));
  while (token().is("for") || token().is("if")) form.parts.push_back(advance().is("for") ? iterations() : ternary());
  return finish(std::move(form));
}

Form Parser::iterations() {
  Form all{Head::iterations, token().span};
  do {
    skip_newlines();
    const SourceSpan first = token().span;
    Form target = power();
    if (!accept("in") && !accept("∈")) expect("=");
    all.parts.push_back(make(Head::assignment, first, "=", std::move(target), expression()));
  } while (accept(","));
  return finish(std::move(all));
}

Form Parser::brackets(bool in_subscript) {
  const SourceSpan first = advance().span;
  const Temporarily inside(surroundings_, {.splits_at_spaces = true, .in_subscript = in_subscript});
  skip_newlines();
  if (accept("]")) return make(Head::vector, first, "");
  Form element = expression();
  const std::size_t after_element = at_;
  skip_newlines();
  if (token().is("for")) {
    Form comprehension = generator(std::move(element));
    skip_newlines();
    expect("]");
    return finish({Head::generator, first, "[", std::move(comprehension.parts)});
  }
  if (accept(",") || token().is("]")) {
    Form vector = make(Head::vector, first, "", std::move(element));
    arguments(vector, "]");
    return vector;
  }
  at_ = after_element;
  Form rows = make(Head::rows, first, "", make(Head::tuple, first, "", std::move(element)));
  while (!accept("]")) {
    const bool ends_row = accept(";") || token().kind == TokenKind::newline;
    skip_newlines();
    if (token().is("]")) continue;
    if (ends_row) rows.parts.push_back({Head::tuple, token().span});
    rows.parts.back().parts.push_back(expression());
  }
  return finish(std::move(rows));
}

Form Parser::macro() {
  const Token& name = advance();
  Form form{Head::macro, name.span, std::string(name.text)};
  if (token().is("(") && !token().follows_space) {
    advance();
    arguments(form, ")");
  } else {
    const bool is_in_brackets = surroundings_.skips_newlines || surroundings_.splits_at_spaces;
    const Temporarily inside(surroundings_, {.splits_at_spaces = true, .in_subscript = surroundings_.in_subscript});
    const auto at_end = [&] {
      const TokenKind kind = token().kind;
      return kind == TokenKind::end || kind == TokenKind::newline || kind == TokenKind::close ||
             kind == TokenKind::comma || kind == TokenKind::semicolon || token().is("end") ||
             (is_in_brackets && token().is("for"));
    };
    while (!at_end()) form.parts.push_back(is_in_brackets ? expression() : statement());
  }
  if (is_hint(form.text) && form.parts.size() == 1) return std::move(form.parts[0]);
  return finish(std::move(form));
}

}  // namespace couplet::julia
