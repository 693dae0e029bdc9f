#include "runtime/control/step_cost.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "runtime/spectrum/eigenvalues.h"

namespace couplet::runtime {
namespace {

/// Gauss's three places in an interval of 1, with their weights. They are exact to rounding within `series_norm`.
constexpr std::array<std::pair<double, double>, 3> gauss_rule{
    {{0.1127016653792583, 5.0 / 18}, {0.5, 8.0 / 18}, {0.8872983346207417, 5.0 / 18}}};

}  // namespace

// With z the states and the input, the integral up to t is `z' W z` for a Gramian W. That over twice the time adds the
// same form, taken at where z has moved to (Smith 1968).
StepCost step_cost(const StateSpace& system, double duration, bool is_time_weighted) {
  StateSpace balanced = system;
  balance(balanced.table);
  const Matrix generator = balanced.with_held_inputs();
  const double length = row_norm(generator) * duration / series_norm;
  if (!std::isfinite(length)) return {HUGE_VAL, HUGE_VAL};
  const int doublings = length > 1 ? 1 + std::ilogb(length) : 1;
  double time = std::ldexp(duration, -doublings);

  Matrix gramian = zero_matrix(generator.size(), generator.size());
  Matrix weighted = gramian;
  for (const auto& [place, weight] : gauss_rule) {
    const Matrix reading = product({balanced.table.back()}, shifted(flow(scaled(generator, place * time)), 1));
    const Matrix square = product(transposed(reading), reading);
    gramian = sum(std::move(gramian), square, weight * time);
    weighted = sum(std::move(weighted), square, weight * time * place * time);
  }
  const Matrix& wanted = is_time_weighted ? weighted : gramian;
  Matrix increment = flow(scaled(generator, time));
  StepCost cost;
  for (int round = 0; round < doublings; ++round, time *= 2) {
    cost.first_half = wanted.back().back();
    const Matrix map = shifted(increment, 1);
    const auto moved = [&](const Matrix& form) { return product(transposed(map), product(form, map)); };
    if (is_time_weighted) weighted = sum(moved(sum(weighted, gramian, time)), weighted);
    gramian = sum(moved(gramian), gramian);
    increment = followed_by(increment, increment);
  }
  cost.whole = wanted.back().back();
  return cost;
}

}  // namespace couplet::runtime
