#pragma once

#include "include/couplet/fit.h"
#include "tools/api/model_handle.h"

namespace couplet::fitting {

/// As the public `read_experiment`, for the variables and inputs of this flat model.
[[nodiscard]] Experiment read_experiment(ModelHandle& handle, const FlatModel& model, const ExperimentFiles& files);

}  // namespace couplet::fitting
