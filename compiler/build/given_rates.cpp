#include "compiler/build/given_rates.h"

#include <fmt/core.h>

namespace couplet::build {

// It is the Taylor polynomial about the present time, with frozen coefficients. That of the next power has no value.
ExprId with_given_rates(ModelBuilder& builder, std::span<const ExprId> rates, const Origin& origin) {
  FlatModel& model = builder.model;
  ExprGraph& graph = model.graph;
  const auto frozen = [&](ExprId value) {
    const ExprId leaf = builder.events.add_discrete(Discrete::Kind::frozen, origin);
    model.discretes[graph[leaf].discrete()].next = value;
    return leaf;
  };
  const ExprId elapsed = graph.subtract(ExprGraph::time, frozen(ExprGraph::time));
  ExprId polynomial = frozen(no_id<ExprId>);
  for (std::size_t order = rates.size(); order > 0; --order) {
    const ExprId factor = graph.divide(elapsed, graph.constant(static_cast<double>(order)));
    polynomial = graph.add(frozen(rates[order - 1]), graph.multiply(factor, polynomial));
  }
  const LabelId label = model.names.add_label(fmt::format("given#{}", model.variables.size()));
  const ExprId variable = graph.variable(model.variables.add({.name = model.names.add(origin.instance, label),
                                                              .owner = origin.instance,
                                                              .declaration = origin.span,
                                                              .role = VariableRole::internal}));
  builder.add_equation({variable, polynomial, origin});
  return variable;
}

}  // namespace couplet::build
