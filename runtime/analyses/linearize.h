#pragma once

#include <cstdint>
#include <vector>

#include "include/couplet/linear_model.h"
#include "runtime/model/model.h"

namespace couplet::runtime {

/// The matrices are dense, and finding their poles takes cubic time.
inline constexpr std::size_t most_linear_states = 2000;
/// Above this fraction of the largest entry in its row, an entry shows a dependence on the derivative of an input.
inline constexpr double least_rate_dependence = 1e-13;

struct LinearRequest {
  struct Coordinate {
    Output value;
    Output rate;
  };
  /// Discrete values that are 0 now. They add to the signal, to its first derivative and to its higher derivatives.
  struct Input {
    Slot value;
    Slot slope;
    Slot bend;
    Slot signal;  ///< What they add to.
  };
  std::vector<Coordinate> states;  ///< Empty for the integrator's own.
  std::vector<Input> inputs;
  std::vector<Output> outputs;
  std::vector<Slot> openings;         ///< Discrete values that cut a loop.
  std::vector<std::uint32_t> clocks;  ///< The branches that are ticks of a clock.
  std::vector<bool> is_clocked;       ///< For each input, whether its signal is on a clock.
  bool has_dummy_state = false;       ///< The model's one state only gives the integrator something to do.
};

/// der(x) = A x + B u + E der(u), and y = C x + D u.
struct Linearization {
  std::vector<Slot> own_states;  ///< The integrator's states, if the request chose none.
  Matrix a, b, c, d, e;
  std::vector<double> values;  ///< Of all slots.
  std::vector<Slot> kinks;     ///< Rates and outputs with a corner or a step here; the matrices hold on one side.
  std::vector<Slot> discrete_signals;  ///< The discrete variables that the matrices take as constant.

  // In discrete time. `own_states` then has discrete values too, and the value of an input for that of the last tick.
  double period = 0;
  /// The inputs whose signals both change and act within a period. No loop in discrete time passes through them.
  std::vector<std::uint32_t> unsynchronized;
};

/// Thrown if there is no such linear model.
struct NoLinearModel {
  enum class Reason : std::uint8_t {
    singular,         ///< The equations do not determine the slot `index`.
    unbounded,        ///< The slot `index` has no finite derivative.
    dependent_state,  ///< The chosen state `index` cannot move while those in `others` stand still.
    too_few_states,   ///< The slots in `others` would complete the choice.
    input_rate,       ///< The slot in `others` follows a derivative of the input `index`.
    no_side,          ///< The point is on a corner, and the equations have no solution beside it.
    sampled,          ///< The held slots in `others` sample a state or an input, and act on the model.
    reset,            ///< The branch `index` sets a state at each tick of a clock.
    no_period,        ///< The periodic clocks, of which there are `index`, have no short common period.
    too_large,        ///< There are more than `index` sampled values.
  };
  Reason reason;
  std::uint32_t index = 0;
  std::vector<std::uint32_t> others;
};

/// Differentiates the model at a consistent point, with its zero crossings and discrete variables held and its closed
/// contacts kept closed.
///
/// Promises: exact derivatives, also in chosen coordinates away from an equilibrium. On a corner, those of one side.
/// Fails:    by `NoLinearModel`, or by `RunFailure` if the constraints between states are dependent.
/// Cost:     a few sweeps over the rows for each state and input; up to cubic in the states if they are chosen.
[[nodiscard]] Linearization linearize(const Model& model, std::vector<double> point, const LinearRequest& request);

/// Likewise, the map from just before one tick of the periodic clocks to just before that of their next common period.
///
/// A signal that only ticks change is read just after the tick, and an input that adds to it acts with the tick. Any
/// other is read as a sampler would, just before, and an input is there by then. Each input holds for the period.
/// Clocks that act on neither states nor outputs are left out. The request must choose no states.
///
/// Fails: also if a part samples by anything but a periodic clock.
/// Cost:  cubic in the states and sampled values, for each tick in the period.
[[nodiscard]] Linearization linearize_sampled(const Model& model, std::vector<double> point,
                                              const LinearRequest& request);

}  // namespace couplet::runtime
