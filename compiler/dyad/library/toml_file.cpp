#include "compiler/dyad/library/toml_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>

#include "compiler/support/limits.h"

namespace couplet::library {

namespace {

/// Counts the dots that are followed by nothing but digits and an exponent, up to the end of a value.
std::size_t decimal_points(std::string_view text) {
  std::size_t count = 0;
  for (std::size_t dot = text.find('.'); dot != std::string_view::npos; dot = text.find('.', dot + 1)) {
    const std::size_t end = text.find_first_not_of("0123456789eE+-_ ", dot + 1);
    if (end == std::string_view::npos || std::string_view(",]}#\r\n").find(text[end]) != std::string_view::npos)
      ++count;
  }
  return count;
}

}  // namespace

SourceSpan span_at(const SourceFile& file, const toml::source_position& position) {
  std::size_t at = 0;
  for (std::uint32_t line = 1; line < position.line && at < file.text.size(); ++line) {
    at = std::min(file.text.find('\n', at), file.text.size() - 1) + 1;
  }
  const auto offset =
      file.begin + static_cast<std::uint32_t>(std::min(at + std::max(position.column, 1U) - 1, file.text.size()));
  return {offset, offset};
}

std::optional<toml::table> read_toml(const SourceFile& file, std::string_view code, Diagnostics& diags) {
  if (static_cast<std::size_t>(std::ranges::count(file.text, '.')) - decimal_points(file.text) > limits::toml_dots) {
    diags.error("limit", {file.begin, file.begin},
                fmt::format("a TOML file may hold at most {} dots besides those of its numbers", limits::toml_dots));
    return std::nullopt;
  }
  try {
    return toml::parse(file.text);
  } catch (const toml::parse_error& error) {
    diags
        .error(code, span_at(file, error.source().begin),
               fmt::format("this is not valid TOML: {}", error.description()))
        .help(R"(write lines such as `name = "Plant"`, and save the file as UTF-8)");
    return std::nullopt;
  }
}

}  // namespace couplet::library
