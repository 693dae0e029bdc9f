#include "runtime/initial/nearest_solution.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "runtime/model/calls.h"

namespace couplet::runtime {
namespace {

/// With more unknowns, a few starts cover too little to be worth their time.
constexpr std::size_t most_unknowns = 24;
/// The starts grow with the square of the unknowns. For a loop with two unknown angles, about one start in five finds a
/// given assembly without a needless turn.
constexpr std::size_t starts_for_one_unknown = 6;
constexpr std::size_t most_starts = 96;
/// Operations in calls, about 5 ms. Far from a solution, each start may take hundreds of evaluations.
constexpr std::size_t most_operations = 2'000'000;
/// An unknown without a guess starts within this many nominal values, which lets an angle point anywhere.
constexpr double free_reach = std::numbers::pi;
/// Distances from the guesses that differ by less than this share belong to one solution, or to two that are equally
/// good.
constexpr double same_miss = 1e-3;

/// Evenly spread from -1 to 1.
double offset_at(std::size_t index) {
  const double pattern = pattern_at(index, 0);
  return 2 * pattern - std::copysign(1.0, pattern);
}

}  // namespace

void seek_nearest_solution(const Schedule& live, CrossingResults& crossings, RunData& data, Newton& newton,
                           const std::vector<double>& start, const std::vector<bool>& guessed,
                           const std::function<double()>& miss) {
  const std::span<const Newton::Unknown> unknowns = newton.unknowns();
  const std::size_t count = unknowns.size();
  if (count == 0 || count > most_unknowns) return;
  double least_miss = miss();
  if (least_miss == 0 || (crossings.empty() && newton.is_linear())) return;

  std::vector<double>& values = data.values;
  const auto travel = [&] {
    double sum = 0;
    for (const auto [slot, nominal, integral] : unknowns) sum += std::abs(values[slot] - start[slot]) / nominal;
    return sum;
  };
  const std::vector<double> first = values;
  std::vector<double> best = values;
  double least_travel = travel();
  const std::size_t last_operation = operations_done() + most_operations;
  for (std::size_t attempt = 0; attempt < std::min(starts_for_one_unknown * count * count, most_starts); ++attempt) {
    if (operations_done() > last_operation) break;
    for (std::size_t k = 0; k < count; ++k) {
      const auto [slot, nominal, integral] = unknowns[k];
      const double reach = std::max(std::abs(first[slot] - start[slot]), guessed[k] ? 0 : free_reach * nominal);
      // Each second start is opposite to the one before.
      values[slot] = start[slot] + (attempt % 2 == 0 ? reach : -reach) * offset_at(attempt / 2 * count + k);
    }
    live.evaluate(values.data());
    crossings.save(values);
    if (!newton.refine()) continue;
    live.evaluate(values.data());
    if (!crossings.changed(values).empty()) continue;
    // Of equally good solutions, that without needless turns of an angle is the better.
    const double found = miss();
    const bool is_tie = std::abs(found - least_miss) <= same_miss * least_miss;
    if (!(is_tie ? travel() < (1 - same_miss) * least_travel : found < least_miss)) continue;
    best = values;
    least_miss = found;
    least_travel = travel();
  }
  values = best;
}

}  // namespace couplet::runtime
