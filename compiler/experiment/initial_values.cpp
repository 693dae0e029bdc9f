#include "compiler/experiment/initial_values.h"

#include <map>
#include <vector>

#include "compiler/structure/system/aliases.h"

namespace couplet {

std::string_view variable_of_initial(std::string_view name) {
  constexpr std::string_view ending = ".initial";
  return name.ends_with(ending) ? name.substr(0, name.size() - ending.size()) : "";
}

ExprId add_initial_parameter(FlatModel& model, VarId variable, double value, SourceSpan source) {
  const NameId owner = model.variables[variable].name;
  const LabelId label = model.names.add_label("initial", {}, {model.names.unit(owner), "The value at the start"});
  model.parameter_values.add(value);
  return model.graph.parameter(
      model.parameters.add({model.names.add(owner, label), source, model.graph.constant(value)}));
}

void replace_initial_values(FlatModel& model, std::span<const InitialValue> values) {
  ExprGraph& graph = model.graph;
  ParameterEvaluator evaluate(graph, model.parameter_values);
  const AliasFreeSystem aliases = eliminate_aliases(model, evaluate);
  std::map<ExprId, ExprId> latches;  // for what each of the variables is an alias of: its `pre`, if that is given
  for (const InitialValue& given : values) {
    const ExprId root = aliases.values[given.variable].expression;
    if (!graph[root].is_parameter_expression()) latches.emplace(root, no_id<ExprId>);
  }
  const auto gives_one = [&](ExprId side) {
    if (graph[side].op == Op::negate) side = graph[side].fields[0];
    if (latches.contains(side) || graph[side].op != Op::discrete) return latches.contains(side);
    const Discrete& discrete = model.discretes[graph[side].discrete()];
    const auto latch =
        discrete.is_initialized ? latches.find(aliases.values[discrete.variable].expression) : latches.end();
    if (latch != latches.end()) latch->second = side;
    return latch != latches.end();
  };

  std::vector<Equation> equations;
  for (std::size_t k = 0; k < model.initial_equations.size(); ++k) {
    const auto& [lhs, rhs, origin] = aliases.initial_equations[k];
    // `initial y = x` gives `y`, but `initial 0 = x` gives `x`.
    if (!gives_one(graph[lhs].is_parameter_expression() ? rhs : lhs)) equations.push_back(model.initial_equations[k]);
  }
  for (const auto& [variable, value, source] : values) {
    const auto latch = latches.find(aliases.values[variable].expression);
    const bool is_latch = latch != latches.end() && latch->second != no_id<ExprId>;
    equations.push_back({is_latch ? latch->second : graph.variable(variable), value, {source}});
  }
  model.initial_equations = std::move(equations);
}

}  // namespace couplet
