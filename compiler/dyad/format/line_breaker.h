#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "compiler/dyad/format/json_text.h"
#include "compiler/dyad/format/words.h"

namespace couplet::format {

inline constexpr std::size_t line_width = 120;
inline constexpr std::size_t indent_step = 2;

/// The words from `first` to before `last`.
struct Stretch {
  std::size_t first = 0;
  std::size_t last = 0;
};

/// What becomes of blank lines before a statement and the comments above it.
enum class BlankLine : std::uint8_t { kept, removed, required };

/// Writes statements, and breaks those that are too long. Where it breaks depends only on the words and comments, and
/// never on how they were laid out before: that makes formatting idempotent.
class LineBreaker {
 public:
  explicit LineBreaker(const Words& words) : words_(words) {}

  /// Writes the comments before the word, and begins its line.
  void begin_statement(std::size_t word, std::size_t indent, std::size_t comment_indent, BlankLine blank_line);
  /// Continues the line. Further lines are indented by `indent`, and `tail` columns stay free after the last word.
  void write(Stretch stretch, std::size_t indent, std::uint64_t tail = 0);
  /// Continues the line, and breaks it only for a comment.
  void write_unbroken(Stretch stretch, std::size_t indent);
  /// Writes the comments that end the file.
  [[nodiscard]] std::string finish(BlankLine blank_line) &&;

 private:
  /// Split at the loosest joint outside brackets. A part ends with its comma or operator, or begins with its keyword.
  struct Parts {
    Joint joint = Joint::none;
    std::vector<Stretch> stretches;
  };

  [[nodiscard]] Parts split(Stretch stretch) const;
  [[nodiscard]] std::size_t first_breakable_bracket(Stretch stretch) const;
  [[nodiscard]] bool fits(Stretch stretch, std::uint64_t tail = 0) const;
  [[nodiscard]] bool fits_on_new_line(Stretch stretch, std::size_t indent, std::uint64_t tail) const;
  [[nodiscard]] bool can_break_in_brackets(Stretch stretch) const;
  [[nodiscard]] bool begins_new_line(Joint joint, Stretch part, std::size_t indent, std::uint64_t tail) const;

  void write_parts(const Parts& parts, std::size_t indent, std::uint64_t tail);
  void write_brackets(Stretch stretch, std::size_t indent, std::uint64_t tail);
  void write_word(std::size_t index, std::size_t indent);
  void write_json(const JsonText& value, std::size_t tail);
  void break_before(std::size_t word, std::size_t indent);
  void append(std::string_view text);
  void new_line(std::size_t indent, bool after_blank_line = false);

  const Words& words_;
  std::string text_;
  std::size_t column_ = 0;
  std::size_t line_indent_ = 0;
  std::size_t lines_ = 0;
  bool line_is_fresh_ = true;
};

}  // namespace couplet::format
