#pragma once

#include <memory>

#include "runtime/runs/recorded_run.h"

namespace couplet::runtime {

/// For a model with far more contacts than states, such as bodies that may each touch any other: a run that leaves out
/// the contacts which cannot close for now. Null for any other model, at no cost if it has few contacts.
///
/// It goes in *legs*. Each is a simulation of a submodel, which ends before the states leave the box of a `BroadPhase`.
/// So a step or an event costs only as much as the contacts that are near, and only the start of a leg looks at all
/// contacts.
[[nodiscard]] std::unique_ptr<RecordedRun> start_near_contacts_run(const RunContext& context);

}  // namespace couplet::runtime
