// Julia's operators, from the loosest to the tightest.

#include <fmt/core.h>

#include "compiler/dyad/julia/reader/parser.h"
#include "compiler/support/limits.h"

namespace couplet::julia {
namespace {

std::string undotted(const Token& op) {
  return canonical(op.text.substr(op.text.size() > 1 && op.text[0] == '.' ? 1 : 0));
}

bool is_assignment(const Token& op) {
  return op.kind == TokenKind::op && op.text.ends_with('=') &&
         !is_among(undotted(op), {"==", "!=", "<=", ">=", "===", "!=="});
}

}  // namespace

Form parse(Tokens statement) { return Parser(statement, 0).whole(); }

Parser::Parser(Tokens tokens, std::size_t depth) : tokens_(tokens), depth_(depth) {
  if (!tokens.empty()) end_.span = tokens.back().span;
}

Form Parser::whole() {
  skip_newlines();
  Form form = statement();
  skip_newlines();
  if (token().kind != TokenKind::end) unexpected();
  return form;
}

const Token& Parser::token() {
  if (surroundings_.skips_newlines) skip_newlines();
  return at_ < tokens_.size() ? tokens_[at_] : end_;
}

const Token& Parser::advance() {
  const Token& passed = token();
  if (passed.kind == TokenKind::end) unexpected();
  ++at_;
  last_end_ = passed.span.end;
  return passed;
}

bool Parser::accept(std::string_view spelling) {
  const bool is_there = token().is(spelling);
  if (is_there) advance();
  return is_there;
}

void Parser::expect(std::string_view spelling) {
  if (!accept(spelling)) unexpected();
}

void Parser::skip_newlines() {
  while (at_ < tokens_.size() && tokens_[at_].kind == TokenKind::newline) ++at_;
}

void Parser::unexpected() {
  const Token& found = token();
  switch (found.kind) {
    case TokenKind::end:
    case TokenKind::newline: throw Refusal{found.span, "this unfinished statement"};
    case TokenKind::unclosed: throw Refusal{found.span, "a string or a comment that is never closed"};
    case TokenKind::string: throw Refusal{found.span, "a string in this place"};
    default: throw Refusal{found.span, fmt::format("`{}` in this place", found.text)};
  }
}

void Parser::descend() {
  if (++depth_ > limits::nesting)
    throw Refusal{token().span, fmt::format("more than {} levels of nesting", limits::nesting)};
}

Form Parser::statement() { return assignment(&Parser::values); }

Form Parser::expression() { return assignment(&Parser::ternary); }

Form Parser::assignment(Form (Parser::*operand)()) {
  const Temporarily restore(depth_, depth_);
  descend();
  Form target = (this->*operand)();
  if (!is_assignment(token())) return target;
  const std::string op(advance().text);
  skip_newlines();
  Form value = assignment(operand);
  const Form* heading = &target;
  while (heading->head == Head::where || heading->head == Head::typed) heading = heading->parts.data();
  const SourceSpan first = target.span;
  return make(op == "=" && heading->is(Head::call, "") ? Head::function : Head::assignment, first, op,
              std::move(target), std::move(value));
}

/// One value, or several as a tuple.
Form Parser::values() {
  Form first = ternary();
  if (!token().is(",")) return first;
  const SourceSpan span = first.span;
  Form tuple = make(Head::tuple, span, "", std::move(first));
  while (accept(",") && !token().is("=")) {
    skip_newlines();
    tuple.parts.push_back(ternary());
  }
  return finish(std::move(tuple));
}

Form Parser::ternary() {
  Form last = binary(Level::disjunction);
  Form choice{Head::if_, last.span};
  while (accept("?")) {
    choice.parts.push_back(std::move(last));
    skip_newlines();
    {
      const Temporarily middle(surroundings_.in_middle_arm, true);
      choice.parts.push_back(expression());
    }
    skip_newlines();
    expect(":");
    skip_newlines();
    last = binary(Level::disjunction);
  }
  if (choice.parts.empty()) return last;
  // In `c ? a : x = 1`, the assignment belongs to the last arm.
  if (is_assignment(token())) {
    const std::string op(advance().text);
    const SourceSpan first = last.span;
    last = make(Head::assignment, first, op, std::move(last), expression());
  }
  choice.parts.push_back(std::move(last));
  return finish(std::move(choice));
}

bool Parser::at_operator_of(Level level) {
  const Token& next = token();
  if (next.kind == TokenKind::name) return level == Level::comparison && (next.is("in") || next.is("isa"));
  if (next.kind != TokenKind::op) return false;
  const std::string op = undotted(next);
  if (surroundings_.splits_at_spaces && next.follows_space && !after().follows_space &&
      is_among(op, {"+", "-", ":", "&"})) {
    return false;
  }
  switch (level) {
    case Level::disjunction: return op == "||";
    case Level::conjunction: return op == "&&";
    case Level::comparison:
      return is_among(op, {"<", "<=", "≤", ">", ">=", "≥", "==", "!=", "≠", "===", "!==", "≈", "∈", "∉", "<:", ">:"});
    case Level::pipe: return op == "|>";
    case Level::range: return next.is(":") && !(surroundings_.in_middle_arm && next.follows_space);
    case Level::sum: return is_among(op, {"+", "-", "|", "⊻"});
    case Level::product: return is_among(op, {"*", "/", "÷", "%", "&", "\\", "⋅", "×", "∘"});
    default: return is_among(op, {"//", "<<", ">>", ">>>"});
  }
}

Form Parser::binary(Level level) {
  if (level == Level::range) return range();
  if (level == Level::tightest) return juxtaposition();
  const auto tighter = static_cast<Level>(static_cast<int>(level) + 1);
  Form first = binary(tighter);
  if (!at_operator_of(level)) return first;
  const SourceSpan span = first.span;
  Form chain = make(level == Level::comparison ? Head::comparison : Head::chain, span, "", std::move(first));
  while (at_operator_of(level)) {
    const Token& op = advance();
    chain.parts.push_back({Head::name, op.span, canonical(op.text)});
    skip_newlines();
    chain.parts.push_back(binary(tighter));
  }
  return finish(std::move(chain));
}

Form Parser::range() {
  Form first = binary(Level::sum);
  if (!at_operator_of(Level::range)) return first;
  const SourceSpan span = first.span;
  Form range = make(Head::range, span, "", std::move(first));
  while (range.parts.size() < 3 && at_operator_of(Level::range)) {
    advance();
    range.parts.push_back(binary(Level::sum));
  }
  return finish(std::move(range));
}

/// `2x` binds more tightly than `*` and `/`, and less tightly than a sign or `^`.
Form Parser::juxtaposition() {
  Form factor = unary();
  const Token& next = token();
  const Token& last = tokens_[at_ - 1];
  const bool is_name = next.kind == TokenKind::name || next.is("√");
  const bool is_product = last.kind == TokenKind::number ? is_name || next.is("(")
                                                         : is_name && (last.is(")") || last.is("'") || last.is("]"));
  if (next.follows_space || !is_product) return factor;
  const Temporarily restore(depth_, depth_);
  descend();
  const SourceSpan span = factor.span;
  return make(Head::chain, span, "", std::move(factor), Form{Head::name, next.span, "*"}, juxtaposition());
}

Form Parser::unary() {
  const Token& sign = token();
  // A statement of a module that begins `-(a) =` defines a method.
  const bool stands_alone =
      after().kind == TokenKind::comma || after().kind == TokenKind::close || (at_ == 0 && is_called_operator());
  if (sign.kind != TokenKind::op || stands_alone || !is_among(undotted(sign), {"-", "+", "!", "√", "∛"}))
    return power();
  const Temporarily restore(depth_, depth_);
  descend();
  advance();
  return make(Head::unary, sign.span, canonical(sign.text), unary());
}

Form Parser::power() {
  const Temporarily restore(depth_, depth_);
  Form base = token().is("::") ? Form{Head::name, token().span} : postfix();
  const SourceSpan span = base.span;
  if (accept("::")) base = make(Head::typed, span, "", std::move(base), postfix());
  while (token().is("where") || token().is("...")) {
    descend();
    if (advance().is("...")) return make(Head::unary, span, "...", std::move(base));
    base = make(Head::where, span, "", std::move(base));
    if (accept("{")) {
      arguments(base, "}");
    } else {
      base.parts.push_back(binary(Level::comparison));
    }
  }
  if (accept("->")) {
    if (base.head != Head::tuple) base = make(Head::tuple, span, "", std::move(base));
    skip_newlines();
    return make(Head::function, span, "", std::move(base), expression());
  }
  if (!token().is("^") && !token().is(".^")) return base;
  descend();
  const Token& op = advance();
  skip_newlines();
  return make(Head::chain, span, "", std::move(base), Form{Head::name, op.span, std::string(op.text)}, juxtaposition());
}

}  // namespace couplet::julia
