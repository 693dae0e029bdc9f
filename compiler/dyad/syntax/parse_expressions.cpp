#include <fmt/core.h>

#include "compiler/dyad/syntax/parser.h"

namespace couplet::syntax {

const Expr* Parser::expression() {
  const Nesting nesting(*this);
  const Expr* first = binary(Precedence::disjunction);
  return at(TokenKind::question) ? ternary(first) : first;
}

const Expr* Parser::condition() {
  const Expr* value = expression();
  if (at(TokenKind::equals)) {
    fail(span_of(token()), "a condition cannot hold `=`", "to compare, write `==`");
  }
  return value;
}

const Expr* Parser::if_expression(const Token& keyword, const Expr* first_condition) {
  constexpr std::string_view advice = "write a choice as `if condition then a else b`, or as `condition ? a : b`";
  std::vector<Conditional::Arm> arms;
  for (const Expr* test = first_condition;; test = condition()) {
    expect(TokenKind::then, "`then`", advice);
    arms.push_back({test, expression()});
    if (accept(TokenKind::elseif)) {
      continue;
    }
    expect(TokenKind::else_, "`else`", advice);
    if (!accept(TokenKind::if_)) {
      break;
    }
  }
  const Expr* otherwise = expression();
  return make(span_of(keyword), Conditional{keep(arms), otherwise, false});
}

const Expr* Parser::ternary(const Expr* first_condition) {
  std::vector<Conditional::Arm> arms;
  const Expr* last = first_condition;
  while (accept(TokenKind::question)) {
    const bool outside = std::exchange(surroundings_.middle_arm, true);
    arms.push_back({last, expression()});
    surroundings_.middle_arm = outside;
    expect(TokenKind::colon, "`:`", "write a choice as `condition ? a : b`");
    last = binary(Precedence::disjunction);
  }
  return make(first_condition->span, Conditional{keep(arms), last, true});
}

bool Parser::at_operator_of(Precedence level) const {
  if (!at(TokenKind::op)) {
    // A function may use Julia's spellings.
    return body_ && at(TokenKind::foreign) &&
           token().text == (level == Precedence::disjunction   ? "||"
                            : level == Precedence::conjunction ? "&&"
                                                               : "");
  }
  switch (token().op) {
    case Operator::logical_or: return level == Precedence::disjunction;
    case Operator::logical_and: return level == Precedence::conjunction;
    case Operator::less:
    case Operator::less_equal:
    case Operator::greater:
    case Operator::greater_equal:
    case Operator::equal:
    case Operator::not_equal: return level == Precedence::comparison;
    case Operator::subtract:
      // A line such as `-x = y` is an equation of its own.
      return level == Precedence::sum &&
             (continues_with(TokenKind::op) || first_on_line({TokenKind::equals}) != TokenKind::equals);
    case Operator::add:
    case Operator::elementwise_add:
    case Operator::elementwise_subtract: return level == Precedence::sum;
    case Operator::multiply:
    case Operator::divide:
    case Operator::remainder:
    case Operator::elementwise_multiply:
    case Operator::elementwise_divide: return level == Precedence::product;
    default: return false;
  }
}

const Expr* Parser::binary(Precedence level) {
  if (level == Precedence::range) {
    return range();
  }
  if (level == Precedence::unary) {
    return unary();
  }
  const auto tighter = static_cast<Precedence>(static_cast<int>(level) + 1);
  const Expr* first = binary(tighter);
  std::vector<Chain::Link> rest;
  while (at_operator_of(level)) {
    const Token op = advance();
    const Operator meaning = op.kind == TokenKind::op ? op.op
                             : op.text == "&&"        ? Operator::logical_and
                                                      : Operator::logical_or;
    rest.push_back({meaning, span_of(op), binary(tighter)});
  }
  return rest.empty() ? first : make(first->span, Chain{first, keep(rest)});
}

const Expr* Parser::range() {
  // A colon that ends a line is Python's way to open a block. It is left for the block's parser to report.
  const auto at_colon = [&] {
    return at(TokenKind::colon) && !surroundings_.middle_arm && (surroundings_.brackets || !peek().starts_line);
  };
  const Expr* first = binary(Precedence::sum);
  if (!at_colon()) {
    return first;
  }
  advance();
  Range read{first, nullptr, binary(Precedence::sum)};
  if (at_colon()) {
    advance();
    read.step = std::exchange(read.last, binary(Precedence::sum));
  }
  if (at_colon()) {
    fail(span_of(token()), "a range has at most three parts", "write `first:last` or `first:step:last`");
  }
  return make(first->span, read);
}

const Expr* Parser::unary() {
  if (token().is(Operator::subtract) || token().is(Operator::add) || token().is(Operator::logical_not)) {
    const Nesting nesting(*this);
    const Token sign = advance();
    const Operator op = sign.is(Operator::subtract) ? Operator::negate
                        : sign.is(Operator::add)    ? Operator::plus
                                                    : sign.op;
    return make(span_of(sign), Unary{op, unary()});
  }
  const Expr* base = primary();
  if (!token().is(Operator::power) && !token().is(Operator::elementwise_power)) {
    return base;
  }
  const Nesting nesting(*this);
  const Token op = advance();
  const Chain::Link* link = arena_.make(Chain::Link{op.op, span_of(op), unary()});
  return make(base->span, Chain{base, {link, 1}});
}

const Expr* Parser::primary() {
  const SourceSpan first = span_of(token());
  switch (token().kind) {
    case TokenKind::identifier: return reference_or_call();
    case TokenKind::number: return make(first, number());
    case TokenKind::string: return make(first, string());
    case TokenKind::true_:
    case TokenKind::false_: return make(first, Boolean{advance().kind == TokenKind::true_});
    case TokenKind::open_paren: return subscripted(parenthesized());
    case TokenKind::open_bracket: return subscripted(array());
    case TokenKind::if_: {
      const Token keyword = advance();
      return if_expression(keyword, condition());
    }
    default: fail_no_operand();
  }
}

void Parser::fail_no_operand() {
  if (at(TokenKind::braces)) {
    fail(span_of(token()), "braces hold metadata, not values", "write an array in square brackets: `[1, 2, 3]`");
  }
  if (previous().kind == TokenKind::colon && (at(TokenKind::close_bracket) || continues_with(TokenKind::end))) {
    fail_expected("the last value of the range", "write both ends, as in `x[2:n]` or `x[2:length(x)]`");
  }
  if (at(TokenKind::end) && surroundings_.brackets && !token().starts_line) {
    fail_expected("a value", "for the last element write `x[n]` or `x[length(x)]`");
  }
  fail_expected("a value");
}

const Expr* Parser::parenthesized() {
  const Surroundings outside = std::exchange(surroundings_, {.brackets = true});
  const Token open = advance();
  const Expr* inner = body_ || open.text.data() == equation_start_ ? values() : expression();
  close(open, false);
  surroundings_ = outside;
  if (continues_with(TokenKind::open_paren) && previous().touches(token())) {
    fail(span_of(token()), "a product needs its `*`", "write `(...) * (...)`");
  }
  return arena_.make(Expr{span_from(open), inner->node, true});
}

const Expr* Parser::element() {
  const Expr* value = expression();
  return at(TokenKind::for_) ? make(value->span, Comprehension{value, generators(true)}) : value;
}

const Expr* Parser::array() {
  const SourceSpan first = span_of(token());
  bool has_generators = false;
  const List<const Expr*> elements = bracketed([&] {
    const Expr* value = expression();
    if (!at(TokenKind::for_)) {
      return value;
    }
    has_generators = true;
    return make(value->span, Comprehension{value, generators(true)});
  });
  if (!has_generators) {
    return make(first, Array{elements});
  }
  if (elements.size() > 1) {
    fail(span_from(first), "a comprehension cannot share its brackets with other elements",
         "write `[e for i in 1:n]` alone, and join arrays with `vcat`");
  }
  return make(first, elements[0]->node);
}

List<Generator> Parser::generators(bool in_brackets) {
  const auto at_another = [&] {
    if (at(TokenKind::comma)) {
      Lexer lexer = ahead();
      return !in_brackets || (lexer.next().kind == TokenKind::identifier && lexer.next().kind == TokenKind::in);
    }
    return in_brackets && at(TokenKind::for_);
  };
  std::vector<Generator> read;
  do {
    const bool follows_comma = advance().kind == TokenKind::comma;
    const Identifier index = identifier("the name of an index");
    expect(TokenKind::in, "`in`", "write `for i in 1:n`");
    read.push_back({index, expression(), follows_comma});
  } while (at_another());
  return keep(read);
}

bool Parser::at_subscripts() const { return continues_with(TokenKind::open_bracket) && !at_bracketed_metadata(); }

List<const Expr*> Parser::subscripts() {
  const SourceSpan first = span_of(token());
  const List<const Expr*> read = bracketed([&] {
    if (!at(TokenKind::colon)) {
      return expression();
    }
    const Expr* colon = make(span_of(advance()), Colon{});
    if (at(TokenKind::number) || at(TokenKind::identifier)) {
      fail(colon->span, "this range has no first value", "write both ends, as in `x[1:n]`; arrays count from 1");
    }
    return colon;
  });
  if (read.empty()) {
    fail(span_from(first), "these brackets are empty", "write a size or an index, or `[:]` for any");
  }
  return read;
}

const Expr* Parser::subscripted(const Expr* value) {
  if (!at_subscripts()) {
    return value;
  }
  const Nesting nesting(*this);
  return subscripted(make(value->span, Subscript{value, subscripts()}));
}

Reference Parser::reference() {
  std::vector<Reference::Part> parts;
  do {
    if (!parts.empty() && at(TokenKind::open_paren)) {
      fail(span_of(previous()), "a call takes no `.`", "remove it: `sin(v)` already works on each element");
    }
    // `--set x.initial=1` names an attribute.
    const Identifier part = !parts.empty() && at(TokenKind::initial) ? as_identifier(advance()) : identifier("a name");
    std::vector<List<const Expr*>> lists;
    while (at_subscripts()) {
      lists.push_back(subscripts());
    }
    parts.push_back({part, keep(lists)});
  } while (accept(TokenKind::dot));
  return {keep(parts)};
}

const Expr* Parser::reference_expression() {
  const SourceSpan first = span_of(token());
  return make(first, reference());
}

Argument Parser::argument() {
  if (!at(TokenKind::identifier) || peek().kind != TokenKind::equals) {
    return {{}, element()};
  }
  const Identifier keyword = as_identifier(advance());
  advance();
  return {keyword, expression()};
}

const Expr* Parser::reference_or_call() {
  const SourceSpan first = span_of(token());
  const Reference named = reference();
  if (continues_with(TokenKind::open_paren)) {
    const Call call{named, span_from(first), bracketed([&] { return argument(); }, true)};
    const std::string_view callee = named.parts[0].name.text;
    if ((callee == "ifelse" || callee == "assert") && !call.arguments.empty() && call.arguments[0].name.present()) {
      fail({call.arguments[0].name.span.begin, call.arguments[0].value->span.end}, "a condition cannot hold `=`",
           "to compare, write `==`");
    }
    return subscripted(make(first, call));
  }
  const Expr* value = make(first, named);
  if (!continues_with(TokenKind::at)) {
    return value;
  }
  const Nesting nesting(*this);
  advance();
  return make(first, Clocked{value, primary()});
}

}  // namespace couplet::syntax
