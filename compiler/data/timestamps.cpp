#include "compiler/data/timestamps.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <clocale>
#include <cmath>
#include <ctime>
#include <utility>

#include "compiler/data/cells.h"

namespace couplet::data {
namespace {

using Order = TimeFormat::Order;

constexpr auto time_units = std::to_array<std::pair<std::string_view, double>>({
    {"s", 1},
    {"sec", 1},
    {"second", 1},
    {"ms", 1e-3},
    {"msec", 1e-3},
    {"millisecond", 1e-3},
    {"us", 1e-6},
    {"\u00B5s", 1e-6},
    {"\u03BCs", 1e-6},
    {"usec", 1e-6},
    {"microsecond", 1e-6},
    {"ns", 1e-9},
    {"nanosecond", 1e-9},
    {"min", 60},
    {"minute", 60},
    {"h", 3600},
    {"hr", 3600},
    {"hour", 3600},
    {"d", 86'400},
    {"day", 86'400},
});

struct DatePattern {
  const char* text;  ///< For `strptime`; empty for a clock time alone.
  Order order;       ///< Unknown where there is no choice, since the whole year comes first or the month has a name.
};
constexpr auto date_patterns = std::to_array<DatePattern>({
    {"%Y-%m-%d", Order::unknown},      {"%Y/%m/%d", Order::unknown},
    {"%Y.%m.%d", Order::unknown},      {"%Y%m%d", Order::unknown},
    {"%d.%m.%Y", Order::day_first},    {"%d.%m.%y", Order::day_first},
    {"%d/%m/%Y", Order::day_first},    {"%d/%m/%y", Order::day_first},
    {"%d-%m-%Y", Order::day_first},    {"%d-%m-%y", Order::day_first},
    {"%m/%d/%Y", Order::month_first},  {"%m/%d/%y", Order::month_first},
    {"%m-%d-%Y", Order::month_first},  {"%m-%d-%y", Order::month_first},
    {"%y/%m/%d", Order::year_first},   {"%y-%m-%d", Order::year_first},
    {"%d %b %Y", Order::unknown},      {"%d-%b-%Y", Order::unknown},
    {"%d-%b-%y", Order::unknown},      {"%d/%b/%Y", Order::unknown},
    {"%Y-%b-%d", Order::unknown},      {"%b %d, %Y", Order::unknown},
    {"%b %d %Y", Order::unknown},      {"%a, %d %b %Y", Order::unknown},
    {"%a, %b %d, %Y", Order::unknown}, {"", Order::unknown},
});

/// The years that nanoseconds since 1970 can count in 64 bits.
constexpr int earliest_year = 1700;
constexpr int latest_year = 2260;
/// Of a duration such as `36:00:00`.
constexpr unsigned most_hours = 1'000'000;

/// The names of months are English, whatever the locale of a program that embeds Couplet.
const char* scan_time(const char* text, const char* pattern, std::tm& fields) {
  static const locale_t english = newlocale(LC_ALL_MASK, "C", nullptr);
  return strptime_l(text, pattern, &fields, english);
}

struct Timestamp {
  std::int64_t instant = 0;
  bool has_zone = false;
  bool is_doubtful = false;  ///< It is like `12:30`, and has been read as hours and minutes.
};

/// Reads what follows the date.
class ClockScanner {
 public:
  explicit ClockScanner(const char* rest) : rest_(rest) {}

  std::optional<Timestamp> scan(bool follows_date, double first_of_two) {
    if (follows_date && rest_.empty()) return Timestamp{};
    if (follows_date && !(take("T") || take(", ") || take(" ") || take("_"))) return std::nullopt;
    skip_blanks();
    if (!take_parts(follows_date)) return std::nullopt;
    const std::optional<std::int64_t> fraction = take_fraction();
    const std::optional<bool> is_afternoon = take_half_of_day();
    const bool may_be_minutes = count_ == 2 && !follows_date && !is_afternoon;
    const bool is_minutes = may_be_minutes && (fraction || first_of_two == 60);
    if (fraction && count_ == 2 && !is_minutes) return std::nullopt;
    auto [hours, minutes, seconds] = is_minutes ? std::array{0U, parts_[0], parts_[1]} : parts_;
    if (is_afternoon && (hours < 1 || hours > 12)) return std::nullopt;
    if (is_afternoon) hours = hours % 12 + (*is_afternoon ? 12 : 0);
    if (hours > (follows_date ? 24 : most_hours) || (minutes > 59 && !is_minutes) || seconds > 60) return std::nullopt;
    const std::optional<std::int64_t> offset = take_zone();
    if (!rest_.empty()) return std::nullopt;
    const std::int64_t whole = (std::int64_t{hours} * 60 + minutes) * 60 + seconds - offset.value_or(0);
    return Timestamp{whole * nanoseconds_per_second + fraction.value_or(0), offset.has_value(),
                     may_be_minutes && !fraction && first_of_two == 0};
  }

 private:
  bool take(std::string_view word) {
    if (lower_case(rest_.substr(0, word.size())) != lower_case(word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }
  /// Newer systems put a narrow space before `PM`.
  void skip_blanks() {
    while (take(" ") || take("\u202F")) {
    }
  }
  [[nodiscard]] std::size_t digits() const { return std::min(rest_.find_first_not_of("0123456789"), rest_.size()); }
  unsigned take_digits(std::size_t count) {
    unsigned value = 0;
    for (const char digit : rest_.substr(0, count)) value = 10 * value + (digit - '0');
    rest_.remove_prefix(count);
    return value;
  }

  bool take_parts(bool follows_date) {
    if (follows_date && digits() == 6) {  // ISO 8601 without separators
      for (unsigned& part : parts_) part = take_digits(2);
      count_ = 3;
      return true;
    }
    do {
      if (digits() == 0 || digits() > (count_ == 0 ? 7 : 2)) return false;
      parts_[count_++] = take_digits(digits());
    } while (count_ < 3 && take(":"));
    return count_ > 1;
  }

  std::optional<std::int64_t> take_fraction() {
    if (!take(".") && !take(",")) return std::nullopt;
    std::int64_t fraction = 0;
    for (std::int64_t weight = nanoseconds_per_second / 10; digits() > 0; weight /= 10)
      fraction += weight * take_digits(1);
    return fraction;
  }

  std::optional<bool> take_half_of_day() {
    skip_blanks();
    if (take("PM") || take("p.m.")) return true;
    if (take("AM") || take("a.m.")) return false;
    return std::nullopt;
  }

  /// In seconds ahead of UTC.
  std::optional<std::int64_t> take_zone() {
    skip_blanks();
    const bool is_named = take("UTC") || take("GMT") || take("Z");
    std::tm fields{};
    const std::string zone(rest_);
    const char* end = scan_time(zone.c_str(), "%z", fields);
    if (end == nullptr) return is_named ? std::optional<std::int64_t>(0) : std::nullopt;
    rest_.remove_prefix(end - zone.c_str());
    return fields.tm_gmtoff;
  }

  std::string_view rest_;
  std::array<unsigned, 3> parts_{};
  std::size_t count_ = 0;
};

std::optional<Timestamp> parse_timestamp(const std::string& cell, const DatePattern& pattern, double first_of_two) {
  if (*pattern.text == 0) return ClockScanner(cell.c_str()).scan(false, first_of_two);
  std::tm fields{};
  const char* rest = scan_time(cell.c_str(), pattern.text, fields);
  const int year = fields.tm_year + 1900;
  if (rest == nullptr || year < earliest_year || year > latest_year) return std::nullopt;
  const std::chrono::year_month_day date = std::chrono::year(year) / (fields.tm_mon + 1) / fields.tm_mday;
  std::optional<Timestamp> stamp = date.ok() ? ClockScanner(rest).scan(true, first_of_two) : std::nullopt;
  if (stamp) stamp->instant += std::chrono::sys_days(date).time_since_epoch().count() * nanoseconds_per_day;
  return stamp;
}

/// A column by one pattern, as far as that fits.
struct DateReading {
  const DatePattern* pattern;
  std::vector<std::int64_t> instants;
  bool is_doubtful = false;

  [[nodiscard]] bool is_in_order() const {
    return std::ranges::is_sorted(instants) || std::ranges::is_sorted(instants, std::greater{});
  }
  [[nodiscard]] bool has_intervals_of(const DateReading& other) const {
    return std::ranges::equal(instants, other.instants, [&](std::int64_t own, std::int64_t others) {
      return seconds_after(instants[0], own) == seconds_after(other.instants[0], others);
    });
  }
};

DateReading read_by(const DatePattern& pattern, std::span<const std::string> cells, double first_of_two) {
  DateReading reading{&pattern};
  std::optional<bool> has_zone;
  std::int64_t days_passed = 0;
  for (const std::string& cell : cells) {
    std::optional<Timestamp> stamp = parse_timestamp(cell, pattern, first_of_two);
    if (!stamp || stamp->has_zone != has_zone.value_or(stamp->has_zone)) break;
    has_zone = stamp->has_zone;
    reading.is_doubtful |= stamp->is_doubtful;
    const bool passes_midnight = *pattern.text == 0 && !reading.instants.empty() &&
                                 reading.instants.back() - (stamp->instant + days_passed) > nanoseconds_per_day / 2;
    if (passes_midnight && days_passed < most_hours / 24 * nanoseconds_per_day) days_passed += nanoseconds_per_day;
    reading.instants.push_back(stamp->instant + days_passed);
  }
  return reading;
}

std::string_view name_of(Order order) {
  return order == Order::day_first ? "dmy" : order == Order::month_first ? "mdy" : "ymd";
}

std::string stating(std::string_view first, std::string_view second) {
  return fmt::format("pass `--time-format {}` or `--time-format {}`, or give a dataset that `time_format`", first,
                     second);
}

}  // namespace

std::optional<TimeFormat> parse_time_format(std::string_view text) {
  const std::string lower = lower_case(text);
  for (const auto& [name, seconds] : time_units) {
    if (lower == name || (name.size() > 1 && !name.ends_with('s') && lower == std::string(name) + 's'))
      return TimeFormat{.unit = seconds};
  }
  if (lower.empty() || lower.find_first_not_of("ymdhsft0:/-., ") != std::string::npos) return std::nullopt;
  const std::size_t year = lower.find('y');
  const std::size_t month = lower.find('m');
  const std::size_t day = lower.find('d');
  if (std::max({year, month, day}) != std::string::npos)
    return TimeFormat{.order = year < day ? Order::year_first : day < month ? Order::day_first : Order::month_first};
  if (lower.find(':') == std::string::npos || (lower[0] != 'h' && lower[0] != 'm')) return std::nullopt;
  return TimeFormat{.first_of_two = lower[0] == 'h' ? 3600.0 : 60.0};
}

bool is_timestamp(const std::string& cell) {
  return !number_in(cell) && std::ranges::any_of(date_patterns, [&](const DatePattern& pattern) {
    return parse_timestamp(cell, pattern, 0).has_value();
  });
}

Timestamps read_timestamps(std::span<const std::string> cells, std::span<const SourceSpan> rows, TimeFormat format,
                           Reporter& report) {
  std::vector<DateReading> readings;
  std::size_t furthest = 0;
  for (const DatePattern& pattern : date_patterns) {
    if (format.order != Order::unknown && pattern.order != Order::unknown && pattern.order != format.order) continue;
    DateReading reading = read_by(pattern, cells, format.first_of_two);
    furthest = std::max(furthest, reading.instants.size());
    if (reading.instants.size() == cells.size()) readings.push_back(std::move(reading));
  }
  if (readings.empty()) {
    report.fail("bad-data", rows[furthest],
                fmt::format("{} is no date or time {}", quoted_cell(cells[furthest]),
                            furthest > 0 ? "like " + quoted_cell(cells[furthest - 1]) : "of the stated format"),
                "write all rows alike, as in `2024-01-31 14:30:00`, each with a zone or each without");
  }
  if (std::ranges::any_of(readings, &DateReading::is_in_order))
    std::erase_if(readings, [](const DateReading& reading) { return !reading.is_in_order(); });
  DateReading& first = readings.front();
  std::vector<std::int64_t> other_starts;
  for (const DateReading& other : readings) {
    if (other.instants[0] != first.instants[0]) other_starts.push_back(other.instants[0]);
    if (other.has_intervals_of(first)) continue;
    report.fail("bad-data", rows[0],
                fmt::format("the order of day, month and year in {} is not clear", quoted_cell(cells[0])),
                stating(name_of(first.pattern->order), name_of(other.pattern->order)));
  }
  if (first.is_doubtful) {
    report.fail("bad-data", rows[0],
                fmt::format("{} could be hours and minutes, or minutes and seconds", quoted_cell(cells[0])),
                stating("h:m", "m:s"));
  }
  return {std::move(first.instants), std::move(other_starts)};
}

}  // namespace couplet::data
