#include "runtime/tangents/sensitivity_follower.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "runtime/model/call_rows.h"
#include "runtime/tangents/condition_tangents.h"
#include "runtime/tangents/impact_tangents.h"

namespace couplet::runtime {
namespace {

/// A difference below this share of its terms is the noise of solving the implicit part twice.
constexpr double noise_share = 1e-8;
/// The changes of assignments that read each other are repeated until they agree to this share.
constexpr double settled_share = 1e-13;
/// As in the event iteration, besides one for each discrete value.
constexpr std::size_t most_settling_sweeps = 1000;
/// The two sides of a corner differ if their slopes do by this share.
constexpr double corner_share = 1e-6;
/// The contact solver leaves friction that gives way a little below its peak.
constexpr double peak_closeness = 1e-6;

std::vector<Slot> used_slots(const Model& model, std::span<const Output> columns) {
  std::vector<Slot> slots = slots_of(columns, &Output::slot);
  const auto add = [&](const std::vector<Slot>& more) { slots.insert(slots.end(), more.begin(), more.end()); };
  add(model.explicit_rates);
  add(slots_of(model.constraints));
  add(slots_of(model.initial_conditions));
  for (const StateGroup& group : model.groups) add(group.rates);
  for (const auto* updates : {&model.discretes, &model.previous}) add(slots_of(*updates, &Update::next));
  for (const WhenBranch& branch : model.branches) {
    slots.push_back(branch.edge);
    add(slots_of(branch.reinits, &Reinit::value));
  }
  for (const Contact& item : model.contacts)
    add({item.gap, item.rate, item.force, item.restitution, item.limit, item.peak});
  return slots;
}

/// The discrete values that initial conditions or their guesses decide.
std::vector<Slot> initialized_discretes(const Model& model) {
  std::vector<bool> is_named(model.start_values.size());
  for (const Slot slot : slots_of(model.initial_conditions)) is_named[slot] = true;
  std::vector<Slot> slots;
  for (const auto* updates : {&model.discretes, &model.previous}) {
    for (const Update& update : *updates) {
      if (is_named[update.target] || model.nominals[update.target] > 0) slots.push_back(update.target);
    }
  }
  return slots;
}

}  // namespace

SensitivityFollower::SensitivityFollower(const SensitivityRequest& request)
    : request_(request),
      has_calls_(has_calls(model_.program)),
      was_closed_(model_.contacts.size()),
      impulses_(model_.contacts.size() * (count_ + 1)) {
  std::vector<Slot> slots = used_slots(model_, request.columns);
  used_ = model_.schedule(slots, Crossings::live);
  for (const ZeroCrossing& item : model_.crossings) slots.push_back(item.input);
  schedule_ = model_.schedule(slots);
}

void SensitivityFollower::note(const RunDiagnostic& warning) {
  is_start_open_ |= warning.kind == RunDiagnostic::Kind::start_not_unique;
  if (warning.kind != RunDiagnostic::Kind::states_defaulted) return;
  defaulted_ = slots_of(warning.variables, &RunDiagnostic::Variable::slot);
}

void SensitivityFollower::note(const Event& event) {
  if (event.kind != Event::Kind::impact && event.kind != Event::Kind::impulse) return;
  const std::size_t width = count_ + 1;
  for (std::uint32_t index = event.index; index <= event.index + model_.contacts[event.index].other_axis; ++index) {
    const Contact& item = model_.contacts[index];
    for (std::size_t direction = 0; direction < width; ++direction) {
      // The model subtracts the force of friction.
      (*tangents_)[item.impulse][direction] =
          (item.is_friction ? -1 : 1) * std::exchange(impulses_[index * width + direction], 0);
    }
  }
}

void SensitivityFollower::attach(RunData& data, Dynamics& dynamics, std::function<void(double)> interpolate) {
  tangents_.emplace(model_, data, dynamics, schedule_, count_ + 1);
  interpolate_ = std::move(interpolate);
  stepper_.emplace(*tangents_, interpolate_, request_.settings.rtol, request_.sizes);
  shift_.emplace(*tangents_, request_.sizes);
}

/// A seed is not finite where a parameter expression has a corner, a jump or an infinite slope. That does no harm if
/// the run has no use for the expression.
void SensitivityFollower::plant_seeds() {
  for (const auto [slot, parameter, change] : request_.seeds) {
    if (std::isfinite(change)) {
      tangents_->seed(slot, parameter, change);
      continue;
    }
    if (!std::isfinite(model_.start_values[slot]) || slot < model_.first_parameter()) continue;
    if (used_.needs(slot)) throw tangents_->refusal(Refusal::Kind::corner, parameter);
    for (const Row row : used_.rows()) {
      if (std::ranges::count(model_.program.slots(row), slot) == 0) continue;
      throw tangents_->refusal(Refusal::Kind::corner, parameter, {{EquationRef::Kind::row, row}});
    }
  }
}

void SensitivityFollower::complete() {
  tangents_->linearize();
  tangents_->complete();
}

std::optional<std::size_t> SensitivityFollower::moving_parameter(Slot slot) const {
  for (std::size_t parameter = 0; parameter < count_; ++parameter) {
    const double change = std::abs((*tangents_)[slot][parameter]) * request_.sizes[parameter];
    if (change > settled_share * model_.nominal_or_one(slot)) return parameter;
  }
  return std::nullopt;
}

void SensitivityFollower::initialized() {
  const SavedPoint point(*tangents_);
  if (is_start_open_) throw tangents_->refusal(Refusal::Kind::open_start);
  plant_seeds();
  solve_conditions(*tangents_, model_.initial_conditions, defaulted_, initialized_discretes(model_));
  if (model_.contacts.empty()) return;
  complete();
  const std::vector<double>& values = tangents_->data.values;
  for (std::uint32_t index = 0; index < model_.contacts.size(); ++index) {
    const Contact& item = model_.contacts[index];
    const bool touches = values[item.closed] != 0 || (values[item.gap] <= 0 && values[item.rate] < 0);
    if (const std::optional<std::size_t> parameter = moving_parameter(item.gap); parameter && touches) {
      throw tangents_->refusal(Refusal::Kind::gap_at_start, parameter, {{EquationRef::Kind::contact, index}});
    }
  }
}

void SensitivityFollower::advance(double offset, bool is_bridge) {
  if (is_bridge) throw tangents_->refusal(Refusal::Kind::branch_point);
  stepper_->advance(offset);
}

void SensitivityFollower::begin_event(std::size_t crossing, double before) {
  Tangents& tangents = *tangents_;
  SavedPoint point(tangents);
  const double offset = tangents.data.offset;
  // A routine does not hold its comparisons, so its results have jumped already.
  if (has_calls_) {
    interpolate_(before);
    tangents.solve_point();
  } else {
    tangents.linearize();
  }
  const std::vector<double>& values = tangents.data.values;
  rates_before_.assign(model_.unknown_count, 0);
  for (const State state : states_of(model_, tangents.dynamics)) {
    tangents[state.value][count_] = rates_before_[state.value] = values[state.rate];
  }
  if (has_calls_) {
    interpolate_(offset);
    point.restore();
    tangents.linearize();
  }
  tangents[model_.time_slot()][count_] = 1;
  tangents.complete();
  shift_->find_triggers(crossing);
  take(model_.previous);
  for (std::size_t k = 0; k < was_closed_.size(); ++k) was_closed_[k] = values[model_.contacts[k].closed] != 0;
}

/// Returns whether any change is another than before.
bool SensitivityFollower::take(std::span<const Update> updates) {
  Tangents& tangents = *tangents_;
  std::vector<double> changes;
  for (const Update& update : updates) {
    changes.insert(changes.end(), tangents[update.next].begin(), tangents[update.next].end());
  }
  bool differs = false;
  auto next = changes.begin();
  for (const Update& update : updates) {
    for (double& change : tangents[update.target]) {
      differs |= std::abs(*next - change) > settled_share * std::abs(change);
      change = *next++;
    }
  }
  return differs;
}

/// The run repeats its updates until the values settle. The changes may need longer, as where all values are 0.
void SensitivityFollower::settle(std::span<const Update> updates) {
  complete();
  for (std::size_t sweeps = 0; take(updates); ++sweeps) {
    if (sweeps > model_.discrete_count + most_settling_sweeps) throw tangents_->refusal(Refusal::Kind::not_finite);
    tangents_->complete();
  }
}

void SensitivityFollower::remember() {
  if (model_.previous.empty()) return;
  const SavedPoint point(*tangents_);
  complete();
  take(model_.previous);
}

void SensitivityFollower::assigned() {
  const SavedPoint point(*tangents_);
  settle(model_.discretes);
  for (const WhenBranch& branch : model_.branches) {
    if (point[branch.fired] == 0) continue;
    for (const Reinit& reinit : branch.reinits) {
      std::ranges::copy((*tangents_)[reinit.value], (*tangents_)[reinit.kept].begin());
    }
  }
}

void SensitivityFollower::states_set(std::span<const Equality> conditions) {
  has_reinit_ = true;
  for (const auto [state, value] : conditions) std::ranges::copy((*tangents_)[value], (*tangents_)[state].begin());
}

void SensitivityFollower::states_moved(std::span<const Equality> conditions, std::span<const Slot> kept) {
  has_reinit_ = true;
  const SavedPoint point(*tangents_);
  solve_conditions(*tangents_, conditions, kept, {});
}

void SensitivityFollower::struck(const ImpactRecord& impact) {
  const std::vector<double> changes = follow_impact(*tangents_, impact);
  const std::size_t width = count_ + 1;
  for (std::size_t k = 0; k < impact.members.size(); ++k) {
    const std::uint32_t index = impact.members[k].contact;
    for (std::size_t direction = 0; direction < width; ++direction) {
      impulses_[index * width + direction] += changes[k * width + direction];
    }
    if (tangents_->data.values[model_.contacts[index].impact] != 0) shift_->add_impact(index);
  }
  // The run may choose other states next.
  const SavedPoint point(*tangents_);
  complete();
}

void SensitivityFollower::oscillation_ended(std::size_t crossing) {
  const Row row = model_.row_of(model_.crossings[crossing].result);
  throw tangents_->refusal(Refusal::Kind::oscillation, {}, {{EquationRef::Kind::row, row}});
}

void SensitivityFollower::stop_new_contacts() {
  const SavedPoint point(*tangents_);
  for (std::size_t k = 0; k < was_closed_.size(); ++k) {
    if (point[model_.contacts[k].closed] == 0 || (was_closed_[k] && !has_reinit_)) continue;
    stop_closed_contacts(*tangents_);
    return;
  }
}

/// Friction that others hold still keeps a share of its limit. That share is one choice of many, unless it is the peak.
void SensitivityFollower::follow_redundant_friction() {
  const std::vector<double>& values = tangents_->data.values;
  for (std::size_t k = 0; k < model_.contacts.size(); ++k) {
    const Contact& item = model_.contacts[k];
    if (!item.is_friction) continue;
    const double other = item.other_axis != 0 ? values[model_.contacts[k + item.other_axis].direction] : 0;
    const double share = std::hypot(values[item.direction], other) / values[item.peak];
    const bool is_at_peak = values[item.stuck] != 0 && share > 1 - peak_closeness;
    const double factor = is_at_peak ? values[item.direction] / values[item.peak] : 0;
    std::ranges::transform((*tangents_)[item.peak], (*tangents_)[item.direction].begin(),
                           [&](double change) { return factor * change; });
  }
}

void SensitivityFollower::shift_event(bool ends_run) {
  Tangents& tangents = *tangents_;
  std::vector<Slot> moved;
  bool is_needed = ends_run;
  for (const State state : states_of(model_, tangents.dynamics)) {
    double& effect = tangents[state.value][count_];
    const double rate = ends_run ? 0 : tangents.data.values[state.rate];
    const bool is_noise =
        std::abs(effect - rate) <= noise_share * (std::abs(rate) + std::abs(rates_before_[state.value]));
    effect = is_noise ? 0 : effect - rate;
    is_needed |= !is_noise;
    moved.push_back(state.value);
  }
  for (const Update& update : model_.discretes) is_needed |= tangents[update.target][count_] != 0;
  for (Slot slot = ends_run ? model_.time_slot() : model_.first_discrete(); slot < model_.first_target(); ++slot) {
    moved.push_back(slot);
  }
  if (const std::optional<std::vector<double>> shifts = shift_->shifts(is_needed)) {
    for (const Slot slot : moved) {
      const double effect = tangents[slot][count_];
      for (std::size_t k = 0; effect != 0 && k < count_; ++k) tangents[slot][k] += effect * (*shifts)[k];
    }
  }
  for (Slot slot = 0; slot < model_.first_target(); ++slot) tangents[slot][count_] = 0;
}

/// For a zero crossing whose input is right on a threshold, the result on the other side.
std::optional<double> SensitivityFollower::result_beside(const ZeroCrossing& crossing) const {
  const std::vector<double>& values = tangents_->data.values;
  if (values[crossing.input] != crossing.threshold(false, values.data())) return std::nullopt;
  return crossing.kind < ZeroCrossing::Kind::floor ? 1 - values[crossing.result] : values[crossing.result] - 1;
}

/// A parameter that moves an input off its threshold causes an event on one side only.
void SensitivityFollower::require_clear_start() {
  for (const ZeroCrossing& crossing : model_.crossings) {
    const std::optional<double> other = result_beside(crossing);
    const std::optional<std::size_t> parameter = moving_parameter(crossing.input);
    if (!other || !parameter || !shift_->matters(crossing, *other)) continue;
    throw tangents_->refusal(Refusal::Kind::corner, parameter,
                             {{EquationRef::Kind::row, model_.row_of(crossing.result)}});
  }
}

void SensitivityFollower::end_event(bool ends_run) {
  const SavedPoint point(*tangents_);
  stop_new_contacts();
  tangents_->solve_point();
  settle(model_.previous);
  follow_redundant_friction();
  const bool is_start = !shift_->has_triggers();
  if (!is_start) shift_event(ends_run);
  tangents_->complete();
  if (is_start && !request_.other_sides.empty()) require_clear_start();
  shift_->forget();
  has_reinit_ = false;
  std::ranges::fill(impulses_, 0);
  stepper_->restart();
}

/// Compares the rates and the columns, and their changes, with those on the other side of all corners and thresholds
/// that the run's point is on.
std::optional<Refusal> SensitivityFollower::find_corner() {
  Tangents& tangents = *tangents_;
  std::vector<double>& values = tangents.data.values;
  const SavedPoint point(tangents);
  std::vector<Slot> slots = slots_of(request_.columns, &Output::slot);
  for (const State state : states_of(model_, tangents.dynamics)) slots.push_back(state.rate);
  std::vector<double> changes;
  for (const Slot slot : slots) changes.insert(changes.end(), tangents[slot].begin(), tangents[slot].end());

  std::optional<Refusal> threshold;
  for (const ZeroCrossing& crossing : model_.crossings) {
    const std::optional<double> other = result_beside(crossing);
    const std::optional<std::size_t> parameter = moving_parameter(crossing.input);
    if (!other || !parameter || !used_.needs(crossing.result)) continue;
    values[crossing.result] = *other;
    threshold =
        tangents.refusal(Refusal::Kind::corner, parameter, {{EquationRef::Kind::row, model_.row_of(crossing.result)}});
  }
  if (threshold) tangents.solve_point();
  tangents.linearize(request_.other_sides);
  tangents.complete();
  const auto differ = [](double a, double b) { return std::abs(a - b) > corner_share * (std::abs(a) + std::abs(b)); };
  for (std::size_t k = 0; k < slots.size(); ++k) {
    if (threshold && differ(values[slots[k]], point[slots[k]])) return threshold;
    for (std::size_t parameter = 0; parameter < count_; ++parameter) {
      const double own = changes[k * tangents.width() + parameter];
      const double other = tangents[slots[k]][parameter];
      const double noise = settled_share * std::max(std::abs(point[slots[k]]), 1.0) / request_.sizes[parameter];
      if (!differ(own, other) || std::abs(own - other) <= noise) continue;
      Refusal found = threshold.value_or(tangents.refusal(Refusal::Kind::corner, parameter));
      if (!threshold && model_.is_target(slots[k]))
        found.equations = {{EquationRef::Kind::row, model_.row_of(slots[k])}};
      return found;
    }
  }
  return std::nullopt;
}

void SensitivityFollower::read_row(std::vector<double>& derivatives) {
  complete();
  derivatives.clear();
  for (const Output& column : request_.columns) {
    for (std::size_t parameter = 0; parameter < count_; ++parameter) {
      const double change = (*tangents_)[column.slot][parameter];
      if (!std::isfinite(change)) throw tangents_->refusal(Refusal::Kind::not_finite, parameter);
      derivatives.push_back((column.negated ? -change : change) + 0.0);
    }
  }
  if (request_.other_sides.empty()) return;
  // To pass over a corner does no harm, so it counts only in two rows running.
  const std::optional<Refusal> corner = find_corner();
  if (std::exchange(was_on_corner_, corner.has_value()) && corner) throw Refusal(*corner);
  // The next step may begin with other states.
  if (corner) complete();
}

}  // namespace couplet::runtime
