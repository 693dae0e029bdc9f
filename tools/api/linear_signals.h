#pragma once

#include <string>
#include <vector>

#include "include/couplet/settings.h"
#include "runtime/model/model.h"
#include "tools/api/model_handle.h"

namespace couplet {

/// The signals of a linearization, and the discrete values by which the runtime perturbs and reads them.
struct LinearSignals {
  struct Quantity {
    std::string name;
    Derivative what;
    DiscreteId derivative = no_id<DiscreteId>;  ///< Receives the value of `what`, if that is a derivative.
    DiscreteId rate = no_id<DiscreteId>;        ///< Receives the derivative of `what`, for a state.
  };
  /// With t the time since the operating point, the input is disturbed by `value + slope * t + bend * c(t)`. The curve
  /// c has no value or slope at 0, but all higher derivatives.
  struct Input {
    std::string name;
    VarId variable;
    DiscreteId value, slope, bend;
  };
  /// A loop opening. While `is_open` is 1, the analysis point's inputs receive `last_value` in place of `output`.
  struct Opening {
    VarId output;
    DiscreteId is_open, last_value;
  };
  std::vector<Quantity> states;
  std::vector<Input> inputs;
  std::vector<Quantity> outputs;
  std::vector<Opening> openings;
  DiscreteId time{};  ///< The caller sets this to the time of the operating point.
};

/// Whether a pattern with `*` names the signal, or the array that it is part of.
[[nodiscard]] bool is_signal_named(const std::string& name, std::string pattern);
/// Takes blanks and each `der(...)` off a name, and returns how many of those there were.
std::uint32_t strip_derivatives(std::string& name);

[[nodiscard]] runtime::Slot discrete_slot(const runtime::Model& model, DiscreteId id);
/// Where the model computes what an `add_reading` reads.
[[nodiscard]] runtime::Slot reading_slot(const runtime::Model& model, DiscreteId reading);

/// Finds the signals by their names, and adds to the model the discrete values for them. While those values are 0,
/// its solutions stay the same. Top-level inputs without an equation become 0.
[[nodiscard]] LinearSignals tap_signals(ModelHandle& handle, FlatModel& model, const LinearSettings& asked);

}  // namespace couplet
