#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "compiler/symbolic/expr_graph.h"
#include "runtime/model/calls.h"

/// Calls of routines in an expression graph. Each result of a call is a node of its own.
namespace couplet {

/// The first operand of a `call`. It may continue a `list`.
ExprId argument_list(ExprGraph& graph, std::span<const ExprId> arguments, ExprId list = ExprGraph::zero);
[[nodiscard]] std::vector<ExprId> arguments_of(const ExprGraph& graph, const Node& call);

inline ExprId call_result(ExprGraph& graph, ExprId list, ExprId table, std::size_t result) {
  return graph.apply(Op::call, list, table, graph.constant(static_cast<double>(result)));
}
[[nodiscard]] inline std::uint32_t result_of(const ExprGraph& graph, const Node& call) {
  return static_cast<std::uint32_t>(graph[call.fields[2]].number());
}
/// Not for a call of a function by itself. Valid as long as the result of `runtime::routine_of`.
[[nodiscard]] inline const runtime::Routine& routine_of(const ExprGraph& graph, const Node& call) {
  return runtime::routine_of(graph.entries(call.fields[1]));
}
/// The value of a call, given `value_of(argument)`.
template <class ValueOf>
double compute_call(const ExprGraph& graph, const Node& call, ValueOf value_of,
                    runtime::Effort effort = runtime::Effort::full) {
  std::vector<double> inputs;
  for (const ExprId argument : arguments_of(graph, call)) inputs.push_back(value_of(argument));
  inputs[runtime::Routine::anchor] = 0;
  return runtime::call_routine(graph.entries(call.fields[1]), inputs, result_of(graph, call), effort);
}
/// See `runtime::is_self`.
inline ExprId self_table(ExprGraph& graph) { return graph.table({0}); }

/// The routine of any call in the graph that passes the test, whether or not an equation needs it; null if there is
/// none. It is valid as long as the result of `runtime::routine_of`.
[[nodiscard]] const runtime::Routine* find_call(const ExprGraph& graph, bool (*test)(const runtime::Routine&));

/// Gives a routine the body that computes `results` from `inputs`. All leaves under the results must be among the
/// inputs, or be constants or tables.
void record_body(const ExprGraph& graph, std::span<const ExprId> inputs, std::span<const ExprId> results,
                 runtime::Routine& routine);

/// The table of a routine's derivative in forward mode, with tangents for at least the inputs that `move`. It is a
/// routine like any other, so it has a derivative too. Where there is no exact one, its kind is `differences`.
ExprId derived_routine(ExprGraph& graph, ExprId table, const std::vector<bool>& moves);

/// The derivative of a call, given the list of those of its arguments. That list may lack any zeros at its start.
ExprId call_rule(ExprGraph& graph, const Node& call, ExprId rates_list);
/// The partial derivative of a call by one of its arguments that is no parameter expression.
ExprId call_slope(ExprGraph& graph, const Node& call, std::size_t argument);

}  // namespace couplet
