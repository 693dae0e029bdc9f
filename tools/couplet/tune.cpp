#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "tools/api/linear_signals.h"
#include "tools/common/text.h"
#include "tools/couplet/linear_command.h"
#include "tools/linear_results/pages.h"

namespace couplet::cli {
namespace {

/// An analysis writes this for a limit that it does not set.
constexpr double no_limit = 1e300;

struct PidParameter {
  std::string_view name;
  std::string_view in_analysis;
  PidRange PidSettings::* range;
};
constexpr std::array<PidParameter, 4> pid_parameters{{{"kp", "kp", &PidSettings::kp},
                                                      {"ki", "ki", &PidSettings::ki},
                                                      {"kd", "kd", &PidSettings::kd},
                                                      {"tf", "Tf", &PidSettings::tf}}};

struct TuneOptions : LinearOptions {
  std::string control, measurement, disturbance;
  /// Applied to the defaults, or to the settings of the analysis.
  std::vector<std::function<void(PidSettings&)>> changes;
  bool steps_setpoint = false;
  bool is_time_weighted = false;
};

PidSettings settings_of(const AnalysisRequest& request) {
  if (request.kind != AnalysisRequest::Kind::pid_tuning) return {};
  const auto limit = [&](const std::string& name, double none) {
    const double value = request.number(name, none);
    return std::abs(value) >= no_limit ? std::copysign(HUGE_VAL, value) : value;
  };
  PidSettings settings{.ms = limit("Ms", HUGE_VAL), .mt = limit("Mt", HUGE_VAL), .mks = limit("Mks", HUGE_VAL)};
  for (const PidParameter& parameter : pid_parameters) {
    const std::string name(parameter.in_analysis);
    const double guess = request.number(name + "_guess", -1);
    settings.*parameter.range = {limit(name + "_lb", 0), limit(name + "_ub", HUGE_VAL),
                                 guess > 0 ? std::optional(guess) : std::nullopt};
  }
  const double order = request.number("filter_order", 2);
  settings.filter_order = order == 1 || order == 2 ? static_cast<int>(order) : 0;
  settings.tunes_damping = request.number("optimize_d", 0) != 0;
  settings.steps_setpoint = request.number("steps_setpoint", 0) != 0;
  // The default of 0 is meant for a disturbance.
  if (request.number("ref", 0) != 0) settings.target = request.number("ref", 0);
  settings.is_time_weighted = request.number("timeweight", 0) != 0;
  return settings;
}

std::function<void(PidSettings&)> range_change(Text text) {
  const Override given = named_value("--range", text, "NAME=LOW:HIGH or NAME=VALUE", "kd=0");
  const auto parameter = std::ranges::find(pid_parameters, given.name, &PidParameter::name);
  const std::vector<std::string_view> ends = split(given.expression, ':');
  if (parameter == pid_parameters.end() || ends.size() > 2)
    throw UsageError(fmt::format("--range needs kp, ki, kd or tf, with LOW:HIGH or one value, and not `{}`", text));
  const auto end = [](std::string_view part, double none) {
    return trimmed(part).empty() ? none : number("--range", part);
  };
  const PidRange range{end(ends.front(), -HUGE_VAL), end(ends.back(), HUGE_VAL)};
  return [range, member = parameter->range](PidSettings& settings) { settings.*member = range; };
}

void declare_tune(Flags& flags, TuneOptions& options) {
  const auto add_limit = [&](std::string_view flag, auto PidSettings::* limit, std::string_view purpose) {
    flags.value(flag, "X", purpose, [&options, flag, limit](Text text) {
      options.changes.emplace_back(
          [limit, value = number(flag, text)](PidSettings& settings) { settings.*limit = value; });
    });
  };
  add_model(flags, options);
  flags.value("--input", "NAME", "The control signal: a top-level input or an analysis point (default the only input)",
              [&](Text text) { options.control = text; });
  flags.value("--output", "NAME", "The measurement: a variable or an analysis point (default the only output)",
              [&](Text text) { options.measurement = text; });
  flags.value("--disturbance", "NAME",
              "The input or analysis point at which the step comes (default the control signal)",
              [&](Text text) { options.disturbance = text; });
  flags.toggle("--setpoint", options.steps_setpoint, "Tune for a step in the set-point, and not in the disturbance");
  flags.toggle("--time-weighted", options.is_time_weighted, "Multiply the squared error by the time");
  add_limit("--ms", &PidSettings::ms, "The limit on the sensitivity (default 1.5)");
  add_limit("--mt", &PidSettings::mt, "The limit on the complementary sensitivity (default 1.5)");
  add_limit("--mks", &PidSettings::mks, "The limit on the gain from noise to the control signal (default none)");
  add_limit("--nd", &PidSettings::nd,
            "The limit on kd / (kp tf) (default 10, unless --mks or a range for tf is given)");
  flags.value("--range", "NAME=LOW:HIGH", "Bound kp, ki, kd or tf, or fix it with one value: kd=0 gives a PI; repeats",
              [&](Text text) { options.changes.push_back(range_change(text)); });
  flags.value("--filter", "N", "1 filters the derivative term (default), and 2 all terms", [&](Text text) {
    const auto order = static_cast<int>(count("--filter", text, 1, 2));
    options.changes.emplace_back([order](PidSettings& settings) { settings.filter_order = order; });
  });
  add_operating_point(flags, options);
  add_linear_outputs(flags, options);
}

/// The new controller takes the place of all that lies between the two signals, so each that is a point is opened.
LinearSettings plant_signals(ModelHandle& handle, const TuneOptions& options) {
  LinearSettings signals = options.signals;
  const FlatModel& model = handle.flat().model;
  if (!options.disturbance.empty() && options.control.empty()) throw UsageError("--disturbance needs --input");
  if (!options.control.empty()) signals.inputs = {options.control};
  if (!options.disturbance.empty()) signals.inputs.push_back(options.disturbance);
  if (!options.measurement.empty()) signals.outputs = {options.measurement};
  for (const std::string& name : {options.control, options.measurement}) {
    const auto is_it = [&](const AnalysisPoint& point) { return is_signal_named(model.names.text(point.name), name); };
    if (std::ranges::any_of(model.analysis_points, is_it)) signals.openings.push_back(name);
  }
  const std::vector<std::string>& own = handle.flat().request.loop_openings;
  signals.openings.insert(signals.openings.end(), own.begin(), own.end());
  return signals;
}

void report_tuning(Session& session, ModelHandle& handle, const TuneOptions& options) {
  const bool is_analysis = handle.flat().request.kind == AnalysisRequest::Kind::pid_tuning;
  LinearOptions asked = static_cast<const LinearOptions&>(options);
  asked.signals = plant_signals(handle, options);
  LinearCommand request(session, handle, std::move(asked));
  PidSettings settings = settings_of(handle.flat().request);
  for (const auto& change : options.changes) change(settings);
  settings.steps_setpoint |= options.steps_setpoint;
  settings.is_time_weighted |= options.is_time_weighted;
  settings.duration = request.duration();

  const LinearModel plant = request.linearize();
  const std::size_t most = is_analysis ? 2 : 1;
  if (plant.inputs.empty() || plant.outputs.empty() || plant.outputs.size() > most ||
      plant.inputs.size() > (options.disturbance.empty() ? most : 2)) {
    throw UsageError("tuning needs one control signal and one measurement", "name them with --input and --output");
  }
  PidTuning tuning;
  try {
    tuning = tune_pid(plant, settings);
  } catch (const Error& error) {
    const bool is_usage = error.kind() == Error::Kind::wrong_usage;
    if (is_usage && !is_analysis) throw;
    handle.diags().error("no-tuning", handle.definition().node->name.span, error.what());
    handle.fail(is_usage ? Error::Kind::wrong_input : error.kind());
  }
  session.statistics.lap("tune");
  const LoopAnalysis loop = analyze_loop(tuning.loop);
  request.finish(
      {[&](auto place) { return linear_results::tuning_summary(tuning, settings, place); },
       [&](auto step) { return linear_results::tuning_json(tuning, settings, step); },
       [&](auto& model, auto duration) { return linear_results::tuning_html(model, tuning, settings, duration); },
       {{"S", &loop.sensitivity}, {"T", &loop.complementary}, {"L", &tuning.loop}, {"K", &tuning.controller}},
       {{"", &tuning.closed_loop}}});
}

ExitStatus run_tune(const TuneOptions& options) {
  return with_model(options, [&](Session& session, ModelHandle& handle) { report_tuning(session, handle, options); });
}

const Command tune_command("tune", "Tune a PID controller under limits on the sensitivities", declare_tune, run_tune);

}  // namespace

void report_tuning_analysis(Session& session, ModelHandle& handle, const LinearOptions& options) {
  report_tuning(session, handle, {options});
}

}  // namespace couplet::cli
