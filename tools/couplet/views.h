#pragma once

#include <list>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "compiler/driver/compiled_model.h"
#include "runtime/results/output_file.h"
#include "tools/report/run_page.h"
#include "tools/report/terminal_plot.h"

namespace couplet::cli {

/// The graphical outputs of a run: the reports of `-o F.html` and the curves of `--plot`.
class Views {
 public:
  /// Opens the files, so that a bad path fails before the run.
  explicit Views(std::span<const std::string> pages);

  /// The reports hold `columns`, and open with plots of `plotted` or else of `picked`.
  /// The model and the drawing must outlive this.
  void prepare(const FlatModel& model, const Drawing& drawing, const runtime::RunSettings& settings,
               std::span<const VarId> columns, std::span<const VarId> picked, std::span<const VarId> plotted);

  /// The variables that `add_row` takes, in that order.
  [[nodiscard]] const std::vector<VarId>& needed() const { return needed_; }
  [[nodiscard]] bool wants_events() const { return page_.has_value(); }
  void add_row(double time, std::span<const double> values);
  void add_event(const RunEvent& event);

  /// Writes the reports, which `commit` then puts in place.
  void write(const runtime::RunStatistics& statistics);
  void commit();
  /// After a failure, saves the rows so far as NAME.partial.html. Returns that path, if there were rows.
  std::optional<std::string> keep_partial(const runtime::RunStatistics& statistics, const std::string& failure);
  [[nodiscard]] std::string plots_text() const;

 private:
  std::list<runtime::OutputFile> files_;
  std::optional<report::RunPage> page_;
  std::vector<report::TerminalPlot> plots_;
  std::vector<VarId> needed_;
};

}  // namespace couplet::cli
