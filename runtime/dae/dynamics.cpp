#include "runtime/dae/dynamics.h"

namespace couplet::runtime {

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
  implicit_part_.emplace(model_.program, data_, std::move(implicit), model_.constraints, tolerance_, 1e-3);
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
  rate_schedule_.evaluate(data_.values.data());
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
