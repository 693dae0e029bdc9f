#pragma once

#include <cmath>
#include <optional>
#include <span>
#include <vector>

#include "runtime/dae/dynamics.h"

namespace couplet::runtime {

struct State {
  Slot value;
  Slot rate;
};

/// The states under the present choice.
[[nodiscard]] std::vector<State> states_of(const Model& model, const Dynamics& dynamics);

/// Whether the equations say outright that it never changes, as they do of a parameter that is `missing`.
[[nodiscard]] bool is_constant(const Model& model, const std::vector<double>& values, State state);

/// A schedule of all rows but the zero crossings. It makes `Simulation::evaluate` solve for all unknowns.
[[nodiscard]] Schedule whole_schedule(const Model& model);

/// The size that a slot's changes are measured against.
[[nodiscard]] double scale_of(const Model& model, const std::vector<double>& values, Slot slot);

/// The exact first-order response of some slots to a change of states and discrete values, with all constraints kept.
/// One response costs two sweeps over the rows and one sparse substitution.
class Tangent {
 public:
  /// `causes` are states or discrete values. The choice of states must stay as it is.
  Tangent(const Model& model, RunData& data, Dynamics& dynamics, std::vector<Slot> causes, std::vector<Slot> effects);

  /// Takes the derivatives at the run's point. False if the constraints are singular there.
  [[nodiscard]] bool prepare();
  /// After `prepare` has failed: what the constraints do not determine.
  [[nodiscard]] Slot singular_slot() const { return constraints_->singular_slot(); }
  /// The change of each effect, for a change of each cause.
  [[nodiscard]] std::vector<double> respond(std::span<const double> changes);

  /// After `respond`: the change of every slot on the way.
  [[nodiscard]] const std::vector<double>& changes() const { return changes_; }
  [[nodiscard]] const Schedule& schedule() const { return schedule_; }

 private:
  void propagate();

  const Model& model_;
  RunData& data_;
  std::vector<Slot> causes_;
  std::vector<Slot> effects_;
  std::vector<Jacobian::Column> implicit_;
  Schedule schedule_;
  std::optional<Jacobian> constraints_;
  std::vector<double> changes_;
};

}  // namespace couplet::runtime
