#include "runtime/nonlinear/newton.h"

#include <fmt/core.h>

#include <cmath>

#include "tests/solver/run_parts.h"

namespace couplet::testing {
namespace {

/// The constraints of a model, solved for its unknowns from one guess for all.
struct System {
  System(const std::string& variables, const std::string& equations, double guess)
      : stages(component(variables, equations)) {
    std::vector<runtime::Newton::Unknown> unknowns;
    for (runtime::Slot slot = model.state_count; slot < model.unknown_count; ++slot) {
      unknowns.push_back({slot, 1});
      data.values[slot] = guess;
    }
    newton.emplace(model.program, data, unknowns, model.constraints, runtime::Tolerance{1e-6, 1e-6}, 1e-3);
  }
  double value(std::string_view name) { return data.values[stages.slot(name)]; }

  Stages stages;
  const runtime::Model& model = stages.model();
  runtime::RunData data{model.program, model.start_values};
  std::optional<runtime::Newton> newton;
};

TEST_CASE("Newton's method finds a root to the same digits in any units") {
  for (const double unit : {1e-14, 1e-6, 1.0, 1e12}) {
    CAPTURE(unit);
    System system("variable x::Real", fmt::format("(x / {0:e}) * exp(x / {0:e}) = 1", unit), 5 * unit);
    REQUIRE(system.newton->refine());
    CHECK(system.value("x") / unit == doctest::Approx(0.5671432904097838).epsilon(1e-9));  // the omega constant
  }
}

TEST_CASE("a small unknown converges although a large one beside it is only noise") {
  System system("variable x::Real; variable y::Real",
                "sinh(x + 0.1) + 1e14 * y = sinh(0.1) + 1; exp(1e14 * y) + sin(x) = exp(1)", 0);
  REQUIRE(system.newton->refine());
  CHECK(std::abs(system.value("x")) < 1e-9);
  CHECK(1e14 * system.value("y") == doctest::Approx(1).epsilon(1e-9));
}

TEST_CASE("a long step does not leap over the root next to the guess") {
  System system("variable x::Real", "sin(x) = 0.1", 1.5);
  REQUIRE(system.newton->refine());
  CHECK(system.value("x") == doctest::Approx(std::asin(0.1)).epsilon(1e-9));
}

TEST_CASE("a multiple root at 0 is reached") {
  System system("variable x::Real", "x^3 * (2 + cos(x)) = 0", 1);
  REQUIRE(system.newton->refine());
  CHECK(std::abs(system.value("x")) < 1e-20);
}

TEST_CASE("where there is no root, even a tiny residual is a failure, and the start is put back") {
  System system("variable x::Real", "x^2 + 1e-24 = 0", 3e-13);
  CHECK(!system.newton->search());
  CHECK(system.value("x") == 3e-13);
}

TEST_CASE("the search gets away from a start at which the Jacobian is singular") {
  System system("variable x::Real", "x^2 = 4", 0);
  REQUIRE(system.newton->search());
  CHECK(std::abs(system.value("x")) == doctest::Approx(2).epsilon(1e-9));
}

}  // namespace
}  // namespace couplet::testing
