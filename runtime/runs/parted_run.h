#pragma once

#include <memory>

#include "runtime/parts/partition.h"
#include "runtime/runs/recorded_run.h"

namespace couplet::runtime {

/// Runs each bundle of a partition with steps and events of its own, and reports them as one run.
///
/// The run goes in *rounds*. In each, the bundles take turns to cross one interval of time, and then their output
/// points and notes are merged. The first bundle goes first, since it may end the run. The earliest failure counts, and
/// what others have found beyond it is dropped. The lengths of the rounds depend on counts and not on the clock, and
/// keep the memory bounded.
///
/// The partition must be for the recording's columns, and outlive the run. Several runs may share it.
[[nodiscard]] std::unique_ptr<RecordedRun> start_parted_run(const RunContext& context, Partition& partition);

}  // namespace couplet::runtime
