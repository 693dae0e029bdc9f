#pragma once

#include "include/couplet/linear_model.h"
#include "include/couplet/settings.h"
#include "tools/api/model_handle.h"

namespace couplet {

/// What the settings leave empty comes from a `LinearAnalysis`, or has its default.
[[nodiscard]] LinearModel find_linear_model(ModelHandle& handle, LinearSettings asked);

}  // namespace couplet
