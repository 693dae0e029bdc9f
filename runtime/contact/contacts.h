#pragma once

#include <functional>
#include <vector>

#include "runtime/contact/contact_response.h"
#include "runtime/contact/group_solver.h"
#include "runtime/contact/margins.h"
#include "runtime/contact/massless_friction.h"

namespace couplet::runtime {

class Follower;

/// Works out impacts, which contacts carry load, and which friction sticks.
///
/// It works only on the contacts that need a change, and on those that their forces act on. Its functions need the
/// equations solved, and throw a `RunFailure` if a gap is negative or no force can hold it open.
class Contacts {
 public:
  struct Outcome {
    bool changed = false;  ///< Something that the equations read has changed.
    bool jumped = false;   ///< States have jumped.
    bool is_idle = false;  ///< Not even a threshold has moved.
  };

  Contacts(const Model& model, RunData& data, Dynamics& dynamics, Tolerance tolerance, const Listener& listener);

  /// After initialization: closes what is at rest, and moves no state. Returns whether anything changed.
  bool start();
  /// Before anything at an event has changed.
  void begin_event();
  /// In each round of an event.
  Outcome resolve();
  /// In place of `resolve`, when rounding makes the statuses alternate. Either will do, but it throws if a contact is
  /// left closing.
  void require_settled();
  void clear_impacts();
  void add_follower(Follower* follower) { follower_ = follower; }

 private:
  using Vector = ContactResponse::Vector;
  using Indices = std::vector<std::uint32_t>;

  /// What is known of one contact during an event.
  struct Record {
    double gap = 0, rate = 0;                        // when last looked at
    double rate_error = 0;                           ///< What the integration may have left in the rate.
    double pressing = 0;                             ///< The acceleration with which the gap would close.
    bool is_decided = false;                         ///< Its force has been found in this event.
    double force_slack = 0, acceleration_slack = 0;  // the rounding that this may leave
    /// The most that the stabilization adds to its force, for a drift within the margin.
    double baumgarte_force = 0;
    bool stays_closed = false;  ///< It has been closed, and its gap has not jumped since.
    bool rate_has_jumped = false;
    bool struck = false;      ///< It has taken part in an impact.
    double impulse = 0;       ///< The sum of its impulses in this round.
    bool has_impact = false;  ///< It has closed at speed in this round.
  };
  /// The search for the impulses of one group.
  struct Impact {
    Vector rates;
    Vector rebounds;  ///< The rates, less what each must at least become by Newton's law.
    Vector offsets;   ///< The same for the rebounds being tried, which may have been cut back.
    Vector aims;      ///< The offsets, plus what the last attempt has missed them by.
    int attempts = 0;
    bool stops = false;  ///< The rebounds have been given up.
    bool is_settled = false;
  };
  struct Status {
    double closed = 0, direction = 0, stuck = 0, smoothing = 0;
    bool operator==(const Status&) const = default;
  };

  [[nodiscard]] const Contact& contact(std::uint32_t index) const { return model_.contacts[index]; }
  [[nodiscard]] double value(std::uint32_t index, Slot Contact::* part) const { return values_[contact(index).*part]; }
  [[nodiscard]] bool is_closed(std::uint32_t index) const { return value(index, &Contact::closed) != 0; }
  /// The other axis of friction in a plane, or else the same.
  [[nodiscard]] std::uint32_t other_axis(std::uint32_t index) const { return index + contact(index).other_axis; }
  [[nodiscard]] double magnitude(std::uint32_t index, Slot Contact::* part) const;
  [[nodiscard]] double along_direction(std::uint32_t index, Slot Contact::* part) const;
  [[nodiscard]] bool is_unloaded(std::uint32_t index) const;
  [[nodiscard]] bool is_still(std::uint32_t index) const;
  [[nodiscard]] bool friction_rests(std::uint32_t index) const;
  [[nodiscard]] bool friction_needs_load(std::uint32_t index) const;
  [[nodiscard]] Status sliding(std::uint32_t index, double own, double other) const;
  [[nodiscard]] bool keeps_direction(std::uint32_t index) const;
  [[nodiscard]] Status friction_status(const GroupSolver& group, std::size_t place, double limit) const;
  [[nodiscard]] bool touches(std::uint32_t index) const;
  [[nodiscard]] double resting_speed(std::uint32_t index) const;
  [[nodiscard]] double baumgarte_speed(std::uint32_t index) const;
  [[nodiscard]] bool is_stabilized(std::uint32_t index) const;
  [[nodiscard]] bool is_closing(std::uint32_t index) const;
  [[nodiscard]] bool is_parting(std::uint32_t index) const;
  [[nodiscard]] bool is_at_rest(std::uint32_t index) const;
  [[nodiscard]] double reserve(std::uint32_t index) const;
  [[nodiscard]] bool needs_load(std::uint32_t index) const;
  [[nodiscard]] Indices contacts_where(const std::function<bool(std::uint32_t)>& test) const;
  [[nodiscard]] bool is_clear(std::uint32_t index) const;
  [[nodiscard]] Status status(std::uint32_t index) const;
  [[nodiscard]] std::vector<Status> statuses() const;
  [[nodiscard]] RunFailure failure(RunDiagnostic::Kind kind, std::uint32_t index) const;
  [[nodiscard]] RunFailure explain_jam(const ContactGroup& group) const;

  bool are_all_clear();
  void measure_margins();
  void set_status(std::uint32_t index, Status status);
  void follow_speed(std::uint32_t index);
  void release_unloaded();
  void notice_jumps();
  [[nodiscard]] std::vector<ContactGroup> open(Indices candidates, const Indices& seeds);
  [[nodiscard]] Vector without_gain(GroupSolver& solver, const Vector& rates, const Vector& offsets) const;
  [[nodiscard]] Impact begin_impact(const ContactGroup& group, const Indices& closing, bool collapses);
  void find_impulses(GroupSolver& solver, Impact& impact) const;
  void apply_impacts(std::span<GroupSolver> solvers, std::span<Impact> impacts);
  void tell_follower(std::span<const GroupSolver> solvers, std::span<const Impact> impacts, const Vector& before);
  bool resolve_impact(bool collapses);
  Vector drift_corrections(const ContactGroup& group);
  void find_loads(GroupSolver& solver, Vector offsets, const Indices& seeds);
  void note_slacks(const GroupSolver& solver, const Vector& corrections);
  bool stop(const Indices& active);
  bool share_load();
  void set_thresholds();
  void report_impulses();
  void report(const std::vector<Status>& before) const;

  const Model& model_;
  std::vector<double>& values_;
  Tolerance tolerance_;
  const Listener& listener_;
  Follower* follower_ = nullptr;
  ContactResponse response_;
  Margins margins_;
  MasslessFriction massless_;
  Indices inertial_;  ///< The contacts that act on a mass. The others are left to `massless_`.
  std::vector<Record> records_;
  std::vector<Status> opened_;  ///< The statuses before the response opened the contacts.
  bool starting_ = false;
  /// No contact has been near a change in this event, and the margins have not been measured.
  bool is_idle_ = false;
  int idle_events_left_ = 0;
};

}  // namespace couplet::runtime
