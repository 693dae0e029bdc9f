#include "compiler/data/cells.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <span>

#include "compiler/support/utf8.h"

namespace couplet::data {

std::string quoted_cell(std::string_view cell) {
  constexpr std::size_t longest_quotation = 40;
  std::size_t size = std::min(cell.size(), longest_quotation);
  while (size > 0 && size < cell.size() && is_continuation_byte(cell[size])) --size;
  return fmt::format("`{}{}`", cell.substr(0, size), size < cell.size() ? "..." : "");
}

std::string_view bare_heading(std::string_view cell) {
  return cell.starts_with('#') ? cell.substr(std::min(cell.find_first_not_of("# "), cell.size())) : cell;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

bool is_comment(const CsvRow& row) {
  return row.cell(0).starts_with("# ") || (row.cell(0).starts_with('#') && row.cells.size() == 1);
}

std::string encoding_advice(const SourceFile& file) {
  const bool is_text = valid_utf8_length(file.text) == file.text.size() && file.text.find('\0') == std::string::npos;
  return is_text ? "" : "the file is not UTF-8 text: save it as \"CSV UTF-8\"";
}

void note_other_case(std::string_view heading, std::string_view name, SourceSpan header, Reporter& report) {
  if (name.size() != 1 || heading == name || lower_case(heading) != lower_case(name)) return;
  report.add(Severity::note, "data-assumed", header, fmt::format("the column `{}` is taken for `{}`", heading, name));
}

void require_complete(const CsvRow& row, Reporter& report) {
  if (!row.is_complete) report.fail("bad-data", row.span, "a quotation mark in this row is never closed");
}

void check_width(const CsvRow& row, std::size_t width, char separator, Reporter& report) {
  const auto extra = std::span(row.cells).subspan(std::min(width, row.cells.size()));
  if (std::ranges::all_of(extra, &std::string::empty)) return;
  report.fail("bad-data", row.span,
              fmt::format("this row has {}, but the header has {}", counted(row.cells.size(), "cell"), width),
              separator == ',' ? "a number with a comma in it needs quotes, or `;` between the cells" : "");
}

std::optional<double> number_in(const std::string& cell) {
  std::string text = cell.starts_with('+') && !cell.starts_with("+-") ? cell.substr(1) : cell;
  if (const std::size_t comma = text.find(','); comma != std::string::npos) text[comma] = '.';
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size() || !std::isfinite(value)) return std::nullopt;
  return value;
}

std::optional<double> NumberReader::read(const std::string& cell, SourceSpan row) {
  const std::optional<double> value = number_in(cell);
  const std::size_t mark = cell.find_first_of(",.");
  if (!value || mark == std::string::npos) return value;
  if (decimal_ != 0 && cell[mark] != decimal_) return std::nullopt;
  Use& use = cell[mark] == ',' ? comma_ : point_;
  if (!use.row.known()) use = {cell, row};
  const bool may_group = cell.size() - mark == 4 && std::abs(*value) >= 1 && std::abs(*value) < 1000 &&
                         cell.find_first_of("eE") == std::string::npos;
  use.is_decimal = use.is_decimal || !may_group;
  return value;
}

void NumberReader::require_one_meaning() const {
  if (decimal_ != 0) return;
  if (comma_.row.known() && point_.row.known()) {
    report_
        .error("bad-data", comma_.row,
               fmt::format("{} has a comma, but other numbers have a point", quoted_cell(comma_.cell)))
        .note(point_.row, fmt::format("such as {}", quoted_cell(point_.cell)))
        .help("save the numbers with one kind of decimal mark, and without separators of thousands");
    report_.abandon();
  }
  // Semicolons come from places where a point groups thousands.
  const Use& doubtful = comma_.row.known() || separator_ != ';' ? comma_ : point_;
  if (!doubtful.row.known() || doubtful.is_decimal) return;
  report_.fail("bad-data", doubtful.row,
               fmt::format("{} could have a decimal mark or a separator of thousands", quoted_cell(doubtful.cell)),
               fmt::format("for the first, pass `--decimal {0}` or give a dataset `decimal = \"{0}\"`; for the second, "
                           "save the numbers without it",
                           &doubtful == &comma_ ? ',' : '.'));
}

}  // namespace couplet::data
