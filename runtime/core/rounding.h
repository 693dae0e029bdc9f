#pragma once

#include <span>
#include <vector>

#include "runtime/core/run_data.h"

namespace couplet::runtime {

/// The error that each row of the schedule adds by its own rounding, at the given values: a running error analysis of
/// its tape, since terms that cancel inside a row do not show in its partials.
[[nodiscard]] std::vector<double> rounding_of_rows(const Program& program, const Schedule& schedule,
                                                   const std::vector<double>& values,
                                                   const SideThread& side_thread = {});

/// Like `propagate_changes`, but each row adds its `rounding` with the signs of a pattern. Bounds would grow
/// exponentially along a chain of rotations, where the true errors do not.
void propagate_rounding(const Program& program, const Schedule& schedule, const double* partials,
                        std::span<const double> rounding, int pattern, double* errors,
                        const SideThread& side_thread = {});

/// Like `propagate_bounds`, but each row adds its own rounding at these values.
void propagate_rounding_bounds(const Program& program, const Schedule& schedule, const std::vector<double>& values,
                               const double* partials, double* bounds);

}  // namespace couplet::runtime
