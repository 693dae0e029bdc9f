#pragma once

#include "runtime/model/model.h"

namespace couplet::runtime {

[[nodiscard]] inline std::array<Slot, 10> discrete_slots(const Contact& item) {
  return {item.closed, item.applied, item.baumgarte, item.direction, item.smoothing,
          item.low,    item.high,    item.impact,    item.impulse,   item.stuck};
}

// `for_each_slot` passes each slot of an item to `visit`, by reference. The first is the item's key: a submodel has the
// item if it has that slot.

template <class Visit>
void for_each_slot(Slot& slot, Visit visit) {
  visit(slot);
}

template <class Visit>
void for_each_slot(ZeroCrossing& item, Visit visit) {
  for (Slot* slot : {&item.result, &item.input, &item.table, &item.band, &item.share}) {
    if (*slot != no_slot) visit(*slot);
  }
}

template <class Visit>
void for_each_slot(StateGroup& item, Visit visit) {
  for (Slot& slot : item.candidates) visit(slot);
  for (Slot& slot : item.rates) visit(slot);
}

template <class Visit>
void for_each_slot(Update& item, Visit visit) {
  visit(item.target);
  visit(item.next);
}

template <class Visit>
void for_each_slot(Bound& item, Visit visit) {
  visit(item.variable.slot);
  visit(item.limit);
}

template <class Visit>
void for_each_slot(Contact& item, Visit visit) {
  for (Slot* slot : {&item.closed, &item.applied, &item.baumgarte, &item.direction, &item.smoothing, &item.low,
                     &item.high, &item.impact, &item.impulse, &item.stuck, &item.gap, &item.rate, &item.acceleration,
                     &item.force, &item.restitution, &item.limit, &item.peak}) {
    visit(*slot);
  }
}

template <class Item>
[[nodiscard]] Slot first_slot(Item item) {
  Slot first = no_slot;
  for_each_slot(item, [&](Slot slot) { first = first == no_slot ? slot : first; });
  return first;
}

/// Passes a pointer to each member of a `Model` that is a list of such items.
template <class Visit>
void for_each_list(Visit visit) {
  visit(&Model::contacts);
  visit(&Model::groups);
  visit(&Model::crossings);
  visit(&Model::bounds);
  for (const auto list : {&Model::discretes, &Model::previous, &Model::starts}) visit(list);
  for (const auto list : {&Model::assertions, &Model::differentiated, &Model::guessed, &Model::fallback_states,
                          &Model::terminal, &Model::homotopy}) {
    visit(list);
  }
}

}  // namespace couplet::runtime
