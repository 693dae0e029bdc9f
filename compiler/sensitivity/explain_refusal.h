#pragma once

#include <span>

#include "compiler/driver/explain_run.h"
#include "runtime/tangents/refusal.h"

namespace couplet {

/// Reports why a run has no sensitivities by these parameters, in the names and lines of the model.
void explain_refusal(const Provenance& provenance, std::span<const ParamId> parameters, const runtime::Refusal& refusal,
                     Diagnostics& diags);

}  // namespace couplet
