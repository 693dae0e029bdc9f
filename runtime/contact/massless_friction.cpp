#include "runtime/contact/massless_friction.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "runtime/contact/islands.h"

namespace couplet::runtime {
namespace {

/// Iterations of Newton's method for the length of a jump. A linear spring takes one.
constexpr int most_slips = 50;
/// Changes of status for each friction, in one round of an event. Each usually changes once at most. Behind a damper
/// that drives, neither sticking nor sliding is consistent, and they would alternate for ever.
constexpr std::size_t most_changes = 20;
/// A jump that has not converged is accepted if its excess is below this fraction of the force. The margin of a very
/// tight tolerance can be below the rounding of the spring's law.
constexpr double rounding_share = 1e-8;

RunFailure no_solution(const Model& model, const std::vector<double>& values, std::uint32_t index) {
  return {diagnostic_about(RunDiagnostic::Kind::no_restart, model, values, {model.contacts[index].force})};
}

/// Newton's method for the length of one slider's jump, safeguarded by bisection. On a spring that saturates, the plain
/// iteration would go to and fro.
class SlipSearch {
 public:
  /// The next move, from the present excess of the force and its slope.
  double step(double excess, double stiffness) {
    const bool has_overshot = excess * std::exchange(last_excess_, excess) < 0;
    (excess > 0 ? too_short_ : too_long_) = length_;
    const double width = too_long_ - too_short_;
    double move = excess / stiffness;
    if (std::abs(move) > (has_overshot ? width / 2 : width)) move = std::copysign(width / 2, excess);
    length_ += move;
    return move;
  }

 private:
  double length_ = 0;
  double too_short_ = 0;
  double too_long_ = infinity;
  double last_excess_ = 0;
};

}  // namespace

MasslessFriction::MasslessFriction(const Model& model, std::vector<double>& values, ContactResponse& response,
                                   const Margins& margins)
    : model_(model), values_(values), response_(response), margins_(margins), excesses_(model.contacts.size()) {
  for (std::uint32_t index = 0; index < model.contacts.size(); ++index) {
    if (model.contacts[index].load != Contact::Load::inertia) indices_.push_back(index);
  }
}

/// The quantity that keeps it in its status while it is positive. Its zero crossings compute the same.
double MasslessFriction::reserve(const Contact& contact) const {
  const double direction = values_[contact.direction];
  if (direction != 0) return direction * values_[contact.rate];
  return values_[contact.peak] * values_[contact.limit] - std::abs(values_[contact.force]);
}

/// By how much the force of sliding exceeds its limit. Behind a spring, the equations only keep this constant, so a
/// jump must remove it.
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

/// By how much the excess has jumped in this event, for a slider behind a spring.
double MasslessFriction::jump_of_force(std::uint32_t index) const {
  const Contact& contact = model_.contacts[index];
  return contact.load == Contact::Load::spring && values_[contact.direction] != 0 ? excess(contact) - excesses_[index]
                                                                                  : 0;
}

bool MasslessFriction::must_change(std::uint32_t index, bool may_jump) const {
  const Contact& contact = model_.contacts[index];
  if (contact.load == Contact::Load::spring && !may_jump) return false;
  return reserve(contact) < values_[contact.low] || std::abs(jump_of_force(index)) > margins_[index].force;
}

/// Murty's least-index rule on each island, which cannot cycle where the springs and dampers are passive. The `islands`
/// are found when they are first worth it.
MasslessFriction::Indices MasslessFriction::next_changes(bool may_jump, Indices& islands) {
  Indices places;
  for (std::uint32_t place = 0; place < indices_.size(); ++place) {
    if (must_change(indices_[place], may_jump)) places.push_back(place);
  }
  if (islands.empty() && places.size() > contacts_worth_islands) islands = response_.islands_of(indices_);
  Indices changes;
  std::unordered_set<std::uint32_t> served;
  for (const std::uint32_t place : places) {
    if (served.insert(islands.empty() ? 0 : islands[place]).second) changes.push_back(indices_[place]);
  }
  return changes;
}

/// Starts or ends their sliding. The lower threshold gets a margin, since right at the change rounding can contradict
/// either status.
void MasslessFriction::set_directions(const Indices& indices, bool slide) {
  if (indices.empty()) return;
  for (const std::uint32_t index : indices) {
    const Contact& contact = model_.contacts[index];
    values_[contact.direction] = slide ? -std::copysign(1.0, values_[contact.force]) : 0;
    values_[contact.low] = -(slide ? margins_[index].speed : margins_[index].force);
  }
  response_.solve_anew();
  for (const std::uint32_t index : indices) excesses_[index] = excess(model_.contacts[index]);
}

/// Moves sliders, each on an island of its own, until their springs' forces are down to the limits. Returns whether it
/// had to.
bool MasslessFriction::slip(Indices indices) {
  std::unordered_map<std::uint32_t, SlipSearch> searches;
  for (int slips = 0;; ++slips) {
    std::erase_if(indices, [&](std::uint32_t index) {
      const double over = excesses_[index] = excess(model_.contacts[index]);
      const double rounding = slips < most_slips ? 0 : rounding_share * std::abs(values_[model_.contacts[index].force]);
      return (slips == 0 ? over : std::abs(over)) <= margins_[index].force / 2 + rounding;
    });
    if (indices.empty()) return slips > 0;
    if (slips == most_slips) throw no_solution(model_, values_, indices[0]);
    std::vector<double> directions;
    for (const std::uint32_t index : indices) directions.push_back(values_[model_.contacts[index].direction]);
    const std::vector<ContactGroup> groups = response_.open(indices, indices);
    std::vector<ContactResponse::Load> jumps;
    for (const ContactGroup& group : groups) {
      jumps.push_back({&group});
      for (std::size_t k = 0; k < group.members.size(); ++k) {
        const std::uint32_t index = group.members[k];
        const double direction = directions[std::ranges::lower_bound(indices, index) - indices.begin()];
        const double stiffness = group.delassus(k, k) + direction * group.limit_slopes(k, k);
        if (!(stiffness > 0))
          throw RunFailure{contact_fault(RunDiagnostic::Kind::contact_powerless, model_, values_, index)};
        jumps.back().x.push_back(direction * searches[index].step(excesses_[index], stiffness));
      }
    }
    response_.apply_impulses(jumps);
    response_.restore();
    response_.solve_anew();
  }
}

/// Returns whether states have jumped.
bool MasslessFriction::change_statuses(const Indices& indices) {
  Indices starting;
  Indices springs;
  Indices stopping;
  for (const std::uint32_t index : indices) {
    const bool slides = values_[model_.contacts[index].direction] != 0;
    if (!slides) starting.push_back(index);
    if (model_.contacts[index].load == Contact::Load::spring) springs.push_back(index);
    if (slides && jump_of_force(index) <= margins_[index].force) stopping.push_back(index);
  }
  set_directions(starting, true);
  const bool jumped = slip(std::move(springs));
  set_directions(stopping, false);
  return jumped;
}

bool MasslessFriction::resolve(bool may_jump) {
  bool jumped = false;
  Indices islands;
  for (std::size_t turn = 0;; ++turn) {
    const Indices changes = next_changes(may_jump, islands);
    if (changes.empty()) break;
    if (turn == most_changes * indices_.size()) throw no_solution(model_, values_, changes[0]);
    jumped |= change_statuses(changes);
  }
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
