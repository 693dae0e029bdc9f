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
/// IDA begins each stretch at order 1, with tiny steps and new factors. Where it never gets further, that is slow, and
/// the errors of all those first steps add up. So a stretch that is likely to be short begins with an explicit method
/// of high order, and IDA takes over if it turns out long or stiff. A run with many restarts goes by `PowerSeries`
/// wherever its switches have a mode.
class Integrator {
 public:
  explicit Integrator(const Integrand& integrand);

  /// Starts afresh from the run's point, whose implicit part must be solved. An event may follow as soon as
  /// `horizon` after it, and is not to be stepped over. The first step is no longer than `cautious_step` or the last.
  void restart(double horizon, double cautious_step);
  /// For the next stretches. At its limit of stability the explicit method swings by a tolerance, and if that causes
  /// events, no stretch ever gets long enough to show it.
  void avoid_explicit_method() { is_stiff_ = true; }
  /// Before an event that noise may have caused: the other methods know more of that.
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
  /// Null unless it is the method. The run's point then needs only its states for a restart.
  [[nodiscard]] PowerSeries* series() { return series_ && method_ == &*series_ ? &*series_ : nullptr; }
  [[nodiscard]] Method& method() { return *method_; }
  [[nodiscard]] const Passage& passage() const { return passage_; }
  [[nodiscard]] bool is_bridging() const { return passage_.is_bridge(*method_); }
  [[nodiscard]] double time() const { return method_->time(); }
  [[nodiscard]] double last_step() const { return method_->last_step(); }
  void interpolate(double time, const std::vector<Slot>* wanted = nullptr) { method_->interpolate(time, wanted); }
  /// Turns errors in the residuals into those that they leave in the unknowns over a step of this length from the
  /// run's point. The weights may have been linearized there already.
  void respond(std::vector<double>& errors, double step, bool is_linearized);
  /// As `Bdf`'s, or empty.
  [[nodiscard]] std::span<const double> local_errors();
  /// Why the last step failed, or what keeps the steps small.
  [[nodiscard]] RunDiagnostic diagnose();

 private:
  [[nodiscard]] bool expects_short_segment();
  [[nodiscard]] bool start_series(double horizon);
  void start_bdf(double longest);
  void hand_over();
  bool step_explicitly(double limit);
  bool step_implicitly(double limit);

  Integrand on_;
  std::unique_ptr<Bdf> bdf_ = Bdf::make(on_);
  RungeKutta runge_kutta_{on_};
  std::optional<PowerSeries> series_;
  Method* method_ = bdf_.get();
  StepGuard guard_{on_, [this](std::vector<double>& errors, double step) { respond(errors, step, false); }};
  Passage passage_{on_, guard_};

  int segment_steps_ = 0;  ///< Of the present method.
  bool began_explicitly_ = false;
  bool was_cut_short_ = false;
  bool is_stiff_ = false;
  int restarts_until_series_;
  int series_pause_ = 0;
  int abstentions_left_ = 1;
  int abstentions_ = 0;  ///< How many stretches IDA gets after the explicit method has failed again.
};

}  // namespace couplet::runtime
