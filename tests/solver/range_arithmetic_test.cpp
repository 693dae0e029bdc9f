#include "runtime/core/range_arithmetic.h"

#include <doctest/doctest.h>

#include <cmath>
#include <string>

namespace couplet::runtime {
namespace {

SampledRange line(double from, double to) {
  SampledRange::Samples samples{};
  for (std::size_t k = 0; k < samples.size(); ++k) samples[k] = std::lerp(from, to, static_cast<double>(k) / 4);
  return SampledRange::through(samples);
}

TEST_CASE("the range of each function holds all its values") {
  for (auto code = static_cast<int>(Op::floor); code <= static_cast<int>(Op::atanh); ++code) {
    const auto op = static_cast<Op>(code);
    for (const auto& [from, to] : {std::pair{-0.9, 0.3}, {0.2, 0.7}, {1.2, 1.9}, {-30.0, 11.0}, {3.0, 500.0}}) {
      const SampledRange range = apply(op, line(from, to), {}, {});
      const double margin = 1e-3 * range.width();
      for (int point = 0; point <= 200; ++point) {
        const double value = compute(op, std::lerp(from, to, point / 200.0));
        INFO(std::string(spelling(op)), " from ", from, " to ", to);
        if (value < range.low - margin || value > range.high + margin) FAIL("it leaves out ", value);
      }
    }
  }
}

TEST_CASE("a bump between the samples counts as hidden, and a gentle curve does not") {
  const auto bell = [](const SampledRange& x) {
    return apply(Op::exp, apply(Op::negate, apply(Op::multiply, x, x, {}), {}, {}), {}, {});
  };
  const SampledRange narrow = bell(line(-130, 270));
  CHECK(narrow.samples == SampledRange::Samples{});
  CHECK(narrow.high == 1);
  CHECK(narrow.hidden == 1);
  CHECK(bell(line(-0.5, 0.8)).hidden == 0);
  CHECK(bell(line(30, 270)).hidden == 0);
}

TEST_CASE("the difference of two that move alike stays narrow") {
  const SampledRange gap = apply(Op::subtract, line(1, 101), line(0, 100), {});
  CHECK(gap.low == 1);
  CHECK(gap.high == 1);
  CHECK(is_resolved(Op::max, line(1, 101), line(0, 100)));
  CHECK(!is_resolved(Op::max, line(1, 99), line(0, 100)));
}

}  // namespace
}  // namespace couplet::runtime
