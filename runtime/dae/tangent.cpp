#include "runtime/dae/tangent.h"

#include <algorithm>
#include <numeric>

#include "runtime/core/sweeps.h"

namespace couplet::runtime {

std::vector<State> states_of(const Model& model, const Dynamics& dynamics) {
  std::vector<State> states;
  states.reserve(model.state_count);
  for (Slot slot = 0; slot < model.state_count; ++slot) {
    states.push_back({slot, model.computed_rate(slot)});
  }
  for (const StateGroup& group : model.groups) {
    for (std::size_t k = 0; k < group.candidates.size(); ++k) {
      if (dynamics.is_state(group.candidates[k])) states.push_back({group.candidates[k], group.rates[k]});
    }
  }
  return states;
}

bool is_constant(const Model& model, const std::vector<double>& values, State state) {
  if (values[state.rate] != 0) return false;
  return state.rate >= model.first_parameter() ||
         (model.is_target(state.rate) && model.program.inputs(model.row_of(state.rate)).empty());
}

Schedule whole_schedule(const Model& model) {
  std::vector<Slot> slots(model.first_parameter());
  std::iota(slots.begin(), slots.end(), 0);
  return model.schedule(slots);
}

double scale_of(const Model& model, const std::vector<double>& values, Slot slot) {
  return std::max(std::abs(values[slot]), model.nominal_or_one(slot));
}

Tangent::Tangent(const Model& model, RunData& data, Dynamics& dynamics, std::vector<Slot> causes,
                 std::vector<Slot> effects)
    : model_(model),
      data_(data),
      causes_(std::move(causes)),
      effects_(std::move(effects)),
      implicit_(dynamics.implicit_part().columns()),
      changes_(data.values.size()) {
  std::vector<Slot> wanted = slots_of(model.constraints);
  if (!implicit_.empty()) {
    constraints_.emplace(model.program, model.schedule(wanted), changes_.size(), implicit_, model.constraints);
  }
  wanted.insert(wanted.end(), effects_.begin(), effects_.end());
  schedule_ = model.schedule(wanted);
}

bool Tangent::prepare() {
  data_.evaluate(schedule_);
  data_.differentiate(schedule_);
  if (!constraints_) return true;
  constraints_->assemble(data_.partials.data());
  return constraints_->factor();
}

void Tangent::propagate() { propagate_changes(model_.program, schedule_, data_.partials.data(), changes_.data()); }

std::vector<double> Tangent::respond(std::span<const double> changes) {
  for (std::size_t k = 0; k < causes_.size(); ++k) changes_[causes_[k]] = changes[k];
  for (const Jacobian::Column& unknown : implicit_) changes_[unknown.value] = 0;
  propagate();
  if (constraints_) {
    std::vector<double> misses;
    misses.reserve(model_.constraints.size());
    for (const auto [left, right] : model_.constraints) misses.push_back(changes_[right] - changes_[left]);
    constraints_->solve(misses.data());
    for (std::size_t k = 0; k < implicit_.size(); ++k) changes_[implicit_[k].value] = misses[k];
    propagate();
  }
  std::vector<double> result(effects_.size());
  std::ranges::transform(effects_, result.begin(), [&](Slot slot) { return changes_[slot]; });
  return result;
}

}  // namespace couplet::runtime
