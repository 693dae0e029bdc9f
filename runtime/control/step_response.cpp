// Step responses, by the exact map over one interval.

#include <algorithm>
#include <cmath>
#include <numbers>

#include "include/couplet/error.h"
#include "runtime/control/state_space.h"

namespace couplet {
namespace {

using runtime::StateSpace;

constexpr std::size_t default_step_times = 501;
constexpr std::size_t most_default_samples = 100'001;
/// They take 800 MB.
constexpr double most_step_values = 1e8;
/// The default duration, in time constants of the slowest decay or of the fastest growth, or in undamped periods.
constexpr double decays_shown = 12;
constexpr double growths_shown = 4;
constexpr double periods_shown = 5;
/// In seconds or samples, where the poles give no time. It is also the fewest samples.
constexpr double plain_duration = 10;
/// A response has settled once it stays within this part of its range from its end. It is shown this much longer.
constexpr double settled_share = 0.005;
constexpr double settled_excess = 1.3;
/// Each look for the end of a response makes the duration up to 400 times shorter.
constexpr int most_shortenings = 8;
/// A duration of a whole number of samples may be short of it by rounding.
constexpr double sample_slack = 1e-9;

/// The next of 1, 2 and 5 times a power of ten.
double round_duration(double duration) {
  const double power = std::pow(10, std::floor(std::log10(duration)));
  return power * (duration <= power ? 1 : duration <= 2 * power ? 2 : duration <= 5 * power ? 5 : 10);
}

StepResponse respond_to_steps(const StateSpace& system, double duration, std::size_t count) {
  Matrix increment = system.with_held_inputs();
  StepResponse response;
  if (system.sample_time > 0) {
    double interval = system.sample_time;
    const auto intervals = [&] { return std::floor(duration / interval + sample_slack); };
    for (; intervals() >= static_cast<double>(count); interval *= 2)
      increment = runtime::followed_by(increment, increment);
    count = static_cast<std::size_t>(intervals()) + 1;
    for (std::size_t k = 0; k < count; ++k) response.times.push_back(static_cast<double>(k) * interval);
  } else {
    const auto intervals = static_cast<double>(count - 1);
    increment = runtime::flow(runtime::scaled(std::move(increment), duration / intervals));
    for (std::size_t k = 0; k < count; ++k) response.times.push_back(duration * static_cast<double>(k) / intervals);
  }
  const Matrix readings(system.table.begin() + static_cast<std::ptrdiff_t>(system.states), system.table.end());
  Matrix present = runtime::zero_matrix(system.states, system.inputs);
  for (std::vector<double>& row : runtime::identity_matrix(system.inputs)) present.push_back(std::move(row));
  response.channels.resize(system.inputs * system.outputs());
  for (std::size_t k = 0; k < count; ++k) {
    const Matrix values = runtime::product(readings, present);
    for (std::size_t channel = 0; channel < response.channels.size(); ++channel)
      response.channels[channel].values.push_back(values[channel % values.size()][channel / values.size()]);
    present = runtime::sum(runtime::product(increment, present), present);
  }
  return response;
}

/// After which no channel leaves its final value by much.
double settling_time(const StepResponse& response) {
  std::size_t last = 0;
  for (const StepResponse::Channel& channel : response.channels) {
    const auto [least, greatest] = std::ranges::minmax(channel.values);
    for (std::size_t k = last; k + 1 < channel.values.size(); ++k) {
      if (std::abs(channel.values[k] - channel.values.back()) > settled_share * (greatest - least)) last = k + 1;
    }
  }
  return response.times[last];
}

double default_duration(const StateSpace& system) {
  double lasting = 0;
  double growing = HUGE_VAL;
  for (const std::complex<double> pole : runtime::continuous_roots(poles_of(system), system.sample_time)) {
    if (runtime::any_grows({pole})) {
      growing = std::min(growing, growths_shown / pole.real());
    } else if (pole.real() < 0) {
      lasting = std::max(lasting, decays_shown / -pole.real());
    } else if (pole.imag() > 0) {
      lasting = std::max(lasting, periods_shown * 2 * std::numbers::pi / pole.imag());
    }
  }
  const double least = plain_duration * system.sample_time;
  if (std::isfinite(growing)) return round_duration(std::max(least, growing));
  // A delay of many samples has no time constant.
  lasting += static_cast<double>(system.states) * system.sample_time;
  if (lasting == 0) return least > 0 ? least : plain_duration;
  // A slow pole may hardly show, as beside a zero.
  double duration = round_duration(std::max(least, lasting));
  for (int round = 0; round < most_shortenings; ++round) {
    const double settled = settled_excess * settling_time(respond_to_steps(system, duration, default_step_times));
    if (settled == 0 || round_duration(std::max(least, settled)) >= duration) break;
    duration = round_duration(std::max(least, settled));
  }
  return duration;
}

}  // namespace

StepResponse step_response(const LinearModel& system, const StepRange& range) {
  const StateSpace connected = pruned(runtime::state_space(system), runtime::most_control_states, "a step response");
  const std::size_t count = range.count.value_or(system.sample_time > 0 ? most_default_samples : default_step_times);
  if (count < 2 || (range.duration && !(*range.duration > 0 && std::isfinite(*range.duration * most_step_values))))
    throw Error(Error::Kind::wrong_usage, "a step response needs a duration above 0, and two or more times");
  const auto channels = static_cast<double>(connected.inputs * connected.outputs());
  if (static_cast<double>(std::max(count, default_step_times)) * (1 + channels) > most_step_values)
    throw Error(Error::Kind::wrong_usage, "times multiplied by inputs and outputs may be 100000000 at most");
  StepResponse response =
      respond_to_steps(connected, range.duration ? *range.duration : default_duration(connected), count);
  for (std::size_t k = 0; k < response.channels.size(); ++k) {
    response.channels[k].input = system.inputs[k / system.outputs.size()];
    response.channels[k].output = system.outputs[k % system.outputs.size()];
  }
  return response;
}

}  // namespace couplet
