#include "compiler/modelica/instantiate/run_texts.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

namespace couplet::modelica {
namespace {

using runtime::TextPiece;

/// It stands before and after the number of a hole. No text in UTF-8 has this byte.
constexpr char hole_mark = '\xff';
/// A message shows no more of each arm of a choice.
constexpr std::size_t shown_bytes = 80;

}  // namespace

std::string RunTexts::add(Hole hole) {
  holes_.push_back(std::move(hole));
  return hole_mark + std::to_string(holes_.size() - 1) + hole_mark;
}

std::string RunTexts::number(std::string_view shown, std::string_view format, const build::Value& value) {
  return add({std::string(shown), TextPiece::number, {std::string(format)}, {value}});
}

std::string RunTexts::bytes(std::string_view shown, std::span<const build::Value> numbers) {
  return add(
      {std::string(shown), TextPiece::bytes, {std::to_string(numbers.size() - 1)}, {numbers.begin(), numbers.end()}});
}

std::string RunTexts::choice(const build::Value& condition, std::string_view if_true, std::string_view if_false) {
  return add({fmt::format("{} or {}", for_message(if_true).substr(0, shown_bytes),
                          for_message(if_false).substr(0, shown_bytes)),
              TextPiece::choice,
              {std::string(if_true), std::string(if_false)},
              {condition}});
}

bool RunTexts::has_hole(std::string_view text) { return text.find(hole_mark) != std::string_view::npos; }

template <class Literal, class Visit>
void RunTexts::split(std::string_view text, Literal literal, Visit visit) const {
  for (std::size_t mark = 0; (mark = text.find(hole_mark)) != std::string_view::npos;) {
    std::size_t number = holes_.size();
    const char* end = std::from_chars(text.data() + mark + 1, text.data() + text.size(), number).ptr;
    if (number >= holes_.size() || end == text.data() + text.size()) break;  // C has given the byte
    literal(text.substr(0, mark));
    visit(holes_[number]);
    text.remove_prefix(end + 1 - text.data());
  }
  literal(text);
}

std::string RunTexts::for_message(std::string_view text) const {
  std::string message;
  split(
      text, [&](std::string_view part) { message += part; },
      [&](const Hole& hole) { message += fmt::format("‹{}›", hole.shown); });
  return message;
}

void RunTexts::add_piece(TextPiece kind, std::string_view rest, std::vector<build::Value>& parts) {
  const std::string& piece = pieces_.emplace_back(static_cast<char>(kind) + std::string(rest));
  parts.push_back({.kind = build::Kind::string, .string = build_.kept.make(StringLiteral{piece})});
}

void RunTexts::add_parts(std::string_view text, std::size_t depth, SourceSpan span, std::vector<build::Value>& parts) {
  if (depth > limits::inlined_nesting)
    build_.report.exceed(span, "the choices in this String are nested", limits::inlined_nesting, "deep");
  if (parts.size() > limits::call_arguments)
    build_.report.exceed(span, "this String has", limits::call_arguments, "parts");
  const auto add_hole = [&](const Hole& hole) {
    parts.insert(parts.end(), hole.numbers.begin(), hole.numbers.end());
    add_piece(hole.kind, hole.kind == TextPiece::choice ? "" : hole.texts[0], parts);
    if (hole.kind != TextPiece::choice) return;
    add_parts(hole.texts[0], depth + 1, span, parts);
    add_piece(TextPiece::otherwise, "", parts);
    add_parts(hole.texts[1], depth + 1, span, parts);
    add_piece(TextPiece::end, "", parts);
  };
  split(text, [&](std::string_view part) { add_piece(TextPiece::literal, part, parts); }, add_hole);
}

build::Value RunTexts::for_c(const build::Value& text, SourceSpan span) {
  if (!has_hole(text.string->value)) return text;
  std::vector<build::Value> parts;
  add_parts(text.string->value, 0, span, parts);
  if (parts.size() == 1) return text;
  add_piece(TextPiece::end, "", parts);
  const build::Array& tuple = build_.algebra.new_array(build::Shape::vector(parts.size()), span);
  std::ranges::copy(parts, tuple.elements.begin());
  return {.kind = build::Kind::tuple, .array = &tuple};
}

}  // namespace couplet::modelica
