#pragma once

#include <span>
#include <vector>

#include "runtime/model/model.h"

namespace couplet::runtime {

/// A periodic `sample` or `clock`.
struct Clock {
  /// The number of the last tick. It is a zero crossing: the floor of a row that is constant before the first tick, and
  /// from then on passes its last input, a linear function of time.
  Slot count;
  Slot done;  ///< Discrete: the last tick that has been handled.
};

[[nodiscard]] std::vector<Clock> clocks_of(const Model& model);

/// All clocks together, and then each alone: an `elsewhen` fires only without the clock before it.
[[nodiscard]] std::vector<std::span<const Clock>> tick_cases(std::span<const Clock> clocks);

/// Sets `fired` for the branches that would fire at this point if these clocks ticked, and clears it for the others.
void fire_branches(const Model& model, std::span<const Clock> ticking, std::vector<double>& values);

/// The discrete values that some tick of the clocks assigns at this point, and the values of `pre` that they, the
/// rates or the `readings` read. The sampled parts are at rest if each of them equals its `next`.
[[nodiscard]] std::vector<Update> sampled_values(const Model& model, std::span<const Clock> clocks,
                                                 std::vector<double> point, std::span<const Slot> readings = {});

}  // namespace couplet::runtime
