#pragma once

#include <vector>

#include "runtime/core/diagnostic.h"
#include "runtime/nonlinear/newton.h"

namespace couplet::runtime {

/// Gives all unknowns, and the implicit rates, values that satisfy the model and its initial conditions.
///
/// Needs:    the start values and the time in the data.
/// Promises: every initial condition holds. Where they are too few, fallback states keep their guess, with a warning.
///           A contradiction so small that it may be rounding is returned among the warnings.
/// Fails:    by `RunFailure`, on conditions that contradict each other or a block for which no solution is found.
/// Cost:     linear for states that are given outright; otherwise a matching, and sparse Newton steps block by block.
[[nodiscard]] std::vector<RunDiagnostic> initialize(const Model& model, RunData& data, Tolerance tolerance);

/// At the end of a run: throws such a contradiction, if the whole motion has proved to be about as small as it is.
void require_negligible(const RunDiagnostic& contradiction, const Model& model, const RunData& data);

/// Makes the conditions hold at a consistent point of a run, and keeps as many of the `states` as can stay, the first
/// ones first. Held values stay. Fails like `initialize`.
void move_states(const Model& model, RunData& data, Tolerance tolerance, std::span<const Equality> conditions,
                 std::span<const Slot> states);

}  // namespace couplet::runtime
