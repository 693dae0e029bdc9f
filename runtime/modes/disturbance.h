#pragma once

#include <cmath>
#include <span>
#include <vector>

#include "runtime/modes/mode.h"

namespace couplet::runtime {

/// How a node answers when the states are moved by up to some amplitudes: in proportion, and by a remainder.
struct Disturbance {
  double linear = 0;
  double remainder = 0;  ///< A bound; infinite if a function's argument moves too far for one, or a kink is near.

  [[nodiscard]] double size() const { return std::abs(linear) + remainder; }
};

/// For each node that has a recurrence, along the series in `table` up to the fraction `end` of its unit.
void bound_disturbances(const Mode& mode, const double* table, std::size_t degree, double end,
                        std::span<const double> amplitudes, std::vector<Disturbance>& result);

/// Of the moving terms of a sum.
[[nodiscard]] Disturbance disturbance_of(const Mode& mode, const Mode::Sum& sum, std::span<const Disturbance> nodes);

}  // namespace couplet::runtime
