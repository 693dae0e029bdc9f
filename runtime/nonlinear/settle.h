#pragma once

#include <functional>
#include <vector>

#include "runtime/nonlinear/newton.h"

namespace couplet::runtime {

struct Settling {
  bool solved = false;
  std::vector<Slot> unsettled;  ///< Crossings that would still change.
  bool leaps = false;           ///< The unknowns would change with them, and by more than rounding.
};

/// Sets the switches from their inputs, and evaluates what reads them.
using UpdateCrossings = std::function<void()>;

/// Finds switch results and unknowns that agree with each other: solves with the switches held, calls `update`, and
/// repeats. If that goes round in a circle, only the first switch may change in each round (Murty's rule), which
/// ends for any network of monotone ideal elements. If that fails too, as on the flat part of a limiter, it begins anew
/// from where `cross_plateaus` leads. `switches` are those that `update` sets.
[[nodiscard]] Settling settle(const UpdateCrossings& update, CrossingResults& crossings, RunData& data, Newton& newton);
/// The same without a new beginning.
[[nodiscard]] Settling settle_on_the_spot(const UpdateCrossings& update, CrossingResults& crossings, RunData& data,
                                          Newton& newton);

}  // namespace couplet::runtime
