#include "compiler/data/table_header.h"

#include <algorithm>
#include <array>
#include <span>
#include <tuple>
#include <utility>

#include "compiler/data/cells.h"
#include "compiler/data/timestamps.h"
#include "compiler/data/units.h"

namespace couplet::data {
namespace {

/// Between the names and the values. Some loggers have one for units and one for the kind of sample.
constexpr std::size_t most_rows_of_units = 2;
constexpr std::size_t sample_rows = 20;

constexpr auto time_names = std::to_array<std::pair<std::string_view, TimeName>>({
    {"time", TimeName::time},
    {"elapsed", TimeName::elapsed},
    {"elapsedtime", TimeName::elapsed},
    {"timeelapsed", TimeName::elapsed},
    {"timestamp", TimeName::timestamp},
    {"epoch", TimeName::timestamp},
    {"unixtime", TimeName::timestamp},
    {"datetime", TimeName::date_and_time},
    {"date/time", TimeName::date_and_time},
    {"date", TimeName::date},
});

std::string unit_in(std::string_view cell) {
  const bool has_brackets =
      (cell.starts_with('[') && cell.ends_with(']')) || (cell.starts_with('(') && cell.ends_with(')'));
  if (has_brackets) cell = cell.substr(1, cell.size() - 2);
  return std::string(cell == "-" ? "" : cell);
}

/// Where the brackets open that end the text; 0 if there are none.
std::size_t last_brackets(std::string_view text) {
  int depth = 0;
  for (std::size_t at = text.size(); at-- > 0;) {
    depth += text[at] == ')' || text[at] == ']' ? 1 : text[at] == '(' || text[at] == '[' ? -1 : 0;
    if (depth <= 0) return at + 1 < text.size() ? at : 0;
  }
  return 0;
}

Heading heading_of(std::string_view cell) {
  const std::string text(bare_heading(cell));
  const std::size_t open = last_brackets(text);
  if (open == 0) return {text, text};
  const bool is_subscript =
      text[open] == '[' && text[open - 1] != ' ' && text.find_first_not_of("0123456789, ", open + 1) == text.size() - 1;
  const std::string name = text.substr(0, text.find_last_not_of(" _", open - 1) + 1);
  if (is_subscript || name == "der") return {text, text};
  return {text, name, unit_in(std::string_view(text).substr(open))};
}

bool names_time(const std::string& cell) {
  const std::string name = heading_of(cell).name;
  const std::optional<Heading> split = split_time_unit(name);
  return time_name(name) != TimeName::none || (split && time_name(split->name) != TimeName::none);
}

bool is_value(const std::string& cell) { return number_in(cell) || is_timestamp(cell); }

bool looks_like_unit(const std::string& cell) {
  const std::string unit = unit_in(cell);
  return unit != cell || cell == "%" || parse_unit(unit) || parse_time_format(unit);
}

std::size_t filled_cells(const CsvRow& row) { return row.cells.size() - std::ranges::count(row.cells, ""); }

/// The first rows of a file, by one separator.
class HeaderSearch {
 public:
  using Score = std::tuple<bool, bool, std::size_t, bool>;
  struct Candidate {
    std::size_t names, units, values;  // the rows; `units` is `values` if there are none
    Score score;
  };

  HeaderSearch(const SourceFile& file, char separator) : separator_(separator) {
    CsvReader reader(file, separator);
    for (std::size_t in_a_row = 0; rows_.size() < rows_searched_for_header;) {
      const CsvRow* row = reader.next();
      if (row == nullptr) break;
      if (filled_cells(*row) == 0) continue;
      rows_.push_back({*row, kind_of(*row)});
      if (rows_.back().kind != Kind::values) {
        in_a_row = 0;
      } else if (in_a_row++ == 0) {
        consider_rows_above(rows_.size() - 1);
      }
      if (in_a_row == sample_rows && best_ && std::get<0>(best_->score)) break;
    }
  }

  [[nodiscard]] const std::optional<Candidate>& best() const { return best_; }
  /// Whether each row is one value, with no separator in it.
  [[nodiscard]] bool is_bare_list() const {
    return std::ranges::all_of(rows_,
                               [](const Line& line) {
                                 return line.kind == Kind::comment ||
                                        (line.kind == Kind::values && line.row.cells.size() == 1);
                               }) &&
           std::ranges::count(rows_, Kind::values, &Line::kind) > 0;
  }

  [[nodiscard]] TableHeader header() const {
    const CsvRow& names = rows_[best_->names].row;
    TableHeader header{separator_, {}, names.span, values_from(best_->values)};
    for (std::size_t at = 0; at < names.cells.size(); ++at) {
      Heading& heading = header.headings.emplace_back(heading_of(names.cells[at]));
      if (heading.unit.empty() && best_->units != best_->values)
        heading.unit = unit_in(rows_[best_->units].row.cell(at));
    }
    return header;
  }
  [[nodiscard]] TableHeader bare_list() const {
    if (best_ && std::get<0>(best_->score)) return header();  // it is in a comment
    return {separator_, {{"time", "time"}}, {}, values_from(0)};
  }

 private:
  enum class Kind : std::uint8_t { comment, text, values };
  struct Line {
    CsvRow row;
    Kind kind;
  };

  [[nodiscard]] std::vector<CsvRow> values_from(std::size_t first) const {
    std::vector<CsvRow> values;
    for (const Line& line : std::span(rows_).subspan(first)) {
      if (line.kind == Kind::values) values.push_back(line.row);
    }
    return values;
  }

  /// A row of units may have a `1`, so that is no value beside a unit of time and below a row of text.
  [[nodiscard]] Kind kind_of(const CsvRow& row) const {
    if (is_comment(row)) return Kind::comment;
    const bool may_be_units = !rows_.empty() && rows_.back().kind == Kind::text &&
                              std::ranges::any_of(row.cells, [](const std::string& cell) {
                                return parse_time_format(unit_in(cell)).has_value();
                              });
    const auto counts = [&](const std::string& cell) { return !(may_be_units && cell == "1") && is_value(cell); };
    return std::ranges::any_of(row.cells, counts) ? Kind::values : Kind::text;
  }

  /// Of equals, the row nearest to its values wins, and the first table in the file.
  void consider_rows_above(std::size_t values) {
    std::size_t units = values;
    std::size_t rows_of_text = 0;
    for (std::size_t at = values; at-- > 0 && rows_[at].kind != Kind::values && rows_of_text <= most_rows_of_units;) {
      const CsvRow& row = rows_[at].row;
      const bool has_time = std::ranges::any_of(row.cells, names_time);
      const bool has_units = units != values && std::ranges::any_of(rows_[units].row.cells, looks_like_unit);
      const std::vector<std::string>& below = rows_[values].row.cells;
      const bool fits =
          std::ranges::all_of(std::span(below).subspan(std::min(row.cells.size(), below.size())), &std::string::empty);
      const Candidate candidate{at, units, values, {has_time, fits, filled_cells(row), rows_[at].kind == Kind::text}};
      const bool is_above_units = has_units && best_ && best_->names == units && candidate.score == best_->score;
      if ((units == values || has_time || has_units) && (!best_ || candidate.score > best_->score || is_above_units))
        best_ = candidate;
      if (rows_[at].kind != Kind::text) continue;
      if (has_time) break;
      units = at;
      ++rows_of_text;
    }
  }

  char separator_;
  std::vector<Line> rows_;
  std::optional<Candidate> best_;
};

}  // namespace

std::string folded(std::string_view name) {
  std::string text = lower_case(name);
  std::erase_if(text, [](char c) { return c == ' ' || c == '_' || c == '-'; });
  return text;
}

// A capital `T` is more often a temperature.
TimeName time_name(std::string_view name) {
  if (name == "t") return TimeName::t;
  const auto* found = std::ranges::find(time_names, folded(name), [](const auto& entry) { return entry.first; });
  return found == time_names.end() ? TimeName::none : found->second;
}

std::optional<Heading> split_time_unit(const std::string& name) {
  const std::size_t last = name.find_last_of("_/ ");
  if (last == std::string::npos) return std::nullopt;
  Heading heading{name, name.substr(0, name.find_last_not_of(" /,", last - 1) + 1), name.substr(last + 1)};
  if (parse_time_format(heading.unit).value_or(TimeFormat()).unit == 0) return std::nullopt;
  if (lower_case(heading.name).ends_with(" in")) heading.name.resize(heading.name.size() - 3);
  return heading;
}

std::optional<TableHeader> find_header(const SourceFile& file) {
  std::optional<HeaderSearch> best;
  for (const char separator : usual_separators) {
    HeaderSearch search(file, separator);
    // Only a split at commas can tell a bare list from two columns without names.
    if (separator == ',' && search.is_bare_list()) return search.bare_list();
    if (search.best() && (!best || search.best()->score > best->best()->score)) best = std::move(search);
  }
  return best ? std::optional(best->header()) : std::nullopt;
}

}  // namespace couplet::data
