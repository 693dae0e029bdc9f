#include "tools/couplet/linear_command.h"

#include <fmt/core.h>

#include <utility>

#include "runtime/results/result_writer.h"
#include "tools/api/linear_analysis.h"
#include "tools/common/text.h"
#include "tools/report/page.h"

namespace couplet::cli {
namespace {

constexpr std::size_t most_frequencies = 1'000'000;

FrequencyRange frequency_range(const std::string& text) {
  const std::vector<std::string_view> parts = split(text, ',');
  FrequencyRange range{.count = 0};
  if (parts.size() == 2 || parts.size() == 3) {
    range.lowest = number("--frequencies", parts[0]);
    range.highest = number("--frequencies", parts[1]);
    if (parts.size() == 3) range.count = count("--frequencies", parts[2], 2, most_frequencies);
    if (*range.lowest > 0 && *range.lowest < *range.highest) return range;
  }
  throw UsageError(fmt::format("--frequencies needs LOW,HIGH or LOW,HIGH,N with 0 < LOW < HIGH, and not `{}`", text),
                   "for example: --frequencies 0.1,1000,401");
}

/// In an analysis, a frequency or a duration that is not above 0 is left open.
void complete_from_analysis(ModelHandle& handle, LinearOptions& options) {
  const AnalysisRequest& request = handle.flat().request;
  const double lowest = request.number("wl", 0);
  const double highest = request.number("wu", 0);
  const double count = request.number("num_frequencies", static_cast<double>(FrequencyRange{}.count));
  if (count < 2 || count > most_frequencies || (highest > 0 && lowest >= highest)) {
    handle.diags().error("bad-frequencies", handle.definition().node->name.span,
                         fmt::format("`num_frequencies` must be from 2 to {}, and `wl` below `wu`", most_frequencies));
    handle.fail();
  }
  FrequencyRange& range = options.range;
  if (!range.lowest && lowest > 0) range.lowest = lowest;
  if (!range.highest && highest > 0) range.highest = highest;
  if (range.count == 0) range.count = static_cast<std::size_t>(count);
  if (!options.duration && request.number("duration", 0) > 0) options.duration = request.number("duration", 0);
}

}  // namespace

void add_trim(Flags& flags, Trim& trim) {
  flags.value("--hold", "NAME=VALUE", "Hold a variable at this value in the steady state; repeats", [&](Text text) {
    const Override held = named_value("--hold", text, "NAME=VALUE", "motor.w=100");
    if (!trim.held.emplace(held.name, number("--hold", held.expression)).second)
      throw UsageError(fmt::format("--hold names `{}` twice", held.name));
  });
  flags.value("--free", "NAME", "Let this top-level input or parameter change to that end; one for each --hold",
              [&](Text text) { trim.freed.push_back(text); });
  flags.value("--moving", "NAME", "Let this state change at a constant rate, as angles may; repeats",
              [&](Text text) { trim.moving.push_back(text); });
}

void add_operating_point(Flags& flags, LinearOptions& options) {
  LinearSettings& signals = options.signals;
  flags.value("--open", "POINT", "Open the loop at this analysis point; repeats",
              [&](Text text) { signals.openings.push_back(text); });
  flags.value("--start", "T", "Start time (default 0, or the analysis's)",
              [&](Text text) { options.start = number("--start", text); });
  flags.value("--at", "T", "Linearize at this time of a run (default the start)",
              [&](Text text) { signals.time = number("--at", text); });
  flags.toggle("--steady", signals.steady, "Linearize at the steady state for the signals of that time");
  add_trim(flags, signals.trim);
  add_tolerances(flags, options);
}

void add_linear_outputs(Flags& flags, LinearOptions& options) {
  flags.value("--frequencies", "LOW,HIGH[,N]", "Of the response, in rad/s (default 501, around the poles)",
              [&](Text text) { options.range = frequency_range(text); });
  flags.toggle("--step", options.wants_step, "Write the step response: in CSV in place of the frequency response");
  flags.value("--duration", "T", "For how long a step is followed (default until it has settled)", [&](Text text) {
    options.duration = number("--duration", text);
    if (*options.duration <= 0) throw UsageError(fmt::format("--duration must be above 0, and not {}", text));
  });
  flags.value("-o", "FILE",
              "Write the results to FILE.json, the frequency response to FILE.csv or -, or FILE.html; repeats",
              [&](Text text) { options.outputs.push_back(text); });
}

LinearCommand::LinearCommand(Session& session, ModelHandle& handle, LinearOptions options)
    : session_(session), handle_(handle), options_(std::move(options)) {
  complete_from_analysis(handle, options_);
  session.statistics.lap("read and flatten");
  if (options_.wants_step && options_.outputs.empty())
    throw UsageError("--step needs a place for the response", "add -o FILE.csv, or `-o -` for standard output");
  require_clean(session, handle, options_.outputs);
  for (const std::string& target : options_.outputs) {
    if (!runtime::result_format(target) && !report::is_page(target)) {
      throw UsageError(fmt::format("cannot tell the format of `{}` from its ending", target),
                       "-o takes a name that ends in .json, .csv or .html, or `-` for CSV on standard output");
    }
    files_.emplace_back(target);
  }
}

LinearModel LinearCommand::linearize() {
  LinearSettings settings = options_.signals;
  settings.start = options_.start;
  settings.rtol = options_.rtol;
  settings.atol = options_.atol;
  LinearModel system = Model(handle_).linearize(settings);
  session_.statistics.lap("compile and linearize");
  require_clean(session_, handle_);
  place_ = is_at_rest(handle_, settings) ? "a steady state" : fmt::format("time {}", system.time);
  return system;
}

void LinearCommand::finish(const Writers& writers) {
  require_clean(session_, handle_);
  const StepRange step{.duration = options_.duration};
  for (runtime::OutputFile& file : files_) {
    const LinearModel& first = *writers.frequency_columns.front().system;
    if (report::is_page(file.target())) {
      file.write(writers.page(handle_.flat().model, options_.duration));
    } else if (runtime::result_format(file.target()) == runtime::ResultFormat::json) {
      file.write(writers.json(options_.wants_step ? std::optional(step) : std::nullopt));
    } else if (first.inputs.empty() || first.outputs.empty()) {
      throw UsageError(
          fmt::format("a {} response needs an input and an output", options_.wants_step ? "step" : "frequency"),
          "name them with --input and --output");
    } else if (options_.wants_step) {
      linear_results::write_step_responses(writers.step_columns, step, file);
    } else {
      linear_results::write_frequency_responses(writers.frequency_columns, options_.range, file);
    }
  }
  const std::string summary = writes_to_output(options_.outputs) ? "" : writers.summary(place_);
  for (runtime::OutputFile& file : files_) file.commit();
  session_.statistics.lap("poles and results");
  print(summary);
}

}  // namespace couplet::cli
