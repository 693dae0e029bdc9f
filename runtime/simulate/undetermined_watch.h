#pragma once

#include <vector>

#include "runtime/dae/dynamics.h"

namespace couplet::runtime {

/// Looks at unknowns that the equations leave open, such as the pressure between two shut valves. They keep their
/// value. That is harmless only while the motion does not depend on them.
class UndeterminedWatch {
 public:
  UndeterminedWatch(const Model& model, RunData& data, Dynamics& dynamics, const Listener& listener)
      : model_(model), data_(data), dynamics_(dynamics), listener_(listener) {}

  /// At a point of the run where the Jacobian may be singular, after a step of this length. It reports each such
  /// unknown once, and throws a `RunFailure` if a state depends on one. Returns those of the `slots` that are open.
  std::vector<bool> look(double step, const Schedule& schedule, std::span<const Slot> slots);

 private:
  const Model& model_;
  RunData& data_;
  Dynamics& dynamics_;
  const Listener& listener_;
  std::vector<bool> is_reported_;
};

}  // namespace couplet::runtime
