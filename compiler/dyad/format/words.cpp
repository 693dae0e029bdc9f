#include "compiler/dyad/format/words.h"

#include <algorithm>

#include "compiler/dyad/format/json_text.h"
#include "compiler/dyad/syntax/walk.h"
#include "compiler/support/utf8.h"

namespace couplet::format {
namespace {

using syntax::Operator;
using enum syntax::TokenKind;

constexpr std::uint64_t unbounded_width = std::uint64_t{1} << 32;

bool holds_blank_line(std::string_view gap) {
  std::size_t breaks = 0;
  for (std::size_t at = 0; at < gap.size(); ++at) {
    if (gap[at] == '\n' || (gap[at] == '\r' && !gap.substr(at).starts_with("\r\n"))) ++breaks;
  }
  return breaks > 1;
}

Joint joint_of(Operator op) {
  if (op == Operator::logical_or) return Joint::disjunction;
  if (op == Operator::logical_and) return Joint::conjunction;
  if (op <= Operator::not_equal) return Joint::comparison;
  if (op <= Operator::elementwise_subtract) return Joint::sum;
  return op <= Operator::elementwise_divide ? Joint::product : Joint::none;
}

/// The spacing that follows from the kinds of two tokens alone.
bool is_spaced(const Word& before, const Word& word) {
  const auto clings = [](const Word& w) { return w.kind == dot || w.kind == double_colon || w.kind == at; };
  if (before.opens() || clings(before) || word.closes() || word.kind == comma || word.kind == semicolon) return false;
  if (before.kind == comma) return true;
  if (clings(word) || word.kind == colon) return false;
  return !word.opens() || (before.kind != identifier && !before.closes());
}

std::uint64_t flat_width(const Word& word) {
  if (word.kind == braces) return is_link(word) ? width_of(canonical_text(word)) : 1;
  return word.text.find_first_of("\r\n") == std::string_view::npos ? width_of(word.text) : unbounded_width;
}

}  // namespace

/// Settles the spacing and the joints that depend on the grammar: a `-` may be a sign, and a `:` has four meanings.
class Words::Roles final : public syntax::Walker {
 public:
  explicit Roles(Words& words) : words_(words) {}

 private:
  Word* word_at(std::uint32_t offset) { return &words_.words_[words_.index_at(offset)]; }

  static void set_spaces_around(Word* word, bool is_spaced) {
    word[0].follows_space = word[1].follows_space = is_spaced;
  }

  void visit_chain(const syntax::Chain& chain) {
    for (const syntax::Chain::Link& link : chain.rest) {
      Word* sign = word_at(link.op_span.begin);
      sign->joint = joint_of(link.op);
      // Without its space, `2. ^ n` would be `2 .^ n`.
      if (link.op == Operator::power && !sign[-1].text.ends_with('.')) set_spaces_around(sign, false);
    }
  }

  void visit_conditional(const syntax::Conditional& conditional) {
    for (const syntax::Conditional::Arm& arm : conditional.arms) {
      word_at(arm.condition->span.end)->joint = Joint::consequence;
      Word* alternative = word_at(arm.value->span.end);
      alternative->joint = Joint::alternative;
      set_spaces_around(alternative, true);
    }
  }

  void visit_expr(const syntax::Expr& expr) override {
    // After a word such as `guess` or `return`, a bracket begins no call and no subscript.
    if (Word* first = word_at(expr.span.begin); first[-1].kind == identifier) first->follows_space = true;
    if (const auto* unary = expr.as<syntax::Unary>()) {
      Word* operand = word_at(unary->operand->span.begin);
      operand->follows_space = operand[-1].text == "not";
    } else if (const auto* chain = expr.as<syntax::Chain>()) {
      visit_chain(*chain);
    } else if (const auto* range = expr.as<syntax::Range>()) {
      set_spaces_around(word_at(range->first->span.end), false);
      set_spaces_around(word_at(range->last->span.begin) - 1, false);
    } else if (const auto* conditional = expr.as<syntax::Conditional>()) {
      visit_conditional(*conditional);
    }
  }

  void visit_generator(const syntax::Generator& generator) override {
    if (!generator.follows_comma) word_at(generator.index.span.begin)[-1].joint = Joint::generator;
  }

  Words& words_;
};

Words::Words(const SourceFile& source, const syntax::File& tree) {
  read(source);
  Roles(*this).walk(tree.definitions);
  std::uint64_t column = 0;
  for (const Word& word : words_) {
    column += (word.follows_space ? 1 : 0) + (word.comments.empty() ? 0 : unbounded_width);
    starts_.push_back(column);
    column += flat_width(word);
  }
}

void Words::read(const SourceFile& source) {
  const std::string_view text = source.text;
  syntax::Lexer lexer(text);
  std::vector<std::size_t> open;
  std::vector<Comment> comments;
  for (std::size_t gap = 0; words_.empty() || words_.back().kind != end_of_file;) {
    const syntax::Token token = lexer.next_with_trivia();
    const auto begin = static_cast<std::size_t>(token.text.data() - text.data());
    const bool follows_blank_line = holds_blank_line(text.substr(gap, begin - gap));
    gap = begin + token.text.size();
    if (token.kind == comment) {
      comments.push_back(
          {token.text.substr(0, token.text.find_last_not_of(" \t\f") + 1), token.starts_line, follows_blank_line});
      continue;
    }
    Word word{.kind = token.kind,
              .joint = token.kind == comma    ? Joint::comma
                       : token.kind == equals ? Joint::assignment
                                              : Joint::none,
              .follows_blank_line = follows_blank_line,
              .offset = source.begin + static_cast<std::uint32_t>(begin),
              .text = token.text,
              .comments = std::exchange(comments, {})};
    word.follows_space = !words_.empty() && is_spaced(words_.back(), word);
    if (word.kind == braces && words_.back().kind == open_bracket) words_.back().follows_space = true;
    if (word.opens()) open.push_back(words_.size());
    if (word.closes()) {
      words_[open.back()].partner = static_cast<std::uint32_t>(words_.size());
      open.pop_back();
    }
    words_.push_back(std::move(word));
  }
}

std::size_t Words::index_at(std::uint32_t offset) const {
  return std::ranges::lower_bound(words_, offset, {}, &Word::offset) - words_.begin();
}

std::uint64_t Words::width(std::size_t first, std::size_t last) const {
  return first < last ? starts_[last - 1] - starts_[first] + flat_width(words_[last - 1]) : 0;
}

bool Words::hold_comment(std::size_t first, std::size_t last) const {
  return std::any_of(words_.begin() + first, words_.begin() + last, [](const Word& w) { return !w.comments.empty(); });
}

std::size_t width_of(std::string_view text) {
  return text.size() - std::ranges::count_if(text, [](char byte) { return is_continuation_byte(byte); });
}

bool is_link(const Word& word) { return syntax::Lexer(word.text.substr(1)).next().is(Operator::power); }

std::string canonical_text(const Word& word) {
  std::string text;
  if (word.kind != braces) {
    for (std::size_t at = 0; at < word.text.size(); ++at) {
      if (!word.text.substr(at).starts_with("\r\n")) text += word.text[at] == '\r' ? '\n' : word.text[at];
    }
  } else if (!is_link(word)) {
    read_json(word.text).append_flat(text);
  } else if (word.text.find('#') != std::string_view::npos) {
    text = word.text;
  } else {
    text = word.text;
    std::erase_if(text, [](char c) { return std::string_view(" \t\f\r\n").find(c) != std::string_view::npos; });
  }
  return text;
}

}  // namespace couplet::format
