// The part of `Contacts` that tells friction at rest from friction that slides.
//
// After an event, friction that is not closed and moves faster than its margin opposes that motion. So no share of a
// redundant load can push a body along.

#include <algorithm>
#include <cmath>

#include "runtime/contact/contacts.h"

namespace couplet::runtime {
namespace {

/// The stored direction of sliding in a plane is renewed at any event if its cosine to the velocity is below this. So
/// it seldom causes an event of its own.
constexpr double stale_cosine = 0.9;
/// Likewise the smoothing, once the errors of the speed have grown by this factor.
constexpr double stale_growth = 2;

}  // namespace

double Contacts::magnitude(std::uint32_t index, Slot Contact::* part) const {
  return std::hypot(value(index, part), other_axis(index) == index ? 0 : value(other_axis(index), part));
}

double Contacts::along_direction(std::uint32_t index, Slot Contact::* part) const {
  const auto term = [&](std::uint32_t axis) { return value(axis, &Contact::direction) * value(axis, part); };
  return term(index) + (other_axis(index) == index ? 0 : term(other_axis(index)));
}

/// Whether it is friction that an open contact leaves without a limit.
bool Contacts::is_unloaded(std::uint32_t index) const {
  return contact(index).pressed_by != Contact::none && !is_closed(contact(index).pressed_by);
}

/// Clears the status of friction whose contact is open, so that it has exactly no force and causes no events. It gets
/// one again when its contact touches.
void Contacts::release_unloaded() {
  const std::vector<Status> before = statuses();
  for (const std::uint32_t index : inertial_) {
    if (is_unloaded(index)) set_status(index, {});
  }
  if (statuses() != before) response_.solve_anew();
}

/// Whether friction is at rest along this one axis.
bool Contacts::is_still(std::uint32_t index) const {
  return is_closed(index) || std::abs(value(index, &Contact::rate)) <= margins_[index].speed;
}

bool Contacts::friction_rests(std::uint32_t index) const {
  const std::uint32_t other = other_axis(index);
  if (is_still(index) && is_still(other)) return true;
  // A small speed still counts as rest if the integration's errors explain it: other contacts hold the body, or the
  // sliding has just passed its end.
  if (records_[index].rate_has_jumped || records_[other].rate_has_jumped) return false;
  if (magnitude(index, &Contact::rate) > records_[index].rate_error) return false;
  return value(index, &Contact::stuck) != 0 || along_direction(index, &Contact::rate) <= 0;
}

/// Whether the force must be found anew, for an axis that is at rest and not closed.
bool Contacts::friction_needs_load(std::uint32_t index) const {
  const Record& record = records_[index];
  if (is_unloaded(index)) return false;
  if (!is_still(index)) return true;
  if (value(index, &Contact::stuck) != 0) {
    return std::abs(value(index, &Contact::acceleration)) >= record.acceleration_slack;
  }
  // In a plane, even a speed within the margin turns the force a little from the direction that has been decided.
  if (record.is_decided && other_axis(index) != index) return false;
  // It slides on only if it clearly gathers speed, or that has just been decided.
  const double least = record.is_decided ? -record.acceleration_slack : margins_[index].acceleration;
  return along_direction(index, &Contact::acceleration) <= least;
}

/// The status of sliding in the direction that has these components along its own axis and the other.
Contacts::Status Contacts::sliding(std::uint32_t index, double own, double other) const {
  if (other_axis(index) == index) return {.direction = std::copysign(1.0, own)};
  // When it first slides, the speed has no scale yet. Its noise is then the rounding of the accelerations that nearly
  // cancel in it.
  const double noise = margins_.instant() * std::max(records_[index].pressing, records_[other_axis(index)].pressing);
  return {.direction = own / std::hypot(own, other),
          .smoothing = std::max({records_[index].rate_error, margins_[index].speed, noise})};
}

/// Whether its stored direction and smoothing still suit its velocity.
bool Contacts::keeps_direction(std::uint32_t index) const {
  const Status fresh = sliding(index, value(index, &Contact::rate), value(other_axis(index), &Contact::rate));
  return value(index, &Contact::stuck) == 0 &&
         along_direction(index, &Contact::rate) >= stale_cosine * magnitude(index, &Contact::rate) &&
         fresh.smoothing <= stale_growth * value(index, &Contact::smoothing);
}

/// Renews the direction of friction that is not at rest, if it is out of date.
void Contacts::follow_speed(std::uint32_t index) {
  if (keeps_direction(index)) return;
  const std::uint32_t other = other_axis(index);
  const double own_rate = value(index, &Contact::rate);
  const double other_rate = value(other, &Contact::rate);
  set_status(index, sliding(index, own_rate, other_rate));
  set_status(other, sliding(other, other_rate, own_rate));
}

/// The new status of a friction in the group, once the active members have been stopped.
Contacts::Status Contacts::friction_status(const GroupSolver& group, std::size_t place, double limit) const {
  const Indices& members = group.group().members;
  const std::size_t other = group.other_axis(place);
  const auto rate = [&](std::size_t k) { return value(members[k], &Contact::rate); };
  const auto moves = [&](std::size_t k) {
    return !group.is_active(k) && std::abs(rate(k)) > margins_[members[k]].speed;
  };
  if (moves(place) || moves(other)) return sliding(members[place], rate(place), rate(other));
  if (group.row_value(place) != 0 || group.row_value(other) != 0) {
    return sliding(members[place], group.row_value(place), group.row_value(other));
  }
  if (group.is_active(place)) return {.closed = 1, .stuck = 1};
  // Other members hold it still, so it is redundant. It keeps the share of its limit that it carries now.
  return {.direction = limit > 0 ? -group.x()[place] / limit : 0, .stuck = 1};
}

}  // namespace couplet::runtime
