#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "compiler/flat/reporter.h"

namespace couplet::data {

/// A character that is 0 is detected from the file.
struct DataFormat {
  char separator = 0;
  char decimal = 0;
  const StringLiteral* time = nullptr;  ///< For `parse_time_format`; it may be null or empty.
};

struct DataColumns {
  std::vector<std::vector<double>> values;  ///< For each name that was asked for.
  std::vector<SourceSpan> rows;
};

/// Reads columns of numbers from a CSV file, by the names in its header. The header is the first row that has them all,
/// in whatever letter case. A column of dates or clock times gives the seconds since its first row.
///
/// Promises: every value is finite. Only empty rows, comments and one row of units are passed over.
/// Fails:    at the row that is at fault, or where it is unclear whether a mark groups thousands.
DataColumns read_columns(const SourceFile& file, std::span<const StringLiteral* const> names, DataFormat format,
                         Reporter& report);

struct ValueTable {
  std::vector<std::string> names;
  std::vector<std::vector<std::string>> columns;  ///< Numbers with a point, or any other text as it stands.
  std::vector<std::string> labels;
};

/// How the model spells the name in a heading, if it has such a member.
using MemberSpelling = std::function<std::optional<std::string>(const std::string&)>;

/// Reads a CSV file whose header holds names of parameters. One column may be called `label` instead. A row of units
/// and columns of notes are passed over.
ValueTable read_values(const SourceFile& file, const MemberSpelling& spelling, char decimal, Reporter& report);

}  // namespace couplet::data
