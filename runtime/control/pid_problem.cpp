#include "runtime/control/pid_problem.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "include/couplet/error.h"
#include "runtime/control/step_cost.h"

namespace couplet::runtime {
namespace {

/// The textbook's value, and that of `LimPID`.
constexpr double usual_derivative_limit = 10;
/// The search aims this part below each limit, so that its own tolerance does not take it past.
constexpr double limit_reserve = 2 * Assessment::feasibility_tolerance;
/// The limits are examined up to this factor past the plant's band.
constexpr double examined_ratio = 1e6;
/// A duration, or a limit on the gain, widens the band by up to this factor.
constexpr double widest_band = 1e12;
/// A maximum whose logarithm is further below its limit stays as it was sampled.
constexpr double near_limit = 0.3;
/// Without a duration, the integral goes over this many of the slowest time constants. Its second half is then no more
/// than rounding, unless the error lasts.
constexpr double settling_decays = 60;
constexpr double lasting_share = 1e-4;
/// Of a logarithm. About the square root of the cost's rounding error.
constexpr double difference_step = 1e-6;

double derivative_limit(const PidSettings& settings) {
  const bool is_limited = settings.mks || settings.tf.lowest > 0 || std::isfinite(settings.tf.highest);
  return settings.nd.value_or(is_limited ? HUGE_VAL : usual_derivative_limit);
}

}  // namespace

std::complex<double> Pid::gain(double frequency) const {
  const std::complex<double> s(0, frequency);
  const std::complex<double> lag = sizes[tf] * s;
  const std::complex<double> pi(sizes[kp], -sizes[ki] / frequency);
  if (filter_order == 1) return sign * (pi + sizes[kd] * s / (lag + 1.0));
  return sign * (pi + sizes[kd] * s) / (lag * lag / (4 * sizes[damping] * sizes[damping]) + lag + 1.0);
}

StateSpace Pid::state_space() const {
  const double p = sign * sizes[kp];
  const double i = sign * sizes[ki];
  const double rate = sizes[tf] > 0 ? 1 / sizes[tf] : 0;
  const double d = sign * sizes[kd] * rate;
  if (filter_order == 1) return {{{0, 0, 1}, {0, -rate, rate}, {i, -d, p + d}}, 2, 1};
  const double pull = 4 * sizes[damping] * sizes[damping] * rate;
  return {{{0, 1, 0, 0}, {0, 0, rate, 0}, {0, -pull, -pull, pull}, {i, p, d, 0}}, 3, 1};
}

PidProblem::PidProblem(StateSpace plant, const PidSettings& settings)
    : plant_(std::move(plant)),
      settings_(settings),
      limits_{settings.ms, settings.mt, settings.mks.value_or(HUGE_VAL), derivative_limit(settings)},
      resolvent_(between(plant_, {0}, {0})) {
  Roots roots = poles_of(plant_);
  band_ = band_of(roots);
  if (settings.duration) {
    const double rate = 1 / *settings.duration;
    if (band_.second > 0 && (rate < band_.first / widest_band || rate > band_.second * widest_band))
      throw Error(Error::Kind::wrong_usage,
                  "the duration must be within a factor of 1e12 of the plant's time constants");
    roots.emplace_back(-rate);
    band_ = band_of(roots);
  }
  if (band_.second == 0) band_ = {1, 1};
  // The lag of a filter that may not be fast counts as the plant's.
  if (settings.tf.lowest * band_.second * examined_ratio > 1) roots.emplace_back(-1 / settings.tf.lowest);
  for (const std::complex<double> zero : zeros_of(between(plant_, {0}, {0}))) {
    const double size = std::abs(zero);
    if (size > band_.first / examined_ratio && size < band_.second * examined_ratio) roots.push_back(zero);
  }
  if (const auto with_zeros = band_of(roots); with_zeros.second > 0) band_ = with_zeros;
  // Where the plant has no time of its own, as an integrator has not, the largest gain decides the bandwidth.
  const double most_gain = std::min(limits_[noise], std::max(-settings.kp.lowest, settings.kp.highest));
  const auto size_at = [&](double frequency) { return std::abs(plant_gain(frequency)); };
  const auto [slowest, fastest] = band_;
  for (double high = fastest; std::isnormal(most_gain) && high < fastest * widest_band; high *= 10) {
    if (most_gain * size_at(high) > 1) continue;
    band_.second = high;
    break;
  }
  for (double low = slowest; std::isnormal(most_gain) && low > slowest / widest_band; low /= 10) {
    band_.first = low;
    if (most_gain * size_at(low) >= 1 || size_at(low / 10) <= 2 * size_at(low)) break;
  }
  frequencies_ = resolving_frequencies(roots, band_.first / examined_ratio, band_.second * examined_ratio);
  for (const double frequency : frequencies_) plant_gains_.push_back(plant_gain(frequency));
}

std::optional<StateSpace> PidProblem::closed_loop(const Pid& pid) const {
  constexpr std::size_t controller = 2;  // its input and its output
  StateSpace system = appended(plant_, pid.state_space());
  if (!feed(system, controller, 0, 1) || !feed(system, 0, controller, -1)) return std::nullopt;
  return between(system, {controller, 1}, {1, controller});
}

std::optional<StateSpace> PidProblem::error_system(const Pid& pid) const {
  std::optional<StateSpace> system = closed_loop(pid);
  if (!system) return system;
  system = between(*system, {settings_.steps_setpoint ? 0U : 1U}, {0});
  system->direct(0, 0) -= settings_.target.value_or(settings_.steps_setpoint ? 1 : 0);
  return system;
}

double PidProblem::excess(int limit, const Pid& pid, double frequency, std::complex<double> plant) const {
  double size = pid.sizes[Pid::kd] / (pid.sizes[Pid::kp] * pid.sizes[Pid::tf]);
  if (limit != derivative) {
    // Right on an undamped pole of the plant, T is 1 and the others are 0.
    const std::complex<double> controller = pid.gain(frequency);
    const std::complex<double> loop = controller * (std::isfinite(plant.real()) ? plant : 1e100);
    size = std::abs(limit == sensitivity ? 1 : limit == noise ? controller : loop) / std::abs(1.0 + loop);
  }
  return std::log(size / limits_[limit]) + limit_reserve;
}

void PidProblem::add_constraints(const Pid& pid, Assessment& result) {
  std::vector<double> values(frequencies_.size());
  for (const int limit : {sensitivity, complementary, noise}) {
    if (std::isinf(limits_[limit])) continue;
    for (std::size_t k = 0; k < values.size(); ++k) values[k] = excess(limit, pid, frequencies_[k], plant_gains_[k]);
    const auto at = [&](double frequency) { return excess(limit, pid, frequency, plant_gain(frequency)); };
    const auto is_near = [](double value) { return value > -near_limit; };
    for (const auto [value, frequency] : local_maxima(frequencies_, values, at, is_near))
      result.constraints.push_back({limit, std::log(frequency), value, {}});
  }
  if (const double value = excess(derivative, pid, 1, 1); std::isfinite(value))
    result.constraints.push_back({derivative, 0, value, {}});
}

Assessment PidProblem::assess(const Pid& pid, const std::vector<Pid::Parameter>& varied) {
  const std::optional<StateSpace> system = error_system(pid);
  if (!system || !std::isfinite(row_norm(system->table))) return {HUGE_VAL};
  const Roots poles = poles_of(*system);
  if (any_grows(poles)) return {HUGE_VAL};
  double settling = 0;
  for (const std::complex<double> pole : poles) {
    if (pole.real() < 0) settling = std::max(settling, settling_decays / -pole.real());
  }
  const double duration = settings_.duration.value_or(settling);
  const StepCost cost = step_cost(*system, duration, settings_.is_time_weighted);
  if (!(cost.whole > 0 && std::isfinite(cost.whole))) return {HUGE_VAL};
  if (!settings_.duration && std::abs(cost.whole - cost.first_half) > lasting_share * cost.whole) {
    has_met_lasting_error_ = true;
    return {HUGE_VAL};
  }
  Assessment result{std::log(cost.whole)};
  add_constraints(pid, result);
  for (const Pid::Parameter parameter : varied) {
    Pid moved = pid;
    moved.sizes[parameter] *= std::exp(difference_step);
    const double other = step_cost(error_system(moved).value_or(*system), duration, settings_.is_time_weighted).whole;
    result.gradient.push_back(std::log(other / cost.whole) / difference_step);
    // To first order, a maximum changes as the function does at its place.
    for (Assessment::Constraint& constraint : result.constraints) {
      const double frequency = std::exp(constraint.place);
      const std::complex<double> plant = plant_gain(frequency);
      constraint.gradient.push_back(
          (excess(constraint.function, moved, frequency, plant) - excess(constraint.function, pid, frequency, plant)) /
          difference_step);
    }
  }
  return result;
}

}  // namespace couplet::runtime
