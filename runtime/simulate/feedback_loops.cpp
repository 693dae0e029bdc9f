#include "runtime/simulate/feedback_loops.h"

#include <algorithm>
#include <utility>

#include "runtime/graph/blocks.h"
#include "runtime/model/model_items.h"

namespace couplet::runtime {
namespace {

bool is_solved_for(const Model& model, Slot slot) {
  return (slot >= model.state_count && slot < model.unknown_count) ||
         (slot >= model.rate_slot(0) + model.explicit_rates.size() && slot < model.rate_slot(model.state_count));
}

/// For each slot before the parameters, itself and those that act on it.
graph::Adjacency causes_of(const Model& model) {
  const Slot count = model.first_parameter();
  graph::Adjacency sides;  // each row has one cause
  std::vector<Slot> causes;
  const auto acts = [&](Slot cause, Slot effect) {
    if (cause >= count || effect >= count) return;
    causes.push_back(cause);
    sides.add(effect);
    sides.end_row();
  };
  std::vector<bool> is_implicit(model.start_values.size());
  for (Slot slot = 0; slot < count; ++slot) {
    acts(slot, slot);
    is_implicit[slot] = is_solved_for(model, slot);
  }
  // On the way from an unknown to its constraint, effects run both ways.
  const Schedule constraints = model.schedule(slots_of(model.constraints));
  for (Row row = 0; row < model.program.size(); ++row) {
    const Slot target = model.program.target(row);
    const bool is_solved = constraints.needs(target) && !model.program.kernel(row).is_crossing;
    for (const Slot input : model.program.inputs(row)) {
      acts(input, target);
      if (!is_solved || !is_implicit[input]) continue;
      acts(target, input);
      is_implicit[target] = true;
    }
  }
  for (const auto [left, right] : model.constraints) {
    if (is_implicit[left]) acts(right, left);
    if (is_implicit[right]) acts(left, right);
  }
  for (Slot state = 0; state < model.state_count; ++state) acts(model.computed_rate(state), state);
  for (const StateGroup& group : model.groups) {
    for (std::size_t k = 0; k < group.candidates.size(); ++k) acts(group.rates[k], group.candidates[k]);
  }
  for (const auto* updates : {&model.discretes, &model.previous}) {
    for (const auto [target, next] : *updates) acts(next, target);
  }
  for (const WhenBranch& branch : model.branches) {
    acts(branch.edge, branch.fired);
    for (const auto [variable, value, kept] : branch.reinits) {
      for (const Slot cause : {variable, value, branch.fired}) acts(cause, kept);
      acts(kept, variable);
    }
  }
  for (const Contact& contact : model.contacts) {
    for (const Slot cause : {contact.gap, contact.rate, contact.force}) acts(cause, contact.closed);
    for (const Slot slot : discrete_slots(contact)) acts(contact.closed, slot);
  }
  for (const Delay& delay : model.delays) acts(delay.input, delay.value);
  graph::Adjacency all = sides.transposed(count);
  for (graph::Index& edge : all.columns) edge = causes[edge];
  return all;
}

}  // namespace

std::vector<FeedbackLoop> find_feedback_loops(const Model& model) {
  const Slot count = model.first_parameter();
  graph::Matching identity(count, count);
  for (Slot slot = 0; slot < count; ++slot) identity.pair(slot, slot);
  const graph::Adjacency blocks = graph::sort_into_blocks(causes_of(model), identity);
  std::vector<FeedbackLoop> loops;
  std::vector<graph::Index> loop_of(count, graph::none);
  for (graph::Index block = 0; block < blocks.size(); ++block) {
    if (blocks[block].size() == 1) continue;
    FeedbackLoop loop;
    for (const Slot slot : blocks[block]) {
      if (slot < model.state_count || model.is_candidate(slot)) loop.states.push_back(slot);
      if (model.is_target(slot) && !model.program.kernel(model.row_of(slot)).is_crossing)
        loop.rows.push_back(model.row_of(slot));
      loop.has_implicit_part |= is_solved_for(model, slot);
      loop.has_discrete_value |= model.is_discrete(slot);
    }
    if (loop.states.empty()) continue;
    std::ranges::sort(loop.states);
    std::ranges::sort(loop.rows);
    for (const Slot slot : blocks[block]) loop_of[slot] = static_cast<graph::Index>(loops.size());
    loops.push_back(std::move(loop));
  }
  for (const ZeroCrossing& item : model.crossings) {
    if (loop_of[item.result] != graph::none) loops[loop_of[item.result]].crossings.push_back(&item);
  }
  for (const Delay& delay : model.delays) {
    if (loop_of[delay.value] != graph::none) loops[loop_of[delay.value]].has_delay = true;
  }
  return loops;
}

}  // namespace couplet::runtime
