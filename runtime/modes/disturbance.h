#pragma once

#include <cmath>
#include <span>
#include <vector>

#include "runtime/modes/mode.h"

namespace couplet::runtime {

/// The change of a node when the states move by up to given amplitudes: a linear part, and a bound on the rest.
struct Disturbance {
  double linear = 0;
  double remainder = 0;  ///< Infinite if a function's argument moves too far for a bound, or if a kink is near.

  [[nodiscard]] double size() const { return std::abs(linear) + remainder; }
};

/// Finds it for each node that has a recurrence. It holds along the series in `table`, for arguments from 0 to `end`.
void bound_disturbances(const Mode& mode, const double* table, std::size_t degree, double end,
                        std::span<const double> amplitudes, std::vector<Disturbance>& result);

/// The same for a sum, from those of its terms.
[[nodiscard]] Disturbance disturbance_of(const Mode& mode, const Mode::Sum& sum, std::span<const Disturbance> nodes);

}  // namespace couplet::runtime
