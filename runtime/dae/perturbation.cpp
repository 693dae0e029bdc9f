#include "runtime/dae/perturbation.h"

#include <algorithm>
#include <cmath>

#include "runtime/core/rounding.h"
#include "runtime/core/sweeps.h"

namespace couplet::runtime {

Schedule Perturbation::schedule_for(const Model& model, std::vector<Slot> slots) {
  slots.insert(slots.end(), model.explicit_rates.begin(), model.explicit_rates.end());
  for (const Equality& constraint : model.constraints) slots.push_back(constraint.left);
  for (const StateGroup& group : model.groups) slots.insert(slots.end(), group.rates.begin(), group.rates.end());
  return model.schedule(slots);
}

void Perturbation::linearize(const Schedule& schedule) {
  schedule_ = &schedule;
  data_.evaluate(schedule);
  data_.differentiate(schedule);
  Newton& newton = dynamics_.implicit_part();
  has_factors_ = !newton.unknowns().empty() && newton.factor_for_errors();
}

std::vector<double> Perturbation::misses_of(std::span<const Equality> equalities) const {
  std::vector<double> misses(equalities.size());
  std::ranges::transform(equalities, misses.begin(),
                         [&](Equality at) { return changes_[at.left] - changes_[at.right]; });
  return misses;
}

void Perturbation::correct(std::vector<double> misses) {
  Newton& newton = dynamics_.implicit_part();
  newton.solve(misses.data());
  for (std::size_t k = 0; k < misses.size(); ++k) changes_[newton.unknowns()[k].slot] = -misses[k];
}

std::vector<double> Perturbation::errors_in(std::span<const Slot> wanted, std::span<const double> state_errors,
                                            std::span<const double> rounding) {
  std::vector<double> errors(wanted.size());
  for (int pattern = 0; pattern < pattern_count; ++pattern) {
    changes_.assign(data_.values.size(), 0);
    for (Slot slot = 0; slot < model_.unknown_count; ++slot) {
      if (dynamics_.is_state(slot)) changes_[slot] = state_errors[slot] * pattern_at(slot, pattern);
    }
    propagate_rounding(model_.program, *schedule_, data_.partials.data(), rounding, pattern, changes_.data());
    if (has_factors_) {
      correct(misses_of(model_.constraints));
      // At the corrected point the rows round in another way.
      propagate_rounding(model_.program, *schedule_, data_.partials.data(), rounding, pattern_count - 1 - pattern,
                         changes_.data());
    }
    for (std::size_t k = 0; k < wanted.size(); ++k) {
      if (std::isfinite(changes_[wanted[k]])) errors[k] = std::max(errors[k], std::abs(changes_[wanted[k]]));
    }
  }
  return errors;
}

std::vector<double> Perturbation::constraint_bounds(std::span<const double> sizes, int pattern) {
  changes_.assign(data_.values.size(), 0);
  std::ranges::copy(sizes, changes_.begin());
  propagate_bounds(model_.program, dynamics_.residuals().schedule(), data_.partials.data(), changes_.data());
  std::vector<double> errors(model_.unknown_count);
  for (std::size_t k = 0; k < model_.constraints.size(); ++k) {
    errors[model_.explicit_rates.size() + k] = changes_[model_.constraints[k].left] * pattern_at(k, pattern);
  }
  return errors;
}

std::vector<double> Perturbation::residual_errors(std::span<const double> sizes, std::span<const double> rounding,
                                                  int pattern) {
  // The sweep writes each target before it reads it, so only the other slots need clearing.
  changes_.resize(data_.values.size());
  std::fill(changes_.data() + sizes.size(), changes_.data() + model_.first_target(), 0.0);
  data_.side_thread.split(sizes.size(), [&](std::size_t begin, std::size_t end) {
    for (std::size_t slot = begin; slot < end; ++slot) changes_[slot] = sizes[slot] * pattern_at(slot, pattern);
  });
  propagate_rounding(model_.program, dynamics_.residuals().schedule(), data_.partials.data(), rounding, pattern,
                     changes_.data(), data_.side_thread);
  return misses_of(dynamics_.residuals().equalities());
}

void Perturbation::integrate(std::vector<double>& errors, double step) {
  const std::size_t first_constraint = model_.explicit_rates.size();
  const std::size_t end_of_constraints = first_constraint + model_.constraints.size();
  changes_.assign(data_.values.size(), 0);
  if (has_factors_) {
    correct({errors.data() + first_constraint, errors.data() + end_of_constraints});
    propagate_changes(model_.program, *schedule_, data_.partials.data(), changes_.data());
  }
  const std::span<const Equality> equalities = dynamics_.residuals().equalities();
  for (std::size_t k = 0; k < equalities.size(); ++k) {
    if (k >= first_constraint && k < end_of_constraints) continue;
    changes_[equalities[k].left] = changes_[equalities[k].right] - errors[k];
  }
  for (Slot slot = 0; slot < model_.unknown_count; ++slot) {
    errors[slot] = dynamics_.is_state(slot) ? step * changes_[model_.rate_slot(slot)] : changes_[slot];
  }
}

}  // namespace couplet::runtime
