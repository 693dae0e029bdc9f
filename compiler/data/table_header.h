#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/data/csv_reader.h"

namespace couplet::data {

struct Heading {
  std::string text;  ///< All of the cell.
  std::string name;  ///< Without a unit in brackets.
  std::string unit;  ///< From those brackets, or else from a row of units.
};

/// Where a table over time begins.
struct TableHeader {
  char separator = ',';
  std::vector<Heading> headings;
  SourceSpan span;             ///< Unknown if the file is a bare list of times.
  std::vector<CsvRow> sample;  ///< The first rows of values; at least one.
};

/// Finds the separator, and the row of names among titles, comments and units, with no knowledge of the names. It is a
/// row of text above a row of values. One that names a time goes before any other, and then the widest.
[[nodiscard]] std::optional<TableHeader> find_header(const SourceFile& file);

/// A name in lower case, without blanks, underscores and hyphens.
[[nodiscard]] std::string folded(std::string_view name);

/// What a name says of its column. The earlier is the better claim to be the time.
enum class TimeName : std::uint8_t { time, t, elapsed, timestamp, date_and_time, date, none };
[[nodiscard]] TimeName time_name(std::string_view name);
/// Splits a heading such as `time_ms`, `t/s` or `Time in h`. Empty unless it ends with a unit of time.
[[nodiscard]] std::optional<Heading> split_time_unit(const std::string& name);

}  // namespace couplet::data
