#include "runtime/tangents/event_shift.h"

#include <algorithm>
#include <cmath>

namespace couplet::runtime {
namespace {

/// Two shifts are the same if they differ by this share of their size, or by the second share of the elapsed time for
/// a change of the parameter by its own size. Both leave room for the errors of the integration.
constexpr double same_shift_share = 1e-4;
constexpr double least_shift_share = 1e-7;
/// A contact that closes this much more slowly than the fastest so far is in the last of its bounces. It joins
/// another's impact only since it is within its margin, as it would with any nearby parameters.
constexpr double dying_bounce = 1e-2;
/// A rate has jumped if it changes by this share of its size.
constexpr double rate_jump_share = 1e-8;

}  // namespace

EventShift::EventShift(Tangents& tangents, std::span<const double> sizes)
    : tangents_(tangents),
      sizes_(sizes),
      conditions_(model_.schedule(slots_of(model_.branches, &WhenBranch::edge), Crossings::live)),
      is_contact_threshold_(model_.crossings.size()),
      gap_shifts_(model_.contacts.size()) {
  std::vector<bool> is_threshold(model_.first_parameter());
  for (const Contact& item : model_.contacts) is_threshold[item.low] = is_threshold[item.high] = true;
  for (std::size_t k = 0; k < model_.crossings.size(); ++k) {
    const Slot input = model_.crossings[k].input;
    is_contact_threshold_[k] = model_.is_target(input) && model_.program.reads_any(model_.row_of(input), is_threshold);
  }
}

std::vector<double> EventShift::shifts_by(std::span<const double> changes) const {
  const double speed = changes.back();
  if (speed == 0 || !std::isfinite(speed)) return {};
  std::vector<double> result;
  for (const double change : changes.first(sizes_.size())) result.push_back(-change / speed);
  return result;
}

void EventShift::find_triggers(std::size_t located) {
  before_.assign(values_.begin(), values_.begin() + model_.first_parameter());
  triggers_.clear();
  for (std::size_t k = 0; k < model_.crossings.size(); ++k) {
    const ZeroCrossing& item = model_.crossings[k];
    const bool is_due = !same_result(item.result_for(values_[item.input], values_.data()), values_[item.result]);
    if (!is_due && k != located) continue;
    triggers_.push_back(
        {{EquationRef::Kind::row, model_.row_of(item.result)}, &item, shifts_by(tangents_[item.input])});
  }
  for (std::size_t k = 0; k < model_.contacts.size(); ++k) {
    const Contact& item = model_.contacts[k];
    gap_shifts_[k].clear();
    if (!item.is_friction && values_[item.closed] == 0 && values_[item.rate] < 0) {
      gap_shifts_[k] = shifts_by(tangents_[item.gap]);
    }
  }
}

void EventShift::add_impact(std::uint32_t contact) {
  if (triggers_.empty() || gap_shifts_[contact].empty()) return;
  const double speed = -before_[model_.contacts[contact].rate];
  fastest_impact_ = std::max(fastest_impact_, speed);
  triggers_.push_back({{EquationRef::Kind::contact, contact}, nullptr, std::move(gap_shifts_[contact]), speed});
  gap_shifts_[contact].clear();
}

std::optional<std::size_t> EventShift::disagreement(const Trigger& first, const Trigger& second) const {
  for (std::size_t k = 0; k < sizes_.size(); ++k) {
    const double allowed =
        same_shift_share * std::abs(first.shifts[k]) + least_shift_share * tangents_.data.elapsed() / sizes_[k];
    if (!(std::abs(first.shifts[k] - second.shifts[k]) <= allowed)) return k;
  }
  return std::nullopt;
}

bool EventShift::agree() const {
  return !triggers_.empty() && std::ranges::all_of(triggers_, [&](const Trigger& trigger) {
    return !trigger.shifts.empty() && !disagreement(triggers_.front(), trigger);
  });
}

bool EventShift::matters(const ZeroCrossing& crossing, double other_result) {
  if (conditions_.needs(crossing.result)) return true;
  if (!tangents_.dynamics.residuals().schedule().needs(crossing.result)) return false;
  const SavedPoint point(tangents_);
  values_[crossing.result] = other_result;
  tangents_.solve_point();
  return std::ranges::any_of(states_of(model_, tangents_.dynamics), [&](State state) {
    return !(std::abs(values_[state.rate] - point[state.rate]) <= rate_jump_share * std::abs(point[state.rate]));
  });
}

/// Whether it would change nothing by coming a little before or after the rest of the event.
bool EventShift::is_idle(const Trigger& trigger) {
  if (trigger.crossing == nullptr) return false;
  if (is_contact_threshold_[trigger.crossing - model_.crossings.data()]) return false;
  const Slot result = trigger.crossing->result;
  if (matters(*trigger.crossing, before_[result])) return false;
  const SavedPoint after(tangents_);
  std::ranges::copy(before_, values_.begin());
  return !matters(*trigger.crossing, after[result]);
}

std::optional<std::vector<double>> EventShift::shifts(bool is_needed) {
  std::erase_if(triggers_, [&](const Trigger& trigger) { return trigger.speed < dying_bounce * fastest_impact_; });
  if (agree()) return triggers_.front().shifts;
  if (!is_needed) return std::nullopt;
  // Two that are idle alone may still act together.
  if (!std::ranges::all_of(triggers_, [&](const Trigger& trigger) { return is_idle(trigger); })) {
    std::erase_if(triggers_, [&](const Trigger& trigger) { return is_idle(trigger); });
  }
  for (const Trigger& trigger : triggers_) {
    if (trigger.shifts.empty()) throw tangents_.refusal(Refusal::Kind::unknown_event_time, {}, {trigger.equation});
    if (const std::optional<std::size_t> parameter = disagreement(triggers_.front(), trigger)) {
      throw tangents_.refusal(Refusal::Kind::coincidence, parameter, {triggers_.front().equation, trigger.equation});
    }
  }
  return triggers_.front().shifts;
}

}  // namespace couplet::runtime
