#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "runtime/simulate/recorder.h"
#include "runtime/simulate/simulation.h"

namespace couplet::runtime {

/// A run that serves a `Recording`: one `Simulation`, or several that together stand for one. Its functions are those
/// of `Simulation`.
class RecordedRun {
 public:
  using Progress = std::function<bool(double)>;

  virtual ~RecordedRun() = default;

  virtual void advance_to(double time, const Progress& progress) = 0;
  virtual void set_tolerance(double relative, double absolute) = 0;
  /// The columns at the present time.
  [[nodiscard]] virtual std::vector<double> present_values() = 0;
  [[nodiscard]] virtual std::span<const double> lowest() = 0;
  [[nodiscard]] virtual std::span<const double> highest() = 0;
  [[nodiscard]] virtual ColumnFloors column_floors() = 0;
  [[nodiscard]] virtual std::optional<double> growth_missing_since() = 0;
  /// While an output point is being reported.
  [[nodiscard]] virtual bool is_undetermined(std::size_t column) const = 0;
  [[nodiscard]] virtual double time() const = 0;
  [[nodiscard]] virtual std::optional<std::uint32_t> terminating_branch() const = 0;
  /// Null unless the run solves the whole model as one.
  [[nodiscard]] virtual std::shared_ptr<const Checkpoint> checkpoint() { return nullptr; }
};

/// What a run is given. All must outlive it.
struct RunContext {
  const Model& model;
  const RunSettings& settings;
  const Recording& recording;
  const Listener& listener;
  RunStatistics& statistics;
};

/// Initializes the model, and reports the output points at the start time.
[[nodiscard]] std::unique_ptr<RecordedRun> start_run(const RunContext& context);
/// Likewise with one simulation of the whole model, which goes on `from` a checkpoint if one is given.
[[nodiscard]] std::unique_ptr<RecordedRun> start_whole_run(const RunContext& context, const Checkpoint* from);

/// The columns of a simulation at its present time.
[[nodiscard]] std::vector<double> present_values_of(Simulation& simulation, const Model& model,
                                                    std::span<const Output> columns);

}  // namespace couplet::runtime
