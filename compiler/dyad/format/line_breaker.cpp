#include "compiler/dyad/format/line_breaker.h"

#include <algorithm>

namespace couplet::format {
namespace {

using syntax::TokenKind;

/// Metadata with more levels of objects than this is hard to read on one line, even if it fits.
constexpr std::size_t flat_json_height = 3;

}  // namespace

void LineBreaker::append(std::string_view text) {
  if (std::exchange(line_is_fresh_, false)) text_.append(line_indent_, ' ');
  text_ += text;
  const std::size_t line_break = text.rfind('\n');
  column_ = line_break == std::string_view::npos ? column_ + width_of(text) : width_of(text.substr(line_break + 1));
}

void LineBreaker::new_line(std::size_t indent, bool after_blank_line) {
  if (!text_.empty()) text_ += after_blank_line ? "\n\n" : "\n";
  column_ = line_indent_ = indent;
  line_is_fresh_ = true;
  ++lines_;
}

void LineBreaker::begin_statement(std::size_t word, std::size_t indent, std::size_t comment_indent,
                                  BlankLine blank_line) {
  const auto begin_line = [&](std::size_t columns, bool had_blank_line) {
    const BlankLine rule = std::exchange(blank_line, BlankLine::kept);
    new_line(columns, rule == BlankLine::kept ? had_blank_line : rule == BlankLine::required);
  };
  for (const Comment& comment : words_[word].comments) {
    if (comment.has_own_line) {
      begin_line(comment_indent, comment.follows_blank_line);
    } else {
      append("  ");
    }
    append(comment.text);
  }
  const bool ends_block = comment_indent > indent;
  begin_line(indent, words_[word].follows_blank_line && !ends_block);
}

void LineBreaker::break_before(std::size_t word, std::size_t indent) {
  begin_statement(word, indent, indent, BlankLine::removed);
}

std::string LineBreaker::finish(BlankLine blank_line) && {
  begin_statement(words_.size() - 1, 0, 0, blank_line);
  while (text_.ends_with("\n\n")) text_.pop_back();
  return std::move(text_);
}

void LineBreaker::write_word(std::size_t index, std::size_t indent) {
  const Word& word = words_[index];
  if (!line_is_fresh_ && !word.comments.empty()) break_before(index, indent);
  if (!line_is_fresh_ && word.follows_space) append(" ");
  if (word.kind == TokenKind::braces && !is_link(word)) {
    write_json(read_json(word.text), words_[index + 1].closes() ? 1 : 0);
  } else {
    append(canonical_text(word));
  }
}

/// Numbers and strings share lines; an object or an array has its own.
void LineBreaker::write_json(const JsonText& value, std::size_t tail) {
  const bool is_flat =
      value.items.empty() || (value.height <= flat_json_height && column_ + value.flat_width + tail <= line_width);
  std::string text = value.key.empty() ? "" : std::string(value.key) + ": ";
  if (is_flat) {
    value.append_flat(text);
    append(text);
    return;
  }
  const std::size_t indent = line_indent_;
  append(text + value.text.front());
  bool shares_line = false;
  for (const JsonText& item : value.items) {
    const std::size_t comma = &item == &value.items.back() ? 0 : 1;
    if (shares_line && !item.is_container() && column_ + 1 + item.flat_width + comma <= line_width) {
      append(" ");
    } else {
      new_line(indent + indent_step);
    }
    write_json(item, comma);
    if (comma > 0) append(",");
    shares_line = !item.is_container();
  }
  new_line(indent);
  append(value.text.substr(value.text.size() - 1));
}

void LineBreaker::write_unbroken(Stretch stretch, std::size_t indent) {
  for (std::size_t index = stretch.first; index < stretch.last; ++index) write_word(index, indent);
}

bool LineBreaker::fits(Stretch stretch, std::uint64_t tail) const {
  const Word& first = words_[stretch.first];
  if (line_is_fresh_) return fits_on_new_line(stretch, column_, tail);
  return first.comments.empty() && fits_on_new_line(stretch, column_ + (first.follows_space ? 1 : 0), tail);
}

bool LineBreaker::fits_on_new_line(Stretch stretch, std::size_t indent, std::uint64_t tail) const {
  return indent + words_.width(stretch.first, stretch.last) + tail <= line_width;
}

LineBreaker::Parts LineBreaker::split(Stretch stretch) const {
  Parts parts;
  std::size_t start = stretch.first;
  for (std::size_t index = stretch.first; index < stretch.last; ++index) {
    const Word& word = words_[index];
    if (word.opens()) index = word.partner;
    if (word.joint == Joint::none || word.joint > parts.joint) continue;
    const bool leads =
        word.joint == Joint::generator || word.kind == TokenKind::else_ || word.kind == TokenKind::elseif;
    const std::size_t cut = leads ? index : index + 1;
    if (cut == stretch.first || cut == stretch.last) continue;
    if (word.joint < parts.joint) {
      parts = {word.joint};
      start = stretch.first;
    }
    parts.stretches.push_back({std::exchange(start, cut), cut});
  }
  parts.stretches.push_back({start, stretch.last});
  return parts;
}

/// `last` if there is none. A short subscript or argument, as in `x[i]` and `der(x)`, is not worth a line.
std::size_t LineBreaker::first_breakable_bracket(Stretch stretch) const {
  constexpr std::size_t short_content = 12;
  for (std::size_t index = stretch.first; index < stretch.last; ++index) {
    if (!words_[index].opens()) continue;
    const std::size_t close = words_[index].partner;
    if (words_.width(index, close + 1) > short_content) return index;
    index = close;
  }
  return stretch.last;
}

bool LineBreaker::can_break_in_brackets(Stretch stretch) const {
  const std::size_t open = first_breakable_bracket(stretch);
  return open < stretch.last && fits({stretch.first, open + 1});
}

bool LineBreaker::begins_new_line(Joint joint, Stretch part, std::size_t indent, std::uint64_t tail) const {
  if (joint == Joint::generator || joint == Joint::alternative) return true;
  if (fits(part, tail)) return false;
  if (joint == Joint::comma) return true;
  const Parts inner = split(part);
  const bool is_one_operand = inner.joint == Joint::none;
  // A component's name stays beside that of its instance.
  const bool is_call = is_one_operand && words_[part.first].kind == TokenKind::identifier;
  if (joint == Joint::assignment && is_call && can_break_in_brackets(part)) return false;
  if (fits_on_new_line(part, indent, tail)) return true;
  const Stretch head = inner.stretches.front();
  if (!fits(head) && fits_on_new_line(head, indent, 0) && !is_one_operand) return true;
  return is_one_operand || !fits(head) ? !can_break_in_brackets(head) : joint != Joint::assignment;
}

void LineBreaker::write_parts(const Parts& parts, std::size_t indent, std::uint64_t tail) {
  const Stretch first = parts.stretches.front();
  const bool is_table = words_[first.first].kind == TokenKind::open_bracket;
  const bool has_comments = words_.hold_comment(first.first, parts.stretches.back().last + 1);
  bool must_break = false;
  for (const Stretch& part : parts.stretches) {
    const std::uint64_t own_tail = &part == &parts.stretches.back() ? tail : 0;
    const bool is_first = part.first == first.first;
    if (!is_first && (must_break || begins_new_line(parts.joint, part, indent, own_tail))) {
      break_before(part.first, indent);
    }
    const std::size_t line = lines_;
    write(part, line_indent_ + indent_step, own_tail);
    must_break = parts.joint == Joint::comma && (is_table || has_comments || lines_ != line);
  }
}

void LineBreaker::write_brackets(Stretch stretch, std::size_t indent, std::uint64_t tail) {
  while (stretch.first < stretch.last) {
    const std::size_t open = first_breakable_bracket(stretch);
    write_unbroken({stretch.first, open}, indent);
    if (open == stretch.last) return;
    const std::size_t close = words_[open].partner;
    const std::size_t next = first_breakable_bracket({close + 1, stretch.last});
    const std::uint64_t after =
        words_.width(close, std::min(next + 1, stretch.last)) + (next < stretch.last ? 0 : tail);
    const bool is_flat = fits({open, close}, after) && words_[close].comments.empty();
    write_word(open, indent);
    const std::size_t outer = line_indent_;
    if (is_flat) {
      write_unbroken({open + 1, close}, indent);
    } else if (open + 1 < close) {
      break_before(open + 1, outer + indent_step);
      write({open + 1, close}, outer + indent_step, after);
    }
    if (!words_[close].comments.empty()) begin_statement(close, outer, outer + indent_step, BlankLine::removed);
    write_word(close, indent);
    stretch.first = close + 1;
  }
}

void LineBreaker::write(Stretch stretch, std::size_t indent, std::uint64_t tail) {
  if (fits(stretch, tail)) {
    write_unbroken(stretch, indent);
  } else if (const Parts parts = split(stretch); parts.joint != Joint::none) {
    write_parts(parts, indent, tail);
  } else {
    write_brackets(stretch, indent, tail);
  }
}

}  // namespace couplet::format
