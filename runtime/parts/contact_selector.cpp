#include "runtime/parts/contact_selector.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "runtime/model/model_items.h"

namespace couplet::runtime {

ContactSelector::ContactSelector(const Model& model, std::span<const RemovableContact> contacts,
                                 const BroadPhase& broad_phase, std::span<const Output> columns)
    : model_(model), contacts_(contacts), vanishes_(vanishing_slots(model, contacts)), is_removed_(vanishes_) {
  for (Slot slot = 0; slot < vanishes_.size(); ++slot) {
    if (vanishes_[slot]) vanishing_.push_back(slot);
  }
  std::vector<bool> is_own_constraint(model.constraints.size());
  for (const RemovableContact& contact : contacts) {
    for (const RemovableContact::Member& member : contact.members) {
      for (const Slot slot : discrete_slots(model.contacts[member.contact])) is_removed_[slot] = true;
      for (const Slot slot : member.crossings) is_removed_[slot] = true;
      is_own_constraint[member.constraint] = true;
    }
  }
  std::vector<Slot>& roots = base_.slots;
  for (Slot slot = 0; slot < model.first_target(); ++slot) {
    if (slot < model.unknown_count || model.is_discrete(slot)) roots.push_back(slot);
  }
  for (std::uint32_t k = 0; k < model.constraints.size(); ++k) {
    if (is_own_constraint[k]) continue;
    base_.constraints.push_back(k);
    roots.insert(roots.end(), {model.constraints[k].left, model.constraints[k].right});
  }
  for (const ZeroCrossing& item : model.crossings) roots.push_back(item.result);
  for (const Bound& bound : model.bounds) roots.push_back(bound.variable.slot);
  for (const Output column : columns) roots.push_back(column.slot);
  roots.insert(roots.end(), model.assertions.begin(), model.assertions.end());
  // What follows from the states alone cannot jump by itself.
  std::ranges::copy_if(model.differentiated, std::back_inserter(roots),
                       [&](Slot slot) { return !broad_phase.reads(slot); });
  // A row that vanishes may have to be run once a contact is back.
  std::erase_if(roots, [&](Slot slot) {
    return !is_computed(model, slot) || (is_removed_[slot] && !(vanishes_[slot] && model.is_target(slot)));
  });
  base_.columns.assign(columns.begin(), columns.end());
  base_.branches.resize(model.branches.size());
  std::iota(base_.branches.begin(), base_.branches.end(), 0);
}

bool ContactSelector::is_idle(std::size_t k, std::span<const double> values) const {
  const auto is_zero = [&](Slot slot) { return values[slot] == 0; };
  return std::ranges::all_of(contacts_[k].members, [&](const RemovableContact::Member& member) {
    const Contact& item = model_.contacts[member.contact];
    const std::array modes{item.closed, item.direction, item.smoothing, item.stuck, item.low, item.high};
    return std::ranges::all_of(modes, is_zero) && std::ranges::all_of(member.crossings, is_zero);
  });
}

/// Adds the `roots` to the selection, and all that they need. What only multiplies a force that is left out is not
/// needed.
void ContactSelector::complete(Selection& selection, std::span<const Slot> roots,
                               const std::vector<bool>& is_barred) const {
  const Program& program = model_.program;
  std::vector<bool> is_closed = is_barred;
  std::vector<Slot>& slots = selection.slots;
  const auto take = [&](Slot slot) {
    if (!is_computed(model_, slot) || is_closed[slot]) return;
    is_closed[slot] = true;
    slots.push_back(slot);
  };
  const auto is_zero = [&](Slot slot) { return is_barred[slot] && vanishes_[slot]; };
  std::ranges::for_each(roots, take);
  VanishingTerms terms(program);
  for (std::size_t next = 0; next < slots.size();) {
    const Slot slot = slots[next++];
    std::optional<PrunedRow> pruned;
    if (model_.is_target(slot) && std::ranges::any_of(graph_.sources[slot], is_zero)) {
      terms.examine(model_.row_of(slot), is_zero);
      pruned = terms.prune(model_.start_values);
    }
    if (!pruned) {
      graph_.for_each_need(slot, take);
      continue;
    }
    for (const PrunedRow::Step& step : pruned->steps) {
      for (const PrunedRow::Operand& operand : step.operands) {
        if (operand.kind == PrunedRow::Operand::Kind::slot) take(operand.index);
      }
    }
    selection.pruned_rows.push_back(std::move(*pruned));
    std::ranges::for_each(graph_.ties[slot], take);
  }
  std::ranges::sort(slots);
  std::ranges::sort(selection.pruned_rows, {}, &PrunedRow::target);
}

Submodel ContactSelector::select(std::span<const std::uint32_t> kept, std::span<double> values, bool starts) {
  Selection selection = base_;
  std::vector<Slot> roots = std::exchange(selection.slots, {});
  std::vector<bool> is_barred = is_removed_;
  std::vector<Slot> revived;
  for (const std::uint32_t k : kept) {
    for (const RemovableContact::Member& member : contacts_[k].members) {
      const auto discretes = discrete_slots(model_.contacts[member.contact]);
      for (const std::span<const Slot> slots :
           {std::span<const Slot>(discretes), {member.crossings}, {&member.force, 1}}) {
        for (const Slot slot : slots) is_barred[slot] = false;
        roots.insert(roots.end(), slots.begin(), slots.end());
      }
      revived.push_back(member.force);
      selection.constraints.push_back(member.constraint);
      roots.push_back(model_.constraints[member.constraint].left);
    }
  }
  for (std::size_t next = 0; next < revived.size(); ++next) {
    for (const Slot reader : readers_[revived[next]]) {
      if (!vanishes_[reader] || !is_barred[reader]) continue;
      is_barred[reader] = false;
      revived.push_back(reader);
    }
  }
  for (const Slot slot : vanishing_) {
    if (is_barred[slot]) values[slot] = 0;
  }
  if (starts) {
    selection.initial_conditions.resize(model_.initial_conditions.size());
    std::iota(selection.initial_conditions.begin(), selection.initial_conditions.end(), 0);
    std::ranges::copy(slots_of(model_.initial_conditions), std::back_inserter(roots));
  }
  complete(selection, roots, is_barred);
  std::ranges::sort(selection.constraints);
  return maker_.make(std::move(selection), values);
}

}  // namespace couplet::runtime
