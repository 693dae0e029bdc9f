#pragma once

#include <cstdint>
#include <vector>

#include "runtime/core/residuals.h"

namespace couplet::runtime {

/// The positions of the initial conditions, and after them of the fallback states, with those last that add nothing to
/// the constraints and to those before them, to first order at the run's point. Which variable occurs where cannot
/// always tell, as in a loop of capacitors or at a dead point. The work is dense, so the result is empty for a large
/// model.
[[nodiscard]] std::vector<std::uint32_t> independent_conditions_first(const Model& model, RunData& data);

}  // namespace couplet::runtime
