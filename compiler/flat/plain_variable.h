#pragma once

#include "compiler/symbolic/expr_graph.h"

namespace couplet {

/// The variable that an expression is. `no_id` for a derivative, or for any other expression.
[[nodiscard]] inline VarId plain_variable(const ExprGraph& graph, ExprId id) {
  const Node node = graph[id];
  return node.op == Op::variable && node.derivative().order == 0 ? node.derivative().variable : no_id<VarId>;
}

}  // namespace couplet
