#pragma once

#include <optional>
#include <vector>

#include "runtime/analyses/clocks.h"
#include "runtime/analyses/rounding.h"
#include "runtime/analyses/steady_motion.h"
#include "runtime/dae/dynamics.h"
#include "runtime/spectrum/pencil_factors.h"

namespace couplet::runtime {

/// The last factors, and the Jacobian that they belong to. That of a linear model is factored once in a search.
struct FactorCache {
  std::vector<double> entries;
  PencilFactors factors;
};

/// The equations of a steady state: the model's own with all rates 0, and for each sampled value that a tick of all
/// clocks leaves it as it is. The unknowns are the integrator's, and then the sampled values. The conditions add an
/// equation for each held value, and an unknown for each freed one. In a motion the rates follow that of its leader,
/// which is unknown in place of the leader itself.
///
/// Residuals and the solutions of the factors have further elements, for the intermediates that the Jacobian keeps.
class SteadyEquations {
 public:
  /// Starts at a consistent point. Throws a `RunFailure` if the constraints between states are dependent, here or
  /// later.
  SteadyEquations(const Model& model, std::vector<double> point, Tolerance tolerance, FactorCache& cache,
                  const SteadyConditions& conditions, std::vector<Motion> motions);

  [[nodiscard]] const std::vector<Slot>& unknowns() const { return unknowns_; }
  /// Whether it is a state or a sampled value, which the other unknowns follow.
  /// One that moves steadily does not count.
  [[nodiscard]] bool has_memory(Slot slot) const;
  [[nodiscard]] bool is_constant(Slot slot) const;
  /// The values of all slots. The caller moves the unknowns here.
  [[nodiscard]] std::vector<double>& values() { return data_.values; }

  /// Lets the crossings follow the unknowns.
  void update_crossings();
  /// False if one is not finite.
  [[nodiscard]] bool residuals(std::vector<double>& result);
  /// With their rounding errors. Empty if one is not finite.
  [[nodiscard]] std::vector<Uncertain> uncertain_residuals();
  /// Updates the crossings and the factors, and returns the residuals. Empty if there are no such factors.
  [[nodiscard]] std::vector<Uncertain> linearize();
  /// The factors of the pencil whose J is the Jacobian by the unknowns, and whose M is that by their rates.
  [[nodiscard]] PencilFactors& factors() { return cache_.factors; }

  /// At a solution: whether no tick, of one clock or of all, changes a discrete value or a state. `resolutions` says
  /// for each slot which change is only rounding.
  [[nodiscard]] bool ticks_are_idle(const std::vector<double>& resolutions) const;
  /// The values between ticks.
  [[nodiscard]] std::vector<double> point() const;

 private:
  void build();
  void follow_leaders();
  void exchange_leaders(UncertainRow& by_values, UncertainRow& by_rates);
  [[nodiscard]] bool factor();

  const Model& model_;
  RunData data_;
  FactorCache& cache_;
  const SteadyConditions& conditions_;
  std::vector<Motion> motions_;
  Dynamics dynamics_;
  std::vector<Clock> clocks_ = clocks_of(model_);
  std::vector<Update> sampled_ = sampled_values(model_, clocks_, data_.values);
  std::vector<Slot> unknowns_;
  std::vector<bool> is_moving_;
  Schedule crossings_;
  std::optional<Residuals> residuals_;
  std::optional<Jacobian> jacobian_;
  ErrorSource source_;
  Rounding rounding_;
};

}  // namespace couplet::runtime
