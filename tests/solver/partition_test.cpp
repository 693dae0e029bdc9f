#include "runtime/parts/partition.h"

#include "tests/stages/stages.h"

namespace couplet::testing {
namespace {

/// How many bundles there are of 200 thermostats with these rates, for their sum as a column.
std::size_t bundles_with(const std::string& rate, bool extremes = false) {
  Stages stages(component(
      "variable x::Real[200] = initial 0; discrete variable on::Real[200] = initial 1;"
      "variable total::Real = sum(x); variable drive::Real = ifelse(time > 1, 2, sin(time))",
      "for i in 1:200\nder(x[i]) = " + rate + "\nwhen x[i] > i\non[i] = 0\nelsewhen x[i] < -i\non[i] = 1\nend\nend"));
  const runtime::Output total{stages.slot("total"), false};
  const std::optional<runtime::Partition> found = partition(stages.model(), {&total, 1}, extremes);
  return found ? found->bundles.size() : 1;
}

TEST_CASE("neither a column nor a source joins parts") {
  CHECK(bundles_with("on[i] - 0.5") > 4);
  CHECK(bundles_with("on[i] - drive") > 4);
}

TEST_CASE("parts that share a large source make few bundles") {
  CHECK(bundles_with("on[i] - sum([sin(k * time + k^2) > 2 ? 1 : 0 for k in 1:1000])") <= 2);
}

TEST_CASE("a neighbour joins parts, and so does a column that is fed back or searched for its extremes") {
  CHECK(bundles_with("on[i] - 1e-9 * x[max(i - 1, 1)]") == 1);
  CHECK(bundles_with("on[i] - 1e-9 * total") == 1);
  CHECK(bundles_with("on[i] - 0.5", true) == 1);
}

}  // namespace
}  // namespace couplet::testing
