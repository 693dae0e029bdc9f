#include "compiler/flat/vary_parameter.h"

#include <algorithm>
#include <utility>

#include "compiler/flat/renumber.h"
#include "compiler/symbolic/traverse.h"

namespace couplet {

bool vary_parameter(FlatModel& model, ParamId parameter, ExprId value) {
  ExprGraph& graph = model.graph;
  NodeMap<ExprId> images;
  images.set(graph.parameter(parameter), value);
  // Unlike a `Rewriter`, this goes on through a parameter to its binding.
  const auto image_of = [&](ExprId root) {
    for (std::vector<ExprId> stack{root}; !stack.empty();) {
      const ExprId id = stack.back();
      if (images.contains(id)) {
        stack.pop_back();
        continue;
      }
      const Node node = graph[id];
      const bool is_parameter = node.op == Op::parameter;
      std::array<ExprId, 3> operands = node.fields;
      if (is_parameter) operands[0] = model.parameters[node.parameter()].binding;
      const std::span used(operands.data(), is_parameter ? 1 : arity(node.op));
      const std::size_t waiting = stack.size();
      std::ranges::copy_if(used, std::back_inserter(stack), [&](ExprId operand) { return !images.contains(operand); });
      if (stack.size() > waiting) continue;
      bool has_changed = false;
      for (ExprId& operand : used) {
        has_changed |= images[operand] != operand;
        operand = images[operand];
      }
      images.set(id, !has_changed   ? id
                     : is_parameter ? operands[0]
                                    : graph.apply(node.op, operands[0], operands[1], operands[2]));
    }
    return images[root];
  };
  std::vector<Equation> initial_equations = std::exchange(model.initial_equations, {});
  bool is_read = false;
  for_each_relation_side(model, [&](ExprId& side) {
    const ExprId image = image_of(side);
    is_read |= image != side;
    side = image;
  });
  model.initial_equations = std::move(initial_equations);
  return is_read;
}

}  // namespace couplet
