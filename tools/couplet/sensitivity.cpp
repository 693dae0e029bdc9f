#include "include/couplet/sensitivity.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/structure/explain/model_wording.h"
#include "runtime/results/result_writer.h"
#include "tools/api/columns.h"
#include "tools/couplet/analyses.h"

namespace couplet::cli {
namespace {

struct SensitivityOptions : RunOptions {
  std::vector<std::string> parameters;
};

/// Each variable, and after it its derivatives.
std::vector<std::string> sensitivity_columns(std::span<const std::string> variables,
                                             std::span<const std::string> parameters) {
  std::vector<std::string> names;
  for (const std::string& variable : variables) {
    names.push_back(variable);
    for (const std::string& parameter : parameters) names.push_back(fmt::format("d({})/d({})", variable, parameter));
  }
  return names;
}

std::vector<double> sensitivity_row(const Sensitivities& result, std::size_t row) {
  std::vector<double> values;
  for (std::size_t k = 0; k < result.names.size(); ++k) {
    values.push_back(result.columns[k][row]);
    for (const std::vector<double>& derivatives : result.derivatives[k]) values.push_back(derivatives[row]);
  }
  return values;
}

void report_sensitivities(Session& session, ModelHandle& handle, const SensitivityOptions& options) {
  Settings settings = static_cast<const Settings&>(options);
  TransientAnalysis analysis = handle.flat();
  if (!read_data_files(options.data, session, analysis, settings)) handle.fail();
  handle.forget(std::move(analysis));
  const FlatModel& model = handle.flat().model;
  session.statistics.lap("read and flatten");
  if (options.outputs.empty() && options.variables.empty())
    settings.variables = variable_names(model, summary_columns(model));
  require_clean(session, handle, options.outputs);

  Model asked(handle);
  const Sensitivities result = sensitivities(asked, options.parameters, settings);
  session.statistics.lap("compile and solve");
  require_clean(session, handle);
  const std::vector<std::string> names = sensitivity_columns(result.names, result.parameters);
  runtime::ResultWriter writer(options.outputs, {.model = model.name, .rows = result.times.size(), .columns = names});
  for (std::size_t row = 0; row < result.times.size() && !options.outputs.empty(); ++row) {
    writer.write_row(result.times[row], sensitivity_row(result, row));
  }
  writer.finish();
  if (result.termination) {
    print_error(
        fmt::format("note: the model ended the run at time {:.9g}: {}\n", result.times.back(), *result.termination));
  }
  if (!options.outputs.empty()) return;
  std::size_t width = 0;
  for (const std::string& name : names) width = std::max(width, name.size());
  std::string text = fmt::format("{}, at time {}:\n", model.name, result.times.back());
  const std::vector<double> values = sensitivity_row(result, result.times.size() - 1);
  for (std::size_t k = 0; k < names.size(); ++k) text += fmt::format("  {:<{}}  {: .6g}\n", names[k], width, values[k]);
  print(text);
}

void declare_sensitivity(Flags& flags, SensitivityOptions& options) {
  add_model(flags, options);
  flags.value("--to", "NAME", "A parameter, or x.initial for an initial value; repeats",
              [&](Text text) { options.parameters.push_back(text); });
  add_span(flags, options);
  add_tolerances(flags, options);
  flags.value("--var", "NAME", "A variable to differentiate; * is a wildcard; repeats (default all)",
              [&](Text text) { options.variables.push_back(text); });
  add_rows(flags, options);
  add_inputs(flags, options.data);
  add_table_format(flags, options.data.format);
  flags.value("-o,--output", "FILE", "Write FILE.csv, FILE.json, or - for CSV on standard output; repeats",
              [&](Text text) {
                if (!runtime::result_format(text)) {
                  throw UsageError(fmt::format("cannot tell the format of `{}` from its ending", text),
                                   "-o takes a name that ends in .csv or .json, or `-` for CSV on standard output");
                }
                options.outputs.push_back(text);
              });
}

ExitStatus run_sensitivity(const SensitivityOptions& options) {
  if (options.parameters.empty()) throw UsageError("no parameter is named", "for example: --to k --to x.initial");
  return with_model(options,
                    [&](Session& session, ModelHandle& handle) { report_sensitivities(session, handle, options); });
}

const Command sensitivity_command("sensitivity", "Differentiate a simulation by parameters and initial values",
                                  declare_sensitivity, run_sensitivity);

}  // namespace
}  // namespace couplet::cli
