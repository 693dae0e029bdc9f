#include "include/couplet/linear_model.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "include/couplet/error.h"
#include "runtime/control/frequency_sweep.h"

namespace couplet {
namespace {

using Complex = std::complex<double>;

/// The default band in rad/s where all poles are 0. Otherwise it reaches this many decades past the poles, where a
/// response has come within a few degrees of its asymptote.
constexpr std::pair<double, double> band_without_poles{0.01, 100};
constexpr double decades_past_poles = 1.25;
/// If only one end of the band is given, the other is at least this factor away.
constexpr double least_band_ratio = 100;
/// Their magnitudes and phases take 1.6 GB.
constexpr double most_response_values = 1e8;
/// In degrees. It makes the half turn of the phase at an undamped pole a lag.
constexpr double lag_bias = 1e-6;

/// Whole decades, from well below the slowest pole that is not 0 to well above the fastest.
std::pair<double, double> band_of_poles(const LinearModel& system) {
  const auto [slowest, fastest] = runtime::band_of(runtime::continuous_roots(poles(system), system.sample_time));
  if (fastest == 0) return band_without_poles;
  return {std::pow(10, std::floor(std::log10(slowest) - decades_past_poles)),
          std::pow(10, std::ceil(std::log10(fastest) + decades_past_poles))};
}

std::vector<double> frequencies_in(const FrequencyRange& range, const LinearModel& system) {
  const auto [low, high] = range.lowest && range.highest ? std::pair{0.0, 0.0} : band_of_poles(system);
  const double nyquist = runtime::nyquist_frequency(system.sample_time);
  const double top = std::min(nyquist, range.highest.value_or(system.sample_time > 0 ? nyquist : high));
  const double lowest = range.lowest.value_or(std::min(low, top / least_band_ratio));
  const double highest = std::min(nyquist, range.highest.value_or(std::max(top, least_band_ratio * lowest)));
  if (!(lowest > 0 && lowest < highest && std::isfinite(highest / lowest) && range.count > 1)) {
    throw Error(Error::Kind::wrong_usage,
                std::string("a frequency response needs two or more frequencies that ascend from above 0") +
                    (system.sample_time > 0 ? ", below the Nyquist frequency" : ""));
  }
  if (static_cast<double>(range.count) * static_cast<double>(1 + system.inputs.size() * system.outputs.size()) >
      most_response_values) {
    throw Error(Error::Kind::wrong_usage, "frequencies times inputs times outputs may be 100000000 at most");
  }
  std::vector<double> frequencies(range.count);
  const double decades = std::log10(highest / lowest);
  for (std::size_t k = 0; k < range.count; ++k) {
    frequencies[k] = lowest * std::pow(10, decades * static_cast<double>(k) / static_cast<double>(range.count - 1));
  }
  frequencies.back() = highest;
  return frequencies;
}

}  // namespace

std::vector<Complex> poles(const LinearModel& system) {
  if (system.states.empty()) return {};
  runtime::require_shapes(system);
  if (system.sample_time == 0) return runtime::roots_of(system.a, 0);
  return runtime::roots_of(runtime::shifted(system.a, -1), system.sample_time);
}

LinearModel discretized(const LinearModel& system, double sample_time) {
  runtime::StateSpace result = runtime::state_space(system);
  if (system.sample_time > 0) throw Error(Error::Kind::wrong_usage, "the model is in discrete time already");
  if (!(sample_time > 0 && std::isfinite(sample_time)))
    throw Error(Error::Kind::wrong_usage, "the sample time must be above 0");
  if (result.states > runtime::most_control_states) {
    throw Error(Error::Kind::wrong_input, fmt::format("the model has {} states, and the limit for discrete time is {}",
                                                      result.states, runtime::most_control_states));
  }
  const Matrix increment = runtime::flow(runtime::scaled(result.with_held_inputs(), sample_time));
  if (!std::isfinite(runtime::row_norm(increment)))
    throw Error(Error::Kind::wrong_input, "the model grows past the range of numbers within one sample");
  std::copy_n(increment.begin(), result.states, result.table.begin());
  result.sample_time = sample_time;
  return with_matrices(system, result);
}

FrequencyResponse frequency_response(const LinearModel& system, const FrequencyRange& range) {
  FrequencyResponse response{frequencies_in(range, system)};
  for (const std::string& input : system.inputs) {
    for (const std::string& output : system.outputs) response.channels.push_back({input, output});
  }
  runtime::Resolvent resolvent(runtime::state_space(system));
  const std::size_t outputs = system.outputs.size();
  for (const double frequency : response.frequencies) {
    const bool is_finite = resolvent.solve(frequency);
    std::size_t index = 0;
    for (FrequencyResponse::Channel& channel : response.channels) {
      const Complex gain = is_finite ? resolvent.gain(index % outputs, index / outputs) : HUGE_VAL;
      ++index;
      const double before = channel.phases.empty() ? 0 : channel.phases.back();
      const double phase = is_finite && gain != 0.0 ? std::arg(gain) / std::numbers::pi * 180 : before;
      channel.magnitudes.push_back(std::abs(gain));
      channel.phases.push_back(phase + 360 * std::round((before - phase - lag_bias) / 360));
    }
  }
  return response;
}

}  // namespace couplet
