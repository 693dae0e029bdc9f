#include <cmath>

#include "tests/solver/run_parts.h"

namespace couplet::testing {
namespace {

/// Its solution is 1 / (1 + t^2).
const std::string& explicit_form() {
  static const std::string text = component("variable x::Real", "initial x = 1; der(x) = -2 * time * x^2");
  return text;
}

double exact(double time) { return 1 / (1 + time * time); }

struct Errors {
  double at_end = 0;
  double between = 0;  ///< Of the interpolant.
};

/// The tolerance is so loose that only the limit sets the steps.
Errors runge_kutta_errors(const std::string& text, int steps, bool is_reference) {
  RunParts run(text, {.rtol = 1e-12, .atol = 1e-12});
  run.stepper.weights().set_tolerance({0.9, 1});
  run.stepper.weights().scales().expect(0, 1e30);
  runtime::RungeKutta method(
      {run.model, run.data, run.dynamics, run.stepper.weights(), 1.0 / steps, is_reference, run.statistics});
  run.dynamics.update_rates();
  method.restart(1);
  Errors errors;
  while (method.time() < 1) {
    REQUIRE(method.step(1));
    const double inside = method.time() - 0.4 * method.last_step();
    method.interpolate(inside, nullptr);
    errors.between = std::max(errors.between, std::abs(run.value("x") - exact(inside)));
    method.interpolate(method.time(), nullptr);
    errors.at_end = std::max(errors.at_end, std::abs(run.value("x") - exact(method.time())));
  }
  REQUIRE(run.statistics.steps == steps);
  return errors;
}

TEST_CASE("the explicit method has order 5, also between its steps and through an implicit equation") {
  const std::string implicit_form =
      component("variable x::Real; variable z::Real", "initial x = 1; der(x) = z; sinh(z) = sinh(-2 * time * x^2)");
  for (const std::string& text : {explicit_form(), implicit_form}) {
    const Errors coarse = runge_kutta_errors(text, 16, false);
    const Errors fine = runge_kutta_errors(text, 32, false);
    CHECK(std::log2(coarse.at_end / fine.at_end) == doctest::Approx(5).epsilon(0.1));
    CHECK(std::log2(coarse.between / fine.between) == doctest::Approx(5).epsilon(0.1));
  }
}

TEST_CASE("in a reference run it has order 4") {
  const double ratio =
      runge_kutta_errors(explicit_form(), 16, true).at_end / runge_kutta_errors(explicit_form(), 32, true).at_end;
  CHECK(std::log2(ratio) == doctest::Approx(4).epsilon(0.1));
}

// IDA chooses its own steps and order, so the order shows in how the error falls with their number.
TEST_CASE("the backward differences reach order 5") {
  const auto error_and_steps = [](double tolerance) {
    RunParts run(
        component("variable x::Real; variable v::Real", "initial x = 1; initial v = 0; der(x) = v; der(v) = -x"),
        {.stop = 200, .rtol = tolerance, .atol = tolerance});
    runtime::Integrator& integrator = run.stepper.integrator();
    run.stepper.restart(false);
    while (integrator.time() < 200) {
      REQUIRE(run.stepper.step(200));
      run.stepper.adapt();
    }
    REQUIRE(run.statistics.jacobian_evaluations > 0);
    integrator.interpolate(200);
    return std::pair{std::hypot(run.value("x") - std::cos(200), run.value("v") + std::sin(200)),
                     static_cast<double>(run.statistics.steps)};
  };
  const auto [coarse_error, few_steps] = error_and_steps(1e-6);
  const auto [fine_error, many_steps] = error_and_steps(1e-11);
  CHECK(std::log(coarse_error / fine_error) / std::log(many_steps / few_steps) == doctest::Approx(5).epsilon(0.1));
}

}  // namespace
}  // namespace couplet::testing
