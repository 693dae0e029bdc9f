#pragma once

#include "runtime/dae/dynamics.h"
#include "runtime/integrate/error_weights.h"

namespace couplet::runtime {

/// Completes a consistent point with the rates of all unknowns, and returns a first step that should pass the error
/// test, between `shortest` and `longest`.
///
/// A short trial move gives the second derivatives, from which the step follows, and the rates of the algebraic
/// unknowns, without which IDA would creep away from the start.
[[nodiscard]] double prepare_first_step(const Model& model, RunData& data, Dynamics& dynamics,
                                        const ErrorWeights& weights, double shortest, double longest);

/// Moves on by a very short time from a point where an implicit unknown has an infinite slope, as `q` has in
/// `q * abs(q) = time`: there Newton's method fails however short the step. Returns false, and leaves the data
/// undefined, unless the states stay within their tolerance and the other unknowns make no jump.
[[nodiscard]] bool leave_singular_point(const Model& model, RunData& data, Dynamics& dynamics,
                                        const ErrorWeights& weights, double length);

}  // namespace couplet::runtime
