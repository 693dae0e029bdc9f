#include "compiler/data/data_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <string_view>
#include <utility>

#include "compiler/data/cells.h"
#include "compiler/data/timestamps.h"
#include "compiler/data/units.h"
#include "compiler/support/suggest.h"

namespace couplet::data {
namespace {

constexpr std::size_t columns_listed = 12;
constexpr std::array<std::string_view, 7> headings_of_notes{"note",   "notes",   "comment",    "comments",
                                                            "remark", "remarks", "description"};

using Names = std::span<const StringLiteral* const>;

/// The places of the columns that have this name. If there is none, those that have it in another letter case, unless
/// that is how another of the `names` is spelt.
std::vector<std::size_t> places_of(const StringLiteral& name, Names names, const CsvRow& row) {
  std::vector<std::size_t> exact;
  std::vector<std::size_t> similar;
  for (std::size_t at = 0; at < row.cells.size(); ++at) {
    const std::string_view heading = bare_heading(row.cells[at]);
    if (row.cells[at] == name.value || heading == name.value) {
      exact.push_back(at);
    } else if (equal_but_for_case(heading, name.value) &&
               std::ranges::count(names, heading, &StringLiteral::value) == 0) {
      similar.push_back(at);
    }
  }
  return exact.empty() ? similar : exact;
}

struct Header {
  CsvRow row;
  char separator = ',';
  std::size_t names_found = 0;
};

/// The row that has the most of the names; without any, the first of the widest.
Header likeliest_header(const SourceFile& file, Names names, std::string_view separators) {
  Header best;
  for (const char separator : separators) {
    CsvReader rows(file, separator);
    for (std::size_t count = 0; count < rows_searched_for_header; ++count) {
      const CsvRow* row = rows.next();
      if (row == nullptr) break;
      const std::size_t found = std::ranges::count_if(
          names, [&](const StringLiteral* name) { return !places_of(*name, names, *row).empty(); });
      if (std::pair(found, row->cells.size()) > std::pair(best.names_found, best.row.cells.size())) {
        best = {*row, separator, found};
      }
      if (found == names.size()) return best;
    }
  }
  return best;
}

[[noreturn]] void report_missing_column(const SourceFile& file, const StringLiteral& name, const CsvRow& header,
                                        Reporter& report) {
  Diagnostic& diagnostic =
      report.error("bad-data", name.span, fmt::format("`{}` has no column {}", file.path, quoted_cell(name.value)));
  if (const std::string encoding = encoding_advice(file); !encoding.empty()) {
    diagnostic.help(encoding);
  } else if (header.cells.empty()) {
    diagnostic.help("the file is empty");
  } else {
    std::string listed;
    for (const std::string& cell : std::span(header.cells).first(std::min(header.cells.size(), columns_listed))) {
      listed += (listed.empty() ? "" : ", ") + quoted_cell(cell);
    }
    const std::string advice = did_you_mean(name.value, header.cells);
    diagnostic
        .note(header.span,
              fmt::format("this row has {}{}", listed, header.cells.size() > columns_listed ? ", ..." : ""))
        .help(advice.empty() ? "one row must name all the columns; `delim` sets an unusual separator" : advice);
  }
  report.abandon();
}

std::size_t place_of(const StringLiteral& name, Names names, const SourceFile& file, const CsvRow& header,
                     Reporter& report) {
  const std::vector<std::size_t> places = places_of(name, names, header);
  if (places.empty()) report_missing_column(file, name, header, report);
  if (places.size() > 1)
    report.fail("bad-data", header.span,
                fmt::format("{} columns are called {}", places.size(), quoted_cell(name.value)));
  note_other_case(bare_heading(header.cells[places[0]]), name.value, header.span, report);
  return places[0];
}

TimeFormat stated_time_format(const StringLiteral* text, Reporter& report) {
  if (text == nullptr || text->value.empty()) return {};
  const std::optional<TimeFormat> format = parse_time_format(text->value);
  if (format && format->unit == 0) return *format;
  report.fail("bad-data", text->span, fmt::format("{} is no format of dates or times", quoted_cell(text->value)),
              "use `dmy`, `mdy`, `ymd`, `h:m` or `m:s`");
}

/// `m/s2` and `1/s` may be, but not a number that has a sign or a bracket which is not understood.
bool may_be_unit(const std::string& cell) {
  const auto digit = std::ranges::find_if(cell, [](unsigned char c) { return std::isdigit(c) != 0; });
  return digit == cell.end() || cell.find("1/") < 2 ||
         std::any_of(cell.begin(), digit, [](unsigned char c) { return std::isalpha(c) != 0; });
}

bool may_be_name(const std::string& cell) {
  const auto is_letter = [](unsigned char c) { return std::isalpha(c) != 0 || c == '_' || c >= 0x80; };
  bool in_brackets = false;
  return !cell.empty() && is_letter(cell[0]) && std::ranges::all_of(cell, [&](unsigned char c) {
    in_brackets = c == '[' || (in_brackets && c != ']');
    return in_brackets || is_letter(c) || std::isdigit(c) != 0 || c == '.' || c == ']';
  });
}

/// The first of the widest rows that hold nothing but names.
Header header_of_names(const SourceFile& file) {
  Header best;
  for (const char separator : usual_separators) {
    CsvReader rows(file, separator);
    for (std::size_t count = 0; count < rows_searched_for_header; ++count) {
      const CsvRow* row = rows.next();
      if (row == nullptr) break;
      const std::size_t names = std::ranges::count_if(row->cells, may_be_name);
      const std::size_t gaps = std::ranges::count_if(row->cells, &std::string::empty);
      if (names + gaps == row->cells.size() && names > best.names_found) best = {*row, separator, names};
    }
  }
  return best;
}

/// Stricter than for a file of numbers, since a value may be any expression: one cell must be known for a unit.
bool is_row_of_units(const CsvRow& row, std::span<const std::size_t> places) {
  bool has_unit = false;
  for (const std::size_t at : places) {
    std::string_view cell = row.cell(at);
    if (cell.empty() || cell == "1") continue;
    if (!may_be_unit(std::string(cell))) return false;
    if (cell.size() > 2 && (cell[0] == '[' || cell[0] == '(')) cell = cell.substr(1, cell.size() - 2);
    has_unit = has_unit || cell == "-" || cell == "%" || parse_unit(cell).has_value();
  }
  return has_unit;
}

std::vector<CsvRow> rows_below(const SourceFile& file, const Header& header, Reporter& report) {
  std::vector<CsvRow> below;
  CsvReader rows(file, header.separator);
  while (const CsvRow* row = rows.next()) {
    require_complete(*row, report);
    if (row->span.begin <= header.row.span.begin || is_comment(*row)) continue;
    if (std::ranges::all_of(row->cells, &std::string::empty)) continue;
    check_width(*row, header.row.cells.size(), header.separator, report);
    if (below.size() == limits::array_elements)
      report.exceed(row->span, "this file has", limits::array_elements, "rows");
    below.push_back(*row);
  }
  return below;
}

/// For a heading that the model does not know. Above a number it is more likely to be a misspelt parameter.
bool holds_notes(const Header& header, std::size_t place, std::span<const CsvRow> rows, Reporter& report) {
  const std::string& heading = header.row.cells[place];
  if (std::ranges::any_of(headings_of_notes,
                          [&](std::string_view word) { return equal_but_for_case(word, heading); })) {
    return true;
  }
  if (std::ranges::any_of(rows, [&](const CsvRow& row) { return number_in(row.cell(place)).has_value(); }))
    return false;
  report
      .warning("unused-column", header.row.span,
               fmt::format("the model has no {}, so that column is taken for notes", quoted_cell(heading)))
      .help("correct the name, or call the column `notes`");
  return true;
}

}  // namespace

ValueTable read_values(const SourceFile& file, const MemberSpelling& spelling, char decimal, Reporter& report) {
  const Header header = header_of_names(file);
  std::vector<CsvRow> rows = header.names_found > 0 ? rows_below(file, header, report) : std::vector<CsvRow>();
  ValueTable table;
  std::vector<std::size_t> places;
  std::optional<std::size_t> label_place;
  for (std::size_t at = 0; at < header.row.cells.size(); ++at) {
    const std::string& heading = header.row.cells[at];
    if (heading.empty()) continue;
    const std::optional<std::string> name = spelling(heading);
    if (heading == "label" || (name != heading && equal_but_for_case(heading, "label"))) {
      if (label_place) report.fail("bad-data", header.row.span, "several columns are called `label`");
      label_place = at;
    } else if (name || !holds_notes(header, at, rows, report)) {
      table.names.push_back(name.value_or(heading));
      places.push_back(at);
    }
  }
  if (places.empty()) {
    report.fail("bad-data", {file.begin, file.begin}, "no row of this file holds only names of parameters",
                "begin it with a row such as `body.m,spring.c`, and save it as \"CSV UTF-8\"");
  }
  if (rows.size() > 1 && is_row_of_units(rows[0], places)) rows.erase(rows.begin());
  if (rows.empty()) report.fail("bad-data", header.row.span, "no rows of values follow this header");
  table.columns.resize(places.size());
  NumberReader numbers(header.separator, decimal, report);
  for (const CsvRow& row : rows) {
    if (label_place) table.labels.push_back(row.cell(*label_place));
    for (std::size_t k = 0; k < places.size(); ++k) {
      const std::string& cell = row.cell(places[k]);
      if (cell.empty()) {
        report.fail("bad-data", row.span, fmt::format("this row has no value for {}", quoted_cell(table.names[k])),
                    "fill the cell, or remove the row");
      }
      const std::optional<double> value = numbers.read(cell, row.span);
      const bool is_truth = cell == "TRUE" || cell == "FALSE";  // as spreadsheets write them
      table.columns[k].push_back(value            ? fmt::format("{}", *value)
                                 : !is_truth      ? cell
                                 : cell == "TRUE" ? "true"
                                                  : "false");
    }
  }
  numbers.require_one_meaning();
  return table;
}

DataColumns read_columns(const SourceFile& file, Names names, DataFormat format, Reporter& report) {
  const Header header =
      likeliest_header(file, names, format.separator != 0 ? std::string_view(&format.separator, 1) : usual_separators);
  std::vector<std::size_t> places;
  for (const StringLiteral* name : names) places.push_back(place_of(*name, names, file, header.row, report));

  DataColumns columns{std::vector<std::vector<double>>(names.size())};
  NumberReader numbers(header.separator, format.decimal, report);
  CsvReader rows(file, header.separator);
  std::vector<std::string> wanted(names.size());
  std::vector<std::vector<std::string>> timestamps(names.size());
  bool may_be_units = true;
  while (const CsvRow* row = rows.next()) {
    require_complete(*row, report);
    if (row->span.begin <= header.row.span.begin || is_comment(*row)) continue;
    std::ranges::transform(places, wanted.begin(), [&](std::size_t at) { return row->cell(at); });
    if (std::ranges::all_of(wanted, &std::string::empty)) continue;
    if (std::exchange(may_be_units, false) && std::ranges::all_of(wanted, may_be_unit) &&
        std::ranges::none_of(wanted, is_timestamp))
      continue;
    check_width(*row, header.row.cells.size(), header.separator, report);
    if (columns.rows.size() == limits::array_elements)
      report.exceed(row->span, "this file has", limits::array_elements, "rows");
    columns.rows.push_back(row->span);
    for (std::size_t at = 0; at < names.size(); ++at) {
      if (!timestamps[at].empty() || (columns.rows.size() == 1 && is_timestamp(wanted[at]))) {
        timestamps[at].push_back(wanted[at]);
        continue;
      }
      const std::optional<double> value = numbers.read(wanted[at], row->span);
      if (!value) {
        const std::string column = quoted_cell(names[at]->value);
        if (wanted[at].empty())
          report.fail("bad-data", row->span, fmt::format("this row has no value for {}", column),
                      "fill the cell, or remove the row");
        report.fail("bad-data", row->span,
                    fmt::format("{} in the column {} is not a finite number", quoted_cell(wanted[at]), column),
                    "write plain numbers such as 1234.5, without units or separators of thousands");
      }
      columns.values[at].push_back(*value);
    }
  }
  if (columns.rows.empty()) report.fail("bad-data", header.row.span, "no rows of numbers follow this header");
  numbers.require_one_meaning();
  for (std::size_t at = 0; at < names.size(); ++at) {
    if (timestamps[at].empty()) continue;
    const std::vector<std::int64_t> instants =
        read_timestamps(timestamps[at], columns.rows, stated_time_format(format.time, report), report).instants;
    for (const std::int64_t instant : instants) columns.values[at].push_back(seconds_after(instants[0], instant));
  }
  return columns;
}

}  // namespace couplet::data
