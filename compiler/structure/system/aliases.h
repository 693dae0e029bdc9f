#pragma once

#include <vector>

#include "compiler/structure/system/equation_table.h"
#include "compiler/structure/system/event_expressions.h"

namespace couplet {

/// A variable, a discrete value or a parameter expression, with a sign.
struct SignedExpr {
  ExprId expression{};
  bool negated = false;
};

/// A flat model in terms of the variables that alias elimination keeps.
struct AliasFreeSystem {
  Store<VarId, SignedExpr> values;  ///< Of every variable of the model.
  std::vector<VarId> kept;
  std::vector<Residual> equations;
  std::vector<Equation> initial_equations;
  EventExpressions events;
  /// How many variables `name_shared_subexpressions` has added. Their ids follow the model's, and they are last in
  /// `kept`.
  std::uint32_t auxiliary_count = 0;

  [[nodiscard]] std::uint32_t variable_count() const { return values.size() + auxiliary_count; }
};

/// Alias elimination. It removes each variable that equals plus or minus another variable, a derivative of one, a
/// parameter expression or a discrete value. So `w = der(phi)` leaves only `phi`, whose derivatives are the speed and
/// the acceleration.
///
/// It also folds parameter expressions that are 0, and conditions on parameters. The structure of a model depends on
/// these (a resistance of 0, an inertia of 0), so the result holds only while they stay the same.
///
/// Promises: one equation is removed with each variable, and the solutions stay the same.
/// Cost:     a bounded number of passes, each linear.
[[nodiscard]] AliasFreeSystem eliminate_aliases(FlatModel& model, ParameterEvaluator& evaluate);

}  // namespace couplet
