#pragma once

#include <cstdint>
#include <vector>

#include "runtime/core/residuals.h"

namespace couplet::runtime {

/// Orders the initial conditions, and after them the fallback states, by a numerical test of rank at the run's point.
/// Those come last whose gradient depends on the gradients of the constraints and of the conditions before them. The
/// incidence alone cannot show that, as in a loop of capacitors or at the dead point of a linkage. Returns their
/// numbers in that order, or nothing for a model that is too large for dense algebra.
[[nodiscard]] std::vector<std::uint32_t> independent_conditions_first(const Model& model, RunData& data);

}  // namespace couplet::runtime
