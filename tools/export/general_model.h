#pragma once

#include "compiler/driver/tunable_model.h"
#include "tools/api/model_handle.h"

namespace couplet::exchange {

/// A compilation that serves as many values of the parameters as it can, since an FMU cannot compile again.
/// A parameter that is 0 is fixed at 0 only where the model would otherwise get other states, or no longer start as it
/// does. Throws as `ModelHandle` does, if the model does not compile or start.
[[nodiscard]] TunableModel compile_general(ModelHandle& handle, const FlatModel& flat,
                                           const runtime::RunSettings& settings);

}  // namespace couplet::exchange
