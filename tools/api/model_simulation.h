#pragma once

#include "include/couplet/model.h"
#include "tools/api/model_handle.h"

namespace couplet {

/// Simulates the model. If that throws, `result` has the rows so far.
void simulate_into(Result& result, ModelHandle& handle, const Settings& asked);

}  // namespace couplet
