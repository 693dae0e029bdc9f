#include <algorithm>
#include <cmath>

#include "runtime/dae/dynamics.h"
#include "runtime/initial/initialize.h"
#include "tests/stages/stages.h"

namespace couplet::testing {
namespace {

using runtime::Slot;

/// Each acceleration depends on all before it, so the Jacobian keeps intermediates in order to stay sparse.
constexpr const char* coupled_swings = R"(
component Swings
  structural parameter N::Integer = 40
  variable phi::Real[N]
  variable sweep::Real[N]
relations
  sweep[1] = der(der(phi[1])) * cos(phi[1])
  for i in 2:N
    sweep[i] = sweep[i - 1] + der(der(phi[i])) * cos(phi[i])
  end
  for i in 1:N
    initial phi[i] = 0.5 * sin(i)
    initial der(phi[i]) = cos(i)
    (2 + sin(phi[i])) * der(der(phi[i])) + 0.01 * sweep[N] * sweep[i] = -sin(phi[i]) - der(phi[i])^3
  end
end
)";

/// Long sums that each serve one equation, within other operations.
constexpr const char* crowd = R"(
component Crowd
  variable x::Real[70]
relations
  for i in 1:70
    initial x[i] = sin(i)
    der(x[i]) = x[i] * tanh(0.1 * sum([cos(i + 2 * j) * x[j] for j in 1:70])) - sum([sin(i * x[j]) for j in 1:70]) / 9
  end
end
)";

/// Solving with the Jacobian must undo a central difference of the residuals in any direction.
void check_against_differences(const runtime::Model& model, bool keeps_intermediates) {
  constexpr double rate_factor = 7;
  constexpr double step = 1e-6;
  constexpr runtime::Tolerance tolerance{1e-9, 1e-9};
  runtime::RunData data(model.program, model.start_values);
  REQUIRE(initialize(model, data, tolerance).empty());
  runtime::Dynamics dynamics(model, data, tolerance);
  std::vector<double> unused(model.unknown_count);
  REQUIRE(dynamics.residuals().compute(unused.data()));
  dynamics.residuals().differentiate();
  runtime::Jacobian& jacobian = dynamics.jacobian();
  jacobian.assemble(data.partials.data(), rate_factor);
  REQUIRE(jacobian.factor());
  CHECK((jacobian.matrix().pattern.size() > model.unknown_count) == keeps_intermediates);

  const std::vector<double> point = data.values;
  for (Slot moved = 0; moved < model.unknown_count; ++moved) {
    const auto residuals_after = [&](double change) {
      data.values = point;
      data.values[moved] += change;
      data.values[model.rate_slot(moved)] += rate_factor * change;
      std::vector<double> residuals(model.unknown_count);
      REQUIRE(dynamics.residuals().compute(residuals.data()));
      return residuals;
    };
    std::vector<double> column = residuals_after(step);
    const std::vector<double> behind = residuals_after(-step);
    for (Slot k = 0; k < model.unknown_count; ++k) column[k] = (column[k] - behind[k]) / (2 * step);
    jacobian.solve(column.data());
    column[moved] -= 1;
    for (const double miss : column) REQUIRE(std::abs(miss) < 1e-7);
  }
}

TEST_CASE("a new rate factor gives the matrix that assembling gives, if the rates are explicit") {
  const auto changes_alike = [](const runtime::Model& model) {
    runtime::RunData data(model.program, model.start_values);
    REQUIRE(initialize(model, data, {1e-9, 1e-9}).empty());
    runtime::Dynamics dynamics(model, data, {1e-9, 1e-9});
    data.evaluate(dynamics.residuals().schedule());
    dynamics.residuals().differentiate();
    runtime::Jacobian& jacobian = dynamics.jacobian();
    jacobian.assemble(data.partials.data(), 3);
    const std::vector<double> expected = jacobian.matrix().values;
    jacobian.assemble(data.partials.data(), 700);
    CHECK_FALSE(jacobian.change_rate_factor(1e-9));
    const auto is_near = [](double a, double b) { return std::abs(a - b) <= 1e-12; };
    if (!jacobian.change_rate_factor(3)) return false;
    CHECK(std::ranges::equal(jacobian.matrix().values, expected, is_near));
    return true;
  };
  CHECK(changes_alike(Stages(crowd).model()));
  CHECK_FALSE(changes_alike(Stages(coupled_swings).model()));
}

TEST_CASE("the Jacobian matches finite differences") {
  SUBCASE("dense, with a choice of states") { check_against_differences(Stages(cartesian_pendulum).model(), false); }
  SUBCASE("sparse") { check_against_differences(Stages(heated_rod, {{"N", "200"}}).model(), false); }
  SUBCASE("with long sums") { check_against_differences(Stages(crowd).model(), false); }
  SUBCASE("with intermediates as rows") { check_against_differences(Stages(coupled_swings).model(), true); }
}

}  // namespace
}  // namespace couplet::testing
