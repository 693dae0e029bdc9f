#include "runtime/events/root_finder.h"

#include <cmath>
#include <numbers>

#include "tests/solver/run_parts.h"

namespace couplet::testing {
namespace {

/// The first crossing before time 100. The state `x` is the time, so the steps double without end.
std::optional<runtime::RootFinder::Crossing> first_crossing(const std::string& condition) {
  RunParts run(
      component("variable x::Real; variable y::Real", "initial x = 0; der(x) = 1; y = ifelse(" + condition + ", 1, 0)"),
      {.stop = 100});
  runtime::Integrator& integrator = run.stepper.integrator();
  runtime::RootFinder roots(run.model, run.data, run.dynamics, integrator, run.tolerance, {});
  run.stepper.restart(false);
  roots.restart();
  while (integrator.time() < 100) {
    REQUIRE(run.stepper.step(100));
    while (!roots.has_reached(integrator.time())) {
      if (const auto crossing = roots.scan(integrator.time())) return crossing;
    }
  }
  CHECK(run.statistics.steps < 30);
  return std::nullopt;
}

void check_first(const std::string& condition, double time, double precision = 1e-12) {
  CAPTURE(condition);
  const auto crossing = first_crossing(condition);
  REQUIRE(crossing);
  CHECK(crossing->after == doctest::Approx(time).epsilon(precision));
  CHECK(crossing->before < crossing->after);
  CHECK(crossing->after - crossing->before < 1e-13 * time);
}

TEST_CASE("a crossing is bracketed to an instant") { check_first("x^3 > 2", std::cbrt(2)); }

TEST_CASE("of several crossings in one step the first is found") {
  check_first("x > 70.2 or x^2 > 4900 or x > 70.1", 70);
}

TEST_CASE("a pair of crossings within a step is found, at any scale") {
  check_first("(x - 60)^2 < 1e-6", 59.999);
  check_first("1e-15 * (x - 60)^2 < 1e-21", 59.999);
  check_first("sin(x / 40) > 1 - 1e-9", 40 * std::asin(1 - 1e-9), 1e-9);
}

TEST_CASE("a bump that no sample would touch is found by its enclosure") {
  check_first("exp(-((x - 60) / 1e-4)^2) > 0.5", 60 - 1e-4 * std::sqrt(std::numbers::ln2));
  check_first("tanh(1e4 * (x - 60)) - tanh(1e4 * (x - 60.01)) > 1", 60);
}

TEST_CASE("a floor changes at the next whole number") { check_first("floor(x^2 / 50) > 0.5", std::sqrt(50)); }

TEST_CASE("what comes near its threshold and turns back is no crossing") {
  CHECK(!first_crossing("sin(7 * x) > 1.000001"));
  CHECK(!first_crossing("(x - 60)^2 < -1e-9"));
}

}  // namespace
}  // namespace couplet::testing
