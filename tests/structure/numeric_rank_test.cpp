#include "compiler/structure/rank/numeric_rank.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>

namespace couplet {
namespace {

TEST_CASE("a row that is the sum of two others, to rounding, leaves a null vector") {
  const Eigen::MatrixXd basis = null_space(Eigen::MatrixXd{{1, -1, 0}, {0, 1, -1}, {1, 1e-12, -1}});
  REQUIRE(basis.cols() == 1);
  for (const double entry : basis.col(0)) CHECK(std::abs(entry) == doctest::Approx(std::sqrt(1.0 / 3)));
}

TEST_CASE("a row that nearly vanishes at one point is not among those kept") {
  const Eigen::MatrixXd here{{2, 0}, {1, 0}, {0, 1}};
  const Eigen::MatrixXd there{{1e-3, 0}, {1, 0}, {0, 1}};
  std::vector<Eigen::Index> kept = independent_rows({here, there}, 2);
  std::ranges::sort(kept);
  CHECK(kept == std::vector<Eigen::Index>{1, 2});
}

}  // namespace
}  // namespace couplet
