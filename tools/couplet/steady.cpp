#include <fmt/core.h>

#include <algorithm>

#include "compiler/structure/explain/model_wording.h"
#include "runtime/results/result_writer.h"
#include "tools/api/columns.h"
#include "tools/api/trim.h"
#include "tools/common/text.h"
#include "tools/couplet/linear_command.h"

namespace couplet::cli {
namespace {

struct SteadyOptions : RunOptions {
  std::optional<double> duration;
  Trim trim;
};

/// `find` gets the names of the variables, and returns the point with a headline for the summary. The freed
/// values follow those variables.
void report_point(Session& session, ModelHandle& handle, const RunOptions& options, const Trim& trim,
                  const std::function<std::pair<Point, std::string>(const std::vector<std::string>&)>& find) {
  for (const std::string& target : options.outputs) {
    if (runtime::result_format(target)) continue;
    throw UsageError(fmt::format("cannot write a single point to `{}`", target),
                     "-o takes a name that ends in .csv or .json, or `-` for CSV on standard output");
  }
  const FlatModel& model = handle.flat().model;
  session.statistics.lap("read and flatten");
  const bool is_brief = options.outputs.empty() && options.variables.empty();
  const std::vector<std::string> variables =
      variable_names(model, is_brief ? summary_columns(model) : handle.columns(options.variables));
  std::vector<std::string> names = variables;
  for (std::string& name : freed_names(handle, trim)) {
    if (std::ranges::count(names, name) == 0) names.push_back(std::move(name));
  }
  require_clean(session, handle, options.outputs);
  runtime::ResultWriter writer(options.outputs, {.model = model.name, .rows = 1, .columns = names});
  const auto [point, headline] = find(is_brief ? variables : options.variables);
  session.statistics.lap("compile and solve");
  require_clean(session, handle);
  // A model with no variables for a summary gives them all.
  std::vector<double> values(point.values.begin(), point.values.begin() + std::ssize(variables));
  for (std::size_t k = variables.size(); k < names.size(); ++k) values.push_back(point[names[k]]);
  writer.write_row(point.time, values);
  writer.finish();
  if (options.outputs.empty())
    print(fmt::format("{}: {}\n{}", model.name, headline, values_text(model, names, values)));
}

void declare_steady(Flags& flags, SteadyOptions& options) {
  add_model(flags, options);
  flags.value("--at", "T", "The time at which signals are read (default 0, or the analysis's start)",
              [&](Text text) { options.start = number("--at", text); });
  flags.value("--duration", "T", "Simulate for this long at most, if Newton's method fails",
              [&](Text text) { options.duration = number("--duration", text); });
  add_trim(flags, options.trim);
  add_tolerances(flags, options, true);
  flags.value("--var", "NAME", "A variable to write; * is a wildcard; repeats (default all)",
              [&](Text text) { options.variables.push_back(text); });
  flags.value("-o,--output", "FILE", "Write FILE.csv, FILE.json, or - for CSV on standard output; repeats",
              [&](Text text) { options.outputs.push_back(text); });
}

ExitStatus run_steady(const SteadyOptions& options) {
  return with_model(options, [&](Session& session, ModelHandle& handle) {
    report_steady_state(session, handle, options, options.duration, options.trim);
  });
}

const Command steady_command("steady", "Find a state in which nothing changes, or trim the model to one",
                             declare_steady, run_steady);

}  // namespace

void report_steady_state(Session& session, ModelHandle& handle, const RunOptions& options,
                         std::optional<double> duration, const Trim& trim) {
  report_point(session, handle, options, trim, [&](const std::vector<std::string>& variables) {
    SteadyState state = Model(handle).steady({options.start, duration, options.rtol, options.atol, variables, trim});
    std::string headline = state.run_time > 0 ? fmt::format("steady state, after a run of {:.3g} s", state.run_time)
                                              : "steady state, by Newton's method";
    if (!state.is_isolated) headline += "; it depends on the initial values";
    return std::pair<Point, std::string>{std::move(state), std::move(headline)};
  });
}

void report_initial_point(Session& session, ModelHandle& handle, const RunOptions& options) {
  report_point(session, handle, options, {}, [&](const std::vector<std::string>& variables) {
    Settings settings = static_cast<const Settings&>(options);
    settings.variables = variables;
    const Point point = Model(handle).initialize(settings);
    return std::pair{point, fmt::format("initial values, at time {}", point.time)};
  });
}

}  // namespace couplet::cli
