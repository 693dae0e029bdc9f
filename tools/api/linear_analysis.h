#pragma once

#include "include/couplet/linear_model.h"
#include "include/couplet/settings.h"
#include "tools/api/model_handle.h"

namespace couplet {

/// Linearizes the model. A setting that is empty takes its value from the analysis, if the handle is for one.
[[nodiscard]] LinearModel find_linear_model(ModelHandle& handle, LinearSettings asked);

/// Whether that would be at a steady state.
[[nodiscard]] bool is_at_rest(ModelHandle& handle, const LinearSettings& asked);

}  // namespace couplet
