#include "include/couplet/fit.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <deque>

#include "compiler/driver/trace_parameters.h"
#include "runtime/results/result_writer.h"
#include "tools/common/text.h"
#include "tools/couplet/analyses.h"
#include "tools/fit/experiment_files.h"
#include "tools/fit/fit_problem.h"
#include "tools/fit/fit_text.h"
#include "tools/fit/varied_parameters.h"
#include "tools/report/fit_page.h"

namespace couplet::cli {
namespace {

constexpr std::size_t most_fit_starts = 100'000;
constexpr std::size_t most_fit_iterations = 1'000'000;

struct FitOptions : RunOptions {
  FitSettings fit;
  std::vector<std::string> files;
  std::vector<Override> weights;
  std::vector<std::string> conditions;  ///< The values of `--with`.
};

FitParameter fit_parameter(std::string_view flag, const std::string& text) {
  if (text.find('=') == std::string::npos && !trimmed(text).empty()) return {.name = std::string(trimmed(text))};
  const Override given = named_value(flag, text, "NAME=LOW:HIGH", "k=0.1:10");
  const std::vector<std::string_view> ends = split(given.expression, ':');
  if (ends.size() != 2) {
    throw UsageError(
        fmt::format("{} needs NAME=LOW:HIGH, and not `{}`", flag, text),
        fmt::format("an end may be left out, as in {0} {1}=0: ; --set {1}=... gives the start", flag, given.name));
  }
  FitParameter parameter{.name = given.name};
  if (!trimmed(ends[0]).empty()) parameter.low = number(flag, ends[0]);
  if (!trimmed(ends[1]).empty()) parameter.high = number(flag, ends[1]);
  return parameter;
}

/// The experiment goes by its file or by its number.
void add_condition(const std::string& text, const FitOptions& options, std::vector<Experiment>& experiments) {
  bool is_taken = false;
  for (std::size_t k = 0; k < options.files.size(); ++k) {
    for (const std::string& prefix : {options.files[k] + ":", fmt::format("{}:", k + 1)}) {
      if (!text.starts_with(prefix)) continue;
      const Override given = named_value("--with", text.substr(prefix.size()), "FILE:NAME=EXPR", "hot.csv:T=350");
      experiments[k].settings.emplace_back(given.name, given.expression);
      is_taken = true;
    }
  }
  if (is_taken) return;
  throw UsageError(fmt::format("--with needs FILE:NAME=EXPR with a file of --data, and not `{}`", text),
                   fmt::format("for example: --with {}:T=350", options.files.front()));
}

void add_weight(const Override& weight, std::vector<Experiment>& experiments) {
  const double factor = number("--weight", weight.expression);
  if (factor < 0) throw UsageError(fmt::format("the weight of `{}` must not be negative", weight.name));
  bool is_taken = false;
  for (Experiment& experiment : experiments) {
    for (Measurement& measurement : experiment.measurements) {
      if (!matches(weight.name, measurement.variable)) continue;
      if (measurement.weights.empty()) measurement.weights = {1};
      for (double& own : measurement.weights) own *= factor;
      is_taken = true;
    }
  }
  if (!is_taken)
    throw UsageError(fmt::format("--weight names `{}`, which is not among the measured variables", weight.name));
}

std::vector<Experiment> read_experiments(ModelHandle& handle, const FitOptions& options) {
  const std::vector<std::string>& inputs = options.data.inputs;
  if (options.files.size() > 1 && inputs.size() > 1 && inputs.size() != options.files.size()) {
    throw UsageError("give one --input for all the files of --data, or one for each");
  }
  std::vector<Experiment> experiments(options.files.size());
  for (const std::string& text : options.conditions) add_condition(text, options, experiments);
  for (std::size_t k = 0; k < experiments.size(); ++k) {
    const TransientAnalysis analysis = fitting::any_flattening(handle, options.fit.parameters, experiments[k]);
    const bool has_own_input = options.files.size() > 1 && inputs.size() > 1;
    Experiment read = fitting::read_experiment(handle, analysis.model,
                                               {options.files[k], has_own_input ? std::vector{inputs[k]} : inputs,
                                                options.variables, options.data.interpolation, options.data.format});
    read.settings = std::move(experiments[k].settings);
    read.start = options.start;
    experiments[k] = std::move(read);
  }
  for (const std::string& pattern : options.variables) {
    const auto has_it = [&](const Experiment& experiment) {
      return std::ranges::any_of(experiment.measurements, [&](const Measurement& at) {
        return matches(pattern, at.variable) || names_overlap(pattern, at.variable);
      });
    };
    if (std::ranges::none_of(experiments, has_it)) {
      throw UsageError(fmt::format("no file has a column for `{}`", pattern),
                       fmt::format("add --column '{}=HEADING'", pattern));
    }
  }
  for (const Override& weight : options.weights) add_weight(weight, experiments);
  return experiments;
}

std::string page_of_fit(ModelHandle& handle, const FitSettings& settings, const FitResult& result) {
  TransientAnalysis analysis = fitting::any_flattening(handle, settings.parameters, settings.experiments.front());
  for (const FitResult::Estimate& estimate : result.parameters) {
    const std::optional<ParamId> id = fitting::find_parameter(analysis, estimate.name);
    if (id) std::ignore = assign_parameters(analysis.model, {&*id, 1}, {&estimate.value, 1});
  }
  std::vector<std::string> notes;
  for (const Diagnostic& diagnostic : handle.diags().all()) {
    const bool is_of_fit = diagnostic.code.starts_with("fit-") || diagnostic.code == "unidentifiable";
    if (is_of_fit && std::ranges::count(notes, diagnostic.message) == 0) notes.push_back(diagnostic.message);
  }
  return report::fit_page(analysis.model, result, std::move(notes));
}

void check_fit_target(const std::string& target) {
  if (report::is_page(target) || runtime::result_format(target)) return;
  throw UsageError(fmt::format("cannot tell the format of `{}` from its ending", target),
                   "-o takes a name that ends in .json, .csv or .html, or `-` for JSON on standard output");
}

void declare_fit(Flags& flags, FitOptions& options) {
  add_model(flags, options);
  flags.value("--data", "FILE", "A CSV file with the measurements and the inputs of one experiment; repeats",
              [&](Text text) { options.files.push_back(text); });
  flags.value("--fit", "NAME=LOW:HIGH", "A parameter or x.initial to fit, and its range; repeats",
              [&](Text text) { options.fit.parameters.push_back(fit_parameter("--fit", text)); });
  flags.value("--fit-each", "NAME=LOW:HIGH", "Likewise, with a value for each experiment; repeats", [&](Text text) {
    options.fit.parameters.emplace_back(fit_parameter("--fit-each", text)).is_per_experiment = true;
  });
  flags.value("--with", "FILE:NAME=EXPR", "Like --set, for one experiment; repeats",
              [&](Text text) { options.conditions.push_back(text); });
  flags.value("--var", "NAME", "A measured variable to fit; * is a wildcard; repeats (default all that have a column)",
              [&](Text text) { options.variables.push_back(text); });
  flags.value("--weight", "NAME=W", "The factor on a variable's squared residuals, ideally 1 / variance; repeats",
              [&](Text text) { options.weights.push_back(named_value("--weight", text, "NAME=W", "x=100")); });
  flags.value("--start", "T", "Start time of each run (default 0, or the analysis's, or that of the inputs)",
              [&](Text text) { options.start = number("--start", text); });
  flags.value("--starts", "N", "Points to start from (default 1, or 16 if the first leaves doubt)",
              [&](Text text) { options.fit.starts = count("--starts", text, 1, most_fit_starts); });
  flags.value("--iterations", "N", "The most for each start (default 200)",
              [&](Text text) { options.fit.max_iterations = count("--iterations", text, 1, most_fit_iterations); });
  add_jobs(flags, options.fit.jobs);
  add_tolerances(flags, options, true);
  add_inputs(flags, options.data);
  add_table_format(flags, options.data.format);
  flags.value("-o,--output", "FILE",
              "Write FILE.json, the residuals FILE.csv, the report FILE.html, or - for JSON; repeats",
              [&](Text text) { options.outputs.push_back(text); });
}

ExitStatus run_fit(const FitOptions& options) {
  if (options.files.empty()) throw UsageError("there is nothing to fit to", "add --data FILE");
  if (options.fit.parameters.empty()) throw UsageError("no parameter is named", "for example: --fit k=0.1:10");
  std::ranges::for_each(options.outputs, check_fit_target);
  return with_model(options, [&](Session& session, ModelHandle& handle) {
    FitSettings settings = options.fit;
    settings.rtol = options.rtol;
    settings.atol = options.atol;
    settings.experiments = read_experiments(handle, options);
    report_fit(session, handle, settings, options.outputs);
  });
}

const Command fit_command("fit", "Fit parameters to measurements", declare_fit, run_fit);

}  // namespace

void report_fit(Session& session, ModelHandle& handle, const FitSettings& settings,
                const std::vector<std::string>& outputs) {
  session.statistics.lap("read and flatten");
  require_clean(session, handle, outputs);
  std::deque<runtime::OutputFile> files;
  for (const std::string& target : outputs) {
    const auto is_same = [&](const runtime::OutputFile& file) { return runtime::same_target(file.target(), target); };
    if (std::ranges::any_of(files, is_same)) throw UsageError(fmt::format("`{}` is written twice", target));
    files.emplace_back(target);
  }
  Model model(handle);
  const FitResult result = fit(model, settings);
  session.statistics.lap("compile and fit");
  session.statistics.add_count("runs", result.runs);
  require_clean(session, handle);
  for (runtime::OutputFile& file : files) {
    const bool is_csv = runtime::result_format(file.target()) == runtime::ResultFormat::csv && file.target() != "-";
    file.write(report::is_page(file.target()) ? page_of_fit(handle, settings, result)
               : is_csv                       ? fitting::residuals_csv(result)
                                              : fitting::fit_json(model.name(), result));
    file.flush();
  }
  for (runtime::OutputFile& file : files) file.commit();
  if (!writes_to_output(outputs)) print(fitting::fit_summary(model.name(), result));
  if (!result.converged) handle.fail(Error::Kind::solver_gave_up);
}

}  // namespace couplet::cli
