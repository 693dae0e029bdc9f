#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "runtime/core/diagnostic.h"
#include "runtime/core/run.h"
#include "runtime/core/time.h"

namespace couplet::runtime {

class Follower;
class StateBox;
struct Checkpoint;
struct Recording;

/// The point at which one simulation has stopped, for another to go on from.
struct Handover {
  Time time;
  std::vector<double> values;
  std::vector<double> lowest, highest;  // of each unknown so far
};

/// For each column, what various sizes of the states amount to in it, at one point of a run. They tell a check which
/// differences between two runs are only rounding.
struct ColumnFloors {
  std::vector<double> digits;  ///< From the last digits of the states, and the rounding of the equations on the way.
  std::vector<double> noise;   ///< From the rounding noise that a step leaves in the states.
  std::vector<double> family;  ///< From the largest range in each state's family.
  std::vector<double> terms;   ///< From the states' own ranges.
  double magnitude = 0;        ///< The largest variable, whose rounding a solution can spread anywhere.
};

/// One run of a model, which its caller moves on in time. Every event on the way is located. All functions throw a
/// `RunFailure` if the run cannot go on; the object is of no further use then.
class Simulation {
 public:
  /// Initializes the model at the start time, from `start_values` in place of its own. The model, the listener and any
  /// `recording` must outlive the run. The recording gets its output points as the run passes them. With `from`, the
  /// run continues another one, and `start_values` must be consistent already. A `follower` is told each move of a run
  /// that is no such continuation, and gets no `assign`.
  Simulation(const Model& model, const RunSettings& settings, std::vector<double> start_values,
             const Listener& listener, RunStatistics& statistics, const Recording* recording = nullptr,
             const Handover* from = nullptr, Follower* follower = nullptr);
  /// Goes on from a checkpoint, whose time the settings' start must be. What other parameters or inputs change there is
  /// an event.
  Simulation(const Model& model, const RunSettings& settings, const Checkpoint& from, const Listener& listener,
             RunStatistics& statistics, const Recording* recording = nullptr);
  ~Simulation();

  /// Goes on to `time`, or until the model ends the run or `progress`, called after each step, returns false.
  /// The integrator may run ahead, so stopping often costs little. A time past the settings' stop lifts that stop.
  void advance_to(double time, const std::function<bool(double)>& progress = {});
  /// Evaluates the `schedule` at the present time, and returns the values of all slots.
  const std::vector<double>& evaluate(const Schedule& schedule);

  struct Assignment {
    Slot slot;
    double value;
  };
  /// Changes discrete values, parameters or states at the present time, as an event.
  void assign(std::span<const Assignment> assignments);

  /// `advance_to` stops short where the unknowns would leave it.
  [[nodiscard]] StateBox& state_box();
  [[nodiscard]] bool has_left_state_box() const;
  [[nodiscard]] Handover hand_over();
  /// At the present time, or where the model has ended the run.
  [[nodiscard]] Checkpoint checkpoint();

  /// For the steps from now on.
  void set_tolerance(double relative, double absolute);

  // These three are for the columns of the recording.
  [[nodiscard]] std::span<const double> lowest() const;
  [[nodiscard]] std::span<const double> highest() const;
  /// It has no effect on the run.
  [[nodiscard]] ColumnFloors column_floors();
  /// Lets the `InstabilityMonitor` look at the present point, and returns its finding. It has no effect on the run
  /// either.
  [[nodiscard]] std::optional<double> growth_missing_since();

  /// Whether the equations leave the value of this slot open, in the step of the last output point.
  [[nodiscard]] bool is_undetermined(Slot slot) const;

  [[nodiscard]] double time() const;
  /// The branch that has ended the run, if one has.
  [[nodiscard]] std::optional<std::uint32_t> terminating_branch() const;

 private:
  class Loop;
  std::unique_ptr<Loop> loop_;
};

}  // namespace couplet::runtime
