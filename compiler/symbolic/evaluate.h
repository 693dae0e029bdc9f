#pragma once

#include <array>
#include <vector>

#include "compiler/symbolic/expr_graph.h"
#include "compiler/symbolic/traverse.h"

namespace couplet {

/// The value of a constant, or of an operation given the values of its operands.
[[nodiscard]] double compute(const ExprGraph& graph, const Node& node, const std::array<double, 3>& operands);

/// Computes parameter expressions, each node once. Both arguments must outlive it, and may grow meanwhile.
class ParameterEvaluator {
 public:
  ParameterEvaluator(const ExprGraph& graph, const Store<ParamId, double>& parameter_values)
      : graph_(graph), parameter_values_(parameter_values) {}

  double operator()(ExprId expression) {
    const Node node = graph_[expression];
    const double value = node.op == Op::constant    ? node.number()
                         : node.op == Op::parameter ? parameter_values_[node.parameter()]
                                                    : compute_tree(expression);
    if (value == 0 && decisions != nullptr) decisions->push_back(expression);
    return value;
  }
  /// For a caller whose result holds only while the expression stays 0, or stays nonzero.
  bool is_true(ExprId expression);

  /// While it is set, this receives each expression that is found to be 0 or `is_true`, some of them more than once.
  /// What the caller has built on those answers does not hold for parameter values that change them.
  std::vector<ExprId>* decisions = nullptr;

 private:
  double compute_tree(ExprId root);

  const ExprGraph& graph_;
  const Store<ParamId, double>& parameter_values_;
  NodeMap<double> values_;
  std::vector<ExprId> stack_;
};

}  // namespace couplet
