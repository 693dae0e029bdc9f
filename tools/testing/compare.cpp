#include "tools/testing/compare.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace couplet::testing {
namespace {

/// How far a solver's error over a whole run may exceed its tolerance for one step.
constexpr double error_growth = 20;
/// Dyad's own defaults, with one change: its older generations have an absolute one of 0, which rounding would fail.
constexpr Tolerance newest_default{.absolute = 1e-5, .relative = 1e-5};
constexpr Tolerance older_default{.absolute = 1e-12, .relative = 1.49e-8};

double range_of(std::span<const double> signal) {
  const auto [lowest, highest] = std::ranges::minmax(signal);
  return std::isfinite(highest - lowest) ? highest - lowest : 0;
}

}  // namespace

Tolerance tolerance_for(const TestCase& test, std::string_view name, std::span<const double> signal) {
  const bool newest = test.component->library().dialect == Dialect::c;
  Tolerance tolerance = newest ? newest_default : older_default;
  const auto atol = test.atol.find(name);
  const auto rtol = test.rtol.find(name);
  if (atol != test.atol.end()) tolerance = {atol->second, newest ? tolerance.relative : 0};
  if (rtol != test.rtol.end()) tolerance.relative = rtol->second;
  if (atol == test.atol.end() || rtol == test.rtol.end()) {
    tolerance.absolute = std::max(tolerance.absolute, error_growth * test.reltol * range_of(signal));
  }
  return tolerance;
}

std::optional<std::string> compare(std::string_view name, const Samples& expected, std::span<const double> actual,
                                   Tolerance tolerance) {
  const auto allowed = [&](std::size_t row) {
    const double size =
        std::max(std::abs(expected.values[row]), std::isfinite(actual[row]) ? std::abs(actual[row]) : 0);
    return std::max(tolerance.absolute, tolerance.relative * size);
  };
  const auto distance = [&](std::size_t row) {
    return std::isfinite(actual[row]) ? std::abs(actual[row] - expected.values[row]) : HUGE_VAL;
  };
  std::size_t misses = 0;
  std::size_t worst = 0;
  for (std::size_t row = 0; row < actual.size(); ++row) {
    if (distance(row) <= allowed(row)) continue;
    if (misses++ == 0 || distance(row) > distance(worst)) worst = row;
  }
  if (misses == 0) return std::nullopt;
  std::string text =
      fmt::format("`{}` at time {:.10g} is {:.12g}, expected {:.12g} (off by {:.3g}, allowed {:.3g})", name,
                  expected.times[worst], actual[worst] + 0.0, expected.values[worst], distance(worst), allowed(worst));
  if (actual.size() > 1) text += fmt::format("; it differs in {} of {} rows", misses, actual.size());
  return text;
}

}  // namespace couplet::testing
