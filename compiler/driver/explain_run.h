#pragma once

#include "compiler/lower/lower.h"
#include "compiler/support/diagnostics.h"
#include "runtime/core/diagnostic.h"

namespace couplet {

/// The stages of one model, which lead from a slot back to the source.
struct Provenance {
  const FlatModel& flat;
  const ReducedSystem& reduced;
  const LoweredModel& lowered;
};

/// Reports a run's warning or failure in the names and lines of the model.
void explain_run(const Provenance& provenance, const runtime::RunDiagnostic& diagnostic, Diagnostics& diags);

}  // namespace couplet
