#pragma once

#include <optional>
#include <vector>

#include "runtime/core/diagnostic.h"
#include "runtime/dae/short_steps.h"
#include "runtime/dae/state_choice.h"
#include "runtime/modes/modes.h"
#include "runtime/nonlinear/newton.h"

namespace couplet::runtime {

/// The model's equations under the current choice of states, in the two forms that a run needs: as the integrator's
/// residuals, and as a system for all else once the states are given.
class Dynamics {
 public:
  /// The data must hold a consistent point.
  Dynamics(const Model& model, RunData& data, Tolerance tolerance);

  /// Returns whether the states changed; the references below are then no longer valid.
  bool choose_states();
  [[nodiscard]] double choice_cost() const { return choice_.cost(); }

  [[nodiscard]] bool is_state(Slot slot) const {
    const bool is_candidate = slot >= model_.state_count + model_.algebraic_count && slot < model_.unknown_count;
    return slot < model_.state_count || (is_candidate && choice_.is_state(slot));
  }

  Residuals& residuals() { return *residuals_; }
  Jacobian& jacobian() { return *jacobian_; }
  /// For the algebraic unknowns, the implicit rates and the dependent candidates.
  Newton& implicit_part() { return *implicit_part_; }

  /// The model must have no state groups.
  Modes& modes() { return modes_ ? *modes_ : modes_.emplace(model_, data_); }
  /// While this is on, the implicit part is solved by the mode of the switches, where there is one.
  void use_modes(bool is_on) { uses_modes_ = is_on; }
  /// After they have changed.
  void forget_parameters() {
    if (modes_) modes_->clear();
  }

  /// A new one for all unknowns of an implicit step, in their order, with each state's rate in its place.
  [[nodiscard]] Newton implicit_step();
  /// The integrator's.
  Newton& whole_step();
  ShortSteps& short_steps();
  [[nodiscard]] bool has_short_steps() const { return short_steps_.has_value(); }

  /// From now on the implicit part is solved by `ShortSteps` of this length where it is singular, or `always`.
  void use_short_steps(double length, bool always) {
    short_step_ = length;
    always_steps_ = always;
  }
  /// While this is allowed, the implicit part may be given that of an impulse, which tells the switches what to do.
  void allow_impulse(bool is_allowed) { allows_impulse_ = is_allowed; }
  /// If it has been given that: an unknown that the equations did not determine; else `no_slot`.
  [[nodiscard]] Slot impulsive_slot() const { return impulsive_slot_; }

  /// Whether the integrator only approximates the slot: an implicit rate, an algebraic unknown or a candidate.
  [[nodiscard]] bool is_implicit(Slot slot) const {
    return (slot >= model_.state_count && slot < model_.unknown_count) ||
           (slot >= model_.rate_slot(0) + model_.explicit_rates.size() && slot < model_.rate_slot(model_.state_count));
  }
  [[nodiscard]] bool reads_implicit_part(const Schedule& schedule) const;
  /// Computes the rates that rows assign, and puts them in their unknowns' rate slots.
  void update_rates();
  /// Whether the constraints are linear in what they give, with the switches held. The first call evaluates them.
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
  bool has_been_rescued_ = false;  ///< Only short steps have found a solution, at some point.
  bool always_steps_ = false;
  bool uses_modes_ = false;
  bool allows_impulse_ = false;
  Slot impulsive_slot_ = no_slot;
};

}  // namespace couplet::runtime
