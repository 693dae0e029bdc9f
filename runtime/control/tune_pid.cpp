// The search for a PID controller: its bounds, its starts, and the check of what it has found.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "include/couplet/error.h"
#include "runtime/control/pid_problem.h"

namespace couplet {
namespace {

using runtime::Assessment;
using runtime::Pid;
using runtime::StateSpace;

/// The search takes some hundreds of assessments, each of cubic cost.
constexpr std::size_t most_plant_states = 100;
/// Starts cross over at frequencies with this spacing, up to the second factor past the plant's band.
constexpr double start_spacing = 2.5;
constexpr double start_reach = 100;
/// Their shapes, as kp, ki, kd and tf for a crossover at 1 rad/s: from an integral alone to a strong lead.
constexpr std::array<std::array<double, 4>, 5> start_shapes{
    {{0.1, 1, 0.001, 0.01}, {1, 0.01, 0.01, 0.01}, {1, 0.3, 0.01, 0.02}, {1, 0.2, 0.7, 0.08}, {1, 0.05, 2.5, 0.1}}};
/// This far above its band, a plant looks the same at every scale. A controller that has its crossover there, and is
/// about within the limits, can be made faster without end.
constexpr double runaway_ratio = 100;
constexpr double runaway_violation = 0.01;
/// The filter may be this much faster than the plant, which leaves room for that.
constexpr double filter_reach = 1e5;
/// A gain whose removal raises the logarithm of the cost by no more than this is on its way to 0.
constexpr double negligible_cost = 1e-6;
/// By this part, the exact peaks may be above what the search has seen.
constexpr double peak_tolerance = 1e-5;

[[noreturn]] void refuse_tuning(const std::string& message) { throw Error(Error::Kind::wrong_usage, message); }
[[noreturn]] void give_up_tuning(const std::string& message) { throw Error(Error::Kind::solver_gave_up, message); }

void require_sane(const PidSettings& settings) {
  if (!(settings.ms > 1 && settings.mt > 1)) refuse_tuning("the limits Ms and Mt must be above 1");
  if (!(settings.mks.value_or(1) > 0 && settings.nd.value_or(1) > 0))
    refuse_tuning("the limits Mks and Nd must be above 0");
  if (settings.filter_order != 1 && settings.filter_order != 2) refuse_tuning("the filter's order must be 1 or 2");
  if (!std::isnormal(settings.duration.value_or(1)) || settings.duration.value_or(1) < 0)
    refuse_tuning("the duration must be above 0");
  if (!std::isfinite(settings.target.value_or(0))) refuse_tuning("the target must be finite");
  for (const PidRange* range : {&settings.kp, &settings.ki, &settings.kd, &settings.tf}) {
    if (!(range->lowest <= range->highest && range->lowest < HUGE_VAL && range->highest > -HUGE_VAL))
      refuse_tuning(fmt::format("the range from {} to {} holds no number", range->lowest, range->highest));
  }
}

/// The controllers of one sign that the ranges allow.
struct PidFamily {
  Pid lowest, highest;
  std::vector<Pid::Parameter> varied;

  [[nodiscard]] Pid clamped(Pid pid) const {
    for (std::size_t k = 0; k < pid.sizes.size(); ++k)
      pid.sizes[k] = std::clamp(pid.sizes[k], lowest.sizes[k], highest.sizes[k]);
    return pid;
  }
};

class PidSearch {
 public:
  PidSearch(runtime::PidProblem& problem, const PidSettings& settings) : problem_(problem), settings_(settings) {}

  /// Empty if no start is stable.
  std::optional<Pid> run() {
    bool has_family = false;
    for (const double sign : {1.0, -1.0}) {
      const std::optional<PidFamily> family = family_of(sign);
      if (!family) continue;
      has_family = true;
      for (const auto& shape : start_shapes) descend(*family, best_start(*family, shape));
      descend(*family, guess(*family));
    }
    if (!has_family) refuse_tuning("the ranges must allow gains of one sign that are not all 0, and a filter for them");
    return best_;
  }

 private:
  [[nodiscard]] std::array<const PidRange*, 4> ranges() const {
    return {&settings_.kp, &settings_.ki, &settings_.kd, &settings_.tf};
  }

  [[nodiscard]] std::optional<PidFamily> family_of(double sign) const {
    PidFamily family{{{}, sign, settings_.filter_order}, {{}, sign, settings_.filter_order}, {}};
    auto& lowest = family.lowest.sizes;
    auto& highest = family.highest.sizes;
    for (const auto parameter : {Pid::kp, Pid::ki, Pid::kd, Pid::tf}) {
      const PidRange& range = *ranges()[parameter];
      const bool is_negative = sign < 0 && parameter != Pid::tf;
      lowest[parameter] = std::max(0.0, is_negative ? -range.highest : range.lowest);
      highest[parameter] = (is_negative ? -range.lowest : range.highest) + 0.0;
      if (highest[parameter] < 0) return std::nullopt;
    }
    const bool has_filter = settings_.filter_order == 2 || highest[Pid::kd] > 0;
    if (highest[Pid::kp] + highest[Pid::ki] + highest[Pid::kd] == 0 || (has_filter && highest[Pid::tf] == 0))
      return std::nullopt;
    lowest[Pid::tf] = std::clamp(1 / (filter_reach * problem_.band().second), lowest[Pid::tf], highest[Pid::tf]);
    if (!has_filter) lowest[Pid::tf] = highest[Pid::tf] = 0;
    lowest[Pid::damping] = settings_.tunes_damping && settings_.filter_order == 2 ? 1 / std::numbers::sqrt2 : 1;
    highest[Pid::damping] = 1;
    for (const auto parameter : {Pid::kp, Pid::ki, Pid::kd, Pid::tf, Pid::damping}) {
      if (lowest[parameter] < highest[parameter]) family.varied.push_back(parameter);
    }
    return family;
  }

  /// The best stable controller of that shape, over all crossover frequencies.
  std::optional<Pid> best_start(const PidFamily& family, const std::array<double, 4>& shape) {
    std::optional<Pid> best;
    Assessment best_assessment{HUGE_VAL};
    const auto [slowest, fastest] = problem_.band();
    for (double crossover = slowest / start_reach; crossover < fastest * start_reach; crossover *= start_spacing) {
      Pid pid = family.highest;
      pid.sizes = {shape[Pid::kp], shape[Pid::ki] * crossover, shape[Pid::kd] / crossover, shape[Pid::tf] / crossover,
                   1};
      for (const auto gain : {Pid::kp, Pid::ki, Pid::kd}) pid.sizes[gain] *= family.highest.sizes[gain] > 0 ? 1 : 0;
      const double loop_gain = std::abs(pid.gain(crossover) * problem_.plant_gain(crossover));
      if (!std::isnormal(loop_gain)) continue;
      for (const auto gain : {Pid::kp, Pid::ki, Pid::kd}) pid.sizes[gain] /= loop_gain;
      pid = family.clamped(pid);
      Assessment assessment = problem_.assess(pid);
      if (!assessment.is_better_than(best_assessment)) continue;
      best = pid;
      best_assessment = std::move(assessment);
    }
    return best;
  }

  std::optional<Pid> guess(const PidFamily& family) {
    Pid pid = family.highest;
    for (const Pid::Parameter parameter : family.varied) {
      if (parameter == Pid::damping) continue;
      pid.sizes[parameter] = std::abs(ranges()[parameter]->guess.value_or(0));
      if (!std::isnormal(pid.sizes[parameter])) return std::nullopt;
    }
    pid = family.clamped(pid);
    return problem_.assess(pid).cost < HUGE_VAL ? std::optional(pid) : std::nullopt;
  }

  void descend(const PidFamily& family, const std::optional<Pid>& start) {
    if (!start) return;
    const auto pid_at = [&](const std::vector<double>& point) {
      Pid pid = *start;
      for (std::size_t k = 0; k < point.size(); ++k) pid.sizes[family.varied[k]] = std::exp(point[k]);
      return family.clamped(pid);
    };
    const auto point_of = [&](const Pid& pid) {
      std::vector<double> point(family.varied.size());
      std::ranges::transform(family.varied, point.begin(), [&](auto varied) { return std::log(pid.sizes[varied]); });
      return point;
    };
    const auto assess = [&](const std::vector<double>& point, bool with_gradients) {
      const Pid pid = pid_at(point);
      Assessment result = with_gradients ? problem_.assess(pid, family.varied) : problem_.assess(pid);
      if (with_gradients && result.cost < HUGE_VAL && result.violation() < runaway_violation)
        refuse_runaway(family, pid);
      return result;
    };
    Pid found = pid_at(
        runtime::constrained_minimum({assess, point_of(family.lowest), point_of(family.highest)}, point_of(*start)));
    Assessment assessment = problem_.assess(found);
    // A logarithm only creeps towards 0.
    for (const auto gain : {Pid::kd, Pid::ki, Pid::kp}) {
      Pid simpler = found;
      simpler.sizes[gain] = family.lowest.sizes[gain];
      Assessment other = problem_.assess(simpler);
      if (!other.is_feasible() || other.cost > assessment.cost + negligible_cost) continue;
      found = simpler;
      assessment = std::move(other);
    }
    if (!assessment.is_better_than(best_assessment_)) return;
    best_ = found;
    best_assessment_ = std::move(assessment);
  }

  void refuse_runaway(const PidFamily& family, const Pid& pid) {
    const double far = runaway_ratio * problem_.band().second;
    Pid open_ended = pid;
    for (const auto gain : {Pid::kp, Pid::ki, Pid::kd}) {
      if (std::isfinite(family.highest.sizes[gain])) open_ended.sizes[gain] = 0;
    }
    if (std::abs(open_ended.gain(far) * problem_.plant_gain(far)) <= 1) return;
    give_up_tuning(
        "higher gains are always better on this plant, whose phase never lags enough to limit them: limit the gain "
        "from "
        "noise, Mks, or give ranges for the gains");
  }

  runtime::PidProblem& problem_;
  const PidSettings& settings_;
  std::optional<Pid> best_;
  Assessment best_assessment_{HUGE_VAL};
};

/// Gives the result its linear models, and from those its exact peaks.
PidTuning describe_tuning(const LinearModel& plant, const StateSpace& signals, runtime::PidProblem& problem,
                          const Pid& pid) {
  const auto gain = [&](Pid::Parameter parameter) { return pid.sign * pid.sizes[parameter] + 0.0; };
  const bool has_filter = pid.filter_order == 2 || gain(Pid::kd) != 0;
  PidTuning result{gain(Pid::kp),           gain(Pid::ki),
                   gain(Pid::kd),           has_filter ? pid.sizes[Pid::tf] : 0,
                   pid.sizes[Pid::damping], std::exp(problem.assess(pid).cost)};
  std::vector<std::string> own_states{"pid.integral", "pid.filter", "pid.filter_rate"};
  own_states.resize(pid.state_space().states);
  std::vector<std::string> states;
  for (const std::size_t state : connected_states(signals)) states.push_back(plant.states[state]);
  states.insert(states.end(), own_states.begin(), own_states.end());
  const auto named = [&](const StateSpace& system, const std::vector<std::string>& all_states,
                         std::vector<std::string> inputs, std::vector<std::string> outputs) {
    LinearModel names{plant.model, {}, std::move(inputs), std::move(outputs)};
    for (const std::size_t state : connected_states(system)) names.states.push_back(all_states[state]);
    names.time = plant.time;
    names.state_values.resize(names.states.size());
    names.input_values.resize(names.inputs.size());
    names.output_values.resize(names.outputs.size());
    return with_matrices(std::move(names), pruned(system, runtime::most_control_states, "tuning"));
  };
  const std::string& control = plant.inputs.front();
  const StateSpace closed = problem.closed_loop(pid).value();
  StateSpace series = appended(between(pruned(signals, most_plant_states, "tuning"), {0}, {0}), pid.state_space());
  static_cast<void>(feed(series, 0, 1, 1));  // which closes no loop
  result.controller = named(pid.state_space(), own_states, {"error"}, {control});
  result.loop = named(between(series, {0}, {1}), states, {control}, {control});
  result.closed_loop = named(closed, states, {"setpoint", plant.inputs.back()}, {plant.outputs.back(), control});
  result.margins = margins(result.loop);
  result.noise_peak =
      runtime::FrequencySweep(pruned(between(closed, {0}, {1}), runtime::most_control_states, "tuning"), {})
          .peak([](std::complex<double> value) { return std::abs(value); });
  return result;
}

}  // namespace

PidTuning tune_pid(const LinearModel& plant, const PidSettings& settings) {
  require_sane(settings);
  if (plant.inputs.empty() || plant.outputs.empty()) refuse_tuning("tuning needs a plant with an input and an output");
  if (plant.sample_time > 0) refuse_tuning("tuning needs a plant in continuous time");
  const StateSpace signals =
      between(runtime::state_space(plant), {0, plant.inputs.size() - 1}, {0, plant.outputs.size() - 1});
  const auto require_path = [&](std::size_t input, std::size_t output) {
    StateSpace channel = between(signals, {input}, {output});
    if (channel.direct(0, 0) != 0 || !connected_states(channel).empty()) return;
    throw Error(Error::Kind::wrong_input, fmt::format("`{}` does not act on `{}` at this point",
                                                      input == 0 ? plant.inputs.front() : plant.inputs.back(),
                                                      output == 0 ? plant.outputs.front() : plant.outputs.back()));
  };
  require_path(0, 0);
  require_path(0, 1);
  if (!settings.steps_setpoint) require_path(1, 0);

  runtime::PidProblem problem(pruned(signals, most_plant_states, "tuning"), settings);
  const std::optional<Pid> pid = PidSearch(problem, settings).run();
  if (!pid) {
    give_up_tuning(problem.has_met_lasting_error()
                       ? "the error does not die away under such a controller, so its integral needs a duration"
                       : "found no PID controller in these ranges that makes the loop stable");
  }
  PidTuning result = describe_tuning(plant, signals, problem, *pid);
  const double ms = result.margins.sensitivity_peak.value;
  const double mt = result.margins.complementary_peak.value;
  const double mks = result.noise_peak.value;
  if (!problem.assess(*pid).is_feasible() ||
      std::max({ms / settings.ms, mt / settings.mt, mks / settings.mks.value_or(HUGE_VAL)}) > 1 + peak_tolerance) {
    give_up_tuning(fmt::format(
        "found no PID controller within the limits: the nearest has Ms = {:.4g}, Mt = {:.4g} and Mks = {:.4g}", ms, mt,
        mks));
  }
  return result;
}

}  // namespace couplet
