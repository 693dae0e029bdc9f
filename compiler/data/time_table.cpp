#include "compiler/data/time_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <map>
#include <string_view>

#include "compiler/data/cells.h"
#include "compiler/data/table_header.h"
#include "compiler/data/timestamps.h"
#include "compiler/data/units.h"
#include "compiler/support/suggest.h"

namespace couplet::data {
namespace {

constexpr std::size_t no_column = SIZE_MAX;
constexpr auto words_for_gaps =
    std::to_array<std::string_view>({"", "nan", "-nan", "na", "n/a", "null", "none", "-", "--"});

/// A spreadsheet counts days from the end of 1899. These are 1970, 2000 and 2050.
constexpr double serial_of_1970 = 25'569;
constexpr double earliest_serial = 36'526;
constexpr double latest_serial = 54'789;
/// The seconds since 1970 in 2001 and 2096. Loggers count them in units from the second to the nanosecond.
constexpr double earliest_unix_time = 1e9;
constexpr double latest_unix_time = 4e9;

/// A spreadsheet's errors begin with `#`.
bool is_gap(const std::string& cell) {
  return cell.starts_with('#') || std::ranges::count(words_for_gaps, lower_case(cell)) > 0;
}

std::optional<double> truth_in(const std::string& cell) {
  const std::string word = lower_case(cell);
  if (word == "true" || word == "on") return 1;
  if (word == "false" || word == "off") return 0;
  return std::nullopt;
}

/// The unit in which all the numbers are Unix times, in nanoseconds; 0 if there is none.
std::int64_t unit_of_unix_times(double least, double greatest) {
  for (std::int64_t unit = nanoseconds_per_second; unit > 0; unit /= 1000) {
    const double seconds = static_cast<double>(unit) / nanoseconds_per_second;
    if (least * seconds >= earliest_unix_time && greatest * seconds <= latest_unix_time) return unit;
  }
  return 0;
}

class TimeTableReader {
 public:
  TimeTableReader(const SourceFile& file, std::span<const Quantity> wanted, const TableFormat& format, Reporter& report)
      : file_(file), wanted_(wanted), format_(format), report_(report), header_(require_header()) {
    for (const auto& [name, heading] : format.headings) rename(name, heading);
    choose_time_column();
  }

  [[nodiscard]] std::vector<Quantity> quantities() const {
    std::vector<Quantity> found;
    for (std::size_t at = 0; at < headings_.size(); ++at) {
      const auto holds_number = [&](const CsvRow& row) { return number_in(row.cell(at)) || truth_in(row.cell(at)); };
      const auto holds_gap = [&](const CsvRow& row) { return is_gap(row.cell(at)); };
      if (!is_time(at) && !headings_[at].name.empty() &&
          (std::ranges::any_of(header_.sample, holds_number) || std::ranges::all_of(header_.sample, holds_gap))) {
        found.push_back({headings_[at].name, headings_[at].unit});
      }
    }
    return found;
  }

  TimeTable read() {
    table_.header = header_.span;
    match_columns();
    read_rows();
    read_times();
    numbers_.require_one_meaning();
    put_in_order();
    return std::move(table_);
  }

 private:
  struct Source {
    std::size_t place;
    Conversion conversion;
  };

  [[nodiscard]] TableHeader require_header() const {
    const std::string encoding = encoding_advice(file_);
    std::optional<TableHeader> header = find_header(file_);
    if (header && !encoding.empty()) {
      // Bytes of another encoding do no harm in a title or a remark, but they could hide a column or its unit.
      const auto is_garbled = [](const Heading& heading) {
        return !encoding_advice({"", heading.text + heading.unit}).empty();
      };
      if (std::ranges::any_of(header->headings, is_garbled)) header.reset();
    }
    if (header) return std::move(*header);
    report_.fail("bad-data", {file_.begin, file_.begin}, "this file has no row of names with rows of values below it",
                 encoding.empty() ? "write a header such as `time,u`, and then a row for each time" : encoding);
  }

  [[nodiscard]] bool is_time(std::size_t place) const { return place == time_ || place == date_; }
  [[nodiscard]] const std::string& first_cell(std::size_t place) const { return header_.sample[0].cell(place); }
  [[nodiscard]] bool is_wanted(const std::string& name) const {
    return std::ranges::count(wanted_, name, &Quantity::name) > 0;
  }
  [[nodiscard]] std::string advice_on_headings(std::string_view misspelt, std::string otherwise) const {
    Suggestion suggestion(misspelt);
    for (const Heading& heading : headings_) suggestion.consider(heading.name);
    return suggestion.best().empty() ? std::move(otherwise) : suggestion.advice();
  }

  /// A column that had the name already loses it, so that a misspelt heading cannot go unnoticed.
  void rename(const std::string& name, const std::string& text) {
    auto found = std::ranges::find_if(headings_, [&](const Heading& at) { return at.text == text || at.name == text; });
    if (found == headings_.end())
      found = std::ranges::find_if(headings_, [&](const Heading& at) { return folded(at.name) == folded(text); });
    if (name == "time") {
      if (found == headings_.end()) {
        report_.fail("bad-data", header_.span, fmt::format("this header has no column {}", quoted_cell(text)),
                     advice_on_headings(text, ""));
      }
      time_ = static_cast<std::size_t>(found - headings_.begin());
      return;
    }
    for (Heading& heading : headings_) {
      if (folded(heading.name) == folded(name) && (heading.name == name || !is_wanted(heading.name)))
        heading.name.clear();
    }
    if (found != headings_.end()) found->name = name;
  }

  [[nodiscard]] TimeName claim_of(std::size_t place) const {
    const std::string& name = headings_[place].name;
    if (const TimeName claim = time_name(name); claim != TimeName::none) return claim;
    const std::optional<Heading> split = split_time_unit(name);
    if (!split || is_wanted(name) || time_name(split->name) == TimeName::none) return TimeName::none;
    return std::max(time_name(split->name), TimeName::elapsed);
  }

  void choose_time_column() {
    std::vector<TimeName> claims;
    std::vector<std::size_t> dated;
    for (std::size_t at = 0; at < headings_.size(); ++at) {
      claims.push_back(claim_of(at));
      if (is_timestamp(first_cell(at))) dated.push_back(at);
    }
    const auto best = std::ranges::min_element(claims);
    if (time_ == no_column && *best != TimeName::none) {
      time_ = static_cast<std::size_t>(best - claims.begin());
      const bool is_twice = std::ranges::count(headings_, headings_[time_].name, &Heading::name) > 1;
      if (is_twice) {
        report_.fail("bad-data", header_.span,
                     fmt::format("several columns are called {}", quoted_cell(headings_[time_].name)),
                     "a file has one column of times; save each table in a file of its own");
      }
    }
    if (time_ == no_column && !dated.empty()) time_ = dated[0];
    if (time_ == no_column) guess_time_column();
    if (std::ranges::count(dated, time_) > 0) join_date_and_clock(dated);
  }

  void guess_time_column() {
    auto found = std::ranges::find(headings_, "T", &Heading::name);
    const bool is_all_capitals = std::ranges::all_of(headings_, [](const Heading& at) {
      return std::ranges::none_of(at.name, [](char c) { return c >= 'a' && c <= 'z'; });
    });
    if (found == headings_.end() || is_wanted("T") || !is_all_capitals)
      found = std::ranges::find_if(headings_, [](const Heading& heading) { return !heading.name.empty(); });
    const auto is_it = [&](const Quantity& quantity) { return folded(quantity.name) == folded(found->name); };
    if (found == headings_.end() || std::ranges::any_of(wanted_, is_it)) {
      report_.fail("bad-data", header_.span, "this header has no column for the time",
                   "call it `time`, or name it with `--column time=HEADING`");
    }
    time_ = static_cast<std::size_t>(found - headings_.begin());
    report_
        .add(Severity::note, "data-assumed", header_.span,
             fmt::format("the column {} is taken for the time", quoted_cell(found->text)))
        .help("`--column time=HEADING` names the column");
  }

  /// Many loggers write the date and the clock time side by side.
  void join_date_and_clock(std::span<const std::size_t> dated) {
    for (const std::size_t other : dated) {
      if (is_timestamp(first_cell(other) + ' ' + first_cell(time_))) {
        date_ = other;
      } else if (is_timestamp(first_cell(time_) + ' ' + first_cell(other))) {
        date_ = std::exchange(time_, other);
      }
      if (date_ != no_column) return;
    }
  }

  void match_columns() {
    std::vector<std::string> names(headings_.size());
    for (std::size_t at = 0; at < names.size(); ++at) names[at] = is_time(at) ? "" : headings_[at].name;
    const std::vector<std::optional<std::size_t>> matches = match_names(names, wanted_);
    std::vector<bool> is_taken(wanted_.size());
    for (std::size_t at = 0; at < names.size(); ++at) {
      if (!matches[at]) {
        if (!names[at].empty()) table_.unused.push_back(names[at]);
        continue;
      }
      if (is_taken[*matches[at]]) {
        report_.fail("bad-data", header_.span,
                     fmt::format("several columns are called {}", quoted_cell(wanted_[*matches[at]].name)));
      }
      is_taken[*matches[at]] = true;
      add_column(at, *matches[at]);
    }
  }

  void add_column(std::size_t place, std::size_t wanted) {
    const Heading& heading = headings_[place];
    const auto& [name, unit] = wanted_[wanted];
    note_other_case(heading.name, name, header_.span, report_);
    const std::optional<Conversion> found =
        heading.unit.empty() || unit.empty() ? Conversion() : conversion(heading.unit, unit);
    if (!found) {
      report_.fail("bad-data", header_.span,
                   fmt::format("the column {} is in {}, which Couplet cannot convert to the {} of `{}`",
                               quoted_cell(heading.text), quoted_cell(heading.unit), quoted_cell(unit), name),
                   "convert the numbers, or write the unit as a model would, such as `degC`, `kW` or `m/s`");
    }
    if (found->offset != 0) {
      report_.add(Severity::note, "data-assumed", header_.span,
                  fmt::format("{} is taken for a temperature and not a difference of two, so {} is added",
                              quoted_cell(heading.text), found->offset));
    }
    sources_.push_back({place, *found});
    table_.columns.push_back({wanted, name});
  }

  void read_rows() {
    CsvReader rows(file_, header_.separator);
    while (const CsvRow* row = rows.next()) {
      require_complete(*row, report_);
      if (row->span.begin < header_.sample[0].span.begin || is_comment(*row)) continue;
      const auto is_empty = [&](const Source& source) { return row->cell(source.place).empty(); };
      if (row->cell(time_).empty() && std::ranges::all_of(sources_, is_empty)) continue;
      check_width(*row, headings_.size(), header_.separator, report_);
      if (row->cell(time_).empty())
        report_.fail("bad-data", row->span, "this row has no time", "fill the cell, or remove the row");
      if (table_.rows.size() == limits::array_elements)
        report_.exceed(row->span, "this file has", limits::array_elements, "rows");
      table_.rows.push_back(row->span);
      time_cells_.push_back(date_ == no_column ? row->cell(time_) : row->cell(date_) + ' ' + row->cell(time_));
      for (std::size_t k = 0; k < sources_.size(); ++k) table_.columns[k].values.push_back(value_of(*row, sources_[k]));
    }
    if (table_.rows.empty()) report_.fail("bad-data", header_.span, "no row below this header has a time");
  }

  double value_of(const CsvRow& row, const Source& source) {
    const std::string& cell = row.cell(source.place);
    if (const std::optional<double> value = numbers_.read(cell, row.span)) {
      const double converted = *value * source.conversion.factor + source.conversion.offset;
      if (std::isfinite(converted)) return converted;
    }
    if (is_gap(cell)) return std::nan("");
    if (const std::optional<double> truth = truth_in(cell)) return *truth;
    report_.fail("bad-data", row.span,
                 fmt::format("{} in the column {} is not a finite number", quoted_cell(cell),
                             quoted_cell(headings_[source.place].text)),
                 "write plain numbers such as 1234.5, without units or separators of thousands");
  }

  /// What is said of the times, which need not be understood if they are dates.
  [[nodiscard]] std::string time_format_text() const {
    if (!format_.time.empty()) return format_.time;
    const Heading& heading = headings_[date_ == no_column ? time_ : date_];
    if (!heading.unit.empty()) return heading.unit;
    if (const std::optional<Heading> split = split_time_unit(heading.name)) return split->unit;
    return heading.name.size() > 2 && parse_time_format(heading.name) ? heading.name : "";
  }

  void read_times() {
    const std::string text = time_format_text();
    const TimeFormat format = parse_time_format(text).value_or(TimeFormat());
    if (is_timestamp(time_cells_[0])) {
      count_from_origin(likeliest(read_timestamps(time_cells_, table_.rows, format, report_)));
      return;
    }
    for (std::size_t row = 0; row < time_cells_.size(); ++row) {
      const std::optional<double> time = numbers_.read(time_cells_[row], table_.rows[row]);
      if (!time || !std::isfinite(*time * format.unit)) {
        report_.fail("bad-data", table_.rows[row], fmt::format("{} is not a time", quoted_cell(time_cells_[row])),
                     "write plain numbers, or dates such as `2024-01-31 14:30:00`, and remove rows that are no data");
      }
      table_.times.push_back(*time);
    }
    if (format.unit == 0 && !text.empty() && !parse_time_format(text)) {
      report_.fail("bad-data", header_.span, fmt::format("{} is no unit of time that Couplet knows", quoted_cell(text)),
                   "pass `--time-format` with `s`, `ms`, `us`, `ns`, `min`, `h` or `d`");
    }
    read_numeric_times(format.unit);
  }

  /// Where only the day is in doubt, that matters no further than to line this file up with another.
  std::vector<std::int64_t> likeliest(Timestamps stamps) {
    if (stamps.other_starts.empty()) return std::move(stamps.instants);
    const std::int64_t first = stamps.instants[0];
    const auto distance = [&](std::int64_t start) {
      return std::abs(seconds_after(format_.origin.value_or(first), start));
    };
    const std::int64_t start = std::min(first, std::ranges::min(stamps.other_starts, {}, distance),
                                        [&](std::int64_t a, std::int64_t b) { return distance(a) < distance(b); });
    for (std::int64_t& instant : stamps.instants) instant += start - first;
    const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(start / nanoseconds_per_day))};
    report_
        .add(Severity::note, "data-assumed", table_.rows[0],
             fmt::format("{} is taken for the day {}-{:02}-{:02}", quoted_cell(time_cells_[0]), int{date.year()},
                         unsigned{date.month()}, unsigned{date.day()}))
        .help("`--time-format` states the order: `dmy`, `mdy` or `ymd`");
    return std::move(stamps.instants);
  }

  /// Numbers are dates only under a heading that says so.
  void read_numeric_times(double unit) {
    const TimeName name = time_name(headings_[time_].name);
    const bool names_date = name == TimeName::date || name == TimeName::date_and_time;
    const auto [least, greatest] = std::ranges::minmax(table_.times);
    const bool may_be_serial = (unit == 0 || unit == 86'400) && least >= earliest_serial && greatest <= latest_serial;
    const std::int64_t unix_unit = unit_of_unix_times(least, greatest);
    const bool may_be_unix = unix_unit != 0 && (unit == 0 || std::llround(unit * nanoseconds_per_second) == unix_unit);
    if (names_date && may_be_serial) {
      // Rounded to what the 15 digits of a spreadsheet resolve.
      count_from_origin(serial_of_1970, nanoseconds_per_day, nanoseconds_per_second / 1000);
    } else if (may_be_unix && (names_date || name == TimeName::timestamp)) {
      count_from_origin(0, unix_unit, nanoseconds_per_second / 1'000'000);
    } else if (unit != 0) {
      for (double& time : table_.times) time = unit < 1 ? time / std::round(1 / unit) : time * unit;
    } else if (names_date ||
               (format_.doubts_serial_dates && (may_be_serial || (may_be_unix && least > latest_unix_time)))) {
      report_.fail(
          "bad-data", table_.rows[0],
          fmt::format("{} could be seconds, or a date that is written as a number", quoted_cell(time_cells_[0])),
          "state the unit, as `time [s]` or with `--time-format`; or save the dates as `2024-01-31 14:30:00`");
    }
  }

  void count_from_origin(double zero, std::int64_t unit, std::int64_t resolution) {
    std::vector<std::int64_t> instants;
    instants.reserve(table_.times.size());
    for (const double time : table_.times)
      instants.push_back(std::llround((static_cast<long double>(time) - zero) * unit / resolution) * resolution);
    count_from_origin(instants);
  }

  void count_from_origin(const std::vector<std::int64_t>& instants) {
    const std::int64_t first = std::min(instants.front(), instants.back());
    const double shift = format_.origin ? seconds_between(*format_.origin, first) : 0;
    table_.origin = format_.origin.value_or(first);
    table_.times.clear();
    for (const std::int64_t instant : instants) table_.times.push_back(shift + seconds_after(first, instant));
    if (const auto same = std::ranges::adjacent_find(instants); same != instants.end()) {
      const auto row = static_cast<std::size_t>(same - instants.begin()) + 1;
      report_.fail("bad-data", table_.rows[row],
                   fmt::format("{} is the time of the row before too", quoted_cell(time_cells_[row])),
                   "a spreadsheet saves only the digits that it shows: show the seconds, or remove the repeated row");
    }
  }

  /// Some loggers write the newest row first.
  void put_in_order() {
    std::vector<double>& times = table_.times;
    if (table_.origin && std::ranges::is_sorted(times, std::greater{})) {
      std::ranges::reverse(times);
      std::ranges::reverse(table_.rows);
      for (TimeTable::Column& column : table_.columns) std::ranges::reverse(column.values);
    }
    const auto row = static_cast<std::size_t>(std::ranges::is_sorted_until(times) - times.begin());
    if (row == times.size()) return;
    report_.fail("bad-data", table_.rows[row],
                 fmt::format("the time must ascend, but {} follows {}", quoted_cell(time_cells_[row]),
                             quoted_cell(time_cells_[row - 1])),
                 table_.origin ? "sort the rows; if the clocks went back, save the times in UTC or with their offset"
                               : "sort the rows by the time");
  }

  const SourceFile& file_;
  std::span<const Quantity> wanted_;
  const TableFormat& format_;
  Reporter& report_;
  TableHeader header_;
  std::vector<Heading>& headings_ = header_.headings;
  NumberReader numbers_{header_.separator, format_.decimal, report_};
  std::size_t time_ = no_column;
  std::size_t date_ = no_column;  ///< If the time's column has only the clock.
  std::vector<Source> sources_;   ///< Of the table's columns.
  std::vector<std::string> time_cells_;
  TimeTable table_;
};

template <class Read>
auto reported(const SourceFiles& files, Diagnostics& diags, Read read) {
  const NameTree no_names;
  Reporter report(diags, files, no_names);
  std::optional<decltype(read(report))> result;
  if (!report.succeeds([&] { result = read(report); })) result.reset();
  return result;
}

}  // namespace

std::optional<TimeTable> read_time_table(const SourceFile& file, std::span<const Quantity> wanted,
                                         const TableFormat& format, const SourceFiles& files, Diagnostics& diags) {
  return reported(files, diags, [&](Reporter& report) { return TimeTableReader(file, wanted, format, report).read(); });
}

std::optional<std::vector<Quantity>> quantities_in(const SourceFile& file, const TableFormat& format,
                                                   const SourceFiles& files, Diagnostics& diags) {
  return reported(files, diags,
                  [&](Reporter& report) { return TimeTableReader(file, {}, format, report).quantities(); });
}

std::vector<std::optional<std::size_t>> match_names(std::span<const std::string> headings,
                                                    std::span<const Quantity> wanted) {
  std::map<std::string_view, std::size_t> exact;
  std::multimap<std::string, std::size_t> similar;
  for (std::size_t k = 0; k < wanted.size(); ++k) {
    exact.emplace(wanted[k].name, k);
    similar.emplace(folded(wanted[k].name), k);
  }
  std::vector<std::optional<std::size_t>> matches(headings.size());
  std::vector<bool> has_exact(wanted.size());
  for (std::size_t at = 0; at < headings.size(); ++at) {
    const auto found = exact.find(headings[at]);
    if (found == exact.end()) continue;
    matches[at] = found->second;
    has_exact[found->second] = true;
  }
  for (std::size_t at = 0; at < headings.size(); ++at) {
    const auto [first, end] = similar.equal_range(folded(headings[at]));
    if (!matches[at] && std::distance(first, end) == 1 && !has_exact[first->second]) matches[at] = first->second;
  }
  return matches;
}

double seconds_between(std::int64_t first_origin, std::int64_t second_origin) {
  const double seconds = seconds_after(first_origin, second_origin);
  const auto is_clock = [](std::int64_t origin) { return std::abs(origin) < nanoseconds_per_day; };
  if (is_clock(first_origin) == is_clock(second_origin)) return seconds;
  return std::remainder(seconds_after(first_origin % nanoseconds_per_day, second_origin % nanoseconds_per_day), 86'400);
}

}  // namespace couplet::data
