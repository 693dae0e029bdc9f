#include "runtime/parts/independent_parts.h"

#include <utility>

#include "runtime/graph/disjoint_sets.h"
#include "runtime/model/model_items.h"

namespace couplet::runtime {
namespace {

/// Marks slots, and keeps a list of them.
struct Marks {
  explicit Marks(const Model& of) : model(of), has(of.first_parameter()) {}

  bool take(Slot slot) {
    if (!is_computed(model, slot) || has[slot]) return false;
    return has[slot] = true;
  }
  void add(Slot slot) {
    if (take(slot)) slots.push_back(slot);
  }

  const Model& model;
  std::vector<bool> has;
  std::vector<Slot> slots;
};

/// The slots that follow from more than the time. A discrete variable does unless its initial value is given outright,
/// since any initial condition may then decide it.
std::vector<bool> untimed_slots(const Model& model, const SlotGraph& graph) {
  Marks marks(model);
  for (Slot slot = 0; slot < model.time_slot(); ++slot) marks.add(slot);
  for (const Contact& item : model.contacts) {
    for (const Slot slot : discrete_slots(item)) marks.add(slot);
  }
  for (const WhenBranch& branch : model.branches) {
    for (const Reinit& reinit : branch.reinits) marks.add(reinit.kept);
  }
  std::vector<bool> is_given(model.first_target());
  for (const auto [left, right] : model.initial_conditions) {
    for (const auto [side, other] : {Equality{left, right}, Equality{right, left}}) {
      if (model.is_discrete(side) && other >= model.first_parameter()) is_given[side] = true;
      if (model.is_discrete(side) && other < model.first_parameter()) marks.add(side);
    }
  }
  for (Slot slot = model.first_discrete(); slot < model.first_target(); ++slot) {
    if (model.nominals[slot] > 0 && !is_given[slot]) marks.add(slot);
  }
  const graph::Adjacency readers = graph.sources.transposed(model.first_parameter());
  for (std::size_t next = 0; next < marks.slots.size(); ++next) {
    for (const Slot reader : readers[marks.slots[next]]) marks.add(reader);
  }
  return std::move(marks.has);
}

/// The slots that a run needs whatever its columns are.
std::vector<bool> needed_slots(const Model& model, const SlotGraph& graph, std::span<const Slot> joining) {
  Marks marks(model);
  for (Slot slot = 0; slot < model.first_target(); ++slot) marks.add(slot);
  for (const std::vector<Slot>& slots : {slots_of(model.constraints), slots_of(model.initial_conditions),
                                         model.assertions, model.differentiated, model.fallback_states}) {
    for (const Slot slot : slots) marks.add(slot);
  }
  for (const Slot slot : joining) marks.add(slot);
  for (const ZeroCrossing& item : model.crossings) marks.add(item.result);
  for (const Bound& bound : model.bounds) marks.add(bound.variable.slot);
  graph.add_needs(marks.slots, [&](Slot slot) { return marks.take(slot); });
  return std::move(marks.has);
}

/// For each slot that follows from the time alone: the one part that reads it, or a mark if there is not exactly one.
/// Any other slot has its own part.
std::vector<std::uint32_t> sole_readers(const SlotGraph& graph, const std::vector<std::uint32_t>& of_slot) {
  constexpr std::uint32_t several = IndependentParts::output;
  std::vector<std::uint32_t> readers = of_slot;
  std::vector<Slot> open;
  for (Slot slot = 0; slot < readers.size(); ++slot) {
    if (readers[slot] < several) open.push_back(slot);
  }
  while (!open.empty()) {
    const std::uint32_t reader = readers[open.back()];
    const Slot slot = open.back();
    open.pop_back();
    graph.for_each_need(slot, [&](Slot other) {
      if (of_slot[other] != IndependentParts::timed || readers[other] == reader || readers[other] == several) return;
      readers[other] = readers[other] == IndependentParts::timed ? reader : several;
      open.push_back(other);
    });
  }
  return readers;
}

}  // namespace

IndependentParts::IndependentParts(const Model& model, const SlotGraph& graph, std::span<const Slot> joining)
    : of_slot(model.first_parameter(), timed) {
  const std::vector<bool> is_untimed = untimed_slots(model, graph);
  const std::vector<bool> is_needed = needed_slots(model, graph, joining);
  graph::DisjointSets sets(of_slot.size());
  for (Slot slot = 0; slot < of_slot.size(); ++slot) {
    if (!is_untimed[slot] || !is_needed[slot]) continue;
    graph.for_each_need(slot, [&](Slot other) {
      if (is_untimed[other]) sets.join(slot, other);
    });
  }
  Slot end = no_slot;
  for (const WhenBranch& branch : model.branches) {
    // The `reinit`s of one branch are carried out together.
    for (const Reinit& reinit : branch.reinits) sets.join(reinit.kept, branch.reinits[0].kept);
    const Slot slot = branch.reinits.empty() ? branch.fired : branch.reinits[0].kept;
    if (!branch.terminates || !is_untimed[slot]) continue;
    if (end != no_slot) sets.join(end, slot);
    end = slot;
  }
  for (Slot slot = 0; slot < of_slot.size(); ++slot) {
    if (!is_untimed[slot]) continue;
    const Slot first = sets.find(slot);
    of_slot[slot] = !is_needed[slot] ? output
                    : first == slot  ? static_cast<std::uint32_t>(sizes.size())
                                     : of_slot[first];
    if (of_slot[slot] == sizes.size()) sizes.emplace_back();
  }
  if (end != no_slot) terminating = of_slot[end];
  if (sizes.size() < 2) return;

  const std::vector<std::uint32_t> readers = sole_readers(graph, of_slot);
  for (Slot slot = 0; slot < of_slot.size(); ++slot) {
    if (readers[slot] >= sizes.size()) continue;
    if (slot < model.unknown_count) ++sizes[readers[slot]].unknowns;
    if (model.is_target(slot)) ++sizes[readers[slot]].rows;
  }
  for (const ZeroCrossing& item : model.crossings) {
    if (readers[item.result] < sizes.size()) ++sizes[readers[item.result]].crossings;
  }
}

}  // namespace couplet::runtime
