#include "compiler/sensitivity/expose_parameters.h"

#include <algorithm>

#include "compiler/sensitivity/derivatives.h"
#include "compiler/symbolic/evaluate.h"

namespace couplet {
namespace {

class ParameterHider {
 public:
  ParameterHider(FlatModel& model, std::span<const ParamId> parameters, Hidden hidden)
      : model_(model), depends_(find_dependents(model, parameters)), hidden_(hidden) {}

  void rewrite(ExprId& root, bool is_equation) {
    if (root == no_id<ExprId>) return;
    // The start of a list of arguments may be a parameter expression, though the call is none.
    const auto is_done = [&](ExprId id) {
      const Node node = graph_[id];
      return arity(node.op) == 0 || (node.is_parameter_expression() && node.op != Op::argument) || images_.contains(id);
    };
    visit_operands_first(graph_, root, stack_, is_done, [&](ExprId id) {
      const Node node = graph_[id];
      auto operands = node.fields;
      for (std::size_t k = 0; k < arity(node.op); ++k) operands[k] = image(operands[k], is_in_table_or_call(node, k));
      images_.set(id, operands == node.fields ? id : graph_.apply(node.op, operands[0], operands[1], operands[2]));
    });
    if (is_equation || images_.contains(root)) root = image(root, false);
  }

 private:
  /// `gather_tables` takes knots from `knot <= x`, and entries from `noevent(position) < 4 ? a : b`.
  [[nodiscard]] bool is_in_table_or_call(const Node& user, std::size_t operand) const {
    if (user.op == Op::less_equal) return operand == 0;
    if (user.op != Op::select) return user.op == Op::argument;
    const Node condition = graph_[user.fields[0]];
    return condition.op == Op::less && graph_[condition.fields[0]].op == Op::no_event;
  }

  ExprId image(ExprId id, bool must_hide) {
    if (images_.contains(id)) return images_[id];
    if (index_of(id) >= depends_.size() || !depends_[index_of(id)]) return id;
    const bool is_special = hidden_ == Hidden::zeros && (evaluate_(id) == 0 || is_piecewise_constant(graph_[id].op));
    if (!must_hide && !is_special && hidden_ != Hidden::all) return id;
    if (zero_ == no_id<ExprId>) {
      zero_ = graph_.discrete(model_.discretes.add({.kind = Discrete::Kind::input, .origin = {model_.definition}}));
    }
    return graph_.add(id, zero_);
  }

  FlatModel& model_;
  ExprGraph& graph_ = model_.graph;
  ParameterEvaluator evaluate_{graph_, model_.parameter_values};
  std::vector<bool> depends_;
  Hidden hidden_;
  ExprId zero_ = no_id<ExprId>;
  NodeMap<ExprId> images_;
  std::vector<ExprId> stack_;
};

void hide_parameters(FlatModel& model, std::span<const ParamId> parameters, Hidden hidden) {
  ParameterHider hider(model, parameters, hidden);
  const auto rewrite = [&](auto&... roots) { (hider.rewrite(roots, false), ...); };
  for (Equation& equation : model.equations) {
    hider.rewrite(equation.lhs, true);
    hider.rewrite(equation.rhs, true);
  }
  for (Equation& equation : model.initial_equations) rewrite(equation.lhs, equation.rhs);
  for (const DiscreteId id : model.discretes.ids()) {
    ExprId next = model.discretes[id].next;  // the list may grow meanwhile
    rewrite(next);
    model.discretes[id].next = next;
  }
  for (Assertion& assertion : model.assertions) rewrite(assertion.condition);
  for (Contact& contact : model.contacts) rewrite(contact.gap, contact.force, contact.restitution, contact.limit);
  for (WhenBranch& branch : model.when_branches) {
    rewrite(branch.fires);
    for (WhenBranch::Reinit& reinit : branch.reinits) rewrite(reinit.value);
  }
}

/// A comparison of what only events change needs none of its own, and keeps its `noevent`.
void give_events(FlatModel& model) {
  ExprGraph& graph = model.graph;
  if (!graph.has_varying({Op::no_event})) return;
  NodeMap<bool> flows;
  std::vector<ExprId> stack;
  const auto changes_between_events = [&](ExprId root) {
    visit_operands_first(
        graph, root, stack, [&](ExprId id) { return flows.contains(id); },
        [&](ExprId id) {
          const Node node = graph[id];
          const bool is_real =
              node.op == Op::variable && model.variables[node.derivative().variable].type == ValueType::real;
          const bool passes = !is_piecewise_constant(node.op) &&
                              std::ranges::any_of(node.operands(), [&](ExprId operand) { return flows[operand]; });
          flows.set(id, is_real || passes || node.op == Op::time);
        });
    return flows[root];
  };
  const auto unwrap = [&](Op op, ExprId operand) {
    const bool is_quiet = (is_crossing(op) || op == Op::modulo_error) && graph[operand].op == Op::no_event;
    return is_quiet ? graph[operand].fields[0] : operand;
  };
  NodeMap<ExprId> images;
  const auto image = [&](ExprId id) { return images.contains(id) ? images[id] : id; };
  const auto is_done = [&](ExprId id) {
    return graph[id].is_parameter_expression() || arity(graph[id].op) == 0 || images.contains(id);
  };
  const auto visit = [&](ExprId id) {
    const Node node = graph[id];
    auto operands = node.fields;
    const std::span<ExprId> used(operands.data(), arity(node.op));
    for (ExprId& operand : used) operand = image(operand);
    if (std::ranges::any_of(used, changes_between_events)) {
      for (ExprId& operand : used) operand = unwrap(node.op, operand);
    }
    images.set(id, operands == node.fields ? id : graph.apply(node.op, operands[0], operands[1], operands[2]));
  };
  for (Equation& equation : model.equations) {
    for (ExprId* side : {&equation.lhs, &equation.rhs}) {
      visit_operands_first(graph, *side, stack, is_done, visit);
      *side = image(*side);
    }
  }
}

}  // namespace

void expose_parameters(FlatModel& model, std::span<const ParamId> parameters, Hidden hidden) {
  hide_parameters(model, parameters, hidden);
  give_events(model);
}

}  // namespace couplet
