#include "compiler/symbolic/traverse.h"

namespace couplet {

// Operands have lower ids than their users, so one sweep downwards meets each node after all of its users.
std::vector<std::uint8_t> count_uses(const ExprGraph& graph, std::span<const ExprId> roots) {
  std::vector<std::uint8_t> uses(graph.size());
  const auto use = [counts = uses.data()](ExprId id) { counts[index_of(id)] += counts[index_of(id)] < 2 ? 1 : 0; };
  std::ranges::for_each(roots, use);
  for (std::uint32_t index = graph.size(); index-- > 0;) {
    if (uses[index] == 0) continue;
    const Node node = graph[ExprId{index}];
    if (!node.is_parameter_expression()) std::ranges::for_each(node.operands(), use);
  }
  return uses;
}

}  // namespace couplet
