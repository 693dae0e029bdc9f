#pragma once

#include "runtime/methods/method.h"

namespace couplet::runtime {

/// Completes a consistent point with the rates of all unknowns, and returns a first step, of at most `longest`, that
/// should pass the error test.
///
/// A short trial step gives the second derivatives. From them follow the length of the first step and the change to
/// expect in each unknown. It also gives the rates of the algebraic unknowns, without which IDA's first steps would be
/// tiny.
[[nodiscard]] double prepare_first_step(const Integrand& on, double longest);

}  // namespace couplet::runtime
