#include "runtime/integrate/branch_watch.h"

#include <doctest/doctest.h>

#include <cmath>
#include <vector>

namespace couplet::runtime {
namespace {

/// After looks at the determinant (1 - t)^power at the times 0, 0.25 and 0.5.
BranchWatch approaching(int power) {
  BranchWatch watch;
  watch.begin({0}, std::vector{1.0}, std::vector{0.0});
  for (const double time : {0.25, 0.5}) watch.observe({time}, std::vector{std::pow(1 - time, power)});
  return watch;
}

TEST_CASE("three looks at a determinant give the time and the multiplicity of its zero") {
  for (const int power : {1, 2, 3}) {
    const BranchWatch::Forecast forecast = approaching(power).forecast().value_or(BranchWatch::Forecast{});
    CHECK(forecast.point.time.rounded == doctest::Approx(1));
    CHECK(forecast.point.multiplicity == power);
    CHECK(forecast.nearness == doctest::Approx(0.5));
  }
}

TEST_CASE("a determinant that turns back leaves no forecast") {
  BranchWatch watch = approaching(1);
  watch.observe({0.75}, std::vector{0.6});
  CHECK(!watch.forecast());
}

TEST_CASE("rounding in a determinant shows that a run begins near its zero") {
  BranchWatch watch;
  watch.begin({0}, std::vector{1e-3}, std::vector{1e-16});
  CHECK(!watch.is_near());
  watch.begin({0}, std::vector{1e-3}, std::vector{1e-10});
  CHECK(watch.is_near());
}

}  // namespace
}  // namespace couplet::runtime
