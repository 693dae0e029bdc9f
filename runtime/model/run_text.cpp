#include "runtime/model/run_text.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <string_view>
#include <tuple>
#include <vector>

namespace couplet::runtime {
namespace {

template <class Number>
std::string printed(const std::string& format, Number number) {
  std::string text(static_cast<std::size_t>(std::max(std::snprintf(nullptr, 0, format.c_str(), number), 0)), ' ');
  std::ignore = std::snprintf(text.data(), text.size() + 1, format.c_str(), number);
  return text;
}

std::string number_text(std::string format, double number) {
  if (std::string_view("dixXo").find(format.back()) == std::string_view::npos) return printed('%' + format, number);
  return printed('%' + format.insert(format.size() - 1, "ll"), std::llround(number));
}

}  // namespace

std::string assemble_text(std::span<const std::string> pieces, std::span<const double> numbers) {
  std::string text;
  std::vector<bool> arms;  // whether the present one of each open choice is taken
  auto next = numbers.begin();
  for (const std::string& piece : pieces) {
    std::string part = piece.substr(1);
    switch (static_cast<TextPiece>(piece[0])) {
      case TextPiece::literal: break;
      case TextPiece::number: part = number_text(part, *next++); break;
      case TextPiece::bytes: {
        const std::span<const double> bytes(next + 1, std::stoul(part));
        part.resize(*next > 0 ? std::min(static_cast<std::size_t>(*next), bytes.size()) : 0);
        std::ranges::transform(bytes.first(part.size()), part.begin(), [](double at) { return static_cast<char>(at); });
        next += 1 + std::ssize(bytes);
        break;
      }
      case TextPiece::choice: arms.push_back(*next++ != 0); break;
      case TextPiece::otherwise: arms.back() = !arms.back(); break;
      case TextPiece::end:
        if (arms.empty()) return text;
        arms.pop_back();
    }
    if (std::ranges::count(arms, false) == 0) text += part;
  }
  return text;
}

}  // namespace couplet::runtime
