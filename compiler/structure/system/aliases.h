#pragma once

#include <vector>

#include "compiler/structure/system/equation_table.h"
#include "compiler/structure/system/event_expressions.h"

namespace couplet {

/// A variable leaf, a held leaf or an invariant, with a sign.
struct SignedExpr {
  ExprId expression{};
  bool negated = false;
};

/// A flat model in terms of the variables that are kept.
struct AliasFreeSystem {
  Store<VarId, SignedExpr> values;  ///< Of every variable of the model.
  std::vector<VarId> kept;
  std::vector<Residual> equations;
  std::vector<Equation> initial_equations;
  EventExpressions events;
  /// Of the compiler's own variables. They follow the model's, and are the last of those kept.
  std::uint32_t auxiliary_count = 0;

  [[nodiscard]] std::uint32_t variable_count() const { return values.size() + auxiliary_count; }
};

/// Removes each variable that is another, its negative, a derivative of one, invariant or held. So `w = der(phi)`
/// leaves one variable, whose first and second derivatives are the speed and the acceleration.
///
/// It also folds what the parameters' values decide: invariants that are 0, and invariant conditions. The structure of
/// a model depends on these (a resistance of 0, an inertia of 0), so the result holds only while they stay the same.
///
/// Promises: one equation goes with each variable, and the solutions stay the same.
/// Cost:     a bounded number of passes, each linear.
[[nodiscard]] AliasFreeSystem eliminate_aliases(FlatModel& model, ParameterEvaluator& evaluate);

}  // namespace couplet
