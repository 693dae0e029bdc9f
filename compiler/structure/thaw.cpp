#include "compiler/structure/thaw.h"

#include <algorithm>

namespace couplet {
namespace {

bool is_frozen(const Discrete& discrete) { return discrete.kind == Discrete::Kind::frozen; }

class Thawing {
 public:
  Thawing(ExprGraph& graph, const Store<DiscreteId, Discrete>& discretes) : discretes_(discretes), rewriter_(graph) {}

  /// `missing` stands for a frozen value that has none.
  ExprId operator()(ExprId root, ExprId missing) {
    rewriter_.forget();
    return rewriter_.rewrite(root, [&](ExprId id, const Node& node) {
      if (node.op != Op::discrete || !is_frozen(discretes_[node.discrete()]))
        return arity(node.op) == 0 || node.is_parameter_expression() ? id : no_id<ExprId>;
      const ExprId value = discretes_[node.discrete()].next;
      return value != no_id<ExprId> ? value : missing;
    });
  }

 private:
  const Store<DiscreteId, Discrete>& discretes_;
  Rewriter rewriter_;
};

}  // namespace

bool thaw(ExprGraph& graph, EventExpressions& events, EquationTable& equations) {
  if (std::ranges::none_of(events.discretes, is_frozen)) return true;
  Thawing thawed(graph, events.discretes);
  for (std::uint32_t at = 0; at < equations.size(); ++at) {
    const ExprId before = equations[at].expression;
    const ExprId after = thawed(before, ExprGraph::zero);
    if (after == before) continue;
    if (after != thawed(before, ExprGraph::one)) return false;
    equations.replace(at, after);
  }
  for (Discrete& discrete : events.discretes) {
    if (is_frozen(discrete)) discrete.next = no_id<ExprId>;
  }
  return true;
}

bool thaw(FlatModel& model) {
  if (std::ranges::none_of(model.discretes, is_frozen)) return false;
  Thawing thawed(model.graph, model.discretes);
  for (Equation& equation : model.equations) equation.rhs = thawed(equation.rhs, ExprGraph::zero);
  for (Discrete& discrete : model.discretes) {
    if (is_frozen(discrete)) discrete = {.kind = Discrete::Kind::input, .origin = discrete.origin};
  }
  return true;
}

}  // namespace couplet
