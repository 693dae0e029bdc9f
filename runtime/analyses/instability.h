#pragma once

#include <complex>
#include <cstddef>
#include <optional>
#include <vector>

#include "runtime/model/model.h"

namespace couplet::runtime {

/// Past this many states or sampled values, the poles would take far longer than the steady state.
inline constexpr std::size_t most_states_for_stability = 200;

/// What the search for a steady state has found out about the poles that its Jacobian puts at 0.
struct SlowPoles {
  std::size_t count = 0;
  std::vector<std::complex<double>> values;  ///< From secants; empty if all are truly 0.
};

/// The rate, in 1/s, at which a small disturbance of a steady state grows. Empty if none does, or if the poles cannot
/// tell: at a corner, or without a linear model.
///
/// Cost: cubic in the states.
[[nodiscard]] std::optional<double> growth_rate(const Model& model, std::vector<double> point, const SlowPoles& slow);

}  // namespace couplet::runtime
