#include "compiler/flat/renumber.h"

#include <algorithm>

namespace couplet {

Renumbering::Renumbering(const ExprGraph& old, const std::function<ExprId(ExprGraph&, const Node&)>& leaf) {
  const auto image_of = [&](ExprId self) {
    const Node node = old[self];
    if (node.op == Op::table) return graph_.table({old.entries(self).begin(), old.entries(self).end()});
    if (node.op == Op::constant) return graph_.signed_constant(node.number());
    if (node.op == Op::time) return ExprGraph::time;
    if (node.op == Op::discrete) return graph_.discrete(node.discrete());
    if (node.op == Op::local) return no_id<ExprId>;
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
  const auto move_or_drop = [&](ExprId& id) {
    if (id != no_id<ExprId>) id = images_[id];
    if (id != no_id<ExprId> && !graph_[id].is_parameter_expression()) id = no_id<ExprId>;
  };
  for_each_relation_side(model, [&](ExprId& id) { id = images_[id]; });
  for (Parameter& parameter : model.parameters) move_or_drop(parameter.binding);
  for (Variable& variable : model.variables) {
    move_or_drop(variable.guess);
    move_or_drop(variable.nominal);
  }
  for (Bound& bound : model.bounds) move_or_drop(bound.limit);
  std::erase_if(model.checked_orders, [&](CheckedOrder order) {
    move_or_drop(order.lower);
    move_or_drop(order.upper);
    return order.lower == no_id<ExprId> || order.upper == no_id<ExprId>;
  });
  for (CheckedOrder& order : model.checked_orders) order = {images_[order.lower], images_[order.upper]};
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
  for (Discrete& discrete : model.discretes) {
    if (discrete.next != no_id<ExprId>) visit(discrete.next);
    if (discrete.start != no_id<ExprId>) visit(discrete.start);
  }
  for (WhenBranch& branch : model.when_branches) {
    visit(branch.fires);
    for (WhenBranch::Reinit& reinit : branch.reinits) {
      visit(reinit.variable);
      visit(reinit.value);
    }
  }
  for (Delay& delay : model.delays) {
    visit(delay.input);
    visit(delay.duration);
    if (delay.longest != no_id<ExprId>) visit(delay.longest);
  }
  for (Contact& contact : model.contacts) {
    for (ExprId* part : {&contact.gap, &contact.force, &contact.restitution, &contact.limit, &contact.peak})
      visit(*part);
  }
}

std::vector<bool> used_variables(FlatModel& model) {
  std::vector<bool> is_reached(model.graph.size());
  for_each_relation_side(model, [&](ExprId& id) { is_reached[index_of(id)] = true; });
  std::vector<bool> is_used(model.variables.size());
  for (std::uint32_t index = model.graph.size(); index-- > 0;) {
    if (!is_reached[index]) continue;
    const Node node = model.graph[static_cast<ExprId>(index)];
    for (const ExprId operand : node.operands()) is_reached[index_of(operand)] = true;
    if (node.op == Op::variable) is_used[index_of(node.derivative().variable)] = true;
  }
  for (const AnalysisPoint& point : model.analysis_points) {
    is_used[index_of(point.output)] = true;
    for (const VarId input : point.inputs) is_used[index_of(input)] = true;
  }
  return is_used;
}

void keep_variables(FlatModel& model, const std::vector<bool>& stays) {
  Store<VarId, Variable> kept;
  Store<VarId, VarId> new_ids;
  for (const VarId id : model.variables.ids())
    new_ids.add(stays[index_of(id)] ? kept.add(model.variables[id]) : no_id<VarId>);
  if (kept.size() == model.variables.size()) return;
  model.variables = std::move(kept);
  for (Bound& bound : model.bounds) bound.variable = new_ids[bound.variable];
  std::erase_if(model.bounds, [](const Bound& bound) { return bound.variable == no_id<VarId>; });
  for (Discrete& discrete : model.discretes) {
    if (discrete.variable != no_id<VarId>) discrete.variable = new_ids[discrete.variable];
  }
  for (AnalysisPoint& point : model.analysis_points) {
    point.output = new_ids[point.output];
    for (VarId& input : point.inputs) input = new_ids[input];
  }
  Renumbering(model.graph, [&](ExprGraph& graph, const Node& leaf) {
    if (leaf.op == Op::parameter) return graph.parameter(leaf.parameter());
    const VarId id = new_ids[leaf.derivative().variable];
    return id == no_id<VarId> ? no_id<ExprId> : graph.variable(id, leaf.derivative().order);
  }).apply(model);
}

}  // namespace couplet
