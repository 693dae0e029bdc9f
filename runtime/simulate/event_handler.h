#pragma once

#include <optional>
#include <span>

#include "runtime/events/chattering.h"
#include "runtime/events/events.h"
#include "runtime/events/jump_detector.h"
#include "runtime/events/resting_states.h"
#include "runtime/events/sliding.h"
#include "runtime/events/time_events.h"
#include "runtime/integrate/stepper.h"
#include "runtime/simulate/simulation.h"
#include "runtime/simulate/timeline.h"

namespace couplet::runtime {

/// Carries out the events of a simulation. It chooses between a plain change of mode and the event iteration, and turns
/// chattering into sliding. Its functions throw a `RunFailure` if the run cannot go on.
class EventHandler {
 public:
  /// What the simulation must do next.
  struct Outcome : EventIteration::Outcome {
    bool seems_stiff = false;  ///< The errors of the steps may have caused the event.
  };

  EventHandler(Stepper& stepper, RootFinder& roots, DelayLines& delays, StallDetector& stalls, Timeline& timeline,
               Tolerance tolerance, const Listener& listener);

  /// Before the start.
  void add_follower(Follower* follower) {
    follower_ = follower;
    iteration_.add_follower(follower);
  }
  /// The event at the start time, after initialization.
  Outcome start();
  /// In its place, for a simulation that goes on where another has stopped.
  void take_over() { sliding_.start(); }
  /// In its place too, at a checkpoint, where parameters and inputs may have changed.
  Outcome resume(std::span<const Sliding::Saved> slides);
  [[nodiscard]] std::vector<Sliding::Saved> slides() const { return sliding_.saved(); }
  /// For a crossing in the last step, whose solution is known up to `end`. It moves the timeline to the event.
  Outcome handle(const RootFinder::Crossing& crossing, double end);
  /// An event from outside, at the run's point.
  Outcome assign(std::span<const Simulation::Assignment> assignments);
  /// At the end of a step without an event.
  void check_step();

  [[nodiscard]] bool is_plain(std::size_t crossing) { return iteration_.is_plain(crossing); }
  [[nodiscard]] LoopCrossings& loop_crossings() { return loop_crossings_; }

 private:
  bool switch_mode(const RootFinder::Crossing& crossing);
  Outcome iterate(const RootFinder::Crossing& crossing);
  bool step_across(const RootFinder::Crossing& crossing);
  bool update_sliding(const RootFinder::Crossing& crossing, bool has_jumped);
  bool blend_loop(std::span<const Slot> results);

  const Model& model_;
  RunData& data_;
  Dynamics& dynamics_;
  RunStatistics& statistics_;
  Stepper& stepper_;
  Integrator& integrator_ = stepper_.integrator();
  RootFinder& roots_;
  DelayLines& delays_;
  Timeline& timeline_;
  Tolerance tolerance_;
  Follower* follower_ = nullptr;

  LoopCrossings loop_crossings_{model_, data_, dynamics_};
  EventIteration iteration_;
  RestingStates resting_{model_, data_};
  JumpDetector jumps_;
  Sliding sliding_;
  ChatterDetector chatter_;
  std::optional<TimeEvents> time_events_;
};

}  // namespace couplet::runtime
