#pragma once

#include <functional>
#include <vector>

#include "runtime/nonlinear/newton.h"

namespace couplet::runtime {

struct Settling {
  bool solved = false;
  std::vector<Slot> unsettled;  ///< The results of the zero crossings that would still change.
  bool leaps = false;           ///< The unknowns would jump with them, by more than rounding.
};

/// Sets the zero crossings from their inputs, and evaluates what reads them.
using UpdateCrossings = std::function<void()>;

/// Finds results of zero crossings and unknowns that agree with each other: it solves with the results held, calls
/// `update`, and repeats. If that cycles, only the first result may change in each round (Murty's rule), which ends for
/// any network of monotone ideal elements. If that fails too, as on the flat part of a limiter, it starts again from
/// where `cross_plateaus` leads. `crossings` are those that `update` sets.
[[nodiscard]] Settling settle(const UpdateCrossings& update, CrossingResults& crossings, RunData& data, Newton& newton);
/// The same without `cross_plateaus`.
[[nodiscard]] Settling settle_on_the_spot(const UpdateCrossings& update, CrossingResults& crossings, RunData& data,
                                          Newton& newton);

/// For zero crossings that `settle` has left `unsettled` because the solution has ended at a corner, as that of a
/// comparator with positive feedback does at its threshold. Looks for solutions on the other side of each of the
/// `others`, and moves there if they are all one and the same, far from here. Returns whether it has.
bool snap_over(const UpdateCrossings& update, CrossingResults& crossings, std::span<const Slot> others, RunData& data,
               Newton& newton);

}  // namespace couplet::runtime
