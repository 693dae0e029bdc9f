#include "compiler/flat/delay_lines.h"

#include "compiler/symbolic/evaluate.h"
#include "compiler/symbolic/traverse.h"

namespace couplet {

void add_delay_line(FlatModel& model, Delay pattern, ExprId before) {
  for (DiscreteId* id :
       {&pattern.start, &pattern.center, &pattern.value, &pattern.slope, &pattern.from, &pattern.until}) {
    *id = model.discretes.add({.kind = Discrete::Kind::delay, .origin = pattern.origin});
  }
  model.initial_equations.push_back({model.graph.discrete(pattern.value), before, pattern.origin});
  model.delays.push_back(pattern);
}

ExprId lookback_of(ExprGraph& graph, const Delay& delay) {
  return graph.subtract(graph.subtract(ExprGraph::time, graph.discrete(delay.start)), delay.duration);
}

void define_delayed_value(FlatModel& model, std::span<const Delay> derivatives) {
  ExprGraph& graph = model.graph;
  const Delay& first = derivatives.front();
  // Without the `no_event`, the series would pass for affine in time, and its crossings for time events.
  const ExprId lookback = lookback_of(graph, first);
  const ExprId distance = graph.apply(Op::no_event, graph.subtract(lookback, graph.discrete(first.center)));
  ExprId series = first.is_stepwise ? ExprGraph::zero : graph.discrete(derivatives.back().slope);
  for (std::size_t order = derivatives.size(); order-- > 0;) {
    const ExprId product = graph.multiply(distance, series);
    const ExprId rest = graph.divide(product, graph.constant(static_cast<double>(order + 1)));
    series = graph.add(graph.discrete(derivatives[order].value), rest);
  }
  // With a parameter of 0 the result is the input itself. Unlike a branch, a term with the factor 0 is no dependence.
  if (graph[first.duration].is_parameter_expression()) {
    const ExprId is_direct = graph.apply(Op::equal, first.duration, ExprGraph::zero);
    const ExprId direct = graph.multiply(is_direct, first.input);
    series = graph.add(graph.multiply(graph.apply(Op::logical_not, is_direct), series), direct);
  }
  model.equations[first.equation].rhs = series;
}

void leave_zero_delays_open(FlatModel& model) {
  ExprGraph& graph = model.graph;
  for (const Delay& delay : model.delays) {
    if (!graph[delay.duration].is_parameter_expression()) continue;
    if (ParameterEvaluator(graph, model.parameter_values)(delay.duration) != 0) continue;
    const ExprId is_direct = graph.apply(Op::equal, delay.duration, ExprGraph::zero);
    // The same condition, in terms that no pass can decide.
    const ExprId start = graph.apply(Op::no_event, graph.discrete(delay.start));
    const ExprId is_open = graph.apply(Op::equal, graph.add(start, delay.duration), start);
    ExprId& value = model.equations[delay.equation].rhs;
    value = Rewriter(graph).rewrite(value, [&](ExprId id, const Node& node) {
      return id == is_direct ? is_open : id == delay.input || arity(node.op) == 0 ? id : no_id<ExprId>;
    });
  }
}

bool starts_delay_line(const FlatModel& model, const Equation& equation) {
  const Node left = model.graph[equation.lhs];
  return left.op == Op::discrete && model.discretes[left.discrete()].kind == Discrete::Kind::delay;
}

void remove_delays(FlatModel& model) {
  for (const Delay& delay : model.delays) model.equations[delay.equation].rhs = delay.input;
  model.delays.clear();
  std::erase_if(model.initial_equations, [&](const Equation& equation) { return starts_delay_line(model, equation); });
}

}  // namespace couplet
