#include <cmath>
#include <functional>
#include <numbers>

#include "tests/solver/run_parts.h"

namespace couplet::testing {
namespace {

/// A model at time 0 that has had so many restarts that it goes by power series, if it can.
struct SeriesRun : RunParts {
  SeriesRun(const std::string& declarations, const std::string& relations)
      : RunParts(component(declarations, relations), {.stop = 1}) {
    for (int restart = 0; restart < 40; ++restart) stepper.restart(false);
  }

  [[nodiscard]] bool has_series() { return stepper.integrator().method().polynomials() != nullptr; }

  /// The value at a time, which the series must reach.
  double at(double time, std::string_view name) {
    runtime::Integrator& integrator = stepper.integrator();
    REQUIRE(has_series());
    while (integrator.time() < time) {
      REQUIRE(stepper.step(1));
      stepper.adapt();
    }
    integrator.interpolate(time);
    data.evaluate(model.schedule(model.assigned_variables()));
    return value(name);
  }
};

/// From 0 to 1, by Simpson's rule.
double integral(const std::function<double(double)>& function) {
  constexpr int intervals = 20'000;
  double sum = 0;
  for (int k = 0; k <= intervals; ++k)
    sum += (k % intervals == 0 ? 1 : 2 + 2 * (k % 2)) * function(static_cast<double>(k) / intervals);
  return sum / (3 * intervals);
}

void check_integral(const std::string& expression, const std::function<double(double)>& function) {
  INFO(expression);
  SeriesRun run("variable u::Real = initial 0.2; variable x::Real = initial 0",
                "der(u) = 1.5 * u; der(x) = " + expression);
  const double expected = integral([&](double time) { return function(0.2 * std::exp(1.5 * time)); });
  CHECK(std::abs(run.at(1, "x") - expected) < 1e-8 * std::abs(expected));
}

TEST_CASE("every smooth function has its power series") {
  for (auto op = Op::sqrt; op <= Op::atanh; op = static_cast<Op>(static_cast<int>(op) + 1)) {
    if (op == Op::cbrt) continue;  // the compiler turns it into a constraint
    const double offset = op == Op::acosh ? 1 : 0;
    check_integral(std::string(spelling(op)) + (offset > 0 ? "(1 + u)" : "(u)"),
                   [&](double u) { return compute(op, offset + u); });
  }
  check_integral("u^5 + u^-2 + u^2.5", [](double u) { return std::pow(u, 5) + 1 / (u * u) + std::pow(u, 2.5); });
  check_integral("u^u / (1 + u)", [](double u) { return std::pow(u, u) / (1 + u); });
  check_integral("hypot(u, 0.3)", [](double u) { return std::hypot(u, 0.3); });
}

TEST_CASE("a power series stops at the corners that cause no event") {
  check_integral("abs(u - 0.5)", [](double u) { return std::abs(u - 0.5); });
  check_integral("max(0.3, min(u, 0.7))", [](double u) { return std::clamp(u, 0.3, 0.7); });
  check_integral("max(0, 0.01 - (u - 0.6)^2)^2",
                 [](double u) { return std::pow(std::max(0.0, 0.01 - (u - 0.6) * (u - 0.6)), 2); });
}

TEST_CASE("a power series sees what its first terms do not show") {
  SeriesRun late("variable x::Real = initial 0", "der(x) = 10 * time^9");
  CHECK(late.at(1, "x") == doctest::Approx(1).epsilon(1e-9));
  SeriesRun bump("variable x::Real = initial 0", "der(x) = 1 + 100 * exp(-((time - 0.7) / 0.001)^2)");
  CHECK(bump.at(1, "x") == doctest::Approx(1 + 0.1 * std::sqrt(std::numbers::pi)).epsilon(1e-8));
}

TEST_CASE("a stiff transient is an exponential, and costs no step") {
  // The lag x follows y = exp(-time) at the rate k.
  constexpr double k = 1e9;
  SeriesRun run("variable x::Real = initial 5; variable y::Real = initial 1", "der(y) = -y; der(x) = 1e9 * (y - x)");
  for (const double time : {1e-10, 3e-9, 1e-6, 1.0}) {
    const double follower = k / (k - 1);
    const double expected = follower * std::exp(-time) + (5 - follower) * std::exp(-k * time);
    CHECK(run.at(time, "x") == doctest::Approx(expected).epsilon(1e-8));
  }
  CHECK(run.statistics.steps < 20);
}

TEST_CASE("two stiff transients are followed until they have died away") {
  SeriesRun run("variable x::Real = initial 1; variable y::Real = initial 2; variable z::Real = initial 0",
                "der(x) = -1e9 * x; der(y) = 1e7 * (cos(time) - y); der(z) = 1e9 * x + y");
  CHECK(run.at(1e-7, "y") == doctest::Approx(1 + std::exp(-1)).epsilon(1e-8));
  CHECK(run.at(1, "z") == doctest::Approx(1 + std::sin(1) + 1e-7 * (2 - std::cos(1))).epsilon(1e-8));
  CHECK(run.statistics.steps < 60);
}

TEST_CASE("a polynomial bump that is flat at both ends of a step counts") {
  SeriesRun run("variable x::Real = initial 0", "der(x) = 140 * time^3 * (1 - time)^3");
  run.stepper.restart(false);
  CHECK(run.at(1, "x") == doctest::Approx(1).epsilon(1e-9));
}

TEST_CASE("a stiff transient that is nonlinear, or that a product reads, is no exponential") {
  SeriesRun loss("variable x::Real = initial 0; variable e::Real = initial 0",
                 "der(x) = 1e7 * (1 - x); der(e) = x * (1 - x)");
  CHECK(loss.at(1, "e") * 1e7 == doctest::Approx(0.5).epsilon(1e-7));
  // 1 / x rises as 2 exp(1e7 time) - 1.
  SeriesRun clipped("variable x::Real = initial 1", "der(x) = -1e7 * (x + x * x)");
  CHECK(clipped.at(1e-7, "x") == doctest::Approx(1 / (2 * std::numbers::e - 1)).epsilon(1e-8));
}

TEST_CASE("a balance that is exact as it is written stays so") {
  SeriesRun run("variable x::Real = initial 0.7; variable y::Real = initial 0.7",
                "der(x) = 30.1 * (x - 0.7) + 0.3 * (x - y); der(y) = 0.1 * (x - y)");
  CHECK(run.at(1, "x") == 0.7);
}

TEST_CASE("a mode solves a loop whose coefficients vary") {
  // The flux of a coil whose inductance is 1 + time, behind a divider with one arm of 1 + time.
  SeriesRun run("variable i::Real = initial 0; variable v::Real; variable j::Real",
                "der((1 + time) * i) = v; v = (1 + time) * j; 1 - v = j");
  CHECK(run.at(1, "i") == doctest::Approx((1 - std::log(1.5)) / 2).epsilon(1e-8));
  CHECK(run.at(1, "j") == doctest::Approx(1.0 / 3).epsilon(1e-12));
}

TEST_CASE("a nonlinear loop and a floor without events have no mode") {
  CHECK_FALSE(SeriesRun("variable x::Real = initial 1; variable y::Real", "der(x) = y; y^3 + y = x").has_series());
  CHECK_FALSE(SeriesRun("variable x::Real = initial 1", "der(x) = noevent(floor(x))").has_series());
}

}  // namespace
}  // namespace couplet::testing
