#pragma once

#include "runtime/core/stall_detector.h"
#include "runtime/integrate/integrator.h"

namespace couplet::runtime {

/// Keeps the integrator going: it renews the error weights and the choice of states, and restarts it after a failure.
/// Its times are offsets from the run's origin, which each restart moves to the run's point.
class Stepper {
 public:
  Stepper(const Model& model, RunData& data, Dynamics& dynamics, StallDetector& stalls, const RunSettings& settings,
          RunStatistics& statistics);

  /// From the run's point, which must be consistent. `jumped` says whether the states have. It `seems_stiff` after an
  /// event that the errors of the steps may have caused.
  void restart(bool jumped, bool seems_stiff = false);
  /// One step that does not pass `limit`. False if it has
  /// restarted instead. Throws a `RunFailure` if that does not help.
  [[nodiscard]] bool step(double limit);
  /// At the next restart, since the equations have changed much.
  void renew_weights() { next_full_refresh_ = 0; }
  /// Between two steps.
  void adapt();

  [[nodiscard]] Integrator& integrator() { return integrator_; }
  /// The longest of the recent steps.
  [[nodiscard]] double long_step() const { return long_step_; }
  [[nodiscard]] ErrorWeights& weights() { return weights_; }

 private:
  [[nodiscard]] std::uint64_t spaced(std::uint64_t steps);
  bool has_stalled();
  void ease(bool has_failed);
  void recover(const RunDiagnostic& diagnostic);
  void prepare_restart();
  void measure_floors();

  const Model& model_;
  RunData& data_;
  Dynamics& dynamics_;
  StallDetector& stalls_;
  RunStatistics& statistics_;
  ErrorWeights weights_;
  Integrand integrand_;
  Integrator integrator_{integrand_};
  double cautious_step_;
  double long_step_ = cautious_step_;
  std::uint64_t choice_interval_;

  // In steps.
  std::uint64_t next_refresh_ = 0;
  std::uint64_t next_full_refresh_ = 0;
  std::uint64_t last_floors_ = 0;
  std::uint64_t next_noise_ = 0;
  std::uint64_t failures_at_noise_ = 0;

  std::vector<double> amplitudes_at_noise_;
  double longest_at_noise_ = 0;

  std::uint64_t failures_seen_ = 0;
  double rejection_share_ = 0;  ///< Of IDA's recent steps.
  Time last_jump_{data_.start};
  RunDiagnostic first_failure_{};  ///< Of a series.
};

}  // namespace couplet::runtime
