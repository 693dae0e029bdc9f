#include "runtime/dae/dynamics.h"

#include <algorithm>

namespace couplet::runtime {
namespace {

/// The share of the relative tolerance that Newton's method leaves, so that the error test sees nothing of it.
constexpr double newton_aim = 1e-3;

}  // namespace

Dynamics::Dynamics(const Model& model, RunData& data, Tolerance tolerance)
    : model_(model), data_(data), tolerance_(tolerance), choice_(model, data) {
  for (Slot state = 0; state < model.explicit_rates.size(); ++state) {
    rates_.push_back({model.rate_slot(state), model.explicit_rates[state]});
  }
  for (const StateGroup& group : model.groups) {
    for (std::size_t k = 0; k < group.candidates.size(); ++k) {
      rates_.push_back({model.rate_slot(group.candidates[k]), group.rates[k]});
    }
  }
  rate_schedule_ = model.schedule(slots_of(rates_));
  choice_.update();
  build();
}

void Dynamics::build() {
  const auto explicit_count = static_cast<Slot>(model_.explicit_rates.size());
  std::vector<Equality> equalities(rates_.begin(), rates_.begin() + explicit_count);
  equalities.insert(equalities.end(), model_.constraints.begin(), model_.constraints.end());
  std::vector<Jacobian::Column> columns;
  std::vector<Newton::Unknown> implicit;
  const Slot first_candidate = model_.state_count + model_.algebraic_count;
  for (Slot slot = 0; slot < model_.unknown_count; ++slot) {
    const bool chosen = slot >= first_candidate && is_state(slot);
    if (chosen) equalities.push_back(rates_[explicit_count + slot - first_candidate]);
    columns.push_back({slot, is_state(slot) ? model_.rate_slot(slot) : no_slot});
    if (slot >= explicit_count && !chosen) {
      implicit.push_back({is_state(slot) ? model_.rate_slot(slot) : slot, model_.nominals[slot]});
    }
  }
  residuals_.emplace(model_.program, data_, std::move(equalities));
  jacobian_.emplace(model_.program, residuals_->schedule(), data_.values.size(), columns, residuals_->equalities());
  implicit_part_.emplace(model_.program, data_, std::move(implicit), model_.constraints, tolerance_, newton_aim);
  implicit_part_->complete_with([this](bool is_solved) { return complete_solution(is_solved); });
  implicit_part_->solve_first_by([this] { return solve_by_mode(); });
  whole_step_.reset();
  short_steps_.reset();
}

bool Dynamics::solve_by_mode() {
  if (!uses_modes_ || data_.blend) return false;
  impulsive_slot_ = no_slot;
  const std::shared_ptr<Modes::Entry>& entry = modes().find();
  return entry && modes().solve(*entry->mode);
}

bool Dynamics::complete_solution(bool is_solved) {
  Newton& newton = *implicit_part_;
  impulsive_slot_ = no_slot;
  const bool is_regular = is_solved && !newton.is_singular();
  if (short_step_ == 0 || newton.unknowns().empty() || (is_regular && !always_steps_)) return is_solved;
  // A law such as a square root is singular at 0 too. But it does not raise the index, so it needs no short steps.
  if (is_solved && !has_been_rescued_ && !is_piecewise_linear()) return true;
  const std::vector<double> point(data_.values.begin(), data_.values.begin() + model_.time_slot());
  const ShortSteps::Outcome outcome = short_steps().solve(short_step_);
  if (outcome == ShortSteps::Outcome::solved) {
    has_been_rescued_ |= !is_solved;
    // The short steps give the values of a slightly later time. This corrects those that the constraints do determine.
    if (!is_regular) newton.expect_singular();
    newton.refine_alone();
    return true;
  }
  if (outcome == ShortSteps::Outcome::impulse && allows_impulse_ && !is_solved) {
    impulsive_slot_ = newton.singular_slot() != no_slot ? newton.singular_slot() : newton.unknowns()[0].slot;
    return true;
  }
  std::ranges::copy(point, data_.values.begin());
  data_.evaluate(residuals_->schedule());
  return is_solved;
}

bool Dynamics::is_piecewise_linear() {
  if (!is_piecewise_linear_) {
    is_piecewise_linear_ = implicit_part_->is_linear();
    implicit_part_->factor();
  }
  return *is_piecewise_linear_;
}

ShortSteps& Dynamics::short_steps() {
  return short_steps_ ? *short_steps_ : short_steps_.emplace(model_, data_, *this, tolerance_);
}

Newton& Dynamics::whole_step() {
  if (!whole_step_) whole_step_.emplace(implicit_step());
  return *whole_step_;
}

Newton Dynamics::implicit_step() {
  std::vector<Newton::Unknown> unknowns;
  unknowns.reserve(model_.unknown_count);
  for (Slot slot = 0; slot < model_.unknown_count; ++slot) {
    unknowns.push_back(
        {is_state(slot) ? model_.rate_slot(slot) : slot, model_.nominals[slot], is_state(slot) ? slot : no_slot});
  }
  const std::span<const Equality> equalities = residuals_->equalities();
  return Newton(model_.program, data_, std::move(unknowns), std::vector(equalities.begin(), equalities.end()),
                tolerance_, newton_aim);
}

bool Dynamics::choose_states() {
  if (implicit_part_->is_suspended() || !choice_.update()) return false;
  build();
  return true;
}

bool Dynamics::reads_implicit_part(const Schedule& schedule) const {
  for (auto slot = static_cast<Slot>(model_.explicit_rates.size()); slot < model_.unknown_count; ++slot) {
    if (schedule.needs(slot < model_.state_count ? model_.rate_slot(slot) : slot)) return true;
  }
  return false;
}

void Dynamics::update_rates() {
  data_.evaluate(rate_schedule_);
  for (const auto [rate, source] : rates_) data_.values[rate] = data_.values[source];
}

RunDiagnostic Dynamics::explain_failure() {
  const std::vector<double>& values = data_.values;
  Newton& newton = *implicit_part_;
  if (const Slot slot = newton.slot_not_finite(); slot != no_slot) return trace_not_finite(model_, values, slot);
  RunDiagnostic diagnostic{RunDiagnostic::Kind::no_restart, values[model_.time_slot()]};
  if (const Slot slot = newton.singular_slot(); slot != no_slot) {
    diagnostic.kind = RunDiagnostic::Kind::singular;
    diagnostic.variables.push_back({slot, values[slot]});
  } else {
    for (const auto& unknown : newton.unknowns()) diagnostic.variables.push_back({unknown.slot, values[unknown.slot]});
  }
  for (std::uint32_t k = 0; k < newton.best_residuals().size(); ++k) {
    diagnostic.equations.push_back({{EquationRef::Kind::constraint, k}, newton.best_residuals()[k]});
  }
  return diagnostic;
}

}  // namespace couplet::runtime
