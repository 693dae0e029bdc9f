#pragma once

#include "runtime/serialize/serialized_model.h"

namespace couplet::fmu {

/// The model that `couplet export` has linked with this runtime, with the code of its kernels filled in.
const runtime::SerializedModel& linked_model();

}  // namespace couplet::fmu
