#pragma once

#include <map>
#include <vector>

#include "runtime/model/model.h"

namespace couplet::runtime {

/// What a steady state must meet besides standing still, and what may give way.
struct SteadyConditions {
  struct Held {
    Slot slot;
    Slot target;  ///< A discrete value that nothing else reads, for the search to keep `value` in.
    double value;
  };
  std::vector<Held> held;
  std::vector<Slot> freed;    ///< As many discrete values, which only the search changes. 1 is a large change.
  std::vector<Slot> movable;  ///< Ascending: unknowns that may change at a constant rate, if they are states.
};

/// A way for states to move together that changes nothing else, as the angles along a shaft do.
struct Motion {
  Slot leader;                    ///< It has a share of 1, and none in any other motion.
  double speed;                   ///< The leader's rate at the point.
  std::map<Slot, double> shares;  ///< Of that rate, for each state that takes part.
};

/// The motions of the movable states that change no rate, no sampled value and no held one, to first order at a
/// consistent point. None past `most_linear_states`.
///
/// Cost: a table of derivatives, and its null space.
[[nodiscard]] std::vector<Motion> find_motions(const Model& model, std::vector<double> point,
                                               const SteadyConditions& conditions);

/// Whether the states can go on at the rates of this solution for 1e8 units, with no change of those values and no
/// event. A slope of 0 alone does not show that: a pendulum has one where it is level, and a servo while it saturates.
[[nodiscard]] bool motion_lasts(const Model& model, std::vector<double> point, const SteadyConditions& conditions);

}  // namespace couplet::runtime
