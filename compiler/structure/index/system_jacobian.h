#pragma once

#include <span>
#include <vector>

#include "compiler/structure/index/pantelides.h"
#include "compiler/structure/rank/exact_elimination.h"
#include "compiler/structure/rank/randomized_evaluator.h"

namespace couplet {

/// Submatrices of the system Jacobian over the finite field. That is the Jacobian of the differentiated equations by
/// the highest derivatives. It equals that of the undifferentiated equations by their leading occurrences (Griewank's
/// lemma), so no equation need be differentiated in time.
class SystemJacobian {
 public:
  SystemJacobian(const EquationTable& equations, const Differentiation& differentiation,
                 RandomizedEvaluator& randomized)
      : equations_(equations),
        differentiation_(differentiation),
        randomized_(randomized),
        positions_(differentiation.highest_orders.size(), graph::none) {}

  /// Loads the given equations and variables, numbered by their positions. `describe(equation, derivative)` gives an
  /// entry's expression.
  template <class Describe>
  void load(std::span<const graph::Index> rows, std::span<const graph::Index> variables, ExactElimination& matrix,
            Describe describe) {
    matrix.reset(static_cast<graph::Index>(rows.size()), static_cast<graph::Index>(variables.size()));
    for (graph::Index k = 0; k < variables.size(); ++k) positions_[variables[k]] = k;
    for (graph::Index k = 0; k < rows.size(); ++k) {
      for (const auto& [derivative, slope] : randomized_.gradient(equations_[rows[k]].expression)) {
        const graph::Index column = positions_[index_of(derivative.variable)];
        if (column == graph::none || slope.is_zero() || !differentiation_.leads(rows[k], derivative)) continue;
        matrix.set(k, column, {slope, describe(rows[k], derivative)});
      }
    }
    for (const graph::Index variable : variables) positions_[variable] = graph::none;
  }

  void load(std::span<const graph::Index> rows, std::span<const graph::Index> variables, ExactElimination& matrix) {
    load(rows, variables, matrix, [](graph::Index, Derivative) { return ExprGraph::zero; });
  }

 private:
  const EquationTable& equations_;
  const Differentiation& differentiation_;
  RandomizedEvaluator& randomized_;
  std::vector<graph::Index> positions_;
};

}  // namespace couplet
