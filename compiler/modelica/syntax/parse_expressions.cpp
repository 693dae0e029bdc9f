// The part of `Parser` for expressions.

#include <charconv>

#include "compiler/modelica/syntax/parser.h"
#include "compiler/support/limits.h"

namespace couplet::modelica::syntax {
namespace {

/// The levels of precedence, loosest first.
enum Level : std::uint8_t { disjunction, conjunction, comparison, sum, product, exponentiation };

}  // namespace

const Expr* Parser::finish(Expr expr) {
  expr.span = since(expr.span);
  return arena_.make(expr);
}

const Expr* Parser::expression() {
  const auto deeper = descend();
  if (!is(Token::if_)) return simple_expression();
  const SourceSpan first = lexer_.span();
  std::vector<const Expr*> operands;
  lexer_.advance();
  // `else if` is read as `elseif`, so that a long chain of them does not count as nested.
  do {
    operands.push_back(expression());
    expect(Token::then);
    operands.push_back(expression());
  } while (take(Token::elseif) || (expect(Token::else_), take(Token::if_)));
  operands.push_back(expression());
  return finish({.kind = Expr::Kind::conditional, .span = first, .operands = stored(operands)});
}

const Expr* Parser::simple_expression() {
  const Expr* first = chain(disjunction);
  if (!is(Token::colon)) return first;
  std::vector<const Expr*> operands{first};
  while (operands.size() < 3 && take(Token::colon)) operands.push_back(chain(disjunction));
  return finish({.kind = Expr::Kind::range, .span = first->span, .operands = stored(operands)});
}

std::optional<Operator> Parser::operator_of(int level) const {
  const auto at = [&](Level own, Operator op) { return level == own ? std::optional(op) : std::nullopt; };
  switch (lexer_.token()) {
    case Token::or_: return at(disjunction, Operator::logical_or);
    case Token::and_: return at(conjunction, Operator::logical_and);
    case Token::less: return at(comparison, Operator::less);
    case Token::less_equal: return at(comparison, Operator::less_equal);
    case Token::greater: return at(comparison, Operator::greater);
    case Token::greater_equal: return at(comparison, Operator::greater_equal);
    case Token::equal: return at(comparison, Operator::equal);
    case Token::not_equal: return at(comparison, Operator::not_equal);
    case Token::plus: return at(sum, Operator::add);
    case Token::minus: return at(sum, Operator::subtract);
    case Token::dot_plus: return at(sum, Operator::elementwise_add);
    case Token::dot_minus: return at(sum, Operator::elementwise_subtract);
    case Token::star: return at(product, Operator::multiply);
    case Token::slash: return at(product, Operator::divide);
    case Token::dot_star: return at(product, Operator::elementwise_multiply);
    case Token::dot_slash: return at(product, Operator::elementwise_divide);
    case Token::caret: return at(exponentiation, Operator::power);
    case Token::dot_caret: return at(exponentiation, Operator::elementwise_power);
    default: return std::nullopt;
  }
}

const Expr* Parser::operand(int level) { return level == exponentiation ? primary() : chain(level + 1); }

const Expr* Parser::chain(int level) {
  const SourceSpan start = lexer_.span();
  const auto prefixed = [&](Operator op, const Expr* inner) {
    return finish({.kind = Expr::Kind::unary,
                   .span = start,
                   .operands = {arena_.make(inner), 1},
                   .operators = {arena_.make(op), 1}});
  };
  if (level == comparison && take(Token::not_)) {
    const auto deeper = descend();
    return prefixed(Operator::logical_not, chain(comparison));
  }
  const Expr* first = nullptr;
  if (level == sum && operator_of(sum)) {
    const bool negates = is(Token::minus) || is(Token::dot_minus);
    lexer_.advance();
    first = prefixed(negates ? Operator::negate : Operator::plus, operand(level));
  } else {
    first = operand(level);
  }
  if (!operator_of(level)) return first;
  std::vector<const Expr*> operands{first};
  std::vector<Operator> operators;
  while (const std::optional<Operator> op = operator_of(level)) {
    if (!operators.empty() && (level == comparison || level == exponentiation)) {
      throw SyntaxError{"syntax", lexer_.span(), "this operator cannot follow another of its kind",
                        level == comparison ? "write `a < b and b < c`" : "add parentheses"};
    }
    lexer_.advance();
    operators.push_back(*op);
    operands.push_back(operand(level));
  }
  return finish(
      {.kind = Expr::Kind::chain, .span = start, .operands = stored(operands), .operators = stored(operators)});
}

const Expr* Parser::primary() {
  Expr result{.span = lexer_.span()};
  switch (lexer_.token()) {
    case Token::integer:
    case Token::real: {
      result.kind = is(Token::integer) ? Expr::Kind::integer : Expr::Kind::real;
      const std::string_view text = lexer_.text();
      if (std::from_chars(text.data(), text.data() + text.size(), result.number).ec != std::errc())
        throw SyntaxError{"syntax", result.span, "this number is too large or too small to be represented"};
      lexer_.advance();
      break;
    }
    case Token::true_:
    case Token::false_:
      result.kind = Expr::Kind::boolean;
      result.number = is(Token::true_) ? 1 : 0;
      lexer_.advance();
      break;
    case Token::string:
      result.kind = Expr::Kind::string;
      result.text = string();
      break;
    case Token::end:
      result.kind = Expr::Kind::end;
      lexer_.advance();
      break;
    case Token::open: return parenthesized();
    case Token::open_bracket: return matrix();
    case Token::open_brace:
      result.kind = Expr::Kind::array;
      lexer_.advance();
      arguments(result, Token::close_brace);
      break;
    case Token::der:
    case Token::initial:
    case Token::pure: {
      const Reference::Part word{{lexer_.symbol(), lexer_.text(), result.span}};
      result.kind = Expr::Kind::call;
      result.reference = arena_.make(Reference{{arena_.make(word), 1}, result.span});
      lexer_.advance();
      expect(Token::open);
      arguments(result, Token::close);
      break;
    }
    case Token::identifier:
    case Token::dot:
      result.reference = reference(true);
      result.kind = take(Token::open) ? Expr::Kind::call : Expr::Kind::reference;
      if (result.kind == Expr::Kind::call) arguments(result, Token::close);
      break;
    case Token::minus:
    case Token::plus:
    case Token::if_:
      throw SyntaxError{"syntax", result.span, "this cannot follow an operator", "put the operand in parentheses"};
    default: unexpected("an expression");
  }
  return finish(result);
}

const Expr* Parser::parenthesized() {
  const SourceSpan first = lexer_.span();
  lexer_.advance();
  std::vector<const Expr*> operands;
  do {
    operands.push_back(is(Token::comma) || is(Token::close) ? nullptr : expression());
  } while (take(Token::comma));
  expect(Token::close);
  if (operands.size() > 1 || operands[0] == nullptr)
    return finish({.kind = Expr::Kind::tuple, .span = first, .operands = stored(operands)});
  if (!is(Token::open_bracket)) {
    Expr inner = *operands[0];
    inner.span = first;
    return finish(inner);
  }
  for (const Expr* subscript : subscripts()) operands.push_back(subscript);
  return finish({.kind = Expr::Kind::subscripted, .span = first, .operands = stored(operands)});
}

const Expr* Parser::matrix() {
  const SourceSpan first = lexer_.span();
  lexer_.advance();
  std::vector<const Expr*> rows;
  std::vector<const Expr*> row;
  do {
    row.clear();
    do {
      row.push_back(expression());
    } while (take(Token::comma));
    rows.push_back(finish({.kind = Expr::Kind::row, .span = row[0]->span, .operands = stored(row)}));
  } while (take(Token::semicolon));
  if (!take(Token::close_bracket)) unexpected("`,`, `;` or `]`");
  return finish({.kind = Expr::Kind::matrix, .span = first, .operands = stored(rows)});
}

void Parser::arguments(Expr& call, Token closing) {
  std::vector<const Expr*> operands;
  std::vector<NamedArgument> named;
  for (bool has_more = !is(closing); has_more; has_more = take(Token::comma)) {
    if (closing == Token::close && is(Token::identifier) && next_token() == Token::equals) {
      const Identifier name = identifier();
      lexer_.advance();
      named.push_back({name, function_argument()});
      continue;
    }
    if (!named.empty()) unexpected("a named argument, since one has come before");
    operands.push_back(function_argument());
    if (operands.size() > 1 || !take(Token::for_)) continue;
    call.iterators = iterators();
    break;
  }
  if (!take(closing)) unexpected(closing == Token::close ? "`,` or `)`" : "`,` or `}`");
  call.operands = stored(operands);
  call.named = stored(named);
}

const Expr* Parser::function_argument() {
  Expr result{.kind = Expr::Kind::partial_call, .span = lexer_.span()};
  if (!take(Token::function)) return expression();
  const auto deeper = descend();
  result.reference = reference(false);
  expect(Token::open);
  arguments(result, Token::close);
  return finish(result);
}

const Reference* Parser::reference(bool has_subscripts) {
  Reference result{.span = lexer_.span()};
  result.is_global = take(Token::dot);
  std::vector<Reference::Part> parts;
  do {
    if (parts.size() == limits::nesting) throw SyntaxError{"limit", result.span, "this name has too many parts"};
    const Identifier name = identifier();
    parts.push_back({name, has_subscripts ? subscripts() : List<const Expr*>()});
  } while (take(Token::dot));
  result.parts = stored(parts);
  result.span = since(result.span);
  return arena_.make(result);
}

List<const Expr*> Parser::subscripts() {
  if (!take(Token::open_bracket)) return {};
  std::vector<const Expr*> list;
  do {
    const SourceSpan first = lexer_.span();
    list.push_back(take(Token::colon) ? finish({.kind = Expr::Kind::colon, .span = first}) : expression());
  } while (take(Token::comma));
  if (!take(Token::close_bracket)) unexpected("`,` or `]`");
  return stored(list);
}

List<Iterator> Parser::iterators() {
  std::vector<Iterator> list;
  do {
    if (list.size() == limits::nesting) throw SyntaxError{"limit", lexer_.span(), "this loop has too many indices"};
    const Identifier index = identifier();
    list.push_back({index, take(Token::in) ? expression() : nullptr});
  } while (take(Token::comma));
  return stored(list);
}

}  // namespace couplet::modelica::syntax
