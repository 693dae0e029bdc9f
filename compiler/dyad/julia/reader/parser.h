#pragma once

#include <string>
#include <utility>
#include <vector>

#include "compiler/dyad/julia/reader/form.h"
#include "compiler/support/temporarily.h"

namespace couplet::julia {

/// Recursive descent, behind `parse`. A member named after a part of the grammar reads that part or throws.
class Parser {
 public:
  Parser(Tokens tokens, std::size_t depth);

  Form whole();

 private:
  /// What surrounds an expression decides where it ends.
  struct Surroundings {
    bool skips_newlines = false;
    bool splits_at_spaces = false;  ///< In a matrix and after a macro, `a -b` is two values.
    bool in_subscript = false;
    bool in_middle_arm = false;  ///< Of `? :`, where a colon does not make a range.
  };
  enum class Level : std::uint8_t { disjunction, conjunction, comparison, pipe, range, sum, product, shift, tightest };

  template <class... Parts>
  Form make(Head head, SourceSpan first, std::string text, Parts... parts) {
    Form form{head, {first.begin, last_end_}, std::move(text)};
    (form.parts.push_back(std::move(parts)), ...);
    return form;
  }
  [[nodiscard]] Form finish(Form form) const {
    form.span.end = last_end_;
    return form;
  }

  // parse_operators.cpp
  const Token& token();
  [[nodiscard]] const Token& after() const { return at_ + 1 < tokens_.size() ? tokens_[at_ + 1] : end_; }
  const Token& advance();
  bool accept(std::string_view spelling);
  void expect(std::string_view spelling);
  void skip_newlines();
  [[noreturn]] void unexpected();
  /// Counts one more level against `limits::nesting`, until the caller restores `depth_`.
  void descend();
  Form statement();
  Form expression();
  Form assignment(Form (Parser::*operand)());
  Form values();
  Form ternary();
  bool at_operator_of(Level level);
  Form binary(Level level);
  Form range();
  Form juxtaposition();
  Form unary();
  Form power();

  // parse_operands.cpp
  Form postfix();
  /// As in `*(a, b)`.
  [[nodiscard]] bool is_called_operator() { return !token().is(":") && after().is("(") && !after().follows_space; }
  Form primary();
  Form string(bool is_raw);
  Form parenthesized();
  void arguments(Form& call, std::string_view closer);
  Form generator(Form element);
  Form iterations();
  Form brackets(bool in_subscript);
  Form macro();

  // parse_blocks.cpp
  Form block();
  Form keyword_form();
  Form do_block(Form call);

  Tokens tokens_;
  Token end_;
  std::size_t at_ = 0;
  std::size_t depth_;
  std::uint32_t last_end_ = 0;
  Surroundings surroundings_;
};

}  // namespace couplet::julia
