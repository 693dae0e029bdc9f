#pragma once

#include <functional>
#include <string>
#include <vector>

#include "include/couplet/fit.h"
#include "include/couplet/model.h"
#include "tools/api/model_handle.h"
#include "tools/couplet/session.h"

/// What `run` shares with the commands for single analyses.
namespace couplet::cli {

/// Chooses the model and carries out the request on it. A failure is printed, and gives the exit status.
ExitStatus with_model(const Options& options, const std::function<void(Session&, ModelHandle&)>& request);
/// Likewise, for a model that has been chosen already.
ExitStatus carry_out(Session& session, ModelHandle& handle, const std::function<void(Session&, ModelHandle&)>& request);

/// Prints the diagnostics so far, and fails if one is an error or a target would destroy a source file.
void require_clean(Session& session, ModelHandle& handle, const std::vector<std::string>& targets = {});
/// Whether one of the targets is standard output, in which case no summary is printed.
bool writes_to_output(const std::vector<std::string>& targets);

/// The lines of a summary that show variables.
std::string values_text(const FlatModel& model, std::span<const std::string> names, std::span<const double> values);

/// Each writes the `outputs`, or prints a summary.
void report_steady_state(Session& session, ModelHandle& handle, const RunOptions& options,
                         std::optional<double> duration, const Trim& trim = {});
void report_initial_point(Session& session, ModelHandle& handle, const RunOptions& options);

/// Also fails if the fit has not converged, after it has written them.
void report_fit(Session& session, ModelHandle& handle, const FitSettings& settings,
                const std::vector<std::string>& outputs);

/// For `run`, on an analysis that is not transient. `options.outputs` may hold reports.
void report_analysis(Session& session, ModelHandle& handle, const RunOptions& options);

}  // namespace couplet::cli
