#pragma once

#include <optional>
#include <vector>

#include "runtime/core/diagnostic.h"
#include "runtime/dae/short_steps.h"
#include "runtime/dae/state_choice.h"
#include "runtime/modes/modes.h"
#include "runtime/nonlinear/newton.h"

namespace couplet::runtime {

/// The model's equations under the current choice of states, in two forms. The *residuals* are what an implicit
/// integrator solves. The *implicit part* is the system that gives all other unknowns once the states are known.
class Dynamics {
 public:
  /// The data must hold a consistent point.
  Dynamics(const Model& model, RunData& data, Tolerance tolerance);

  /// Returns whether the states changed; the references below are then no longer valid.
  bool choose_states();
  [[nodiscard]] double choice_cost() const { return choice_.cost(); }

  [[nodiscard]] bool is_state(Slot slot) const {
    return slot < model_.state_count || (model_.is_candidate(slot) && choice_.is_state(slot));
  }

  Residuals& residuals() { return *residuals_; }
  Jacobian& jacobian() { return *jacobian_; }
  /// For the algebraic unknowns, the implicit rates and the dependent candidates.
  Newton& implicit_part() { return *implicit_part_; }

  /// The model must have no state groups.
  Modes& modes() { return modes_ ? *modes_ : modes_.emplace(model_, data_); }
  /// While this is on, the present `Mode`, if there is one, solves the implicit part in place of Newton's method.
  void use_modes(bool is_on) { uses_modes_ = is_on; }
  /// After parameters have changed.
  void forget_parameters() {
    if (modes_) modes_->clear();
  }

  /// A new solver for one implicit step. Its unknowns are the integrator's, with each state's rate in place of the
  /// state.
  [[nodiscard]] Newton implicit_step();
  /// The solver of that kind which the integrator uses.
  Newton& whole_step();
  ShortSteps& short_steps();
  [[nodiscard]] bool has_short_steps() const { return short_steps_.has_value(); }

  /// From now on the implicit part is solved by `ShortSteps` of this length where it is singular, or `always`.
  void use_short_steps(double length, bool always) {
    short_step_ = length;
    always_steps_ = always;
  }
  /// Where the states would have to jump, the implicit part has no finite solution. While this is allowed, it gets the
  /// huge values of the impulse instead. Their signs tell the zero crossings which way to go, as when a coil forces a
  /// diode open.
  void allow_impulse(bool is_allowed) { allows_impulse_ = is_allowed; }
  /// If the last solution was such an impulse, an unknown that the equations did not determine. Otherwise `no_slot`.
  [[nodiscard]] Slot impulsive_slot() const { return impulsive_slot_; }

  /// Whether the integrator only approximates the slot: an implicit rate, an algebraic unknown or a candidate.
  [[nodiscard]] bool is_implicit(Slot slot) const {
    return (slot >= model_.state_count && slot < model_.unknown_count) ||
           (slot >= model_.rate_slot(0) + model_.explicit_rates.size() && slot < model_.rate_slot(model_.state_count));
  }
  [[nodiscard]] bool reads_implicit_part(const Schedule& schedule) const;
  /// Computes the rates that rows assign, and puts them in their unknowns' rate slots.
  void update_rates();
  /// Whether the constraints are linear in the implicit part, with the zero crossings held. The first call evaluates
  /// them.
  bool is_piecewise_linear();
  /// Why `implicit_part` found no solution.
  [[nodiscard]] RunDiagnostic explain_failure();

 private:
  void build();
  bool solve_by_mode();
  bool complete_solution(bool is_solved);

  const Model& model_;
  RunData& data_;
  Tolerance tolerance_;
  StateChoice choice_;
  std::vector<Equality> rates_;
  Schedule rate_schedule_;
  std::optional<Residuals> residuals_;
  std::optional<Jacobian> jacobian_;
  std::optional<Newton> implicit_part_;
  std::optional<Newton> whole_step_;
  std::optional<ShortSteps> short_steps_;
  std::optional<Modes> modes_;
  std::optional<bool> is_piecewise_linear_;
  double short_step_ = 0;
  bool has_been_rescued_ = false;  ///< At some point, only `ShortSteps` have found a solution.
  bool always_steps_ = false;
  bool uses_modes_ = false;
  bool allows_impulse_ = false;
  Slot impulsive_slot_ = no_slot;
};

}  // namespace couplet::runtime
