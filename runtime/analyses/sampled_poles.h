#pragma once

#include <complex>
#include <vector>

#include "runtime/model/model.h"

namespace couplet::runtime {

/// The poles of a model with periodic clocks, at a steady state: log(z) / T for each eigenvalue z of the linear map
/// over T, the clocks' common period. A real part that is only rounding is 0.
///
/// Fails: by an empty result at a corner, or if the clocks have no short common period; by `NoLinearModel` or
///        `RunFailure` past `most_states_for_stability`, or if there are no derivatives.
/// Cost:  cubic in the states and sampled values, for each tick in the period.
[[nodiscard]] std::vector<std::complex<double>> sampled_poles(const Model& model, std::vector<double> point);

}  // namespace couplet::runtime
