#include "runtime/parts/slot_graph.h"

#include "runtime/model/model_items.h"

namespace couplet::runtime {
namespace {

class Edges {
 public:
  explicit Edges(const Model& model) : model_(model) {}

  void add(Slot from, Slot to) {
    if (from != to && is_computed(model_, from) && is_computed(model_, to)) edges_.push_back({from, to});
  }
  void add_both(Slot a, Slot b) {
    add(a, b);
    add(b, a);
  }
  template <class Item>
  void add_item(Item item) {
    for_each_slot(item, [&, first = first_slot(item)](Slot slot) { add(first, slot); });
  }

  [[nodiscard]] graph::Adjacency by_slot() const {
    graph::Adjacency result{std::vector<graph::Index>(model_.first_parameter() + 2), std::vector<Slot>(edges_.size())};
    for (const Edge edge : edges_) ++result.starts[edge.from + 2];
    for (std::size_t k = 2; k < result.starts.size(); ++k) result.starts[k] += result.starts[k - 1];
    for (const Edge edge : edges_) result.columns[result.starts[edge.from + 1]++] = edge.to;
    result.starts.pop_back();
    return result;
  }

 private:
  struct Edge {
    Slot from, to;
  };
  const Model& model_;
  std::vector<Edge> edges_;
};

graph::Adjacency sources_of(const Model& model) {
  Edges edges(model);
  for (Row row = 0; row < model.program.size(); ++row) {
    for (const Slot input : model.program.inputs(row)) edges.add(model.program.target(row), input);
  }
  for (Slot k = 0; k < model.unknown_count; ++k) edges.add_both(k, model.rate_slot(k));
  for (Slot k = 0; k < model.explicit_rates.size(); ++k) edges.add(k, model.explicit_rates[k]);
  for (const auto* updates : {&model.discretes, &model.previous, &model.starts}) {
    for (const auto [discrete, next] : *updates) edges.add(discrete, next);
  }
  for (const WhenBranch& branch : model.branches) edges.add(branch.fired, branch.edge);
  return edges.by_slot();
}

graph::Adjacency ties_of(const Model& model) {
  Edges edges(model);
  for (const auto* equalities : {&model.constraints, &model.initial_conditions}) {
    for (const auto [left, right] : *equalities) edges.add_both(left, right);
  }
  for (const ZeroCrossing& item : model.crossings) edges.add_item(item);
  for (const Bound& bound : model.bounds) edges.add_item(bound);
  for (const StateGroup& group : model.groups) {
    edges.add_item(group);
    for (const std::uint32_t k : group.constraints) edges.add(group.candidates[0], model.constraints[k].left);
  }
  for (std::uint32_t index = 0; index < model.contacts.size(); ++index) {
    const Contact& contact = model.contacts[index];
    edges.add_item(contact);
    edges.add(contact.closed, model.contacts[index + contact.other_axis].closed);
    if (contact.pressed_by != Contact::none) edges.add(contact.closed, model.contacts[contact.pressed_by].closed);
  }
  for (const WhenBranch& branch : model.branches) {
    for (const Reinit& reinit : branch.reinits) {
      for (const Slot slot : {reinit.variable, reinit.value, branch.fired}) edges.add(reinit.kept, slot);
    }
  }
  return edges.by_slot();
}

}  // namespace

SlotGraph::SlotGraph(const Model& model) : sources(sources_of(model)), ties(ties_of(model)) {}

}  // namespace couplet::runtime
