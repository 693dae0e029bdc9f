#pragma once

#include <memory>

#include "runtime/parts/partition.h"
#include "runtime/runs/recorded_run.h"
#include "runtime/runs/simulate.h"

namespace couplet::runtime {

/// A recorded simulation that keeps its failure, or how else it has ended, in a report.
class SingleRun {
 public:
  /// It starts at the first `advance_to`, in the thread that calls that. `partition` is null if the model is solved as
  /// one.
  SingleRun(const Model& model, Partition* partition, RunSettings settings, Recording recording, Listener listener,
            Continuation continuation = {});
  SingleRun(const SingleRun&) = delete;
  SingleRun& operator=(const SingleRun&) = delete;
  ~SingleRun() = default;

  /// Does nothing once the run has ended.
  void advance_to(double time, const std::function<bool(double)>& progress);

  /// Reports the extremes if the observer wants them and the run has finished.
  void report_extremes(const RunObserver& observer) const;

  [[nodiscard]] bool has_ended() const { return report_.failure || report_.terminating_branch || report_.interrupted; }
  [[nodiscard]] const RunReport& report() const { return report_; }
  /// Null if it has not started.
  [[nodiscard]] RecordedRun* simulation() { return simulation_.get(); }

 private:
  const Model& model_;
  Partition* partition_;
  RunSettings settings_;
  Recording recording_;
  Listener listener_;
  Continuation continuation_;
  RunReport report_{.time = settings_.start};
  std::unique_ptr<RecordedRun> simulation_;
};

}  // namespace couplet::runtime
