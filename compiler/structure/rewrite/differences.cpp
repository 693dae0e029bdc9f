#include "compiler/structure/rewrite/differences.h"

#include <algorithm>

namespace couplet {

Differences::Differences(const ExprGraph& graph, const ReducedSystem& system)
    : graph_(graph), unknowns_(system.unknowns), definitions_(system.unknowns.size(), no_id<ExprId>) {
  for (const Assignment& assignment : system.assignments) definitions_[assignment.unknown] = assignment.value;
}

ExprId Differences::looked_through(ExprId id, std::initializer_list<Op> operations) const {
  if (graph_[id].op != Op::variable) return id;
  const std::uint32_t unknown = unknowns_.number(graph_[id].derivative());
  const ExprId value = unknown < definitions_.size() ? definitions_[unknown] : no_id<ExprId>;
  return value != no_id<ExprId> && std::ranges::count(operations, graph_[value].op) > 0 ? value : id;
}

std::pair<Difference, int> Differences::of(ExprId a, ExprId b) const {
  for (int sign = 1;;) {
    if (graph_[a].op == Op::no_event) a = graph_[a].fields[0];
    if (graph_[b].op == Op::no_event) b = graph_[b].fields[0];
    if (a < b) {
      std::swap(a, b);
      sign = -sign;
    }
    const Node node = graph_[b == ExprGraph::zero ? looked_through(a, {Op::subtract, Op::negate}) : ExprGraph::zero];
    if (node.op == Op::negate) {
      a = node.fields[0];
      sign = -sign;
    } else if (node.op == Op::subtract) {
      a = node.fields[0];
      b = node.fields[1];
    } else {
      return {{a, b}, sign};
    }
  }
}

}  // namespace couplet
