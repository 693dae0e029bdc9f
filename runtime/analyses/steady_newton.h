#pragma once

#include <optional>
#include <vector>

#include "runtime/analyses/instability.h"
#include "runtime/analyses/steady_equations.h"

namespace couplet::runtime {

struct Equilibrium {
  std::vector<double> values;       ///< Of all slots, as far as the equations read them.
  std::vector<double> resolutions;  ///< By slot: how far rounding leaves an unknown undetermined.
  std::vector<bool> has_memory;     ///< By slot: a state or a discrete value, which the other unknowns follow.
  SlowPoles slow_poles;
  Slot free_state = no_slot;  ///< One that could as well rest elsewhere, unless the equilibrium is isolated.
};

/// Newton's method for a point at which all rates are 0 but those of the `motions`, and ticks change nothing. Zero
/// crossings follow the unknowns, and the discrete values that no clock assigns stay. Unlike `Newton`, it factors a
/// matrix pencil in stochastic arithmetic, since it must tell a conserved quantity from a very slow decay.
///
/// Needs:    a consistent point, and for each slot the largest size that it is known to take.
/// Promises: a solution down to the rounding errors of the equations, so that neither the units, nor an offset, nor the
///           speed of a mode matter. Where the Jacobian is singular, the steps keep what the model conserves.
/// Fails:    by an empty result, or by `RunFailure` if the constraints between states are dependent.
[[nodiscard]] std::optional<Equilibrium> find_equilibrium(const Model& model, std::vector<double> point,
                                                          const std::vector<double>& sizes, Tolerance tolerance,
                                                          FactorCache& cache, const SteadyConditions& conditions,
                                                          std::vector<Motion> motions);

}  // namespace couplet::runtime
