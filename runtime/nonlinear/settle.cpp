#include "runtime/nonlinear/settle.h"

#include <algorithm>
#include <cmath>

#include "runtime/nonlinear/plateaus.h"

namespace couplet::runtime {
namespace {

constexpr int most_rounds = 200;
/// After `cross_plateaus`, only zero crossings that are on their thresholds can still change.
constexpr int rounds_near_solution = 4;
/// For this many rounds all zero crossings may change at once, which is fast. After that Murty's rule ends any cycle.
constexpr int joint_rounds = 12;
/// An unknown that changes by less than this fraction with a zero crossing is continuous across it.
constexpr double least_leap = 1e-6;

bool leaps(const Newton& newton, const std::vector<double>& from, const std::vector<double>& to) {
  return std::ranges::any_of(newton.unknowns(), [&](const Newton::Unknown& unknown) {
    const double value = to[unknown.slot];
    return std::abs(value - from[unknown.slot]) > least_leap * (std::abs(value) + unknown.nominal);
  });
}

Settling iterate(const UpdateCrossings& update, CrossingResults& crossings, std::vector<double>& values, Newton& newton,
                 int all_rounds) {
  Settling result;
  for (int round = 0; round < all_rounds; ++round) {
    crossings.save(values);
    // Noise alone may be what drives a zero crossing to and fro.
    if (round >= joint_rounds) newton.expect_singular();
    result.solved = newton.search();
    update();
    result.unsettled = crossings.changed(values);
    if (result.unsettled.empty()) return result;
    if (round >= joint_rounds) {
      const double first = values[result.unsettled.front()];
      crossings.restore(values);
      values[result.unsettled.front()] = first;
    }
  }
  const std::vector<double> before = values;
  result.solved = newton.search();
  result.leaps = leaps(newton, before, values);
  return result;
}

}  // namespace

Settling settle_on_the_spot(const UpdateCrossings& update, CrossingResults& crossings, RunData& data, Newton& newton) {
  return iterate(update, crossings, data.values, newton, most_rounds);
}

Settling settle(const UpdateCrossings& update, CrossingResults& crossings, RunData& data, Newton& newton) {
  std::vector<double>& values = data.values;
  update();
  if (newton.unknowns().empty()) return {true};
  Settling result = iterate(update, crossings, values, newton, most_rounds);
  if (result.solved && !result.leaps) return result;
  const std::vector<double> stuck = values;
  const bool has_moved = cross_plateaus(newton, data);
  if (has_moved) {
    update();
    Settling second = iterate(update, crossings, values, newton, rounds_near_solution);
    if (second.solved && !second.leaps) return second;
  }
  std::ranges::copy(stuck, values.begin());
  // The second try has overwritten what `newton` knows of its failure.
  if (has_moved && !result.solved) newton.search();
  return result;
}

bool snap_over(const UpdateCrossings& update, CrossingResults& crossings, std::span<const Slot> others, RunData& data,
               Newton& newton) {
  std::vector<double>& values = data.values;
  const std::vector<double> stuck = values;
  std::vector<double> found;
  bool is_clear = true;
  // The cycle goes through the end of the old branch and through the unstable one that joins it there.
  for (const bool is_advanced : {false, true}) {
    for (const Slot other : others) {
      std::ranges::copy(stuck, values.begin());
      if (is_advanced && newton.search()) update();
      values[other] = 1 - stuck[other];
      const Settling trial = iterate(update, crossings, values, newton, rounds_near_solution);
      if (!trial.solved || !trial.unsettled.empty()) continue;
      is_clear &=
          !newton.is_singular() && leaps(newton, stuck, values) && (found.empty() || !leaps(newton, found, values));
      found = values;
    }
  }
  const bool snaps = is_clear && !found.empty();
  std::ranges::copy(snaps ? found : stuck, values.begin());
  return snaps;
}

}  // namespace couplet::runtime
