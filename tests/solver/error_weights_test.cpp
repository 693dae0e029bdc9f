#include <cmath>

#include "runtime/core/vector_loops.h"
#include "tests/solver/run_parts.h"

namespace couplet::testing {
namespace {

struct Weights : RunParts {
  using RunParts::RunParts;

  void visit(std::string_view name, double to) {
    value(name) = to;
    stepper.weights().scales().observe(data.values.data());
  }
  double tolerance_of(std::string_view name) {
    runtime::ErrorWeights& weights = stepper.weights();
    weights.linearize();
    weights.refresh();
    std::vector<double> reciprocals(model.unknown_count);
    weights.compute(data.values.data(), reciprocals.data());
    return 1 / reciprocals[stages.slot(name)];
  }
};

doctest::Approx about(double value) { return doctest::Approx(value).epsilon(1e-3).scale(0); }

TEST_CASE("a tolerance follows the range, and neither the size nor 1") {
  Weights run(
      component("variable p::Real; variable q::Real", "initial p = 1e5; initial q = 0; der(p) = 0; der(q) = 0"));
  run.visit("p", 1e5 + 2);
  run.visit("q", 3e-12);
  run.visit("q", -1e-12);
  CHECK(run.tolerance_of("p") == about(2e-6));
  CHECK(run.tolerance_of("q") == about(4e-18));
}

TEST_CASE("it is never looser than the stated tolerances give") {
  Weights run(component("variable x::Real", "initial x = 1000; der(x) = 0"), {.rtol = 1e-4, .atol = 1e-7});
  run.visit("x", 2);
  CHECK(run.tolerance_of("x") == about(2e-4 + 1e-7));
}

TEST_CASE("a variable with a high gain tightens the state that it follows from") {
  Weights run(component("variable x::Real; variable y::Real", "initial x = 0; der(x) = 0; y = 1e4 * (x - 1)"));
  run.visit("x", 1);
  CHECK(run.tolerance_of("x") == about(1e-10));
}

TEST_CASE("its floor is the rounding of terms that cancel") {
  Weights run(component("variable x::Real", "initial x = 0; der(x) = 1e8 * exp(x) - 1e8"));
  runtime::ErrorWeights& weights = run.stepper.weights();
  CHECK(run.tolerance_of("x") < 1e-19);
  weights.measure_noise([&](std::vector<double>& errors) { weights.perturbation().integrate(errors, 0.5); });
  const double last_digit = 0.5 * 1e8 * runtime::epsilon;
  CHECK(run.data.noise[0] > last_digit / 4);
  CHECK(run.data.noise[0] < 4 * last_digit);
  CHECK(run.tolerance_of("x") > run.data.noise[0]);
}

TEST_CASE("the cells of a grid share a scale, and a few parts do not") {
  Weights run(component("variable grid::Real[40]; variable part::Real[3]",
                        "initial grid = fill(0, 40); initial part = fill(0, 3); der(grid) = -grid; der(part) = -part"));
  for (const char* large : {"grid[1]", "part[1]"}) run.visit(large, 0.5);
  for (const char* small : {"grid[2]", "part[2]"}) run.visit(small, 1e-9);
  CHECK(run.tolerance_of("grid[2]") == about(5e-7));
  CHECK(run.tolerance_of("part[2]") == about(1e-15));
}

TEST_CASE("in a checked run, what dies away keeps its digits if it can grow again") {
  const auto after_decay = [](const std::string& rate) {
    Weights run(component("variable x::Real", "initial x = 1; der(x) = " + rate), {.is_checked = true});
    for (int halvings = 1; halvings <= 60; ++halvings) run.visit("x", std::ldexp(1, -halvings));
    return run.tolerance_of("x");
  };
  CHECK(after_decay("cos(time) * x") < 1e-3 * std::ldexp(1, -60));
  CHECK(after_decay("-x") == about(1e-6));
}

TEST_CASE("the norm is that of the worst unknown, less its noise") {
  std::vector<double> errors(1001);
  const std::vector<double> noise(errors.size(), 1);
  const std::vector<double> weights(errors.size(), 2);
  const auto norm = [&] { return runtime::weighted_norm(errors.size(), errors.data(), noise.data(), weights.data()); };
  errors[3] = 0.9;
  CHECK(norm() == 0);
  errors[1000] = -4;
  CHECK(norm() == 6);
  errors[7] = std::nan("");
  CHECK(norm() == runtime::infinity);
}

}  // namespace
}  // namespace couplet::testing
