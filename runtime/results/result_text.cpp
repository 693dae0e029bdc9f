#include "runtime/results/result_text.h"

#include <fmt/compile.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <nlohmann/json.hpp>
#include <vector>

namespace couplet::runtime {
namespace {

constexpr std::size_t widest_cell = std::string_view(",-1.2345678901234567e-308").size();
/// The same without the comma and the sign, rounded up to whole machine words.
constexpr std::size_t widest_digits = 24;
/// This many fit in the processor's second-level cache.
constexpr std::size_t most_remembered_cells = 1U << 15U;
constexpr std::uint64_t fibonacci_hash = 0x9E3779B97F4A7C15U;

char* put_number(char* out, double value, ResultFormat format) {
  // Adding zero turns -0 into 0.
  if (std::isfinite(value)) return fmt::format_to(out, FMT_COMPILE("{}"), value + 0.0);
  std::string_view word = std::isnan(value) ? R"("nan")" : value > 0 ? R"("inf")" : R"("-inf")";
  if (format == ResultFormat::csv) word = word.substr(1, word.size() - 2);
  return std::ranges::copy(word, out).out;
}

}  // namespace

std::string csv_field(std::string text) {
  if (text.find_first_of("=+-@\t\r") == 0) text.insert(0, "'");
  if (text.find_first_of(",\"\r\n") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted += '"';
}

std::string json_string(const std::string& text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string xml_characters(const std::string& text) {
  const auto valid_utf8 = nlohmann::json::parse(json_string(text)).get<std::string>();
  std::string allowed;
  for (std::string_view rest = valid_utf8; !rest.empty();) {
    const auto byte = static_cast<unsigned char>(rest.front());
    const bool noncharacter = rest.starts_with("\uFFFE") || rest.starts_with("\uFFFF");
    const bool is_control = byte < ' ' && byte != '\t' && byte != '\r' && byte != '\n';
    allowed += noncharacter || is_control ? "\uFFFD" : rest.substr(0, 1);
    rest.remove_prefix(noncharacter ? 3 : 1);
  }
  return allowed;
}

std::string xml_text(const std::string& text) {
  std::string escaped;
  for (const char c : xml_characters(text)) {
    const bool is_markup = std::string_view("<>&\"'\t\r\n").find(c) != std::string_view::npos;
    escaped += is_markup ? fmt::format("&#{};", static_cast<int>(c)) : std::string(1, c);
  }
  return escaped;
}

// Connections make most columns of a large model equal to another, or to its negative, so their digits are copied.
std::string_view RowFormatter::format(double time, std::span<const double> values, ResultFormat format) {
  struct Cell {
    double size = 0;
    std::uint32_t start = 0;
    std::uint32_t length = 0;
  };
  const std::size_t cell_count = std::clamp<std::size_t>(std::bit_ceil(values.size()), 2, most_remembered_cells);
  const int shift = 64 - std::countr_zero(cell_count);
  std::vector<Cell> cells(cell_count);
  text_.resize((values.size() + 2) * widest_cell);
  char* const text = text_.data();
  char* out = put_number(text, time, format);
  for (const double value : values) {
    *out++ = ',';
    const double size = std::abs(value);
    if (!std::isfinite(size) || out - text >= std::ptrdiff_t{UINT32_MAX}) {
      out = put_number(out, value, format);
      continue;
    }
    *out = '-';
    out += value < 0 ? 1 : 0;
    Cell& cell = cells[std::bit_cast<std::uint64_t>(size) * fibonacci_hash >> shift];
    if (cell.size == size && cell.length > 0) {
      std::memmove(out, text + cell.start, widest_digits);
    } else {
      cell = {size, static_cast<std::uint32_t>(out - text),
              static_cast<std::uint32_t>(put_number(out, size, format) - out)};
    }
    out += cell.length;
  }
  return {text, out};
}

}  // namespace couplet::runtime
