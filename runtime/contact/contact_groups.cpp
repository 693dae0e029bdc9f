// The part of `ContactResponse` that finds the groups and their matrices.

#include <algorithm>
#include <cmath>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "runtime/contact/contact_response.h"
#include "runtime/contact/islands.h"
#include "runtime/core/sweeps.h"
#include "runtime/graph/disjoint_sets.h"

namespace couplet::runtime {
namespace {

/// A sum this much smaller than its terms has no digit left.
constexpr double cancellation = 16 * epsilon;

}  // namespace

/// Whether the slot's change in the last response is only the rounding of the terms that it is made of.
bool ContactResponse::cancels(Slot slot) const {
  const std::vector<double>& changes = tangent_->changes();
  while (model_.is_target(slot)) {
    int terms = 0;
    double magnitude = 0;
    Slot source = no_slot;
    for_each_partial(model_.program, model_.row_of(slot), data_.partials.data(), [&](Slot input, double partial) {
      if (changes[input] == 0) return;
      ++terms;
      magnitude += std::abs(partial * changes[input]);
      source = input;
    });
    if (terms != 1) return std::abs(changes[slot]) <= cancellation * magnitude;
    slot = source;
  }
  return false;
}

std::vector<ContactResponse::Island> ContactResponse::islands() {
  std::vector<std::uint32_t> labels(candidates_.size());
  if (std::cmp_greater(std::ranges::count_if(candidates_, &Candidate::is_member), contacts_worth_islands)) {
    std::ranges::transform(candidates_, labels.begin(), &Candidate::index);
    labels = find_islands(model_, data_, *tangent_, labels);
  }
  std::vector<Island> result;
  std::unordered_map<std::uint32_t, std::size_t> by_label;
  for (std::uint32_t place = 0; place < candidates_.size(); ++place) {
    const std::size_t number = by_label.try_emplace(labels[place], result.size()).first->second;
    if (number == result.size()) result.emplace_back();
    result[number].candidates.push_back(place);
    if (candidates_[place].is_member) result[number].members.push_back(place);
  }
  return result;
}

/// Records the column of one member from the last response, in which it had the only force on its island. The
/// candidates that it acts on become members.
void ContactResponse::note_effects(std::uint32_t place, Island& island) {
  Candidate& self = candidates_[place];
  const Contact& contact = model_.contacts[self.index];
  const std::vector<double>& changes = tangent_->changes();
  self.own_acceleration = cancels(contact.acceleration) ? 0 : std::abs(changes[contact.acceleration]);
  self.effects.clear();
  for (const std::uint32_t row : island.candidates) {
    Candidate& other = candidates_[row];
    const Contact& item = model_.contacts[other.index];
    const bool moves =
        self.own_acceleration > 0 && std::abs(changes[item.acceleration]) > rounding * self.own_acceleration;
    const bool presses = std::abs(changes[item.limit]) > rounding;
    if (!moves && !presses && other.index != self.index + contact.other_axis) continue;
    self.effects.push_back({row, moves ? changes[item.acceleration] : 0, presses ? changes[item.limit] : 0});
    if (!std::exchange(other.is_member, true)) island.members.push_back(row);
  }
}

/// Takes the derivatives by the force of each member. One response serves one member of every island.
void ContactResponse::differentiate() {
  linearize();
  std::vector<Island> open = islands();
  for (std::size_t turn = 0;; ++turn) {
    std::erase_if(open, [&](const Island& island) { return island.members.size() <= turn; });
    if (open.empty()) return;
    Vector forces(model_.contacts.size());
    for (const Island& island : open) forces[candidates_[island.members[turn]].index] = 1;
    std::ignore = tangent_->respond(forces);
    for (Island& island : open) note_effects(island.members[turn], island);
  }
}

/// Makes members of all candidates that the members' forces act on, and records the derivatives for each.
void ContactResponse::find_members() {
  double background = 1;
  for (const Candidate& candidate : candidates_) {
    background = std::max(background, std::abs(values_[model_.contacts[candidate.index].acceleration]));
  }
  std::vector<bool> is_pressed(candidates_.size());
  while (true) {
    differentiate();
    bool presses = false;
    for (std::size_t place = 0; has_friction_ && place < candidates_.size(); ++place) {
      const Candidate& member = candidates_[place];
      const Contact& item = model_.contacts[member.index];
      if (is_pressed[place] || item.is_friction || member.own_acceleration == 0) continue;
      values_[item.applied] = dominance * background / member.own_acceleration;
      is_pressed[place] = presses = true;
    }
    if (!presses) return;
    solve();
  }
}

std::vector<ContactGroup> ContactResponse::gather_groups() const {
  graph::DisjointSets sets(candidates_.size());
  for (std::uint32_t place = 0; place < candidates_.size(); ++place) {
    for (const Effect& effect : candidates_[place].effects) sets.join(place, effect.place);
  }
  std::vector<ContactGroup> groups;
  std::vector<std::size_t> numbers(candidates_.size());
  std::vector<std::size_t> positions(candidates_.size());
  for (std::uint32_t place = 0; place < candidates_.size(); ++place) {
    if (!candidates_[place].is_member) continue;
    const std::uint32_t first = sets.find(place);
    numbers[place] = first == place ? groups.size() : numbers[first];
    if (first == place) groups.emplace_back();
    positions[place] = groups[numbers[place]].members.size();
    groups[numbers[place]].members.push_back(candidates_[place].index);
  }
  for (ContactGroup& group : groups) group.delassus = group.limit_slopes = {group.members.size()};
  for (std::uint32_t place = 0; place < candidates_.size(); ++place) {
    for (const Effect& effect : candidates_[place].effects) {
      ContactGroup& group = groups[numbers[place]];
      group.delassus(positions[effect.place], positions[place]) = effect.acceleration;
      group.limit_slopes(positions[effect.place], positions[place]) = effect.limit;
    }
  }
  return groups;
}

void ContactResponse::open_candidates(std::span<const std::uint32_t> candidates, std::span<const std::uint32_t> seeds) {
  candidates_.clear();
  for (const std::uint32_t index : candidates) {
    const Contact& item = model_.contacts[index];
    const auto take = [&](Slot slot) { return std::exchange(values_[slot], 0); };
    candidates_.push_back({index, take(item.closed), take(item.direction), take(item.smoothing),
                           std::ranges::binary_search(seeds, index)});
    values_[item.applied] = values_[item.load == Contact::Load::inertia ? item.force : item.rate];
  }
  solve_anew();
}

std::vector<std::uint32_t> ContactResponse::islands_of(std::span<const std::uint32_t> contacts) {
  open_candidates(contacts, {});
  linearize();
  std::vector<std::uint32_t> labels = find_islands(model_, data_, *tangent_, contacts);
  restore();
  solve_anew();
  return labels;
}

std::vector<ContactGroup> ContactResponse::open(std::span<const std::uint32_t> candidates,
                                                std::span<const std::uint32_t> seeds) {
  open_candidates(candidates, seeds);
  find_members();
  std::vector<ContactGroup> groups = gather_groups();
  for (const Candidate& candidate : candidates_) {
    if (candidate.is_member) values_[model_.contacts[candidate.index].applied] = 0;
  }
  solve();
  for (ContactGroup& group : groups) {
    group.free_accelerations = read(group, &Contact::acceleration);
    group.free_limits = read(group, &Contact::limit);
  }
  return groups;
}

void ContactResponse::restore() {
  for (const Candidate& candidate : candidates_) {
    const Contact& item = model_.contacts[candidate.index];
    values_[item.closed] = candidate.closed;
    values_[item.direction] = candidate.direction;
    values_[item.smoothing] = candidate.smoothing;
    values_[item.applied] = 0;
  }
}

}  // namespace couplet::runtime
