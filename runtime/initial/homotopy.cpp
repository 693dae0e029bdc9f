#include "runtime/initial/homotopy.h"

#include <algorithm>
#include <optional>

#include "runtime/initial/initialization_system.h"
#include "runtime/initial/initialize.h"

namespace couplet::runtime {
namespace {

/// A longer stride might land on another branch. One that fails is halved, down to the shortest.
constexpr double longest_stride = 0.25;
constexpr double shortest_stride = 1.0 / 32;

}  // namespace

std::vector<RunDiagnostic> initialize_by_homotopy(const Model& model, RunData& data, Tolerance tolerance) {
  if (model.homotopy.empty()) return initialize(model, data, tolerance);
  const InitializationSystem system(model, model.initial_conditions, model.fallback_states, data.values);
  const std::vector<double> guesses = data.values;
  const auto solve_at = [&](double weight) -> std::optional<Initialization> {
    const std::vector<double> before = data.values;
    for (const Slot slot : model.homotopy) data.values[slot] = weight;
    try {
      return initialize(system, data, tolerance);
    } catch (const RunFailure&) {
      data.values = before;
      return std::nullopt;
    }
  };
  double weight = 1;
  std::optional<Initialization> found = solve_at(weight);
  double stride = found && found->has_iterated ? longest_stride : 0;
  while (stride >= shortest_stride) {
    const double next = std::max(weight - stride, 0.0);
    found = solve_at(next);
    if (found && next == 0) return std::move(found->warnings);
    if (found) weight = next;
    stride = found ? std::min(2 * stride, longest_stride) : stride / 2;
  }
  data.values = guesses;
  return initialize(system, data, tolerance).warnings;
}

}  // namespace couplet::runtime
