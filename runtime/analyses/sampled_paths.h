#pragma once

#include <span>
#include <vector>

#include "runtime/core/run.h"
#include "runtime/dae/tangent.h"

namespace couplet::runtime {

/// The signals between which a linear model is sought.
struct SignalEnds {
  std::vector<State> states;
  std::vector<Slot> inputs;
  std::vector<Slot> effects;
  std::vector<Slot> openings;           ///< Discrete values that cut a loop.
  std::vector<Slot> conditional_ticks;  ///< The `fired` of clocks that tick on a condition.
  std::vector<Slot> ignored_ticks;      ///< Crossings that are not to count as clocks.
};

struct DiscreteParts {
  /// Discrete values that sample a state or an input, and that an effect reads. The one nearest to the source is first.
  std::vector<Slot> sampled;
  /// Branches that a clock fires, and that set a state.
  std::vector<std::uint32_t> resetting;
  /// All discrete values that an effect reads between events.
  std::vector<Slot> read;
};

/// Finds the discrete parts that lie on a path between the signals.
///
/// It uses the incidence and not the derivatives, since a delay passes nothing on before its second tick, and a slope
/// of 0 now says nothing of later. Only at an opening do the derivatives count. A branch samples if it fires again and
/// again by the time alone: on `sample`, on a pulse, on a time that it moves on itself, or on a state that is a timer.
///
/// Needs: the partial derivatives of the rows at the openings.
/// Cost:  linear in the model, plus a matching of the implicit equations.
[[nodiscard]] DiscreteParts find_discrete_parts(const Model& model, const RunData& data, Dynamics& dynamics,
                                                const SignalEnds& ends);

/// The parts between the states and their rates that sample by a condition on the time, and not by a periodic clock.
/// They stop once the time is frozen. None if the model has no initial point.
[[nodiscard]] DiscreteParts find_unclocked_sampling(const Model& model, const RunSettings& settings);

}  // namespace couplet::runtime
