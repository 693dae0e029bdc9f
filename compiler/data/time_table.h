#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "compiler/support/diagnostics.h"
#include "compiler/support/source_files.h"

/// Tables over time, as loggers, spreadsheets and Couplet write them; docs/data.md describes what is understood.
namespace couplet::data {

/// What a user may state about a file. What is left empty is found from the file.
struct TableFormat {
  char decimal = 0;
  /// A unit such as `ms`, an order such as `dmy`, or `h:m` or `m:s`. It takes the place of what the file says.
  std::string time;
  /// For a name, or for `time`, the heading of its column.
  std::vector<std::pair<std::string, std::string>> headings;
  /// The instant that dates count from, in nanoseconds since 1970. By default the earliest row's.
  std::optional<std::int64_t> origin;
  /// Whether to refuse plain times that may be a spreadsheet's dates. A caller that checks the span need not.
  bool doubts_serial_dates = true;
};

struct Quantity {
  std::string name;
  std::string unit;  ///< May be empty.
};

struct TimeTable {
  struct Column {
    std::size_t wanted = 0;      ///< Its place among the quantities that were asked for.
    std::string name;            ///< That quantity's.
    std::vector<double> values;  ///< For each row, in that quantity's unit. A gap is NaN.
  };

  std::vector<double> times;           ///< In seconds. They never fall, but two rows may share one.
  std::optional<std::int64_t> origin;  ///< If the file has dates or clock times: the instant of time 0.
  std::vector<Column> columns;         ///< In the order of the file.
  std::vector<std::string> unused;     ///< The other headings, apart from the time's.
  std::vector<SourceSpan> rows;
  SourceSpan header;
};

/// Reads the time, and the columns for those of the `wanted` that the file has. A heading may differ from a name in
/// letter case, blanks and underscores if only one name fits it, and may have a unit. Other columns may hold anything.
///
/// Promises: at least one row. Every value is finite or a gap.
/// Fails:    at the row that is at fault, or where the file could be read in two ways.
/// Cost:     linear in the file and in `wanted`.
[[nodiscard]] std::optional<TimeTable> read_time_table(const SourceFile& file, std::span<const Quantity> wanted,
                                                       const TableFormat& format, const SourceFiles& files,
                                                       Diagnostics& diags);

/// The columns that hold numbers, apart from the time, for a caller that has no names of its own.
[[nodiscard]] std::optional<std::vector<Quantity>> quantities_in(const SourceFile& file, const TableFormat& format,
                                                                 const SourceFiles& files, Diagnostics& diags);

/// For each heading, the place of the quantity that it names by the rule of `read_time_table`, if any.
[[nodiscard]] std::vector<std::optional<std::size_t>> match_names(std::span<const std::string> headings,
                                                                  std::span<const Quantity> wanted);

/// How much later the second origin is. If either is a clock time without a date, they are less than half a day apart.
[[nodiscard]] double seconds_between(std::int64_t first_origin, std::int64_t second_origin);

}  // namespace couplet::data
