#include "runtime/contact/massless_friction.h"

#include <algorithm>
#include <cmath>

namespace couplet::runtime {
namespace {

/// Of Newton's method for the length of a jump. A linear spring takes one.
constexpr int most_slips = 50;
/// For each friction in one round of an event. Each usually changes once at most.
constexpr std::size_t most_changes = 20;

}  // namespace

MasslessFriction::MasslessFriction(const Model& model, std::vector<double>& values, ContactResponse& response,
                                   const Margins& margins)
    : model_(model), values_(values), response_(response), margins_(margins), excesses_(model.contacts.size()) {
  for (std::uint32_t index = 0; index < model.contacts.size(); ++index) {
    if (model.contacts[index].load != Contact::Load::inertia) indices_.push_back(index);
  }
}

/// What keeps it in its mode while it is positive. The switches watch the same.
double MasslessFriction::reserve(const Contact& contact) const {
  const double direction = values_[contact.direction];
  if (direction != 0) return direction * values_[contact.rate];
  return values_[contact.peak] * values_[contact.limit] - std::abs(values_[contact.force]);
}

/// Of the force of sliding over its limit. Behind a spring, the equations only keep this as it is.
double MasslessFriction::excess(const Contact& contact) const {
  return -values_[contact.direction] * values_[contact.force] - values_[contact.limit];
}

void MasslessFriction::begin_event() {
  for (const std::uint32_t index : indices_) excesses_[index] = excess(model_.contacts[index]);
}

bool MasslessFriction::is_clear(std::uint32_t index, double clearance) const {
  const Contact& contact = model_.contacts[index];
  const Margins::Of& margin = margins_[index];
  if (values_[contact.direction] == 0) return reserve(contact) > clearance * margin.force;
  return reserve(contact) > clearance * margin.speed && std::abs(excess(contact) - excesses_[index]) <= margin.force;
}

/// Only a clear excess undoes the change: at the threshold, rounding speaks against both modes.
void MasslessFriction::set_direction(std::uint32_t index, double direction) {
  const Contact& contact = model_.contacts[index];
  values_[contact.direction] = direction;
  values_[contact.low] = -(direction == 0 ? margins_[index].force : margins_[index].speed);
  response_.solve_anew();
  excesses_[index] = excess(contact);
}

/// Moves a slider until the spring's force is down to the limit. Returns whether it had to.
bool MasslessFriction::slip(std::uint32_t index) {
  const Contact& contact = model_.contacts[index];
  const double direction = values_[contact.direction];
  int slips = 0;
  for (; slips < most_slips; ++slips) {
    const double over = excess(contact);
    if ((slips == 0 ? over : std::abs(over)) <= margins_[index].force / 2) break;
    response_.open({&index, 1}, {&index, 1});
    const double stiffness = response_.delassus()(0, 0) + direction * response_.limit_slopes()(0, 0);
    if (!(stiffness > 0))
      throw RunFailure{contact_fault(RunDiagnostic::Kind::contact_powerless, model_, values_, index)};
    response_.apply_impulses({direction * over / stiffness});
    response_.restore();
    response_.solve_anew();
  }
  excesses_[index] = excess(contact);
  return slips > 0;
}

// Murty's least-index rule, which cannot cycle where the springs and dampers are passive.
bool MasslessFriction::change_first_mode(bool may_jump, bool& jumped) {
  for (const std::uint32_t index : indices_) {
    const Contact& contact = model_.contacts[index];
    const bool has_spring = contact.load == Contact::Load::spring;
    if (has_spring && !may_jump) continue;
    const bool slides = values_[contact.direction] != 0;
    const bool gives_way = reserve(contact) < values_[contact.low];
    const double leap = has_spring && slides ? excess(contact) - excesses_[index] : 0;
    if (!gives_way && std::abs(leap) <= margins_[index].force) continue;
    if (!slides) set_direction(index, -std::copysign(1.0, values_[contact.force]));
    if (has_spring) jumped |= slip(index);
    if (slides && leap <= margins_[index].force) set_direction(index, 0);
    return true;
  }
  return false;
}

bool MasslessFriction::resolve(bool may_jump) {
  bool jumped = false;
  for (std::size_t change = 0; change < most_changes * indices_.size() && change_first_mode(may_jump, jumped);)
    ++change;
  for (const std::uint32_t index : indices_) {
    const Contact& contact = model_.contacts[index];
    const bool sticks = values_[contact.direction] == 0;
    values_[contact.stuck] = sticks ? 1 : 0;
    if (!may_jump) continue;
    // A reserve of about 0 has no sign that could be trusted to change, so the thresholds lie on both sides of it.
    const double margin = sticks ? margins_[index].force : margins_[index].speed;
    const double left = reserve(contact);
    values_[contact.low] = left <= margin ? std::min(0.0, left) - margin : 0;
    values_[contact.high] = left <= margin ? 2 * margin : 0;
  }
  return jumped;
}

}  // namespace couplet::runtime
