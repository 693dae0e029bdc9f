#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/dyad/syntax/lexer.h"
#include "compiler/support/source_files.h"

namespace couplet::format {

/// A place where a line may break, by the precedence of its token from lowest to highest. A line that is too long
/// breaks at its lowest.
enum class Joint : std::uint8_t {
  generator,    ///< The `for` of a comprehension; the break comes before it.
  comma,        ///< The break comes after this and all below, but before `else` and `elseif`.
  assignment,   ///< `=`
  alternative,  ///< `elseif`, `else`, and the `:` of `? :`
  consequence,  ///< `then` and `?`
  disjunction,
  conjunction,
  comparison,
  sum,
  product,
  none,
};

struct Comment {
  std::string_view text;  ///< Without the white space that ends it.
  bool has_own_line = false;
  bool follows_blank_line = false;
};

/// A token, and what the layout needs to know of it.
struct Word {
  syntax::TokenKind kind{};
  Joint joint = Joint::none;
  bool follows_space = false;  ///< In the canonical layout, if it does not begin a line.
  bool follows_blank_line = false;
  std::uint32_t offset = 0;   ///< As in a `SourceSpan`.
  std::uint32_t partner = 0;  ///< Of an opening bracket: the index of the closing one.
  std::string_view text;
  std::vector<Comment> comments;  ///< Between the word before and this one.

  [[nodiscard]] bool opens() const {
    return kind == syntax::TokenKind::open_paren || kind == syntax::TokenKind::open_bracket;
  }
  [[nodiscard]] bool closes() const {
    return kind == syntax::TokenKind::close_paren || kind == syntax::TokenKind::close_bracket;
  }
};

/// All tokens of a file without syntax errors. The last is the end of the file.
class Words {
 public:
  Words(const SourceFile& source, const syntax::File& tree);

  [[nodiscard]] const Word& operator[](std::size_t index) const { return words_[index]; }
  [[nodiscard]] std::size_t size() const { return words_.size(); }
  /// The first word that begins at or after the offset.
  [[nodiscard]] std::size_t index_at(std::uint32_t offset) const;

  /// The columns that the words from `first` to before `last` take on one line. It is more than any line has if they
  /// cannot share one, for a comment or a string of several lines among them.
  [[nodiscard]] std::uint64_t width(std::size_t first, std::size_t last) const;
  [[nodiscard]] bool hold_comment(std::size_t first, std::size_t last) const;

 private:
  class Roles;

  void read(const SourceFile& source);

  std::vector<Word> words_;
  std::vector<std::uint64_t> starts_;  ///< Of each word, if the whole file stood on one line.
};

/// In characters.
[[nodiscard]] std::size_t width_of(std::string_view text);

/// What a token must keep: a string's text with LF line endings, and metadata without its layout.
[[nodiscard]] std::string canonical_text(const Word& word);

/// Whether a token in braces is `{^name}`, as against JSON.
[[nodiscard]] bool is_link(const Word& word);

}  // namespace couplet::format
