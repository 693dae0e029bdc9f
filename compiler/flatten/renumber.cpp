#include "compiler/flatten/renumber.h"

#include <algorithm>

namespace couplet::flattening {

Renumbering::Renumbering(const ExprGraph& old, const std::function<ExprId(ExprGraph&, const Node&)>& leaf) {
  const auto image_of = [&](ExprId self) {
    const Node node = old[self];
    if (node.op == Op::table) return graph_.table({old.entries(self).begin(), old.entries(self).end()});
    if (node.op == Op::constant) return graph_.signed_constant(node.number());
    if (node.op == Op::time) return ExprGraph::time;
    if (node.op == Op::discrete) return graph_.held(node.held());
    if (arity(node.op) == 0) return leaf(graph_, node);
    std::array<ExprId, 3> operands{};
    std::ranges::transform(node.operands(), operands.begin(), [&](ExprId id) { return images_[id]; });
    if (std::ranges::count(operands, no_id<ExprId>) > 0) return no_id<ExprId>;
    return graph_.apply(node.op, operands[0], operands[1], operands[2]);
  };
  images_.reserve(old.size());
  for (std::uint32_t index = 0; index < old.size(); ++index) images_.add(image_of(static_cast<ExprId>(index)));
}

void Renumbering::apply(FlatModel& model) && {
  const auto move_invariant = [&](ExprId& id) {
    if (id != no_id<ExprId>) id = images_[id];
    if (id != no_id<ExprId> && !graph_[id].invariant()) id = no_id<ExprId>;
  };
  for_each_relation_side(model, [&](ExprId& id) { id = images_[id]; });
  for (Parameter& parameter : model.parameters) move_invariant(parameter.binding);
  for (Variable& variable : model.variables) {
    move_invariant(variable.guess);
    move_invariant(variable.nominal);
  }
  for (Bound& bound : model.bounds) move_invariant(bound.limit);
  model.graph = std::move(graph_);
}

void for_each_relation_side(FlatModel& model, const std::function<void(ExprId&)>& visit) {
  const auto visit_sides = [&](Equation& equation) {
    visit(equation.lhs);
    visit(equation.rhs);
  };
  for (Equation& equation : model.equations) visit_sides(equation);
  for (Equation& equation : model.initial_equations) visit_sides(equation);
  for (Assertion& assertion : model.assertions) visit(assertion.condition);
  for (Held& held : model.held) {
    if (held.next != no_id<ExprId>) visit(held.next);
    if (held.start != no_id<ExprId>) visit(held.start);
  }
  for (WhenBranch& branch : model.when_branches) {
    visit(branch.fires);
    for (WhenBranch::Reinit& reinit : branch.reinits) {
      visit(reinit.variable);
      visit(reinit.value);
    }
  }
  for (Contact& contact : model.contacts) {
    for (ExprId* part : {&contact.gap, &contact.force, &contact.restitution, &contact.limit, &contact.peak})
      visit(*part);
  }
}

}  // namespace couplet::flattening
