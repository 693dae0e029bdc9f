#pragma once

#include "runtime/methods/method.h"

namespace couplet::runtime {

/// Completes a consistent point with the rates of all unknowns, and returns a first step, of at most `longest`, that
/// should pass the error test.
///
/// A short trial move gives the second derivatives, from which follow the step and the changes to expect, and the rates
/// of the algebraic unknowns, without which IDA would creep away from the start.
[[nodiscard]] double prepare_first_step(const Integrand& on, double longest);

}  // namespace couplet::runtime
