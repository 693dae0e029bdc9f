#pragma once

#include <doctest/doctest.h>

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/dyad/flatten.h"

namespace couplet::testing {

using Lines = std::vector<std::string>;

/// The outcome of flattening or checking the last definition of a text.
struct Outcome {
  std::optional<FlatModel> model;
  TransientSettings settings;
  std::string codes;     ///< Of all diagnostics, with spaces between.
  std::string messages;  ///< Without the quoted source, so that a name in them has been said by the compiler.

  [[nodiscard]] Lines variables() const;
  [[nodiscard]] Lines equations() const;
  [[nodiscard]] Lines initial_equations() const;
  [[nodiscard]] double parameter(std::string_view name) const;
  [[nodiscard]] const Variable& variable(std::string_view name) const;
  [[nodiscard]] std::string text(ExprId id) const;
  /// The right side of each equation, for these values of the variables.
  [[nodiscard]] std::vector<double> right_sides(const std::map<std::string, double>& values) const;
};

Outcome flatten_text(const std::string& text, const std::vector<Override>& overrides = {});
/// As a library with this `kernel`, or with none if that is empty.
Outcome flatten_library(const std::string& kernel, const std::string& text,
                        const std::vector<Override>& overrides = {});
Outcome check_text(const std::string& text);

/// `component M`, with `;` for the ends of lines.
std::string component(std::string declarations, std::string relations = {});

/// Checks that there is exactly one diagnostic, with this code, and that it says each of `words`.
void expect_only(const Outcome& outcome, std::string_view code, std::initializer_list<std::string_view> words = {});

}  // namespace couplet::testing

template <>
struct doctest::StringMaker<couplet::testing::Lines> {
  static String convert(const couplet::testing::Lines& lines) {
    std::string text;
    for (const std::string& line : lines) text += "\n" + line;
    return text.c_str();
  }
};
