#pragma once

#include "runtime/control/state_space.h"

namespace couplet::runtime {

struct StepCost {
  double whole = 0;
  double first_half = 0;
};

/// The integral of the squared output of a continuous system with one input and one output, after a step of 1.
///
/// Promises: exact but for rounding, however stiff the system is.
/// Cost:     cubic in the states, for each factor of 2 between the duration and the fastest time constant.
[[nodiscard]] StepCost step_cost(const StateSpace& system, double duration, bool is_time_weighted);

}  // namespace couplet::runtime
