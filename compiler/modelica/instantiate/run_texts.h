#pragma once

#include <deque>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/build/model_builder.h"
#include "runtime/model/run_text.h"

namespace couplet::modelica {

/// Strings with parts that only the run knows. Such a part is a *hole*: the string has a mark for it, so it can be
/// joined and passed on like any other.
class RunTexts {
 public:
  explicit RunTexts(build::ModelBuilder& builder) : build_(builder) {}

  // Each returns the mark of a new hole. A message has `shown` in its place.
  std::string number(std::string_view shown, std::string_view format, const build::Value& value);
  /// `numbers` are a length, and room for the bytes.
  std::string bytes(std::string_view shown, std::span<const build::Value> numbers);
  std::string choice(const build::Value& condition, std::string_view if_true, std::string_view if_false);

  [[nodiscard]] static bool has_hole(std::string_view text);
  /// With each hole as `‹x›`.
  [[nodiscard]] std::string for_message(std::string_view text) const;
  /// As `build::ExternalCall` takes it.
  build::Value for_c(const build::Value& text, SourceSpan span);

 private:
  struct Hole {
    std::string shown;
    runtime::TextPiece kind;
    std::vector<std::string> texts;  ///< The rest of its piece, or the two arms of a choice.
    std::vector<build::Value> numbers;
  };

  std::string add(Hole hole);
  template <class Literal, class Visit>
  void split(std::string_view text, Literal literal, Visit visit) const;
  void add_piece(runtime::TextPiece kind, std::string_view rest, std::vector<build::Value>& parts);
  void add_parts(std::string_view text, std::size_t depth, SourceSpan span, std::vector<build::Value>& parts);

  build::ModelBuilder& build_;
  std::vector<Hole> holes_;
  std::deque<std::string> pieces_;
};

}  // namespace couplet::modelica
