#include "runtime/integrate/branch_point_predictor.h"

#include <doctest/doctest.h>

#include <cmath>
#include <vector>

namespace couplet::runtime {
namespace {

/// After looks at the determinant (1 - t)^power at the times 0, 0.25 and 0.5.
BranchPointPredictor approaching(int power) {
  BranchPointPredictor predictor;
  predictor.begin({0}, std::vector{1.0}, std::vector{0.0});
  for (const double time : {0.25, 0.5}) predictor.observe({time}, std::vector{std::pow(1 - time, power)});
  return predictor;
}

TEST_CASE("three looks at a determinant give the time and the multiplicity of its zero") {
  for (const int power : {1, 2, 3}) {
    const BranchPointPredictor::Forecast forecast =
        approaching(power).forecast().value_or(BranchPointPredictor::Forecast{});
    CHECK(forecast.point.time.rounded == doctest::Approx(1));
    CHECK(forecast.point.multiplicity == power);
    CHECK(forecast.nearness == doctest::Approx(0.5));
  }
}

TEST_CASE("a determinant that turns back leaves no forecast") {
  BranchPointPredictor predictor = approaching(1);
  predictor.observe({0.75}, std::vector{0.6});
  CHECK(!predictor.forecast());
}

TEST_CASE("rounding in a determinant shows that a run begins near its zero") {
  BranchPointPredictor predictor;
  predictor.begin({0}, std::vector{1e-3}, std::vector{1e-16});
  CHECK(!predictor.is_near());
  predictor.begin({0}, std::vector{1e-3}, std::vector{1e-10});
  CHECK(predictor.is_near());
}

}  // namespace
}  // namespace couplet::runtime
