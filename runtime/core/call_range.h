#pragma once

#include <cstdint>
#include <span>

#include "runtime/core/range_arithmetic.h"
#include "runtime/model/routine.h"

namespace couplet::runtime {

/// A recursion that converges, and one in C, are taken to be smooth in their arguments.
[[nodiscard]] bool counts_as_smooth(const Routine& routine);

/// Encloses one result of a routine.
///
/// This is range arithmetic on its steps, with each comparison held as it is at the start of the interval. What comes
/// after the first change is left to the event there. If a comparison may change and change back, anything may be
/// hidden.
[[nodiscard]] SampledRange apply_routine(std::span<const double> table, std::span<const SampledRange> inputs,
                                         std::uint32_t result, bool is_anchored);

}  // namespace couplet::runtime
