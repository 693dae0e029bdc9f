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

struct Initialization {
  std::vector<RunDiagnostic> warnings;
  bool has_iterated = false;  ///< If not, the guesses have played no part in the search.
};
class InitializationSystem;
/// For several solutions of one system. Its fallback states keep the values that it was made with.
[[nodiscard]] Initialization initialize(const InitializationSystem& system, RunData& data, Tolerance tolerance);

/// For a contradiction that `initialize` has returned as a warning. At the end of the run, it throws that as a failure
/// if the model's variables have proved too small for it to be rounding.
void require_negligible(const RunDiagnostic& contradiction, const Model& model, const RunData& data);

/// Carries out `reinit`s at a consistent point of a run: makes the conditions hold, and keeps as many of the `states`
/// as it can, the first ones first. Discrete values stay. Returns the states that it has kept. Fails like `initialize`.
std::vector<Slot> move_states(const Model& model, RunData& data, Tolerance tolerance,
                              std::span<const Equality> conditions, std::span<const Slot> states);

}  // namespace couplet::runtime
