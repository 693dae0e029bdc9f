#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/results/output_file.h"
#include "runtime/results/result_text.h"

namespace couplet::runtime {

/// The most numbers, rows times columns, that one result may hold: about 20 GB of text.
inline constexpr std::uint64_t max_result_values = 1'000'000'000;

/// The format that the target's ending asks for, in either case. A stream with neither ending gets CSV.
std::optional<ResultFormat> result_format(const std::string& target);

struct ResultLayout {
  std::string model;
  std::size_t rows = 0;              ///< How many a finished run has.
  std::vector<std::string> columns;  ///< Without `time`.
};

/// One line of the event log.
struct EventRecord {
  double time = 0;
  std::string_view kind;
  std::string file;
  std::uint32_t line = 0;
  std::string instance;
  std::optional<double> impulse;
};

/// Streams the rows of a run to any number of targets, and its events to one; see docs/command-line.md.
///
/// Promises: no file changes before `finish`. Memory follows the width of a row, not the number of rows.
/// Fails:    with `OutputError`; for a bad path, a result past the limit or one that cannot fit, on construction.
class ResultWriter {
 public:
  ResultWriter(std::span<const std::string> targets, ResultLayout layout,
               const std::optional<std::string>& event_target = {});

  void write_row(double time, std::span<const double> values);
  /// Needs an event target.
  void write_event(const EventRecord& event);
  [[nodiscard]] std::size_t rows_written() const { return rows_; }

  /// Puts the results in place.
  void finish();

  /// In place of `finish`, after a run that failed: leaves the targets as they were, and saves the rows so far
  /// beside the first one that is a file, as NAME.partial.csv. Returns that path, if there were rows and a file.
  std::optional<std::string> keep_partial();
  /// Whether anything goes to a pipe or a terminal, where writing can block.
  [[nodiscard]] bool streams() const;
  /// `keep_partial` for the event log, beside its own target.
  std::optional<std::string> keep_partial_events();

 private:
  struct Output {
    std::unique_ptr<OutputFile> file;
    ResultFormat format = ResultFormat::csv;
    std::uint64_t header_size = 0;
  };

  [[nodiscard]] const Output* output_at(const std::string& target) const;
  void write_header(OutputFile& file, ResultFormat format) const;
  void copy_as_csv(const Output& output, const std::string& path) const;

  ResultLayout layout_;
  std::vector<Output> outputs_;
  std::optional<OutputFile> event_log_;
  RowFormatter formatter_;
  std::size_t rows_ = 0;
  std::size_t events_ = 0;
};

}  // namespace couplet::runtime
