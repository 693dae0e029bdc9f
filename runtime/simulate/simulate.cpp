#include "runtime/simulate/simulate.h"

#include <utility>

#include "runtime/simulate/row_reporter.h"
#include "runtime/simulate/simulation.h"

namespace couplet::runtime {

RunReport simulate(const Model& model, const RunSettings& settings, std::span<const Output> columns,
                   const RunObserver& observer, const Listener& listener) {
  const auto began = std::chrono::steady_clock::now();
  RunReport report{.time = settings.start};
  RunStatistics& statistics = report.statistics;
  RowReporter rows(model, settings, columns, observer);
  std::optional<Simulation> simulation;
  try {
    simulation.emplace(model, settings, model.start_values, listener, statistics, &rows);
    statistics.initialization_seconds = seconds_since(began) - statistics.writing_seconds;
    simulation->advance_to(settings.stop, [&](double time) {
      report.interrupted = observer.progress && !observer.progress(time);
      return !report.interrupted;
    });
    report.terminating_branch = simulation->terminating_branch();
  } catch (RunFailure& failure) {
    report.failure = std::move(failure.diagnostic);
  }
  if (simulation) report.time = simulation->time();
  statistics.solving_seconds = seconds_since(began) - statistics.initialization_seconds - statistics.writing_seconds;
  return report;
}

}  // namespace couplet::runtime
