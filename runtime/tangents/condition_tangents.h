#pragma once

#include <span>

#include "runtime/tangents/tangents.h"

namespace couplet::runtime {

/// Carries the tangents through an initialization or a `reinit`: finds the changes of all unknowns, and of the
/// `discretes`, with which the constraints and the conditions still hold. The `kept` slots keep their changes.
///
/// Needs: the run's point at the solution.
/// Fails: by `Refusal`, if redundant conditions come to disagree.
void solve_conditions(Tangents& tangents, std::span<const Equality> conditions, std::span<const Slot> kept,
                      std::span<const Slot> discretes);

/// Solves a system that may have dependent rows and columns, in place. It has no fewer rows than columns. False if the
/// rows contradict each other by more than rounding, for which `noise` has a bound in each row or is empty.
[[nodiscard]] bool solve_if_consistent(const SparseMatrix& matrix, std::span<double> vector,
                                       std::span<const double> noise = {});

}  // namespace couplet::runtime
