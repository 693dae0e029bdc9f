#include "compiler/flatten/drawing.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "compiler/flatten/context.h"
#include "compiler/flatten/relations.h"

namespace couplet::flattening {
namespace {

/// Moves expressions from the model's graph to that of the drawing.
class DrawingBuilder {
 public:
  DrawingBuilder(Context& context, Drawing& drawing) : context_(context), drawing_(drawing) {}

  void add(Figure figure) {
    const auto visible = std::ranges::find(figure.arguments, "visible", &Figure::Argument::name);
    if (visible != figure.arguments.end() && copy(visible->values[0]) == ExprGraph::zero) return;
    for (Figure::Argument& argument : figure.arguments) {
      for (ExprId& value : argument.values) value = copy(value);
    }
    drawing_.figures.push_back(std::move(figure));
  }

 private:
  ExprId copy(ExprId value) {
    const auto is_copied = [&](ExprId id) { return images_.contains(id); };
    visit_operands_first(context_.model.graph, value, stack_, is_copied,
                         [&](ExprId id) { images_.set(id, image_of(id)); });
    return images_[value];
  }

  ExprId image_of(ExprId id) {
    const FlatModel& model = context_.model;
    const Node node = model.graph[id];
    ExprGraph& graph = drawing_.graph;
    switch (node.op) {
      case Op::constant: return graph.constant(node.number());
      case Op::time: return graph.parameter(ParamId{0});
      case Op::variable: return input(model.variables[node.derivative().variable].name);
      case Op::table: return graph.table({model.graph.entries(id).begin(), model.graph.entries(id).end()});
      case Op::parameter: {
        // One that initialization solves for has no value yet, and becomes a variable of the same name.
        const double value = context_.parameters.value_of(id);
        return std::isnan(value) ? input(model.parameters[node.parameter()].name) : graph.constant(value);
      }
      default: break;
    }
    std::array<ExprId, 3> operands{};
    for (std::size_t at = 0; at < arity(node.op); ++at) operands[at] = images_[node.fields[at]];
    return graph.apply(node.op, operands[0], operands[1], operands[2]);
  }

  ExprId input(NameId name) {
    drawing_.inputs.push_back(name);
    return drawing_.graph.parameter(static_cast<ParamId>(drawing_.inputs.size()));
  }

  Context& context_;
  Drawing& drawing_;
  NodeMap<ExprId> images_;
  std::vector<ExprId> stack_;
};

}  // namespace

Drawing expand_drawing(Context& context) {
  Drawing drawing;
  if (context.report.has_errors()) return drawing;
  DrawingBuilder builder(context, drawing);
  for (Instance* instance : context.instances.all()) {
    const Temporarily place(context.report.place, instance->place());
    for (Figure& figure : expand_figures(context, *instance)) builder.add(std::move(figure));
  }
  return drawing;
}

}  // namespace couplet::flattening
