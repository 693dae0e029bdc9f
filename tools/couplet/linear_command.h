#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "include/couplet/control.h"
#include "tools/couplet/analyses.h"
#include "tools/linear_results/result_files.h"

/// What `linearize`, `margins` and `tune` share.
namespace couplet::cli {

struct LinearOptions : RunOptions {
  LinearSettings signals;
  FrequencyRange range{.count = 0};  ///< What is absent comes from the analysis.
  bool wants_step = false;
  std::optional<double> duration;
};

/// --hold, --free and --moving.
void add_trim(Flags& flags, Trim& trim);
/// --open, and the flags that choose the operating point.
void add_operating_point(Flags& flags, LinearOptions& options);
/// --frequencies, --step and -o.
void add_linear_outputs(Flags& flags, LinearOptions& options);

/// One request for results that come from a linear model. All that can be wrong with it is found at construction.
class LinearCommand {
 public:
  struct Writers {
    std::function<std::string(std::string_view place)> summary;
    std::function<std::string(std::optional<StepRange> step)> json;
    std::function<std::string(const FlatModel& model, std::optional<double> duration)> page;
    std::vector<linear_results::NamedSystem> frequency_columns, step_columns;
  };

  LinearCommand(Session& session, ModelHandle& handle, LinearOptions options);

  [[nodiscard]] LinearModel linearize();
  /// Writes the files, and prints the summary unless one of them is standard output.
  void finish(const Writers& writers);
  /// As the flags or the analysis give it.
  [[nodiscard]] std::optional<double> duration() const { return options_.duration; }

 private:
  Session& session_;
  ModelHandle& handle_;
  LinearOptions options_;
  std::deque<runtime::OutputFile> files_;
  std::string place_;
};

/// Each writes the `outputs`, or prints a summary. What is not given comes from the analysis, if the handle is for one.
void report_linear_model(Session& session, ModelHandle& handle, const LinearOptions& options);
void report_margins(Session& session, ModelHandle& handle, const LinearOptions& options);
void report_tuning_analysis(Session& session, ModelHandle& handle, const LinearOptions& options);

}  // namespace couplet::cli
