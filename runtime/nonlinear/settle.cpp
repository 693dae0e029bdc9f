#include "runtime/nonlinear/settle.h"

#include <algorithm>
#include <cmath>
#include <iterator>

namespace couplet::runtime {
namespace {

Settling iterate(const Schedule& live, CrossingResults& switches, std::vector<double>& values, Newton& newton,
                 int all_rounds) {
  constexpr int joint_rounds = 12;
  Settling result;
  for (int round = 0; round < all_rounds; ++round) {
    switches.save(values);
    // Noise alone may be what drives a switch to and fro.
    if (round >= joint_rounds) newton.expect_singular();
    result.solved = newton.search();
    live.evaluate(values.data());
    result.restless = switches.changed(values);
    if (result.restless.empty()) return result;
    if (round >= joint_rounds) {
      const double first = values[result.restless.front()];
      switches.restore(values);
      values[result.restless.front()] = first;
    }
  }
  const std::vector<double> before = values;
  result.solved = newton.search();
  result.leaps = std::ranges::any_of(newton.unknowns(), [&](const Newton::Unknown& unknown) {
    const double value = values[unknown.slot];
    return std::abs(value - before[unknown.slot]) > 1e-6 * (std::abs(value) + unknown.nominal);
  });
  return result;
}

bool try_other_branches(const Schedule& live, CrossingResults& switches, std::vector<double>& values, Newton& newton) {
  constexpr std::size_t most_tries = 200;
  std::vector<Slot> choices;
  std::ranges::copy_if(switches.slots(), std::back_inserter(choices),
                       [&](Slot slot) { return newton.reads(slot) && (values[slot] == 0 || values[slot] == 1); });
  const std::vector<double> start = values;
  std::size_t tries = 0;
  // Each pair of choices, where a distance of 0 flips only one.
  for (std::size_t distance = 0; distance < choices.size(); ++distance) {
    for (std::size_t first = 0; first + distance < choices.size() && ++tries <= most_tries; ++first) {
      for (const Slot slot : {choices[first], choices[first + distance]}) values[slot] = 1 - start[slot];
      if (newton.refine()) {
        const Settling settling = iterate(live, switches, values, newton, 4);
        if (settling.solved && settling.restless.empty()) return true;
      }
      std::ranges::copy(start, values.begin());
    }
  }
  return false;
}

}  // namespace

Settling settle(const Schedule& live, CrossingResults& switches, RunData& data, Newton& newton) {
  std::vector<double>& values = data.values;
  live.evaluate(values.data());
  if (newton.unknowns().empty()) return {true};
  Settling result = iterate(live, switches, values, newton, 200);
  if (result.solved && !result.leaps) return result;
  if (try_other_branches(live, switches, values, newton)) return {true};
  // The tries have overwritten what `newton` knows of its failure.
  if (!result.solved && !switches.empty()) newton.search();
  return result;
}

}  // namespace couplet::runtime
