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

class StateBox;
struct Recording;

/// The point at which one simulation has stopped, for another to go on from.
struct Handover {
  Time time;
  std::vector<double> values;
  std::vector<double> lowest, highest;  // of each unknown so far
};

/// For each column, the sizes that the states carry into it at one point of a run.
struct ColumnFloors {
  std::vector<double> digits;  ///< Of their last digits, with the rounding of the rows on the way.
  std::vector<double> noise;   ///< Of the rounding that a step leaves in them.
  std::vector<double> family;  ///< Of the largest ranges in their families.
  std::vector<double> terms;   ///< Of their own ranges.
  double magnitude = 0;        ///< The largest variable, whose rounding a solution can spread anywhere.
};

/// One run of a model, which its caller moves on in time. Every change of a switch on the way is located.
/// All functions throw a `RunFailure` if the run cannot go on; the object is of no further use then.
class Simulation {
 public:
  /// Initializes the model at the start time, from `start_values` in place of its own. The model and the listener must
  /// outlive the run; so must `recording`, which if given is served as its times are passed.
  /// With `from`, it goes on at that time and with those ranges, from `start_values` that are consistent already.
  Simulation(const Model& model, const RunSettings& settings, std::vector<double> start_values,
             const Listener& listener, RunStatistics& statistics, const Recording* recording = nullptr,
             const Handover* from = nullptr);
  ~Simulation();

  /// Goes on to `time`, or until the model ends the run or `progress`, called after each step, returns false.
  /// The integrator may run ahead, so stopping often costs little. A time past the settings' stop lifts that stop.
  void advance_to(double time, const std::function<bool(double)>& progress = {});
  /// Evaluates the rows of `schedule` at the present time, and returns the values of all slots.
  const std::vector<double>& evaluate(const Schedule& schedule);

  struct Assignment {
    Slot slot;
    double value;
  };
  /// Changes held values, invariants or states at the present time, as an event.
  void assign(std::span<const Assignment> assignments);

  /// `advance_to` stops short where the unknowns would leave it.
  [[nodiscard]] StateBox& state_box();
  [[nodiscard]] bool has_left_state_box() const;
  [[nodiscard]] Handover hand_over();

  /// For the steps from now on.
  void set_tolerance(double relative, double absolute);

  // For the columns of a recording.
  [[nodiscard]] std::span<const double> lowest() const;
  [[nodiscard]] std::span<const double> highest() const;
  /// It has no effect on the run.
  [[nodiscard]] ColumnFloors column_floors();
  /// Takes a look for `InstabilityMonitor`, and returns its finding. It has no effect on the run either.
  [[nodiscard]] std::optional<double> growth_missing_since();

  /// Whether the equations leave the value of this slot open, in the step that the last row lies in.
  [[nodiscard]] bool is_undetermined(Slot slot) const;

  [[nodiscard]] double time() const;
  /// The branch that has ended the run, if one has.
  [[nodiscard]] std::optional<std::uint32_t> terminating_branch() const;

 private:
  class Loop;
  std::unique_ptr<Loop> loop_;
};

}  // namespace couplet::runtime
