#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "compiler/data/csv_reader.h"
#include "compiler/flat/reporter.h"

/// What the readers of data files share.
namespace couplet::data {

inline constexpr std::string_view usual_separators = ",;\t|";
inline constexpr std::size_t rows_searched_for_header = 200;

/// In backticks, and shortened to fit in a message.
[[nodiscard]] std::string quoted_cell(std::string_view cell);
/// Without the `#` with which NumPy and gnuplot make the header a comment.
[[nodiscard]] std::string_view bare_heading(std::string_view cell);
[[nodiscard]] std::string lower_case(std::string_view text);

/// Not a spreadsheet's `#N/A`, nor a label such as `#3`, at the start of a row of data.
[[nodiscard]] bool is_comment(const CsvRow& row);
/// Advice for a file in another encoding; empty for one in UTF-8.
[[nodiscard]] std::string encoding_advice(const SourceFile& file);

/// In a name of one letter the case often matters, as with `t` and `T`. So the user is told if it has been ignored.
void note_other_case(std::string_view heading, std::string_view name, SourceSpan header, Reporter& report);

/// Fails if a quotation mark is left open.
void require_complete(const CsvRow& row, Reporter& report);
/// Fails if the row has cells beyond the header's.
void check_width(const CsvRow& row, std::size_t width, char separator, Reporter& report);

/// With a point or a comma for its decimal mark. Empty unless all of the cell is a finite number.
[[nodiscard]] std::optional<double> number_in(const std::string& cell);

/// Reads cells, and finds out whether a comma or a point in them is the decimal mark.
class NumberReader {
 public:
  /// A `decimal` of 0 is to be found out.
  NumberReader(char separator, char decimal, Reporter& report)
      : separator_(separator), decimal_(decimal), report_(report) {}

  std::optional<double> read(const std::string& cell, SourceSpan row);
  /// After the last cell: fails unless it is clear what the marks meant.
  void require_one_meaning() const;

 private:
  struct Use {
    std::string cell;  ///< The first.
    SourceSpan row;
    bool is_decimal = false;
  };

  char separator_;
  char decimal_;
  Reporter& report_;
  Use comma_;
  Use point_;
};

}  // namespace couplet::data
