#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "compiler/support/source_files.h"

struct csv_parser;  // NOLINT(readability-identifier-naming): libcsv's name

namespace couplet::data {

struct CsvRow {
  std::vector<std::string> cells;  ///< Without their quotes, and without spaces at either end.
  SourceSpan span;                 ///< The row's first line.
  bool is_complete = false;        ///< False for a last row whose quotes never close.

  /// Empty past the row's end.
  [[nodiscard]] const std::string& cell(std::size_t place) const;
};

/// Splits a file into rows and cells, for data files, sweeps and snapshots alike. It takes any line endings, and skips
/// a byte order mark and blank lines.
class CsvReader {
 public:
  CsvReader(const SourceFile& file, char separator);
  ~CsvReader();

  /// Null at the end. The row is valid until the next call.
  const CsvRow* next();

 private:
  const SourceFile& file_;
  std::unique_ptr<csv_parser> parser_;
  std::size_t at_ = 0;
  CsvRow row_;
};

}  // namespace couplet::data
