#pragma once

#include <span>
#include <string>

namespace couplet::runtime {

/// A text that the run puts together is a list of pieces, each of which begins with one of these.
enum class TextPiece : char {
  literal = 'L',
  number = 'N',     ///< Takes one number. The rest is its format, as for `printf` but without the `%`.
  bytes = 'B',      ///< Takes a length, and then as many numbers as the rest says.
  choice = '?',     ///< Takes a condition. The pieces for where it holds follow.
  otherwise = ':',  ///< Ends those, and begins the others.
  end = '.',        ///< Of a choice, or of the whole text.
};

[[nodiscard]] std::string assemble_text(std::span<const std::string> pieces, std::span<const double> numbers);

}  // namespace couplet::runtime
