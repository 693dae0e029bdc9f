#pragma once

#include <memory>

#include "runtime/integrate/passage.h"
#include "runtime/integrate/step_guard.h"
#include "runtime/methods/bdf.h"
#include "runtime/methods/power_series.h"
#include "runtime/methods/runge_kutta.h"

namespace couplet::runtime {

/// Integrates with IDA, except between restarts that follow each other closely.
///
/// A *segment* is the time between two restarts. IDA begins each at order 1, with tiny steps and new factors. If it
/// never gets further, that is slow, and the errors of all those first steps add up. So a segment that is likely to be
/// short begins with an explicit method of high order, and IDA takes over if it turns out long or stiff. A run with
/// many restarts uses `PowerSeries` wherever there is a `Mode`.
class Integrator {
 public:
  explicit Integrator(const Integrand& integrand);

  /// Starts afresh from the run's point, whose implicit part must be solved. An event may follow as soon as
  /// `horizon` after it, and is not to be stepped over. The first step is no longer than `cautious_step` or the last.
  void restart(double horizon, double cautious_step);
  /// For the next segments. At its limit of stability the explicit method oscillates by about the tolerance. If that
  /// causes events, no segment gets long enough to reveal the stiffness.
  void avoid_explicit_method() { is_stiff_ = true; }
  /// Leaves the next segments to the other methods, since noise may have caused an event and only they estimate it.
  void avoid_series();
  /// Starts afresh after a failure, always with IDA.
  void recover(double longest_step) { start_bdf(longest_step); }
  /// Has IDA's next steps solved by the `DampedCorrector`.
  void damp() { bdf_->damp(); }
  /// One step that does not pass `limit`. After a failure it stays where it was.
  [[nodiscard]] bool step(double limit);
  /// After the choice of states has changed.
  void refactor();

  [[nodiscard]] bool is_implicit() const { return method_ == bdf_.get(); }
  [[nodiscard]] bool is_damped() const { return is_implicit() && bdf_->is_damped(); }
  /// Whether the guard has shortened IDA's last step.
  [[nodiscard]] bool was_cut_short() const { return was_cut_short_; }
  /// Whether the last step may have ended at a singular Jacobian.
  [[nodiscard]] bool may_be_singular() const { return on_.dynamics.implicit_part().is_singular() || is_damped(); }

  [[nodiscard]] Method& method() { return *method_; }
  [[nodiscard]] const Passage& passage() const { return passage_; }
  [[nodiscard]] bool is_bridging() const { return passage_.is_bridge(*method_); }
  [[nodiscard]] double time() const { return method_->time(); }
  [[nodiscard]] double last_step() const { return method_->last_step(); }
  void interpolate(double time, const std::vector<Slot>* wanted = nullptr) { method_->interpolate(time, wanted); }
  /// Turns errors in the residuals into those that they leave in the unknowns over a step of this length from the
  /// run's point. The weights may have been linearized there already.
  void respond(std::vector<double>& errors, double step, bool is_linearized);
  /// See `Bdf::local_errors`. Empty for another method.
  [[nodiscard]] std::span<const double> local_errors();
  /// Why the last step failed, or what keeps the steps small.
  [[nodiscard]] RunDiagnostic diagnose();

 private:
  [[nodiscard]] bool uses_series() const { return series_ && method_ == &*series_; }
  [[nodiscard]] bool expects_short_segment();
  [[nodiscard]] bool start_series(double horizon);
  void start_bdf(double longest);
  void switch_to_bdf();
  bool step_explicitly(double limit);
  bool step_implicitly(double limit);

  Integrand on_;
  std::unique_ptr<Bdf> bdf_ = Bdf::make(on_);
  RungeKutta runge_kutta_{on_};
  std::optional<PowerSeries> series_;
  Method* method_ = bdf_.get();
  StepGuard guard_{on_, [this](std::vector<double>& errors, double step) { respond(errors, step, false); }};
  Passage passage_{on_, guard_};

  int segment_steps_ = 0;  ///< The steps of the present method in this segment.
  bool began_explicitly_ = false;
  bool was_cut_short_ = false;
  bool is_stiff_ = false;
  int restarts_until_series_;
  int series_pause_ = 0;
  int bdf_segments_left_ = 1;
  /// How many segments are left to IDA the next time that the explicit method has to hand over.
  int bdf_segments_ = 0;
};

}  // namespace couplet::runtime
