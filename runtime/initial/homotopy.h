#pragma once

#include <vector>

#include "runtime/core/diagnostic.h"
#include "runtime/nonlinear/newton.h"

namespace couplet::runtime {

/// Like `initialize`, but if the model states a homotopy, its simplified equations are solved first, and that solution
/// is followed to the actual ones. Where the path cannot be followed, the search begins at the guesses.
[[nodiscard]] std::vector<RunDiagnostic> initialize_by_homotopy(const Model& model, RunData& data, Tolerance tolerance);

}  // namespace couplet::runtime
