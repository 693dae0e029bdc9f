#pragma once

#include <optional>

#include "include/couplet/fit.h"
#include "tools/api/model_handle.h"

namespace couplet::fitting {

/// The fit that the handle's analysis asks for, which must be a calibration. It reads the data, and fails like the
/// handle. `start` and `stop` overrule the analysis's.
[[nodiscard]] FitSettings calibration_settings(ModelHandle& handle, std::optional<double> start,
                                               std::optional<double> stop);

}  // namespace couplet::fitting
