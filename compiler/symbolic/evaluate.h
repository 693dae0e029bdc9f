#pragma once

#include <vector>

#include "compiler/symbolic/expr_graph.h"
#include "compiler/symbolic/traverse.h"

namespace couplet {

/// Computes invariant expressions, each node once. Both arguments must outlive it, and may grow meanwhile.
class ParameterEvaluator {
 public:
  ParameterEvaluator(const ExprGraph& graph, const Store<ParamId, double>& parameter_values)
      : graph_(graph), parameter_values_(parameter_values) {}

  double operator()(ExprId invariant);
  /// Likewise, for a result that is built on whether the value is 0.
  bool is_true(ExprId invariant);

  /// While it is set, this receives each expression that is found to be 0 or `is_true`, some of them more than once.
  /// What the caller makes of those values does not hold for parameters that change them.
  std::vector<ExprId>* decisions = nullptr;

 private:
  const ExprGraph& graph_;
  const Store<ParamId, double>& parameter_values_;
  NodeMap<double> values_;
  std::vector<ExprId> stack_;
};

}  // namespace couplet
