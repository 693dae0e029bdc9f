#include "compiler/build/drawing_builder.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace couplet::build {

void DrawingBuilder::add(Figure figure) {
  const auto visible = std::ranges::find(figure.arguments, "visible", &Figure::Argument::name);
  if (visible != figure.arguments.end() && copy(visible->values[0]) == ExprGraph::zero) return;
  for (Figure::Argument& argument : figure.arguments) {
    for (ExprId& value : argument.values) value = copy(value);
  }
  drawing_.figures.push_back(std::move(figure));
}

ExprId DrawingBuilder::copy(ExprId value) {
  const auto is_copied = [&](ExprId id) { return images_.contains(id); };
  visit_operands_first(model_.graph, value, stack_, is_copied, [&](ExprId id) { images_.set(id, image_of(id)); });
  return images_[value];
}

ExprId DrawingBuilder::image_of(ExprId id) {
  const Node node = model_.graph[id];
  ExprGraph& graph = drawing_.graph;
  switch (node.op) {
    case Op::constant: return graph.constant(node.number());
    case Op::time: return graph.parameter(ParamId{0});
    case Op::variable: return input(model_.variables[node.derivative().variable].name);
    case Op::table: return graph.table({model_.graph.entries(id).begin(), model_.graph.entries(id).end()});
    case Op::parameter: {
      // One that initialization solves for has no value yet, and becomes a variable of the same name.
      const double value = parameters_.value_of(id);
      return std::isnan(value) ? input(model_.parameters[node.parameter()].name) : graph.constant(value);
    }
    default: break;
  }
  std::array<ExprId, 3> operands{};
  for (std::size_t at = 0; at < arity(node.op); ++at) operands[at] = images_[node.fields[at]];
  return graph.apply(node.op, operands[0], operands[1], operands[2]);
}

ExprId DrawingBuilder::input(NameId name) {
  drawing_.inputs.push_back(name);
  return drawing_.graph.parameter(static_cast<ParamId>(drawing_.inputs.size()));
}

}  // namespace couplet::build
