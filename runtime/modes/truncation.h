#pragma once

#include <cmath>
#include <vector>

#include "runtime/modes/mode.h"

namespace couplet::runtime {

/// For each node that has a recurrence, bounds the truncation error of its series in `table`, for arguments from 0 to
/// `end`. It takes the states' polynomials as exact. Small last terms would prove nothing, since a product may begin at
/// a high power.
void bound_truncation(const Mode& mode, const double* table, std::size_t degree, double end,
                      std::vector<double>& tails);

/// The same bound for a sum, from those of its terms.
[[nodiscard]] inline double truncation_of(const Mode& mode, const Mode::Sum& sum, const std::vector<double>& tails) {
  double tail = 0;
  for (auto k = sum.states_end; k < sum.moving_end; ++k)
    tail += std::abs(mode.terms[k].factor) * tails[mode.terms[k].node];
  return tail;
}

}  // namespace couplet::runtime
