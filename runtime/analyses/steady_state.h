#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "runtime/analyses/instability.h"
#include "runtime/analyses/steady_motion.h"
#include "runtime/core/diagnostic.h"
#include "runtime/core/run.h"

namespace couplet::runtime {

struct SteadySearch {
  std::vector<double> values;  ///< Of all slots; empty if no steady state was found.
  /// If the steady state is one of a continuum, a state in which they differ.
  Slot free_state = no_slot;
  SlowPoles slow_poles;
  std::vector<RunDiagnostic::Variable> moving;  ///< The states that change at a constant rate, with that rate.
  bool is_reached = false;                      ///< The run came to it, rather than Newton's method alone.
  bool is_degenerate = false;  ///< Only the run has found it. It is not isolated, and its poles tell nothing.
  double duration = 0;         ///< The simulated time of the run.
  std::uint64_t steps = 0;

  // If none was found:
  std::vector<RunDiagnostic::Variable> unsettled;  ///< What changed most near the end, and by how much.
  double last_window = 0;                          ///< The time over which those changes were measured.
  std::optional<RunDiagnostic> failure;            ///< What ended the run.
};

/// Seeks a point at which all rates are 0, no event is due and no tick changes anything, by Newton's method from the
/// initial point and then from later and later points of a run. Only the model's clocks may read the time. Where
/// Newton's method finds no rest, it lets the movable states of the `conditions` change at constant rates.
///
/// Promises: where steady states form a continuum, as with a conserved mass, the one that the run comes to, if any.
///           With held values, which a run knows nothing of, one near the start.
///           The run lasts `duration` at most, or without one a number of steps that depends on the model's size.
/// Fails:    by `RunFailure` if the model has no initial point. `progress` gets the time after each step of the run,
///           and may throw.
[[nodiscard]] SteadySearch find_steady_state(const Model& model, const RunSettings& settings,
                                             const SteadyConditions& conditions, std::optional<double> duration,
                                             const Listener& listener,
                                             const std::function<void(double)>& progress = {});

}  // namespace couplet::runtime
