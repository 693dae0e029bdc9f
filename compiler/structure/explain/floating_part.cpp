#include "compiler/structure/explain/floating_part.h"

#include <map>

#include "compiler/structure/rank/randomized_evaluator.h"
#include "runtime/graph/disjoint_sets.h"

namespace couplet {

FloatingPart find_floating_part(FlatModel& model, ParameterEvaluator& evaluate) {
  graph::DisjointSets sets(model.variables.size());
  const auto leader = [&](VarId id) { return sets.find(index_of(id)); };
  struct Term {
    VarId first;
    FieldElement slope;
  };
  RandomizedEvaluator randomized(model.graph, evaluate);
  std::vector<VarId> anchors;
  std::vector<std::pair<VarId, Origin>> connections;
  for (const Equation& equation : model.equations) {
    // Potentials are of one kind if one field of a connector declares them.
    std::map<std::uint32_t, Term> kinds;
    for (const auto& [derivative, slope] : randomized.gradient(model.graph.subtract(equation.lhs, equation.rhs))) {
      const Variable& variable = model.variables[derivative.variable];
      if (variable.role != VariableRole::potential) continue;
      // A state takes its level from its initial value.
      if (derivative.order > 0) anchors.push_back(derivative.variable);
      Term& term = kinds.try_emplace(variable.declaration.begin, Term{derivative.variable}).first->second;
      term.slope = term.slope + slope;
      sets.join(index_of(term.first), index_of(derivative.variable));
    }
    for (const auto& [kind, term] : kinds) {
      if (!term.slope.is_zero()) anchors.push_back(term.first);
      if (equation.origin.kind == OriginKind::connection) connections.emplace_back(term.first, equation.origin);
    }
  }
  std::vector<bool> is_anchored(model.variables.size());
  for (const VarId id : anchors) is_anchored[leader(id)] = true;
  for (const auto& [potential, origin] : connections) {
    if (is_anchored[leader(potential)]) continue;
    FloatingPart part{.connection = origin};
    for (const VarId id : model.variables.ids()) {
      if (leader(id) == leader(potential)) part.potentials.push_back(id);
    }
    return part;
  }
  return {};
}

}  // namespace couplet
