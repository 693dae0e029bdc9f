// The part of `Parser` for equations and statements.

#include <algorithm>
#include <array>

#include "compiler/modelica/syntax/parser.h"

namespace couplet::modelica::syntax {

List<Clause> Parser::clauses(bool are_statements) {
  using enum Token;
  constexpr std::array ends{end,     else_,      elseif,   elsewhen,   equation,   algorithm,
                            public_, protected_, external, annotation, end_of_file};
  std::vector<Clause> list;
  while (std::ranges::count(ends, lexer_.token()) == 0 && (!is(initial) || next_token() == open)) {
    list.push_back(clause(are_statements));
    comment(&list.back().annotation);
    expect(semicolon);
  }
  return stored(list);
}

Clause Parser::clause(bool is_statement) {
  const auto deeper = descend();
  Clause result{.span = lexer_.span()};
  const auto loop_body = [&](const Expr* condition, Token word) {
    result.span = since(result.span);
    expect(Token::loop);
    result.branches = {arena_.make(Clause::Branch{condition, clauses(is_statement)}), 1};
    expect(Token::end);
    expect(word);
  };
  if (is(Token::if_) || is(Token::when)) {
    result.kind = is(Token::if_) ? Clause::Kind::if_ : Clause::Kind::when;
    result.branches = branches(lexer_.token(), is(Token::if_) ? Token::elseif : Token::elsewhen, is_statement);
    result.span.end = result.branches[0].condition->span.end;
  } else if (take(Token::for_)) {
    result.kind = Clause::Kind::for_;
    result.iterators = iterators();
    loop_body(nullptr, Token::for_);
  } else if (is_statement && take(Token::while_)) {
    result.kind = Clause::Kind::while_;
    loop_body(expression(), Token::while_);
  } else {
    simple_clause(result, is_statement);
    result.span = since(result.span);
  }
  for (const Clause::Branch& branch : result.branches)
    result.has_connect |= std::ranges::any_of(branch.body, &Clause::has_connect);
  return result;
}

void Parser::simple_clause(Clause& result, bool is_statement) {
  if (is_statement && (is(Token::break_) || is(Token::return_))) {
    result.kind = is(Token::break_) ? Clause::Kind::break_ : Clause::Kind::return_;
    lexer_.advance();
    return;
  }
  if (!is_statement && take(Token::connect)) {
    const auto connector = [&] {
      const Reference* name = reference(true);
      return finish({.kind = Expr::Kind::reference, .span = name->span, .reference = name});
    };
    result.kind = Clause::Kind::connect;
    result.has_connect = true;
    expect(Token::open);
    result.left = connector();
    expect(Token::comma);
    result.right = connector();
    expect(Token::close);
    return;
  }
  const Expr* first = is_statement ? primary() : simple_expression();
  if (take(is_statement ? Token::assign : Token::equals)) {
    result.kind = is_statement ? Clause::Kind::assignment : Clause::Kind::equality;
    result.left = first;
    result.right = expression();
  } else if (is(Token::assign) || is(Token::equals)) {
    throw SyntaxError{"syntax", lexer_.span(),
                      is_statement ? "an algorithm assigns with `:=`" : "an equation is written with `=`"};
  } else if (first->kind == Expr::Kind::call) {
    result.kind = Clause::Kind::call;
    result.right = first;
    result.has_connect = first->reference->parts.size() == 2 && first->reference->parts[0].name.text == "Connections";
  } else {
    unexpected(is_statement ? "`:=`" : "`=`");
  }
}

List<Clause::Branch> Parser::branches(Token opening, Token further, bool are_statements) {
  std::vector<Clause::Branch> list;
  lexer_.advance();
  do {
    const Expr* condition = expression();
    expect(Token::then);
    list.push_back({condition, clauses(are_statements)});
  } while (take(further));
  if (opening == Token::if_ && take(Token::else_)) list.push_back({nullptr, clauses(are_statements)});
  expect(Token::end);
  expect(opening);
  return stored(list);
}

}  // namespace couplet::modelica::syntax
