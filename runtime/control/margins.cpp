// The margins of a loop, from its gain over all frequencies and the poles of the closed loop.

#include <fmt/core.h>

#include <cmath>
#include <numbers>

#include "include/couplet/control.h"
#include "include/couplet/error.h"
#include "runtime/control/frequency_sweep.h"

namespace couplet {
namespace {

using runtime::FrequencySweep;
using runtime::StateSpace;
using Gain = std::complex<double>;

/// Each pair of points costs a sweep.
constexpr std::size_t most_loop_points = 20;
/// A gain margin past 200 dB either way is none: the response there may be rounding alone.
constexpr double widest_gain_margin = 1e10;
/// A phase that is further than this from a half turn has not passed it, but jumped at an undamped pole or zero.
constexpr double crossover_phase_error = 1e-6;
/// With a larger sensitivity, L passes through -1 as far as its digits tell.
constexpr double marginal_sensitivity = 1e8;
constexpr double degrees_per_radian = 180 / std::numbers::pi;

void close_loop(StateSpace& system, std::size_t point, const std::string& name) {
  if (feed(system, point, point, -1)) return;
  throw Error(Error::Kind::wrong_input,
              fmt::format("the loop at `{}` has no solution: it returns each change at once, and in full", name));
}

Gain sensitivity_at(Gain loop) { return std::isfinite(std::abs(loop)) ? 1.0 / (1.0 + loop) : 0.0; }
Gain complementary_at(Gain loop) { return std::isfinite(std::abs(loop)) ? loop / (1.0 + loop) : 1.0; }

void find_gain_margins(FrequencySweep& sweep, Margins& result) {
  const auto add = [&](Gain gain, double frequency) {
    const double factor = -1 / gain.real();
    if (!(factor > 1 / widest_gain_margin && factor < widest_gain_margin)) return;
    if (std::abs(gain.imag()) * factor > crossover_phase_error) return;
    result.phase_crossovers.push_back({factor, frequency});
    if (factor >= 1 && factor < result.gain_increase.value) result.gain_increase = {factor, frequency};
    if (factor < 1 && factor > result.gain_decrease.value) result.gain_decrease = {factor, frequency};
  };
  add(sweep.ends().front().value, 0);
  const auto sine = [](Gain gain) { return std::abs(gain) * widest_gain_margin < 1 ? 0 : std::sin(std::arg(gain)); };
  for (const double frequency : sweep.crossings(sine)) add(sweep.gain(frequency), frequency);
  add(sweep.ends().back().value, sweep.ends().back().frequency);
}

void find_phase_margins(FrequencySweep& sweep, Margins& result) {
  const auto excess = [](Gain gain) { return 1 - 2 / (1 + std::abs(gain)); };
  for (const double frequency : sweep.crossings(excess)) {
    const double lag = std::arg(-sweep.gain(frequency)) + 0.0;
    const double delay = (lag < 0 ? lag + 2 * std::numbers::pi : lag) / frequency;
    const Margin margin = result.gain_crossovers.emplace_back(Margin{lag * degrees_per_radian, frequency});
    if (std::abs(margin.value) < std::abs(result.phase.value)) result.phase = margin;
    if (delay < result.delay.value) result.delay = {delay, frequency};
  }
  // Where the gain never falls below 1, the shortest delay turns it round -1.
  const Margin top = sweep.ends().back();
  if (std::isinf(top.frequency) && std::abs(top.value) >= 1) result.delay = {0, top.frequency};
}

}  // namespace

Margins margins(const LinearModel& loop) {
  if (loop.inputs.size() != 1 || loop.outputs.size() != 1)
    throw Error(Error::Kind::wrong_usage, "margins need a loop with one input and one output");
  StateSpace system = runtime::state_space(loop);
  const StateSpace open = pruned(system, runtime::most_control_states, "margins");
  close_loop(system, 0, loop.inputs[0]);
  const runtime::Roots closed_poles = runtime::continuous_roots(poles_of(system), loop.sample_time);
  FrequencySweep sweep(open, closed_poles);

  Margins result{loop.inputs[0]};
  find_gain_margins(sweep, result);
  find_phase_margins(sweep, result);
  const Margin peak = sweep.peak([](Gain gain) { return std::abs(sensitivity_at(gain)); });
  result.is_stable = !runtime::any_grows(closed_poles) && peak.value < marginal_sensitivity;
  if (!result.is_stable) {
    result.delay = result.disk = {0};
    return result;
  }
  result.sensitivity_peak = peak;
  result.complementary_peak = sweep.peak([](Gain gain) { return std::abs(complementary_at(gain)); });
  result.disk = sweep.peak([](Gain gain) { return std::abs(sensitivity_at(gain) - 0.5); });
  result.disk.value = 1 / result.disk.value;
  return result;
}

LoopAnalysis analyze_loop(const LinearModel& loops) {
  const std::size_t count = loops.inputs.size();
  if (count == 0 || count > most_loop_points || loops.outputs.size() != count) {
    throw Error(Error::Kind::wrong_usage,
                fmt::format("a loop needs an input and an output for each of 1 to {} points", most_loop_points));
  }
  const StateSpace open = runtime::state_space(loops);
  const auto closed_but_for = [&](std::size_t spared) {
    StateSpace system = open;
    for (std::size_t point = 0; point < count; ++point) {
      if (point != spared) close_loop(system, point, loops.inputs[point]);
    }
    return system;
  };
  LoopAnalysis result;
  for (std::size_t point = 0; point < count; ++point) {
    LinearModel names = loops;
    names.inputs = names.outputs = {loops.inputs[point]};
    if (loops.input_values.size() == count) names.input_values = names.output_values = {loops.input_values[point]};
    result.loops.push_back(with_matrices(std::move(names), between(closed_but_for(point), {point}, {point})));
    result.margins.push_back(margins(result.loops.back()));
  }
  StateSpace closed = closed_but_for(count);
  result.complementary = with_matrices(loops, closed);
  for (std::size_t point = 0; point < count; ++point) {
    for (double& entry : closed.table[closed.states + point]) entry = -entry;
    closed.direct(point, point) += 1;
  }
  result.sensitivity = with_matrices(loops, closed);
  result.peaks.resize(count, std::vector<Margin>(count));
  for (std::size_t output = 0; output < count; ++output) {
    result.peaks[output][output] = result.margins[output].sensitivity_peak;
    for (std::size_t input = 0; input < count && result.margins[output].is_stable; ++input) {
      if (input == output) continue;
      FrequencySweep sweep(pruned(between(closed, {input}, {output}), runtime::most_control_states, "margins"), {});
      result.peaks[output][input] = sweep.peak([](Gain gain) { return std::abs(gain); });
    }
  }
  return result;
}

}  // namespace couplet
