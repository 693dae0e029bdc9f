#include "compiler/flat/outside_signals.h"

#include <algorithm>
#include <map>
#include <set>

#include "compiler/flat/renumber.h"
#include "compiler/symbolic/traverse.h"

namespace couplet {
namespace {

std::optional<VarId> lone_variable(const FlatModel& model, ExprId side) {
  const Node node = model.graph[side];
  if (node.op != Op::variable || node.derivative().order > 0) return std::nullopt;
  return node.derivative().variable;
}

std::optional<VarId> variable_defined(const FlatModel& model, const Equation& equation) {
  if (equation.origin.kind != OriginKind::relation || equation.origin.instance != NameTree::root) return std::nullopt;
  return lone_variable(model, equation.lhs);
}

/// For each variable, the equations of one instance that make it equal to another.
using Ties = std::multimap<VarId, std::pair<VarId, EqId>>;

Ties ties_in(const FlatModel& model, NameId instance) {
  Ties ties;
  for (const EqId id : model.equations.ids()) {
    const Equation& equation = model.equations[id];
    if (equation.origin.instance != instance) continue;
    const std::optional<VarId> left = lone_variable(model, equation.lhs);
    const std::optional<VarId> right = lone_variable(model, equation.rhs);
    if (left && right) ties.insert({{*left, {*right, id}}, {*right, {*left, id}}});
  }
  return ties;
}

}  // namespace

DiscreteId add_outside_value(FlatModel& model) {
  return model.discretes.add({.kind = Discrete::Kind::input, .origin = {model.definition}});
}

DiscreteId add_reading(FlatModel& model, ExprId expression) {
  return model.discretes.add({.kind = Discrete::Kind::previous, .next = expression, .origin = {model.definition}});
}

bool is_top_level(const Variable& variable, VariableRole role) {
  return variable.owner == NameTree::root && variable.role == role;
}

std::optional<EqId> defining_equation(const FlatModel& model, VarId variable) {
  for (const EqId id : model.equations.ids()) {
    if (variable_defined(model, model.equations[id]) == variable) return id;
  }
  return std::nullopt;
}

std::vector<EqId> close_inputs(FlatModel& model) {
  if (model.equations.size() >= model.variables.size()) return {};
  const std::size_t lacking = model.variables.size() - model.equations.size();
  Store<VarId, EqId> definitions(model.variables.size(), no_id<EqId>);
  for (const EqId id : model.equations.ids()) {
    const std::optional<VarId> variable = variable_defined(model, model.equations[id]);
    if (variable) definitions[*variable] = std::min(definitions[*variable], id);
  }
  // `u = gain.u` passes an input on, but looks like the equation of `--set u=1`, which comes before all relations.
  std::vector<VarId> inputs;
  for (const VarId id : model.variables.ids()) {
    if (is_top_level(model.variables[id], VariableRole::input)) inputs.push_back(id);
  }
  std::ranges::stable_sort(inputs, std::greater{}, [&](VarId id) { return definitions[id]; });
  if (inputs.size() > lacking && definitions[inputs[lacking]] == no_id<EqId>)
    return {};  // it is unclear which inputs are open
  inputs.resize(std::min(inputs.size(), lacking));
  std::ranges::sort(inputs);
  std::vector<EqId> added;
  added.reserve(inputs.size());
  for (const VarId id : inputs) {
    added.push_back(
        model.equations.add({model.graph.variable(id), ExprGraph::zero, {model.variables[id].declaration}}));
  }
  return added;
}

// The equalities of a connection set form a tree, in any order. Walking it from the output, each equality is rewritten
// to feed the variable at its far end.
bool reroute(FlatModel& model, const AnalysisPoint& point, ExprId signal) {
  const Ties ties = ties_in(model, point.origin.instance);
  const auto is_listed = [&](VarId id) { return std::ranges::count(point.inputs, id) > 0; };
  std::vector<VarId> members{point.output};
  std::set<VarId> seen{point.output};
  for (std::size_t next = 0; next < members.size(); ++next) {
    for (auto [tie, end] = ties.equal_range(members[next]); tie != end; ++tie) {
      const auto [other, id] = tie->second;
      Equation& equation = model.equations[id];
      if ((equation.origin.kind != OriginKind::connection && !is_listed(other)) || !seen.insert(other).second) continue;
      members.push_back(other);
      equation.lhs = model.graph.variable(other);
      equation.rhs = point.inputs.empty() || is_listed(other) ? signal : model.graph.variable(point.output);
    }
  }
  return members.size() > 1 && std::ranges::all_of(point.inputs, [&](VarId id) { return seen.contains(id); });
}

std::optional<Origin> freeze_time(FlatModel& model, double time) {
  std::set<ExprId> clocks;
  for (const Discrete& held : model.discretes) {
    if (held.start != no_id<ExprId>) clocks.insert({held.next, held.start});
  }
  const ExprId instant = model.graph.constant(time);
  Rewriter rewriter(model.graph);
  const auto frozen = [&](ExprId root) {
    return rewriter.rewrite(root, [&](ExprId id, const Node& node) {
      if (id == ExprGraph::time) return instant;
      return !node.has_time || arity(node.op) == 0 || clocks.contains(id) ? id : no_id<ExprId>;
    });
  };
  std::optional<Origin> first;
  const auto note = [&](ExprId expression, const Origin& origin) {
    if (!first && expression != no_id<ExprId> && frozen(expression) != expression) first = origin;
  };
  for (const Equation& equation : model.equations) {
    note(equation.lhs, equation.origin);
    note(equation.rhs, equation.origin);
  }
  for (const Discrete& held : model.discretes) note(held.next, held.origin);
  for_each_relation_side(model, [&](ExprId& side) { side = frozen(side); });
  return first;
}

}  // namespace couplet
