#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "runtime/contact/contacts.h"
#include "runtime/delay/delay_lines.h"
#include "runtime/events/event_scope.h"
#include "runtime/events/loop_crossings.h"
#include "runtime/events/mode_switch.h"
#include "runtime/events/zeno.h"
#include "runtime/nonlinear/settle.h"

namespace couplet::runtime {

/// The event iteration: carries out all that happens at one instant, in rounds, until nothing changes any more. Its
/// functions throw a `RunFailure` if that never happens, if the equations have no solution, or if an assertion fails.
class EventIteration {
 public:
  struct Outcome {
    bool restarts = false;  ///< What the integrator solves has changed.
    bool jumped = false;    ///< States have jumped.
    std::optional<std::uint32_t> terminating_branch;
  };

  /// `crossings` promises that only zero crossings have changed since the last event, and that no band is open.
  enum class Cause : std::uint8_t { any, crossings };

  /// Is given the zero crossings that are consistent with neither result. Returns whether it has put any into a band.
  using Blend = std::function<bool(std::span<const Slot>)>;

  EventIteration(const Model& model, RunData& data, Dynamics& dynamics, LoopCrossings& loop_crossings,
                 DelayLines& delays, Tolerance tolerance, const Listener& listener, Blend blend);

  /// After initialization. A condition that is true now has not become true, but a clock may tick.
  Outcome start();
  /// At a checkpoint, whose values of `pre` are those that the earlier run has ended with.
  Outcome resume();
  /// The data must hold the consistent point just before the event. `prelude` is called once the values before the
  /// event have been saved, and may move the point on.
  Outcome run(bool checks_assertions, Cause cause = Cause::any, const std::function<void()>& prelude = {});
  /// Whether `switch_mode` may serve for this zero crossing's event.
  [[nodiscard]] bool is_plain(std::size_t crossing) { return mode_switch().is_plain(crossing); }
  /// A fast path in place of `run`, which needs only the time and the states. False, with nothing changed, if the event
  /// would change more than zero crossings.
  bool switch_mode(const Mode& mode);
  /// At the end of a step without an event.
  void check_step() { zeno_.check(); }
  /// A diagnostic that names the zero crossings which have changed last.
  [[nodiscard]] RunDiagnostic chattering() const;
  [[nodiscard]] std::span<const Slot> last_changed() const { return unsettled_; }
  void add_follower(Follower* follower) {
    follower_ = follower;
    contacts_.add_follower(follower);
  }

 private:
  ModeSwitch& mode_switch() {
    return mode_switch_ ? *mode_switch_ : mode_switch_.emplace(model_, data_, dynamics_, listener_);
  }
  Outcome iterate(bool checks_assertions, const std::function<void()>& prelude = {});
  bool initial_conditions_hold();
  void start_contacts();
  Contacts::Outcome resolve_contacts(std::size_t changes_so_far);
  void settle_crossings();
  void solve_with_crossings();
  bool take(const std::vector<Update>& updates, Tolerance tolerance);
  bool remember(Tolerance tolerance);
  bool settle_branches();
  void finish_branches(Outcome& outcome);
  void reinitialize(const std::vector<Reinit>& reinits);
  void check_assertions() const;
  void note_changes(Outcome& outcome);
  void count_round(std::size_t round);
  [[nodiscard]] bool is_local() { return scope_ != &scopes_.whole(); }
  [[nodiscard]] double now() const { return values_[model_.time_slot()]; }

  const Model& model_;
  RunData& data_;
  std::vector<double>& values_ = data_.values;
  Dynamics& dynamics_;
  LoopCrossings& loop_crossings_;
  DelayLines& delays_;
  Tolerance tolerance_;
  const Listener& listener_;
  Blend blend_;
  Follower* follower_ = nullptr;
  Contacts contacts_;
  ZenoDetector zeno_;
  std::optional<ModeSwitch> mode_switch_;
  EventScopes scopes_;
  EventScope* scope_ = &scopes_.whole();  ///< Of the present event.
  Schedule continuous_;  ///< What the model's variables read, as opposed to what only the conditions of `when`s do.
  std::vector<double> discretes_before_;
  std::vector<Slot> unsettled_;
  std::optional<std::uint32_t> first_branch_;  ///< The first to fire in this event.
  bool suspects_loop_ = false;  ///< The iteration is near its limit, so `unsettled_` collects all that changes.
  int undecided_ = 0;
};

}  // namespace couplet::runtime
