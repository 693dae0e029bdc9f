#include "runtime/modes/polynomial.h"

#include <doctest/doctest.h>

#include <cmath>
#include <vector>

#include "runtime/core/time.h"

namespace couplet::runtime {
namespace {

constexpr Polynomial::Range not_negative{0, infinity};

double first_exit(const std::vector<double>& coefficients, Polynomial::Range window, double from = 0) {
  return Polynomial{coefficients.data(), 1, coefficients.size() - 1}.first_exit(from, 1, window);
}

TEST_CASE("a polynomial's narrow dip is found, and a near miss is not") {
  // (x - 0.7)^2 -+ 1e-12
  CHECK(first_exit({0.49 - 1e-12, -1.4, 1}, not_negative) == doctest::Approx(0.7 - 1e-6).epsilon(1e-9));
  CHECK(first_exit({0.49 + 1e-12, -1.4, 1}, not_negative) == infinity);
}

TEST_CASE("a polynomial that starts on the edge leaves only when it comes back") {
  CHECK(first_exit({0, 1, -4}, not_negative) == doctest::Approx(0.25));
  CHECK(first_exit({0, 0, 1, -2}, not_negative) == doctest::Approx(0.5));
  CHECK(first_exit({0, -1, 4}, not_negative) == 0);
  CHECK(first_exit({0, 0, 0}, not_negative) == infinity);
}

TEST_CASE("the first of many exits after a place is found, at either edge") {
  std::vector<double> sine(Polynomial::highest_degree + 1);  // of 6 x
  sine[1] = 6;
  for (int k = 3; k < static_cast<int>(sine.size()); k += 2) sine[k] = -sine[k - 2] * 36 / (k * (k - 1));
  CHECK(first_exit(sine, {-0.5, 0.5}) == doctest::Approx(std::asin(0.5) / 6));
  CHECK(first_exit(sine, {-0.5, 0.5}, 0.5) == doctest::Approx(7 * std::asin(0.5) / 6));
  CHECK(first_exit(sine, {-1.001, 1.001}) == infinity);
}

TEST_CASE("a polynomial without a value leaves at once") { CHECK(first_exit({1, std::nan(""), 1}, not_negative) == 0); }

}  // namespace
}  // namespace couplet::runtime
