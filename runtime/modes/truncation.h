#pragma once

#include <cmath>
#include <vector>

#include "runtime/modes/mode.h"

namespace couplet::runtime {

/// Bounds, for each node that has a recurrence, what its series in `table` leaves out up to the fraction `end` of its
/// unit, if the states are their polynomials. Small terms prove nothing of that: a product may begin at a high power.
void bound_truncation(const Mode& mode, const double* table, std::size_t degree, double end,
                      std::vector<double>& tails);

/// Of a sum.
[[nodiscard]] inline double truncation_of(const Mode& mode, const Mode::Sum& sum, const std::vector<double>& tails) {
  double tail = 0;
  for (auto k = sum.states_end; k < sum.moving_end; ++k)
    tail += std::abs(mode.terms[k].factor) * tails[mode.terms[k].node];
  return tail;
}

}  // namespace couplet::runtime
