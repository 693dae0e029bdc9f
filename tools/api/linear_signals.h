#pragma once

#include <string>
#include <vector>

#include "include/couplet/settings.h"
#include "tools/api/model_handle.h"

namespace couplet {

/// The signals of a linearization, and the held values by which the runtime moves and reads them.
struct LinearSignals {
  struct Quantity {
    std::string name;
    Derivative what;
    DiscreteId derivative = no_id<DiscreteId>;  ///< The reading of `what`, if that is a derivative.
    DiscreteId rate = no_id<DiscreteId>;        ///< The reading of its rate, for a state.
  };
  struct Input {
    std::string name;
    VarId variable;
    DiscreteId value, slope, bend;
  };
  /// While `is_open` is 1, the point's inputs receive `last_value` in place of `output`.
  struct Opening {
    VarId output;
    DiscreteId is_open, last_value;
  };
  std::vector<Quantity> states;
  std::vector<Input> inputs;
  std::vector<Quantity> outputs;
  std::vector<Opening> openings;
  DiscreteId time{};  ///< Must be set to that of the operating point.
};

/// Finds the signals by their names, and adds to the model what moves and reads them. While the held values are 0,
/// its solutions stay the same. Top-level inputs without an equation become 0.
[[nodiscard]] LinearSignals tap_signals(ModelHandle& handle, FlatModel& model, const LinearSettings& asked);

}  // namespace couplet
