#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "runtime/results/json_writer.h"
#include "runtime/results/output_file.h"
#include "tools/sweep/cases.h"
#include "tools/sweep/outcome.h"

namespace couplet::sweep {

/// A cell of a table. NaN is a missing value.
using Cell = std::variant<double, std::string>;
using Row = std::vector<Cell>;

/// The table with a row for each case.
[[nodiscard]] std::vector<std::string> summary_heading(const Cases& cases, const std::vector<std::string>& variables);
[[nodiscard]] Row summary_row(const Cases& cases, const Outcome& outcome);

/// The table with a row for each case and time.
[[nodiscard]] std::vector<std::string> trajectory_heading(const Cases& cases,
                                                          const std::vector<std::string>& variables);
[[nodiscard]] std::vector<Row> trajectory_rows(const Cases& cases, const Outcome& outcome);

/// Writes a table as CSV or JSON, by the target's ending. The file appears at `commit`.
class TableFile {
 public:
  TableFile(const std::string& target, const std::string& model, const std::vector<std::string>& heading);

  void add(const Row& row);
  void commit();

 private:
  runtime::OutputFile file_;
  std::optional<runtime::JsonWriter> json_;  ///< Empty for CSV.
  /// The heading is written with the first row, so that a stream gets nothing from a sweep that is interrupted.
  std::string unwritten_heading_;
};

/// For a terminal: aligned, with short numbers.
[[nodiscard]] std::string aligned_text(const std::vector<std::string>& heading, const std::vector<Row>& rows);

}  // namespace couplet::sweep
