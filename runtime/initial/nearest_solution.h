#pragma once

#include <functional>
#include <vector>

#include "runtime/nonlinear/newton.h"

namespace couplet::runtime {

/// Newton's method need not find the solution nearest to the guesses, least of all if only some unknowns have one, as
/// the elbow of a linkage may. So this solves again from places around the start, and keeps the best solution.
///
/// Needs:    a solution in the data; the `start` that led to it, and which of the unknowns are `guessed`; and a `miss`
///           that says how far the solution now in the data is from the guesses. `crossings` are those of `live`.
/// Promises: a solution that is no further from the guesses, and the same one in every run.
/// Cost:     some dozens of solutions for a small nonlinear system. A large one is left as it is.
void seek_nearest_solution(const Schedule& live, CrossingResults& crossings, RunData& data, Newton& newton,
                           const std::vector<double>& start, const std::vector<bool>& guessed,
                           const std::function<double()>& miss);

}  // namespace couplet::runtime
