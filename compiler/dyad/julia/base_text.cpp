// Julia's functions of strings, paths and data files.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <filesystem>

#include "compiler/data/csv_reader.h"
#include "compiler/dyad/classes/data_files.h"
#include "compiler/dyad/julia/base.h"
#include "compiler/support/utf8.h"

namespace couplet::julia {
namespace {

constexpr std::string_view blanks = " \t\r\n";

Value string(const BaseCall& call, std::string_view text) { return call.julia.string(text, call.span()); }

std::string_view stripped(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

/// Without a separator, the words between blanks.
std::vector<std::string_view> split(std::string_view text, std::string_view separator) {
  std::vector<std::string_view> parts;
  for (std::size_t begin = 0; begin <= text.size();) {
    const std::size_t end =
        std::min(separator.empty() ? text.find_first_of(blanks, begin) : text.find(separator, begin), text.size());
    if (end > begin || !separator.empty()) parts.push_back(text.substr(begin, end - begin));
    begin = end + std::max<std::size_t>(separator.size(), 1);
  }
  return parts;
}

std::optional<double> number_in(std::string_view text) {
  text = stripped(text);
  if (text.starts_with('+')) text.remove_prefix(1);
  double value = 0;
  const auto [end, problem] = std::from_chars(std::to_address(text.begin()), std::to_address(text.end()), value);
  return problem == std::errc() && end == std::to_address(text.end()) ? std::optional(value) : std::nullopt;
}

/// Of numbers it takes only sure integers, since 2 and 2.0 are written differently.
Value joined(const BaseCall& call) {
  std::string text;
  IntegerMask integers = call.arguments.integers;
  for (const Value& part : call.from(0)) {
    const bool is_whole = (integers & 1U) != 0 && part.kind == Kind::number && part.is_constant() &&
                          part.number == std::floor(part.number);
    text += is_whole ? fmt::format("{:.0f}", part.number) : std::string(call.text(part));
    integers >>= 1U;
  }
  return call.julia.string(text, call.span(), call.name == "Symbol" ? TextType::symbol : TextType::string);
}

Value join_path(const BaseCall& call) {
  std::filesystem::path path;
  for (const Value& part : call.from(0)) path /= call.text(part);
  if (call.name == "abspath" && !path.is_absolute()) call.julia.refuse({call.span(), "a path from the working folder"});
  if (call.name == "dirname") path = path.parent_path();
  return string(call, (call.name == "normpath" || call.name == "abspath" ? path.lexically_normal() : path).string());
}

Value parsed(const BaseCall& call) {
  const std::optional<double> value = number_in(call.text(call[0]));
  if (!value) call.julia.builder.report.fail("cannot-read", call.span(), "the text that this parses is not a number");
  return Value::of(*value);
}

const SourceFile& file_at(const BaseCall& call) {
  Reporter& report = call.julia.builder.report;
  const SourceFile& file = dyad::open_data_file(call.julia.workspace, report, {call.text(call[0]), call.span()});
  report.spend(file.text.size() / sizeof(double), call.span());
  if (valid_utf8_length(file.text) < file.text.size())
    report.fail("encoding", call.span(), fmt::format("`{}` is not UTF-8 text", file.path));
  return file;
}

std::string_view contents(const BaseCall& call) {
  const std::string_view text = file_at(call).text;
  return text.substr(text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
}

Value read_whole(const BaseCall& call) {
  if (call.base_name(call[1]) != "String") call.refuse(call[1]);
  return string(call, contents(call));
}

Value split_text(const BaseCall& call) {
  const bool is_file = call.name == "readlines";
  if (call.size() == 2 && call.text(call[1]).empty()) call.refuse(call[1]);
  std::vector<std::string_view> parts =
      is_file ? split(contents(call), "\n") : split(call.text(call[0]), call.size() == 2 ? call.text(call[1]) : "");
  if (is_file && parts.back().empty()) parts.pop_back();
  Values strings;
  for (const std::string_view part : parts)
    strings.push_back(string(call, part.substr(0, part.size() - (is_file && part.ends_with('\r') ? 1 : 0))));
  return call.vector(strings);
}

/// As in Julia, a cell that is no number is a string, and a short row is filled with empty ones.
Value matrix(const BaseCall& call, std::span<const Values> rows, std::size_t columns) {
  build::Shape shape;
  call.algebra().append(shape, rows.size(), call.span());
  call.algebra().append(shape, columns, call.span());
  Values cells(shape.size(), string(call, ""));
  for (std::size_t at = 0; at < rows.size(); ++at)
    std::ranges::copy(rows[at], cells.begin() + static_cast<std::ptrdiff_t>(at * columns));
  return call.julia.container(Kind::array, shape, cells, call.span());
}

Value read_delimited(const BaseCall& call) {
  std::string_view separator;
  for (const Value& option : call.from(1)) {
    if (is_among(call.base_name(option), {"Float64", "Int", "Int64"})) continue;
    if (!separator.empty() || call.text(option).size() != 1) call.refuse(option);
    separator = call.text(option);
  }
  const auto option = [&](std::string_view name) {
    return call.keyword(name).kind == Kind::absent
               ? 0
               : call.algebra().constant(call.keyword(name), call.span(), "an option of `readdlm`");
  };
  const bool has_header = option("header") != 0;
  const SourceFile& file = file_at(call);
  data::CsvReader reader(file, separator.empty() ? '\t' : separator[0]);
  std::vector<Values> rows;
  std::size_t columns = 0;
  while (const data::CsvRow* row = reader.next()) {
    if (option("skipstart") > 0 && call.julia.workspace.files().locate(row->span.begin)->line <= option("skipstart"))
      continue;
    if (!row->is_complete)
      call.julia.builder.report.fail("cannot-read", row->span, "the quotes in this row are never closed");
    Values cells;
    for (const std::string& cell : row->cells) {
      for (const std::string_view word : separator.empty() ? split(cell, "") : std::vector<std::string_view>{cell}) {
        const std::optional<double> number = has_header && rows.empty() ? std::nullopt : number_in(word);
        cells.push_back(number ? Value::of(*number) : string(call, word));
      }
    }
    columns = std::max(columns, cells.size());
    call.julia.builder.report.spend(cells.size(), call.span());
    if (!cells.empty()) rows.push_back(std::move(cells));
  }
  if (rows.empty())
    call.julia.builder.report.fail("cannot-read", call.span(), fmt::format("`{}` holds no data", file.path));
  if (!has_header) return matrix(call, rows, columns);
  return call.tuple(
      std::array{matrix(call, std::span(rows).subspan(1), columns), matrix(call, std::span(rows).first(1), columns)});
}

Value is_file(const BaseCall& call) {
  const std::filesystem::path path = call.text(call[0]);
  if (!path.is_absolute()) call.julia.refuse({call.span(), "a path from the working folder"});
  std::error_code ignored;
  return Value::truth(std::filesystem::is_regular_file(path, ignored));
}

constexpr auto text_table = std::to_array<BaseFunction>({
    {"string", 0, many, joined},
    {"String", 1, 1, joined},
    {"Symbol", 1, many, joined},
    {"{character}", 1, 1,
     [](const BaseCall& call) { return call.julia.string(call.text(call[0]), call.span(), TextType::character); }},
    {"strip", 1, 1, [](const BaseCall& call) { return string(call, stripped(call.text(call[0]))); }},
    {"split", 1, 2, split_text},
    {"parse", 1, 1, parsed, "", true},
    {"joinpath", 1, many, join_path},
    {"normpath", 1, many, join_path},
    {"abspath", 1, many, join_path},
    {"dirname", 1, 1, join_path},
    {"isfile", 1, 1, is_file},
    {"read", 2, 2, read_whole},
    {"readlines", 1, 1, split_text},
    {"readdlm", 1, 3, read_delimited, " header skipstart "},
});

}  // namespace

std::span<const BaseFunction> text_functions() { return text_table; }

}  // namespace couplet::julia
