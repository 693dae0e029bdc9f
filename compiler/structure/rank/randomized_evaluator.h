#pragma once

#include <span>
#include <vector>

#include "compiler/structure/rank/field_element.h"
#include "compiler/structure/system/equation_table.h"

namespace couplet {

/// Evaluates expressions exactly at one random point of a finite field, with the parameters at their actual values.
///
/// A rational expression that is 0 there is identically 0, except with a probability of about its degree in 2^61
/// (Schwartz and Zippel). Other functions give a random value for each argument, but sine and cosine satisfy sin^2 +
/// cos^2 = 1. A conditional is a random blend of its branches, so it is 0 only if both are.
class RandomizedEvaluator {
 public:
  struct Slope {
    Derivative derivative;
    FieldElement value;
  };

  RandomizedEvaluator(ExprGraph& graph, ParameterEvaluator& evaluate) : graph_(graph), evaluate_(evaluate) {}

  FieldElement value(ExprId expression);
  /// The partial derivative by each variable leaf. Valid until the next call.
  std::span<const Slope> gradient(ExprId expression);

 private:
  FieldElement compute(ExprId id);
  FieldElement local_slope(ExprId id, std::size_t operand);

  ExprGraph& graph_;
  ParameterEvaluator& evaluate_;
  NodeMap<FieldElement> values_;
  NodeOrder order_;
  std::vector<ExprId> stack_;
  std::vector<FieldElement> adjoints_;
  std::vector<Slope> slopes_;
};

}  // namespace couplet
