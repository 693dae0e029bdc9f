#pragma once

#include "runtime/core/stall_detector.h"
#include "runtime/integrate/weight_updater.h"

namespace couplet::runtime {

/// Keeps the integrator going: it renews the error weights and the choice of states, and restarts it after a failure.
/// Its times are offsets from the run's origin, which each restart moves to the run's point.
class Stepper {
 public:
  Stepper(const Model& model, RunData& data, Dynamics& dynamics, StallDetector& stalls, const RunSettings& settings,
          RunStatistics& statistics);

  /// From the run's point, which must be consistent. `jumped` says whether the states have jumped. `seems_stiff` is for
  /// an event that the errors of the steps may have caused.
  void restart(bool jumped, bool seems_stiff = false);
  /// One step that does not pass `limit`. False if it has restarted instead. Throws a `RunFailure` if that does not
  /// help.
  [[nodiscard]] bool step(double limit);
  /// Has the next restart renew the error weights, since the equations have changed much.
  void renew_weights() { updater_.expire(); }
  /// Between two steps: renews the error weights and the choice of states, if they are due.
  void adapt();

  [[nodiscard]] const Integrand& integrand() const { return integrand_; }
  [[nodiscard]] Integrator& integrator() { return integrator_; }
  /// The longest of the recent steps.
  [[nodiscard]] double long_step() const { return long_step_; }
  [[nodiscard]] ErrorWeights& weights() { return weights_; }

 private:
  bool has_stalled();
  void remove_hindrances(bool has_failed);
  void recover(const RunDiagnostic& diagnostic);
  void prepare_restart();

  const Model& model_;
  RunData& data_;
  Dynamics& dynamics_;
  StallDetector& stalls_;
  RunStatistics& statistics_;
  ErrorWeights weights_;
  Integrand integrand_;
  Integrator integrator_{integrand_};
  WeightUpdater updater_{integrand_, integrator_};
  double cautious_step_;
  double long_step_ = cautious_step_;
  std::uint64_t choice_interval_;

  std::uint64_t failures_seen_ = 0;
  double rejection_share_ = 0;  ///< A moving average of IDA's rejected steps.
  Time last_jump_{data_.start};
  RunDiagnostic first_failure_{};  ///< Of those that follow each other closely.
};

}  // namespace couplet::runtime
