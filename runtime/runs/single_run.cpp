#include "runtime/runs/single_run.h"

#include <utility>

#include "runtime/runs/parted_run.h"

namespace couplet::runtime {

SingleRun::SingleRun(const Model& model, Partition* partition, RunSettings settings, Recording recording,
                     Listener listener, Continuation continuation)
    : model_(model),
      partition_(partition),
      settings_(std::move(settings)),
      recording_(std::move(recording)),
      listener_(std::move(listener)),
      continuation_(std::move(continuation)) {
  if (!listener_.event) listener_.event = [](const Event&) {};
}

void SingleRun::advance_to(double time, const std::function<bool(double)>& progress) {
  if (has_ended()) return;
  try {
    if (!simulation_) {
      const auto began = std::chrono::steady_clock::now();
      const RunContext context{model_, settings_, recording_, listener_, report_.statistics};
      simulation_ = continuation_.is_wanted() ? start_whole_run(context, continuation_.from.get())
                    : partition_ != nullptr   ? start_parted_run(context, *partition_)
                                              : start_run(context);
      report_.statistics.initialization_seconds = seconds_since(began);
    }
    simulation_->advance_to(time, [&](double now) {
      report_.interrupted = progress && !progress(now);
      return !report_.interrupted;
    });
    report_.terminating_branch = simulation_->terminating_branch();
    if (continuation_.saves && (report_.terminating_branch || simulation_->time() >= settings_.stop))
      report_.checkpoint = simulation_->checkpoint();
  } catch (RunFailure& failure) {
    report_.failure = std::move(failure.diagnostic);
  }
  if (simulation_) report_.time = simulation_->time();
}

void SingleRun::report_extremes(const RunObserver& observer) const {
  if (observer.extremes && !report_.failure && !report_.interrupted)
    observer.extremes(simulation_->lowest(), simulation_->highest());
}

}  // namespace couplet::runtime
