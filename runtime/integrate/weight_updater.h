#pragma once

#include <cstdint>
#include <vector>

#include "runtime/integrate/integrator.h"

namespace couplet::runtime {

/// Decides when to renew the parts of the `ErrorWeights` that need a linearization: the tightening by the variables,
/// and the floors that noise and the errors of other unknowns set. Each renewal costs several steps.
class WeightUpdater {
 public:
  WeightUpdater(const Integrand& integrand, Integrator& integrator) : on_(integrand), integrator_(integrator) {}

  /// At the run's point. `first_step` is the longest that the run's first step can be.
  void before_restart(double first_step);
  /// Once the integrator has chosen its method.
  void after_restart();
  /// Has the next restart renew the weights.
  void expire() { next_full_refresh_ = 0; }

  /// Whether they should be updated after the last step.
  [[nodiscard]] bool is_due();
  /// For a running integrator, with the run's point at the end of its last step.
  void update();
  /// Measures the floors anew at the run's point, in case that they are what keeps the steps short.
  void remeasure_floors();

 private:
  [[nodiscard]] std::uint64_t steps_from_now(std::uint64_t steps) const { return on_.statistics.steps + spaced(steps); }
  [[nodiscard]] std::uint64_t spaced(std::uint64_t steps) const;
  void measure_floors();

  const Integrand& on_;
  Integrator& integrator_;
  // These count the run's steps.
  std::uint64_t next_refresh_ = 0;
  std::uint64_t next_full_refresh_ = 0;
  std::uint64_t last_floors_ = 0;
  std::uint64_t next_noise_ = 0;
  // As they were when the noise was last measured.
  std::uint64_t failures_at_noise_ = 0;
  std::vector<double> amplitudes_at_noise_;
  double longest_at_noise_ = 0;  ///< The longest step at any such measurement.
};

}  // namespace couplet::runtime
