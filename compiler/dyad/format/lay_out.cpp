#include "compiler/dyad/format/lay_out.h"

#include <algorithm>

#include "compiler/dyad/format/line_breaker.h"

namespace couplet::format {
namespace {

using syntax::Declaration;
using syntax::DefinitionKind;
using syntax::Metadata;
using syntax::Relation;
using syntax::Switch;
using syntax::TokenKind;

/// Goes through the words in order; the tree tells where each statement ends.
class Statements {
 public:
  explicit Statements(const Words& words) : words_(words), lines_(words) {}

  std::string file(const syntax::File& tree) && {
    const syntax::Import* import = tree.imports.data();
    const syntax::Definition* definition = tree.definitions.data();
    for (strings(0); !at(TokenKind::end_of_file); strings(0)) {
      if (syntax::is_import_word({.kind = words_[next_].kind, .text = words_[next_].text})) {
        statement(0, after(import++->span));
      } else {
        write(*definition++);
      }
    }
    return std::move(lines_).finish(blank_line_);
  }

 private:
  [[nodiscard]] bool at(TokenKind kind) const { return words_[next_].kind == kind; }
  [[nodiscard]] std::size_t after(SourceSpan span) const { return words_.index_at(span.end); }
  [[nodiscard]] std::size_t after_brackets(std::size_t open) const { return words_[open].partner + 1; }

  void begin_line(std::size_t level, std::size_t comment_level) {
    lines_.begin_statement(next_, level * indent_step, comment_level * indent_step,
                           std::exchange(blank_line_, BlankLine::kept));
  }

  /// Continues the line with the words before `last`, and then the metadata.
  void continue_line(std::size_t level, std::size_t last, const Metadata* metadata = nullptr) {
    const std::size_t end = metadata != nullptr ? after(metadata->span) : last;
    const std::size_t indent = (level + 1) * indent_step;
    if (next_ < last) lines_.write({next_, last}, indent, end > last ? words_.width(last, end) + 1 : 0);
    lines_.write_unbroken({last, end}, indent);
    next_ = end;
  }

  void statement(std::size_t level, std::size_t last, const Metadata* metadata = nullptr) {
    begin_line(level, level);
    continue_line(level, last, metadata);
  }

  /// A line that opens a block. If it goes on, it does so further in than the block.
  void heading(std::size_t level, std::size_t last, bool closes_block = false) {
    begin_line(level, closes_block ? level + 1 : level);
    continue_line(level + 1, last);
    blank_line_ = BlankLine::removed;
  }

  void strings(std::size_t level) {
    while (at(TokenKind::string)) statement(level, next_ + 1);
  }

  void write(const Declaration& declaration) {
    strings(1);
    statement(1, after(declaration.span), declaration.metadata);
  }

  void write(syntax::List<Relation> relations, std::size_t level) {
    for (const Relation& relation : relations) {
      strings(level);
      write(relation, level);
    }
    strings(level);
  }

  void write(syntax::List<syntax::Branch> branches, std::size_t level) {
    for (const syntax::Branch& branch : branches) {
      heading(level, branch.condition != nullptr ? after(branch.condition->span) : next_ + 1,
              &branch != branches.data());
      write(branch.body, level + 1);
    }
  }

  void write(const Switch& selection, std::size_t level, std::size_t last_end) {
    heading(level, after(selection.subject->span));
    strings(level + 1);
    for (const Switch::Case& arm : selection.cases) {
      heading(level + 1, after(arm.variant.span));
      write(arm.body, level + 2);
      if (at(TokenKind::end) && next_ != last_end) keyword(level + 1);
    }
  }

  void write(const Relation& relation, std::size_t level) {
    const std::size_t last = after(relation.span);
    if (const auto* loop = relation.as<syntax::For>()) {
      heading(level, after(loop->generators.back().range->span));
      write(loop->body, level + 1);
    } else if (const auto* choice = relation.as<syntax::If>()) {
      write(choice->branches, level);
    } else if (const auto* when = relation.as<syntax::When>()) {
      write(when->branches, level);
    } else if (const auto* selection = relation.as<Switch>()) {
      write(*selection, level, last - 1);
    } else {
      begin_line(level, level);
      if (const auto* equation = relation.as<syntax::Equation>()) keep_with_equals_sign(*equation, level);
      continue_line(level, last, relation.metadata);
      return;
    }
    keyword(level, relation.metadata);
  }

  /// A line that begins with `-`, `if` or `when` parses as a new equation only if it has the `=`, so it must keep that.
  void keep_with_equals_sign(const syntax::Equation& equation, std::size_t level) {
    const std::string_view first = words_[words_.index_at(equation.lhs->span.begin)].text;
    if (first != "-" && first != "if" && first != "when" && first != "elsewhen") return;
    const std::size_t last = after(equation.lhs->span) + 1;
    lines_.write_unbroken({std::exchange(next_, last), last}, (level + 1) * indent_step);
  }

  /// `end`, `relations` or `metadata`. The comments above it belong to the block that it ends.
  void keyword(std::size_t level, const Metadata* metadata = nullptr) {
    strings(level + 1);
    begin_line(level, level + 1);
    continue_line(level, next_ + 1, metadata);
  }

  void write_one_line_definition(const syntax::Definition& definition) {
    const Metadata* metadata = definition.metadata;
    const std::size_t last = metadata != nullptr ? words_.index_at(metadata->span.begin) - 1 : after(definition.span);
    const std::size_t first_variant = after(definition.name.span) + 1;
    const bool is_list =
        definition.kind == DefinitionKind::enumeration &&
        (words_[first_variant].kind == TokenKind::bar || words_.width(next_, last) > line_width ||
         std::ranges::any_of(definition.variants, [](const syntax::Variant& v) { return !v.doc.empty(); }));
    if (!is_list) {
      statement(0, last, metadata);
      return;
    }
    heading(0, first_variant);
    for (const syntax::Variant& variant : definition.variants) {
      strings(1);
      const std::size_t end = after(variant.name.span);
      statement(1, words_[end].kind == TokenKind::open_paren ? after_brackets(end) : end);
    }
    if (metadata != nullptr) keyword(0, metadata);
  }

  void write_function(const syntax::Definition& function) {
    heading(0, function.type != nullptr ? after(function.type->span) : after_brackets(after(function.name.span)));
    // The `outer`s stand anywhere among the statements.
    syntax::List<Declaration> outers = function.declarations;
    for (const syntax::Statement& step : function.body) {
      for (; !outers.empty() && outers[0].span.begin < step.span.begin; outers = outers.subspan(1)) write(outers[0]);
      write(step, 1);
    }
    for (const Declaration& outer : outers) write(outer);
  }

  void write(const syntax::Block& block, std::size_t level, bool follows_block) {
    heading(level, block.condition != nullptr ? after(block.condition->span) : next_ + 1, follows_block);
    for (const syntax::Statement& step : block.body) write(step, level + 1);
    strings(level + 1);
  }

  void write(const syntax::Statement& step, std::size_t level) {
    strings(level);
    if (const auto* choice = step.as<syntax::IfStatement>()) {
      for (const syntax::Block& block : choice->branches) write(block, level, &block != choice->branches.data());
    } else if (const auto* repetition = step.as<syntax::WhileStatement>()) {
      write(repetition->loop, level, false);
    } else if (const auto* loop = step.as<syntax::ForStatement>()) {
      write(syntax::Block{loop->generators.back().range, loop->body}, level, false);
    } else {
      statement(level, after(step.span));
      return;
    }
    keyword(level);
  }

  void write(const syntax::Definition& definition) {
    if (words_[after(definition.name.span)].kind == TokenKind::equals ||
        definition.kind == DefinitionKind::scalar_connector) {
      write_one_line_definition(definition);
      return;
    }
    if (definition.kind == DefinitionKind::function) {
      write_function(definition);
    } else {
      const std::size_t end = after(definition.name.span);
      heading(0, words_[end].kind == TokenKind::at ? after_brackets(end + 1) : end);
      for (const Declaration& declaration : definition.declarations) write(declaration);
    }
    if (definition.relations_keyword.known()) {
      keyword(0);
      blank_line_ = BlankLine::removed;
    }
    write(definition.relations, 1);
    if (definition.metadata != nullptr) keyword(0, definition.metadata);
    keyword(0);
    blank_line_ = BlankLine::required;
  }

  const Words& words_;
  LineBreaker lines_;
  std::size_t next_ = 0;
  BlankLine blank_line_ = BlankLine::removed;  ///< For the next line.
};

}  // namespace

std::string lay_out(const Words& words, const syntax::File& tree) { return Statements(words).file(tree); }

}  // namespace couplet::format
