#pragma once

#include "runtime/model/model.h"

namespace couplet::runtime {

/// Whether the scheduled rows are linear in the unknowns, with coefficients that hold for a whole run. What has died
/// away in such a model cannot grow again.
[[nodiscard]] bool has_constant_jacobian(const Model& model, const Schedule& schedule);

}  // namespace couplet::runtime
