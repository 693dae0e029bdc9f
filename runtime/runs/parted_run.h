#pragma once

#include <memory>

#include "runtime/parts/partition.h"
#include "runtime/runs/recorded_run.h"

namespace couplet::runtime {

/// Runs each bundle of a partition with steps and events of its own, and reports them as one run.
///
/// They take turns to cross a stretch of time, whose rows and notes are then merged. The first bundle goes first, since
/// it may end the run. The earliest failure counts, and what others have found beyond it is dropped. The stretches
/// depend on counts alone, and are short enough for the memory not to grow with the run.
///
/// The partition must be for the recording's columns, and outlive the run. Several runs may share it.
[[nodiscard]] std::unique_ptr<RecordedRun> start_parted_run(const RunContext& context, Partition& partition);

}  // namespace couplet::runtime
