#include "compiler/data/data_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <string_view>
#include <utility>

#include "compiler/data/csv_reader.h"
#include "compiler/data/units.h"
#include "compiler/support/suggest.h"
#include "compiler/support/utf8.h"

namespace couplet::data {
namespace {

constexpr std::string_view usual_separators = ",;\t|";
constexpr std::size_t rows_searched_for_header = 200;
constexpr std::size_t longest_quotation = 40;
constexpr std::size_t columns_listed = 12;
constexpr std::array<std::string_view, 7> headings_of_notes{"note",   "notes",   "comment",    "comments",
                                                            "remark", "remarks", "description"};

using Names = std::span<const StringLiteral* const>;

std::string quoted(std::string_view cell) {
  std::size_t size = std::min(cell.size(), longest_quotation);
  while (size > 0 && size < cell.size() && is_continuation_byte(cell[size])) --size;
  return fmt::format("`{}{}`", cell.substr(0, size), size < cell.size() ? "..." : "");
}

/// NumPy and gnuplot write the header as a comment.
bool is_heading(std::string_view cell, std::string_view name) {
  return cell == name ||
         (cell.starts_with('#') && cell.substr(std::min(cell.find_first_not_of("# "), cell.size())) == name);
}

std::size_t headings_for(const StringLiteral* name, const CsvRow& row) {
  return std::ranges::count_if(row.cells, [&](const std::string& cell) { return is_heading(cell, name->value); });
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
      const std::size_t found =
          std::ranges::count_if(names, [&](const StringLiteral* name) { return headings_for(name, *row) > 0; });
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
      report.error("bad-data", name.span, fmt::format("`{}` has no column {}", file.path, quoted(name.value)));
  if (valid_utf8_length(file.text) < file.text.size() || file.text.find('\0') != std::string::npos) {
    diagnostic.help("the file is not UTF-8 text: save it as \"CSV UTF-8\"");
  } else if (header.cells.empty()) {
    diagnostic.help("the file is empty");
  } else {
    std::string listed;
    for (const std::string& cell : std::span(header.cells).first(std::min(header.cells.size(), columns_listed))) {
      listed += (listed.empty() ? "" : ", ") + quoted(cell);
    }
    const std::string advice = did_you_mean(name.value, header.cells);
    diagnostic
        .note(header.span,
              fmt::format("this row has {}{}", listed, header.cells.size() > columns_listed ? ", ..." : ""))
        .help(advice.empty() ? "one row must name all the columns; `delim` sets an unusual separator" : advice);
  }
  report.abandon();
}

/// Reads the cells, and finds out whether a comma or a point in them is the decimal mark.
class NumberReader {
 public:
  NumberReader(DataFormat format, Reporter& report) : format_(format), report_(report) {}

  std::optional<double> read(const std::string& cell, SourceSpan row) {
    std::string text = cell.starts_with('+') && !cell.starts_with("+-") ? cell.substr(1) : cell;
    const std::size_t mark = text.find_first_of(",.");
    const bool has_mark = mark != std::string::npos;
    const bool is_comma = has_mark && text[mark] == ',';
    if (has_mark && format_.decimal != 0 && text[mark] != format_.decimal) return std::nullopt;
    if (has_mark) text[mark] = '.';
    double value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc{} || end != text.data() + text.size() || !std::isfinite(value)) return std::nullopt;
    if (!has_mark) return value;
    Use& use = is_comma ? comma_ : point_;
    if (!use.row.known()) use = {cell, row};
    const bool may_group = text.size() - mark == 4 && std::abs(value) >= 1 && std::abs(value) < 1000 &&
                           text.find_first_of("eE") == std::string::npos;
    use.is_decimal = use.is_decimal || !may_group;
    return value;
  }

  void require_one_meaning() const {
    if (format_.decimal != 0) return;
    if (comma_.row.known() && point_.row.known()) {
      report_
          .error("bad-data", comma_.row,
                 fmt::format("{} has a comma, but other numbers have a point", quoted(comma_.cell)))
          .note(point_.row, fmt::format("such as {}", quoted(point_.cell)))
          .help("save the numbers with one kind of decimal mark, and without separators of thousands");
      report_.abandon();
    }
    // Semicolons come from places where a point groups thousands.
    const Use& doubtful = comma_.row.known() || format_.separator != ';' ? comma_ : point_;
    if (!doubtful.row.known() || doubtful.is_decimal) return;
    report_.fail(
        "bad-data", doubtful.row,
        fmt::format("{} could have a decimal mark or a separator of thousands", quoted(doubtful.cell)),
        fmt::format("for the first, give the dataset `decimal = \"{}\"`; for the second, save the numbers without it",
                    &doubtful == &comma_ ? ',' : '.'));
  }

 private:
  struct Use {
    std::string cell;  ///< The first.
    SourceSpan row;
    bool is_decimal = false;
  };

  DataFormat format_;
  Reporter& report_;
  Use comma_;
  Use point_;
};

void check_width(const CsvRow& row, const Header& header, Reporter& report) {
  const std::size_t width = header.row.cells.size();
  const auto extra = std::span(row.cells).subspan(std::min(width, row.cells.size()));
  if (std::ranges::all_of(extra, &std::string::empty)) return;
  report.fail("bad-data", row.span,
              fmt::format("this row has {}, but the header has {}", counted(row.cells.size(), "cell"), width),
              header.separator == ',' ? "a number with a comma in it needs quotes, or `;` between the cells" : "");
}

/// Not a spreadsheet's `#N/A`, nor a label such as `#3`, at the start of a row of data.
bool is_comment(const CsvRow& row) {
  return row.cells[0].starts_with("# ") || (row.cells[0].starts_with('#') && row.cells.size() == 1);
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
    if (!row->is_complete) report.fail("bad-data", row->span, "a quotation mark in this row is never closed");
    if (row->span.begin <= header.row.span.begin || is_comment(*row)) continue;
    if (std::ranges::all_of(row->cells, &std::string::empty)) continue;
    check_width(*row, header, report);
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
  NumberReader numbers({header.separator}, report);
  if (std::ranges::any_of(rows,
                          [&](const CsvRow& row) { return numbers.read(row.cell(place), row.span).has_value(); })) {
    return false;
  }
  report
      .warning("unused-column", header.row.span,
               fmt::format("the model has no {}, so that column is taken for notes", quoted(heading)))
      .help("correct the name, or call the column `notes`");
  return true;
}

}  // namespace

ValueTable read_values(const SourceFile& file, const MemberSpelling& spelling, Reporter& report) {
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
  NumberReader numbers({header.separator}, report);
  for (const CsvRow& row : rows) {
    if (label_place) table.labels.push_back(row.cell(*label_place));
    for (std::size_t k = 0; k < places.size(); ++k) {
      const std::string& cell = row.cell(places[k]);
      if (cell.empty()) {
        report.fail("bad-data", row.span, fmt::format("this row has no value for {}", quoted(table.names[k])),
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
  for (const StringLiteral* name : names) {
    const std::size_t count = headings_for(name, header.row);
    if (count == 0) report_missing_column(file, *name, header.row, report);
    if (count > 1)
      report.fail("bad-data", header.row.span, fmt::format("{} columns are called {}", count, quoted(name->value)));
    const auto is_it = [&](const std::string& cell) { return is_heading(cell, name->value); };
    places.push_back(std::ranges::find_if(header.row.cells, is_it) - header.row.cells.begin());
  }

  DataColumns columns{std::vector<std::vector<double>>(names.size())};
  NumberReader numbers({header.separator, format.decimal}, report);
  CsvReader rows(file, header.separator);
  std::vector<std::string> wanted(names.size());
  bool may_be_units = true;
  while (const CsvRow* row = rows.next()) {
    if (!row->is_complete) report.fail("bad-data", row->span, "a quotation mark in this row is never closed");
    if (row->span.begin <= header.row.span.begin || is_comment(*row)) continue;
    std::ranges::transform(places, wanted.begin(), [&](std::size_t at) { return row->cell(at); });
    if (std::ranges::all_of(wanted, &std::string::empty)) continue;
    if (std::exchange(may_be_units, false) && std::ranges::all_of(wanted, may_be_unit)) continue;
    check_width(*row, header, report);
    if (columns.rows.size() == limits::array_elements)
      report.exceed(row->span, "this file has", limits::array_elements, "rows");
    columns.rows.push_back(row->span);
    for (std::size_t at = 0; at < names.size(); ++at) {
      const std::optional<double> value = numbers.read(wanted[at], row->span);
      if (!value) {
        const std::string column = quoted(names[at]->value);
        if (wanted[at].empty())
          report.fail("bad-data", row->span, fmt::format("this row has no value for {}", column),
                      "fill the cell, or remove the row");
        report.fail("bad-data", row->span,
                    fmt::format("{} in the column {} is not a finite number", quoted(wanted[at]), column),
                    "write plain numbers such as 1234.5, without units or separators of thousands");
      }
      columns.values[at].push_back(*value);
    }
  }
  if (columns.rows.empty()) report.fail("bad-data", header.row.span, "no rows of numbers follow this header");
  numbers.require_one_meaning();
  return columns;
}

}  // namespace couplet::data
