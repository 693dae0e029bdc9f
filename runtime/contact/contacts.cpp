// The part of `Contacts` that keeps track of each contact by itself.

#include "runtime/contact/contacts.h"

#include <algorithm>
#include <cmath>

namespace couplet::runtime {
namespace {

/// A gap that has jumped to this many margins below 0 is a penetration, and not an error of the integration.
constexpr double margins_of_penetration = 10;
/// An overshoot that is this many times smaller than the margin does not show in a bounce.
constexpr double tiny_overshoots_per_margin = 100;

}  // namespace

Contacts::Contacts(const Model& model, RunData& data, Dynamics& dynamics, Tolerance tolerance, const Listener& listener)
    : model_(model),
      values_(data.values),
      tolerance_(tolerance),
      listener_(listener),
      response_(model, data, dynamics, tolerance),
      margins_(model, data, tolerance),
      massless_(model, values_, response_, margins_),
      records_(model.contacts.size()) {
  for (std::uint32_t index = 0; index < records_.size(); ++index) {
    if (contact(index).load == Contact::Load::inertia) inertial_.push_back(index);
  }
}

/// Friction always touches, unless a contact presses it and that contact does not.
bool Contacts::touches(std::uint32_t index) const {
  if (contact(index).pressed_by != Contact::none) index = contact(index).pressed_by;
  return records_[index].stays_closed || value(index, &Contact::gap) <= margins_[index].gap;
}

/// A bounce that starts slower than this is too low to count, or may be a mere error of the integration.
double Contacts::resting_speed(std::uint32_t index) const {
  const Record& record = records_[index];
  const Margins::Of& margin = margins_[index];
  if (starting_) return margin.speed;
  return std::max(margin.speed + record.rate_error, std::sqrt(2 * margin.lowest_bounce * record.pressing));
}

/// The rate that Baumgarte stabilization may leave in this gap.
double Contacts::baumgarte_speed(std::uint32_t index) const {
  return value(index, &Contact::baumgarte) * margins_[index].gap;
}

bool Contacts::is_closing(std::uint32_t index) const {
  return !contact(index).is_friction && !is_closed(index) && touches(index) &&
         value(index, &Contact::rate) < -margins_[index].speed - baumgarte_speed(index);
}

bool Contacts::is_parting(std::uint32_t index) const {
  return !contact(index).is_friction && !is_closed(index) && value(index, &Contact::rate) > resting_speed(index);
}

bool Contacts::is_at_rest(std::uint32_t index) const {
  if (contact(index).is_friction) return touches(index) && friction_rests(index);
  return is_closed(index) || (touches(index) && std::abs(records_[index].rate) <= resting_speed(index));
}

/// The quantity that keeps a contact in its status while it is positive. Its zero crossings compute the same.
double Contacts::reserve(std::uint32_t index) const {
  if (!contact(index).is_friction) return value(index, is_closed(index) ? &Contact::force : &Contact::gap);
  if (is_closed(index)) {
    return value(index, &Contact::peak) * value(index, &Contact::limit) - magnitude(index, &Contact::force);
  }
  if (value(index, &Contact::stuck) != 0) return -std::abs(value(index, &Contact::rate));
  return along_direction(index, &Contact::rate);
}

bool Contacts::needs_load(std::uint32_t index) const {
  const Record& record = records_[index];
  if (!is_at_rest(index)) return false;
  if (is_closed(index)) return reserve(index) < -record.force_slack;
  if (contact(index).is_friction) return friction_needs_load(index);
  return value(index, &Contact::acceleration) <= -record.acceleration_slack ||
         (!record.is_decided && record.gap < -margins_[index].gap);
}

Contacts::Indices Contacts::contacts_where(const std::function<bool(std::uint32_t)>& test) const {
  Indices found;
  std::ranges::copy_if(inertial_, std::back_inserter(found), std::cref(test));
  return found;
}

Contacts::Status Contacts::status(std::uint32_t index) const {
  const Contact& item = contact(index);
  return {values_[item.closed], values_[item.direction], values_[item.stuck], values_[item.smoothing]};
}

std::vector<Contacts::Status> Contacts::statuses() const {
  std::vector<Status> result;
  result.reserve(records_.size());
  for (std::uint32_t index = 0; index < records_.size(); ++index) result.push_back(status(index));
  return result;
}

void Contacts::set_status(std::uint32_t index, Status status) {
  const Contact& item = contact(index);
  values_[item.closed] = status.closed;
  values_[item.direction] = status.direction;
  values_[item.stuck] = status.stuck;
  values_[item.smoothing] = status.smoothing;
}

RunFailure Contacts::failure(RunDiagnostic::Kind kind, std::uint32_t index) const {
  return {contact_fault(kind, model_, values_, index)};
}

// An impact, a `reinit` or a step in a wall's motion makes a gap or its rate jump. A closed contact has drifted by an
// unknown amount, so only a comparison with the values before the event tells a jump from a drift.
void Contacts::notice_jumps() {
  margins_.update();
  const std::vector<Status> before = statuses();
  for (const std::uint32_t index : inertial_) {
    Record& record = records_[index];
    const double gap = value(index, &Contact::gap);
    const double rate = value(index, &Contact::rate);
    const Margins::Of& margin = margins_[index];
    if (gap < std::min(0.0, record.gap) - margins_of_penetration * (starting_ ? margin.first_gap : margin.gap))
      throw failure(RunDiagnostic::Kind::penetration, index);
    const bool lifted = gap > std::max(0.0, record.gap) + margin.gap;
    const bool rate_has_jumped = std::abs(rate) > std::abs(record.rate) + margin.speed;
    record.rate_has_jumped |= std::abs(rate - record.rate) > margin.speed;
    record.stays_closed &= !lifted;
    record.gap = gap;
    record.rate = rate;
    record.pressing = std::max(record.pressing, -value(index, &Contact::acceleration));
    if (lifted || rate_has_jumped) values_[contact(index).closed] = 0;
  }
  for (const std::uint32_t index : inertial_) {
    if (contact(index).is_friction && touches(index) && !is_at_rest(index)) follow_speed(index);
  }
  if (statuses() == before) return;
  response_.solve_anew();
  for (std::uint32_t index = 0; index < records_.size(); ++index) {
    records_[index].pressing = std::max(records_[index].pressing, -value(index, &Contact::acceleration));
  }
}

// A reserve of about 0 has no sign that could be trusted to change, so the thresholds lie on both sides of it.
void Contacts::set_thresholds() {
  for (const std::uint32_t index : inertial_) {
    const Contact& item = contact(index);
    const Margins::Of& of = margins_[index];
    // Friction that other contacts hold still moves by the errors of the integration.
    const double speed = values_[item.stuck] != 0 ? std::max(of.speed, records_[index].rate_error / 2) : of.speed;
    const double margin = is_closed(index)   ? of.force + records_[index].baumgarte_force
                          : item.is_friction ? speed
                                             : of.gap;
    const double left = reserve(index);
    double low = 0;
    double high = 0;
    if (left < 0 && !is_at_rest(index)) {
      // It is bouncing off from just below 0. That overshoot becomes the lower threshold, and the upper one too while
      // it is tiny. Later events in the same bounce leave the threshold there, or each bounce would go deeper. Only a
      // drift past it moves it on.
      low = records_[index].struck ? left : left > values_[item.low] ? values_[item.low] : left - margin;
      high = left > -margin / tiny_overshoots_per_margin ? left : 0;
    } else if (left < 0 || (left <= margin && is_at_rest(index))) {
      // The threshold doubles with each event, so a drift by the integration's error causes few events.
      low = 2 * std::min(0.0, left) - margin;
      high = 2 * margin;
    }
    values_[item.low] = low;
    values_[item.high] = high;
  }
}

/// What is too slow to count as an impact leaves no trace.
void Contacts::report_impulses() {
  const bool any = std::ranges::any_of(records_, &Record::has_impact);
  for (const std::uint32_t index : inertial_) {
    const Record& record = records_[index];
    const std::uint32_t other = other_axis(index);
    if (!any || (!record.has_impact && record.impulse == 0 && records_[other].impulse == 0)) continue;
    // The model subtracts the force of friction.
    const double impulse = contact(index).is_friction ? 0 - record.impulse : record.impulse;
    values_[contact(index).impulse] = impulse;
    if (other < index) continue;
    listener_.event({record.has_impact ? Event::Kind::impact : Event::Kind::impulse, values_[model_.time_slot()], index,
                     other == index ? impulse : std::hypot(impulse, records_[other].impulse)});
  }
  for (Record& record : records_) {
    record.impulse = 0;
    record.has_impact = false;
  }
}

void Contacts::report(const std::vector<Status>& before) const {
  for (std::uint32_t index = 0; index < records_.size(); ++index) {
    const bool is_friction = contact(index).is_friction;
    const bool was_at_rest = (is_friction ? before[index].stuck : before[index].closed) != 0;
    const bool is_now_at_rest = value(index, is_friction ? &Contact::stuck : &Contact::closed) != 0;
    if (is_now_at_rest == was_at_rest || other_axis(index) < index) continue;
    listener_.event({is_now_at_rest ? Event::Kind::rest : Event::Kind::lift_off, values_[model_.time_slot()], index});
  }
}

void Contacts::require_settled() {
  response_.evaluate();
  const Indices closing = contacts_where([&](std::uint32_t index) { return is_closing(index); });
  if (!closing.empty()) throw failure(RunDiagnostic::Kind::contacts_jam, closing[0]);
}

void Contacts::clear_impacts() {
  for (const Contact& item : model_.contacts) values_[item.impact] = 0;
}

bool Contacts::start() {
  const std::vector<Status> before = statuses();
  idle_events_left_ = 0;
  begin_event();
  for (Record& record : records_) record.gap = record.rate = 0;
  starting_ = true;
  notice_jumps();
  share_load();
  release_unloaded();
  massless_.resolve(false);
  starting_ = false;
  idle_events_left_ = 0;
  return statuses() != before;
}

Contacts::Outcome Contacts::resolve() {
  response_.evaluate();
  if (is_idle_ && are_all_clear()) return {.is_idle = true};
  if (is_idle_) measure_margins();
  const std::vector<Status> before = statuses();
  notice_jumps();
  // An impact can close a neighbour that was just parting, whose impact closes the first again. A light body between
  // heavy ones may go on so without end, while their speeds draw together. After this many impacts they collapse into
  // one.
  constexpr int most_impacts = 1000;
  int impacts = 0;
  while (impacts <= most_impacts && resolve_impact(impacts == most_impacts)) {
    notice_jumps();
    ++impacts;
  }
  const bool struck = impacts > 0;
  report_impulses();
  const bool slipped = massless_.resolve(true);
  const bool stopped = share_load() || slipped;
  release_unloaded();
  margins_.update();
  set_thresholds();
  report(before);
  return {struck || stopped || statuses() != before, struck || stopped};
}

}  // namespace couplet::runtime
