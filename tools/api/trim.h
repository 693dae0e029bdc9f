#pragma once

#include <string>
#include <vector>

#include "include/couplet/settings.h"
#include "runtime/analyses/steady_motion.h"
#include "tools/api/model_handle.h"

namespace couplet {

/// The discrete values by which the search for a steady state reads what is held, and changes what is freed.
struct TrimSignals {
  /// A freed parameter that an initial condition reads. The search starts from the condition for its old value.
  VarId sets_start = no_id<VarId>;

  struct Held {
    std::string name;
    double value;
    DiscreteId reading, target;
  };
  struct Freed {
    VarId variable;  ///< An input, or a new one with the name of the parameter.
    DiscreteId change;
  };
  std::vector<Held> held;
  std::vector<Freed> freed;
  std::vector<VarId> movable;

  [[nodiscard]] runtime::SteadyConditions conditions(const CompiledModel& model) const;
  /// "`y` = 2 by changing `u`"
  [[nodiscard]] std::string phrase(const FlatModel& model) const;
};

[[nodiscard]] inline bool has_conditions(const Trim& trim) {
  return !trim.held.empty() || !trim.freed.empty() || !trim.moving.empty();
}

/// The names of the inputs and parameters that the trim frees.
[[nodiscard]] std::vector<std::string> freed_names(ModelHandle& handle, const Trim& trim);

/// Adds the signals to a model whose inputs are closed. While they are 0, its solutions stay the same.
[[nodiscard]] TrimSignals add_trim(ModelHandle& handle, FlatModel& model, const Trim& trim);

}  // namespace couplet
