#pragma once

#include <optional>
#include <span>

#include "runtime/core/diagnostic.h"
#include "runtime/core/run.h"
#include "runtime/runs/continuation.h"

namespace couplet::runtime {

struct RunReport {
  std::optional<RunDiagnostic> failure;
  std::optional<std::uint32_t> terminating_branch;
  bool interrupted = false;
  double time = 0;        ///< How far the run came.
  double tightening = 1;  ///< The factor on the tolerances that a check has found to be needed.
  RunStatistics statistics;
  std::shared_ptr<const Checkpoint> checkpoint;  ///< Of the end, if that is to be saved and the run has finished.
};

/// Initializes the model and integrates it, locating every event. Any number of threads may run one model at once.
///
/// With stated tolerances, output points are reported as they are reached, and warnings and events as they arise. A
/// checked run is compared with a looser one, and both are tightened until they agree; only then is it reported, with a
/// warning if they never do. If it is interrupted, the output points that have been checked so far are reported. The
/// listener's `event` may be empty.
[[nodiscard]] RunReport simulate(const Model& model, const RunSettings& settings, std::span<const Output> columns,
                                 const RunObserver& observer, const Listener& listener,
                                 const Continuation& continuation = {});

}  // namespace couplet::runtime
