#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/flat/reporter.h"

namespace couplet::data {

inline constexpr std::int64_t nanoseconds_per_second = 1'000'000'000;
inline constexpr std::int64_t nanoseconds_per_day = 86'400 * nanoseconds_per_second;

/// What a heading, a row of units or the user says of a column of times.
struct TimeFormat {
  enum class Order : std::uint8_t { unknown, day_first, month_first, year_first };

  double unit = 0;  ///< Of plain numbers, in seconds; 0 if it is not known.
  Order order = Order::unknown;
  double first_of_two = 0;  ///< What the first part of `12:30` counts, in seconds; 0 if it is not known.
};

/// Understands units such as `ms` and `days`, and patterns such as `dmy`, `MM/DD/YYYY hh:mm` and `m:s`.
[[nodiscard]] std::optional<TimeFormat> parse_time_format(std::string_view text);

/// Whether the cell is a date, a clock time or both.
[[nodiscard]] bool is_timestamp(const std::string& cell);

struct Timestamps {
  std::vector<std::int64_t> instants;
  /// The first instant by other readings that give the same intervals, as for a log of `01/02/2024` alone.
  std::vector<std::int64_t> other_starts;
};

/// Reads a column of them, into nanoseconds since 1970. A time without a zone counts as UTC. Clock times without a date
/// begin on the first day of 1970, and may pass midnight.
///
/// Needs: a row for each cell, and at least one.
/// Fails: at a cell that is not written like the others, and if two readings such as day first and month first give
///        different intervals.
[[nodiscard]] Timestamps read_timestamps(std::span<const std::string> cells, std::span<const SourceSpan> rows,
                                         TimeFormat format, Reporter& report);

/// Exact for any two instants of a file.
[[nodiscard]] inline double seconds_after(std::int64_t origin, std::int64_t instant) {
  return static_cast<double>((static_cast<long double>(instant) - origin) / nanoseconds_per_second);
}

}  // namespace couplet::data
