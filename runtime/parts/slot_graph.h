#pragma once

#include <vector>

#include "runtime/graph/adjacency.h"
#include "runtime/model/model.h"

namespace couplet::runtime {

/// The dependences between the slots of a model, without the parameters and the time.
struct SlotGraph {
  explicit SlotGraph(const Model& model);

  /// What each takes its value from: the inputs of a row, the next value of a discrete one, and the rate of a state.
  graph::Adjacency sources;
  /// What must be solved along with each: the other side of an equality, and the rest of a contact, of a `reinit` and
  /// of a group of candidates.
  graph::Adjacency ties;

  template <class Visit>
  void for_each_need(Slot slot, Visit visit) const {
    for (const Slot other : sources[slot]) visit(other);
    for (const Slot other : ties[slot]) visit(other);
  }

  /// Adds to `slots` all that they need, directly or through others. `takes` is asked about each, and must say yes at
  /// most once for one slot.
  template <class Takes>
  void add_needs(std::vector<Slot>& slots, Takes takes) const {
    for (std::size_t next = 0; next < slots.size(); ++next) {
      for_each_need(slots[next], [&](Slot other) {
        if (takes(other)) slots.push_back(other);
      });
    }
  }
};

/// Whether it is neither a parameter nor the time.
[[nodiscard]] inline bool is_computed(const Model& model, Slot slot) {
  return slot < model.first_parameter() && slot != model.time_slot() && slot != model.time_remainder_slot();
}

}  // namespace couplet::runtime
