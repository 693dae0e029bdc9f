#include "runtime/simulate/simulation.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <thread>

#include "tests/stages/stages.h"

namespace couplet::testing {
namespace {

struct Run {
  Run(const runtime::Model& of, double stop, std::size_t threads = 1)
      : model(of), simulation(model, {.stop = stop, .threads = threads}, model.start_values, listener, statistics) {}

  double value_at(double time, runtime::Slot slot) {
    simulation.advance_to(time);
    return simulation.evaluate(model.schedule({&slot, 1}))[slot];
  }

  const runtime::Model& model;
  runtime::Listener listener{[](const runtime::RunDiagnostic&) { FAIL("a warning"); }, [](const runtime::Event&) {}};
  runtime::RunStatistics statistics;
  runtime::Simulation simulation;
};

TEST_CASE("a caller can stop a run, change a state and go on") {
  Stages stages(component("variable x::Real", "initial x = 1; der(x) = -x"));
  const runtime::Slot x = stages.slot("x");
  Run run(stages.model(), 2);
  CHECK(run.value_at(1, x) == doctest::Approx(std::exp(-1)).epsilon(1e-5));
  run.simulation.assign(std::vector<runtime::Simulation::Assignment>{{x, 3}});
  CHECK(run.value_at(2.5, x) == doctest::Approx(3 * std::exp(-1.5)).epsilon(1e-5));
}

TEST_CASE("a parameter that a caller changes reaches the modes that were made before") {
  Stages stages(component("parameter rate::Real = 1.25; variable x::Real",
                          "initial x = 1; der(x) = ifelse(mod(time, 0.01) < 0.005, -rate * x, 0)"));
  const runtime::Model& model = stages.model();
  const auto rate = static_cast<runtime::Slot>(
      std::ranges::find_if(model.start_values, [](double value) { return std::abs(value) == 1.25; }) -
      model.start_values.begin());
  Run run(model, 2);
  CHECK(run.value_at(1, stages.slot("x")) == doctest::Approx(std::exp(-0.625)).epsilon(1e-5));
  run.simulation.assign(std::vector<runtime::Simulation::Assignment>{{rate, 2 * model.start_values.at(rate)}});
  CHECK(run.value_at(2, stages.slot("x")) == doctest::Approx(std::exp(-1.875)).epsilon(1e-5));
}

TEST_CASE("thousands of restarts add up no error, and take few steps each") {
  Stages stages(component("variable x::Real; variable v::Real; variable q::Real",
                          "initial x = 1; initial v = 0; initial q = 0; der(x) = v; der(v) = -x;"
                          "der(q) = ifelse(mod(time, 0.01) < 0.005, 1, 0)"));
  Run run(stages.model(), 20);
  CHECK(run.value_at(20, stages.slot("x")) == doctest::Approx(std::cos(20)).epsilon(1e-5));
  CHECK(run.value_at(20, stages.slot("q")) == doctest::Approx(10).epsilon(1e-9));
  CHECK(run.statistics.events >= 3999);
  CHECK(run.statistics.steps < 3 * run.statistics.events);
}

TEST_CASE("a stiff model with frequent events stays with the implicit method") {
  Stages stages(
      component("variable x::Real", "initial x = 0; der(x) = 1e9 * (ifelse(mod(time, 0.1) < 0.05, 1, 2) - x)"));
  Run run(stages.model(), 1);
  CHECK(run.value_at(0.98, stages.slot("x")) == doctest::Approx(2).epsilon(1e-6));
  CHECK(run.statistics.steps < 10'000);
}

TEST_CASE("a large run gives the same numbers with a second thread as without") {
  // The first mode of a string of N = 13000 cells, which decays at the rate 4 (N + 1)^2 sin^2(pi / (2 N + 2)). Each
  // `total` reads the one before, so those rows must not be shared.
  Stages stages(component("variable x::Real[13002]; variable flux::Real[13001]; variable total::Real[13001]",
                          "x[1] = 0; x[13002] = 0; total[1] = 0\n"
                          "for i in 1:13001\n flux[i] = 13001 * (x[i] - x[i + 1])\n end\n"
                          "for i in 2:13001\n initial x[i] = sin(3.141592653589793 * (i - 1) / 13001)\n"
                          "der(x[i]) = 13001 * (flux[i - 1] - flux[i]); total[i] = 0.5 * total[i - 1] + x[i]\n end"));
  const auto result = [&](std::size_t threads) {
    Run run(stages.model(), 0.1, threads);
    return std::array{run.value_at(0.1, stages.slot("x[6501]")), run.value_at(0.1, stages.slot("total[6502]"))};
  };
  const std::array alone = result(1);
  const double rate = 4 * std::pow(13001 * std::sin(std::numbers::pi / 26002), 2);
  CHECK(alone[0] == doctest::Approx(std::exp(-0.1 * rate)).epsilon(1e-5));
  CHECK(alone[1] == doctest::Approx(2 * std::exp(-0.1 * rate)).epsilon(1e-5));
  CHECK(result(2) == alone);
}

TEST_CASE("threads share one model, even while its kernels are replaced") {
  Stages stages(heated_rod, {{"N", "200"}});
  stages.code(MachineCode::Generator::llvm);
  const runtime::Model& model = stages.model();
  const runtime::Slot last = stages.slot("T[200]");
  const double alone = Run(model, 30).value_at(30, last);
  std::array<double, 2> together{};
  {
    const std::jthread first([&] { together[0] = Run(model, 30).value_at(30, last); });
    const std::jthread second([&] { together[1] = Run(model, 30).value_at(30, last); });
    stages.code().count_running_time(1e6);
  }
  CHECK(together == std::array{alone, alone});
}

}  // namespace
}  // namespace couplet::testing
