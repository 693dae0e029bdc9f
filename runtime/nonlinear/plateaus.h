#pragma once

#include "runtime/nonlinear/newton.h"

namespace couplet::runtime {

/// Moves the unknowns of `newton` towards a solution where no slope leads to one: off the flat part of a limiter, a
/// dead zone or a table, and over a hump. The zero crossings follow the unknowns all the way.
///
/// Newton's steps go as far as the linearization holds, so they pass one corner after another. Where the Jacobian is
/// singular, the lines along which nothing changes are searched for the nearest place at which the residuals shrink.
///
/// Promises: only a start for Newton's method. Returns whether it has moved.
/// Cost:     a dense factorization a step, so a large system is left as it is.
bool cross_plateaus(const Newton& newton, RunData& data);

}  // namespace couplet::runtime
