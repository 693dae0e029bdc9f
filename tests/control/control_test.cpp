// Zeros, steps, margins and tuning of transfer functions. All numbers are closed forms, unless stated.
#include "include/couplet/control.h"

#include <doctest/doctest.h>

#include <cmath>
#include <numbers>

#include "include/couplet/error.h"

namespace couplet {
namespace {

using Polynomial = std::vector<double>;  // from the constant up
using std::numbers::pi;

doctest::Approx exactly(double value, double tolerance = 1e-9) {
  return doctest::Approx(value).epsilon(tolerance).scale(0);
}

/// In controllable form. The denominator's highest coefficient is 1, and is left out.
LinearModel transfer(Polynomial numerator, const Polynomial& denominator, double sample_time = 0) {
  const std::size_t size = denominator.size();
  numerator.resize(size + 1);
  LinearModel system{"G", std::vector<std::string>(size, "x"), {"u"}, {"y"}};
  system.a = Matrix(size, std::vector<double>(size));
  system.b = Matrix(size, {0});
  system.c = {{}};
  system.d = {{numerator.back()}};
  system.b.back() = {1};
  for (std::size_t k = 0; k < size; ++k) {
    if (k > 0) system.a[k - 1][k] = 1;
    system.a.back()[k] = -denominator[k];
    system.c[0].push_back(numerator[k] - numerator.back() * denominator[k]);
  }
  system.sample_time = sample_time;
  return system;
}

const Polynomial three_lags{1, 3, 3};

TEST_CASE("the margins of three equal lags") {
  const Margins found = margins(transfer({2}, three_lags));
  const double crossover = std::sqrt(std::cbrt(4) - 1);
  const double lag = pi - 3 * std::atan(crossover);
  CHECK(found.is_stable);
  CHECK(found.gain_increase.value == exactly(4));
  CHECK(found.gain_increase.frequency == exactly(std::sqrt(3)));
  CHECK(found.gain_decrease.value == 0);
  CHECK(found.phase.value == exactly(lag * 180 / pi));
  CHECK(found.phase.frequency == exactly(crossover));
  CHECK(found.delay.value == exactly(lag / crossover));
  CHECK(found.sensitivity_peak.value == exactly(5.0 / 3));
  CHECK(found.sensitivity_peak.frequency == exactly(std::sqrt(1.5), 1e-6));
  for (const double gain : {8.0, 9.0}) {
    const Margins lost = margins(transfer({gain}, three_lags));
    CHECK_FALSE(lost.is_stable);
    CHECK(lost.phase_crossovers.at(0).value == exactly(8 / gain));
    CHECK(std::isinf(lost.sensitivity_peak.value));
  }
}

TEST_CASE("margins do not depend on the unit of time") {
  for (const double w : {1e-7, 1.0, 1e9}) {
    constexpr double damping = 0.3;
    const Margins found = margins(transfer({w * w}, {0, 2 * damping * w}));
    const double crossover = std::sqrt(std::sqrt(1 + 4 * std::pow(damping, 4)) - 2 * damping * damping);
    CHECK(found.phase.value == exactly(std::atan(2 * damping / crossover) * 180 / pi));
    CHECK(found.phase.frequency == exactly(crossover * w));
    CHECK(found.phase_crossovers.empty());
    CHECK(found.complementary_peak.value == exactly(1 / (2 * damping * std::sqrt(1 - damping * damping))));
  }
}

TEST_CASE("gain margins at the ends of the frequencies") {
  const Margins unstable_plant = margins(transfer({4}, {-1}));
  CHECK(unstable_plant.is_stable);
  CHECK(unstable_plant.gain_decrease.value == exactly(0.25));
  CHECK(unstable_plant.gain_decrease.frequency == 0);
  const Margins all_pass = margins(transfer({0.5, -0.5}, {1}));
  CHECK(all_pass.gain_increase.value == exactly(2));
  CHECK(std::isinf(all_pass.gain_increase.frequency));
  CHECK(margins(transfer({1, 2}, {1})).delay.value == 0);
  CHECK(margins(transfer({1}, {0})).disk.value == exactly(2));
  CHECK_FALSE(margins(transfer({1}, {0, 0})).is_stable);
  CHECK_THROWS_AS(static_cast<void>(margins(transfer({1, -1}, {1}))), Error);
}

TEST_CASE("a resonance that only just passes a gain of 1 has both its crossovers") {
  // |L| = 1 where (1 - w^2)^2 + (2 damping w)^2 = gain^2.
  constexpr double damping = 1e-4;
  constexpr double gain = 2 * damping * (1 + 1e-6);
  const Margins found = margins(transfer({gain}, {1, 2 * damping}));
  const double spread = std::sqrt(gain * gain - 4 * damping * damping * (1 - damping * damping));
  REQUIRE(found.gain_crossovers.size() == 2);
  CHECK(found.gain_crossovers[0].frequency == exactly(std::sqrt(1 - 2 * damping * damping - spread), 1e-11));
  CHECK(found.gain_crossovers[1].frequency == exactly(std::sqrt(1 - 2 * damping * damping + spread), 1e-11));
}

TEST_CASE("the jump of the phase at an undamped pole is no crossover") {
  const Margins found = margins(transfer({0, 1}, {1, 0}));
  CHECK(found.is_stable);
  CHECK(found.phase_crossovers.empty());
  CHECK(std::abs(found.phase.value) == exactly(90));
}

TEST_CASE("the zeros of one channel") {
  const auto found = zeros(transfer({-6, 1, 1}, {1, 4, 6, 4}));
  REQUIRE(found.size() == 2);
  CHECK(found[0].real() == exactly(2));
  CHECK(found[1].real() == exactly(-3));
  CHECK(zeros(transfer({1}, three_lags)).empty());
  const auto wide = zeros(transfer({1, 1e8 + 1e-8, 1}, three_lags));
  CHECK(wide.at(0).real() == exactly(-1e-8));
  CHECK(wide.at(1).real() == exactly(-1e8));
  // 0.1 / (s + 1) + 0.2 / (s + 2) - 0.3 / (s + 3), whose highest terms cancel but for rounding.
  const LinearModel modal{
      "G",  {"a", "b", "c"}, {"u"}, {"y"}, {{-1, 0, 0}, {0, -2, 0}, {0, 0, -3}}, {{1}, {1}, {1}}, {{0.1, 0.2, -0.3}},
      {{0}}};
  REQUIRE(zeros(modal).size() == 1);
  CHECK(zeros(modal)[0].real() == exactly(-1.5));
  CHECK_THROWS_AS(static_cast<void>(zeros(modal, 1, 0)), Error);
}

TEST_CASE("a held input gives a double integrator its sampling zero") {
  const LinearModel sampled = discretized(transfer({1}, {0, 0}), 0.1);
  CHECK(sampled.b[0][0] == exactly(0.005));
  CHECK(poles(sampled) == std::vector<std::complex<double>>{1, 1});
  CHECK(zeros(sampled).at(0).real() == exactly(-1));
  const FrequencyResponse response = frequency_response(discretized(transfer({1}, {0}), 0.1), {1, 1000, 2});
  CHECK(response.frequencies.back() == exactly(10 * pi));
  CHECK(response.channels[0].magnitudes[0] == exactly(0.05 / std::sin(0.05)));
  CHECK(response.channels[0].phases[0] == exactly(-90 - 0.05 * 180 / pi));
}

TEST_CASE("a step response is exact at few times, and lasts until it has settled") {
  const StepResponse few = step_response(transfer({1}, {1, 0}), {100, 3});
  CHECK(few.channels[0].values[1] == exactly(1 - std::cos(50)));
  // A zero hides the pole at -0.001.
  const StepResponse hidden = step_response(transfer({0.001, 1}, {0.001, 1.001}));
  CHECK(hidden.times.back() == 10);
  CHECK(hidden.channels[0].values.back() == exactly(1 - std::exp(-10)));
  const StepResponse thinned = step_response(transfer({0.5}, {-0.5}, 0.1), {0.8, 3});
  CHECK(thinned.times == std::vector{0.0, 0.4, 0.8});
  CHECK(thinned.channels[0].values[1] == exactly(1 - 1.0 / 16));
}

PidSettings integral_only() { return {.kp = {0, 0}, .kd = {0, 0}}; }

TEST_CASE("an integral gain rises to the limit on T, with the sign that the plant needs") {
  // On 1 / (s + 1) the damping is 1 / (2 sqrt(ki)), and a load's squared error sums to 1 / (2 ki).
  PidSettings settings = integral_only();
  settings.ms = 10;
  settings.mt = 2 / std::sqrt(3);
  for (const double gain : {1.0, -1e-6}) {
    const PidTuning found = tune_pid(transfer({gain}, {1}), settings);
    CHECK(found.ki == exactly(1 / gain, 1e-5));
    CHECK(found.cost == exactly(gain * gain / 2, 1e-5));
    CHECK(found.kp == 0);
  }
}

TEST_CASE("a minimum that no limit touches") {
  // On 1 / (s + 1)^2 the squared error of a set-point sums to 1 / (2 ki) + 2 / (2 - ki).
  PidSettings settings = integral_only();
  settings.ms = settings.mt = 10;
  settings.steps_setpoint = true;
  const PidTuning found = tune_pid(transfer({1}, {1, 2}), settings);
  CHECK(found.ki == exactly(2.0 / 3, 1e-4));
  CHECK(found.cost == exactly(2.25, 1e-8));
}

TEST_CASE("a cost with a duration and a weight") {
  // Under a gain of 2 on an integrator, the error is exp(-2 t).
  PidSettings settings{.kp = {0, 2}, .ki = {0, 0}, .kd = {0, 0}, .steps_setpoint = true, .duration = 1};
  CHECK(tune_pid(transfer({1}, {0}), settings).cost == exactly((1 - std::exp(-4)) / 4));
  settings.is_time_weighted = true;
  CHECK(tune_pid(transfer({1}, {0}), settings).cost == exactly((1 - 5 * std::exp(-4)) / 16));
}

TEST_CASE("a whole PID controller") {
  // By SciPy's SLSQP, with the cost from a Lyapunov equation and the peaks from 8,001 frequencies.
  const PidTuning found = tune_pid(transfer({1}, three_lags));
  CHECK(found.kp == exactly(2.7321, 1e-3));
  CHECK(found.ki == exactly(2.6234, 1e-3));
  CHECK(found.kd == exactly(2.8117, 1e-3));
  CHECK(found.cost == exactly(0.0901746, 1e-5));
  CHECK(found.margins.sensitivity_peak.value <= 1.5);
}

TEST_CASE("a limit on the noise decides the bandwidth on an integrator") {
  // Under a gain alone, |K S| rises towards that gain.
  for (const double limit : {1e-5, 1e7}) {
    const PidSettings settings{.mks = limit, .ki = {0, 0}, .kd = {0, 0}, .steps_setpoint = true};
    CHECK(tune_pid(transfer({1}, {0}), settings).kp == exactly(limit, 1e-5));
  }
}

TEST_CASE("tuning says why there is no controller") {
  const auto failure = [](const LinearModel& plant, const PidSettings& settings) -> std::string {
    try {
      return std::to_string(tune_pid(plant, settings).kp);
    } catch (const Error& error) {
      return error.what();
    }
  };
  CHECK(failure(transfer({1}, {1}), {}).starts_with("higher gains are always better"));
  for (const PidSettings& settings : {PidSettings{}, {.ms = 1.3, .mt = 1.2}, {.mks = 1e300}})
    CHECK(failure(transfer({2e-4}, {2e-4, 0.201}), settings).starts_with("higher gains are always better"));
  CHECK(failure(transfer({1}, {1}), {.duration = 1e300}).starts_with("the duration must"));
  // A zero at 2 and a pole at 1 make Ms at least 3.
  CHECK(failure(transfer({2, -1}, {-10, 9}), {}).starts_with("found no PID controller within"));
  CHECK(failure(transfer({1}, {-1}), integral_only()).ends_with("makes the loop stable"));
  CHECK(failure(transfer({1}, three_lags), {.ki = {0, 0}}).ends_with("needs a duration"));
  CHECK(failure(transfer({0}, {1}), {}) == "`u` does not act on `y` at this point");
  CHECK(failure(transfer({1}, {1}), {.ms = 1}).ends_with("above 1"));
}

}  // namespace
}  // namespace couplet
