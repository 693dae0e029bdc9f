#pragma once

#include <Eigen/Core>
#include <span>
#include <vector>

#include "compiler/structure/system/unknowns.h"
#include "runtime/graph/blocks.h"

namespace couplet {

/// Evaluates equations and their slopes in floating point, before there is any code, for what holds only where the
/// equations do. Each derivative counts as an unknown of its own. Rows are those of the table, and columns are the
/// numbers of the unknowns, followed by the time.
///
/// Held values are arbitrary numbers, and a choice by one is a blend of its branches, so that no mode is favoured.
class NumericEquations {
 public:
  using Index = graph::Index;

  /// The residuals of a torn system, and their slopes by its tears, each of which counts in units of its `scale`.
  struct Linearization {
    Eigen::VectorXd residuals;
    Eigen::MatrixXd slopes;
    /// For each residual, how large the terms in it are; and how large those in its slopes. What is far below that has
    /// cancelled, and is rounding.
    Eigen::VectorXd term_sizes;
    Eigen::VectorXd slope_sizes;
    Eigen::MatrixXd assigned_slopes;  ///< A row for each assignment.
  };

  /// It covers only the given rows. The point is at the guesses.
  NumericEquations(FlatModel& model, ParameterEvaluator& evaluate, const EquationTable& equations,
                   const Unknowns& unknowns, std::span<const Index> rows);

  [[nodiscard]] Index time_column() const { return unknowns_.size(); }
  /// The unknowns in a row.
  [[nodiscard]] std::span<const Index> columns_of(Index row) const { return incidence_[row]; }
  [[nodiscard]] bool reads_time(Index row);
  /// Nothing is known to it yet. It must not outlive this object.
  [[nodiscard]] graph::Tearing tearing() const { return {incidence_, coefficients_, unknowns_.size()}; }
  /// Sorts columns so that those come first that the model gives a start or prefers as states, and then those that none
  /// of these rows can be solved for, as angles are.
  void sort_as_tears(std::span<const Index> rows, std::vector<Index>& columns);

  double& value(Index column) { return values_[column]; }
  /// The size of a change that matters.
  double& scale(Index column) { return scales_[column]; }
  /// Gives the assigned columns their values, from those of the tears.
  void assign(const graph::TornBlock& block);
  /// Likewise, and takes the slopes. One that is not finite counts as 0.
  [[nodiscard]] Linearization linearize(const graph::TornBlock& block);

 private:
  struct Slope {
    Index column;
    double value;
  };
  [[nodiscard]] Index column_of(const Node& leaf) const;
  double compute(ExprId id);
  double value_of(ExprId expression);
  double local_slope(ExprId id, std::size_t operand);
  void solve(graph::TornBlock::Assignment assignment);
  /// Fills `slopes_` for the row that was evaluated last, and returns the sum of the squares of its terms.
  double differentiate(Index row);

  ExprGraph& graph_;
  ParameterEvaluator& evaluate_;
  const EquationTable& equations_;
  const Unknowns& unknowns_;
  graph::Adjacency incidence_;
  std::vector<double> coefficients_;
  std::vector<double> values_;
  std::vector<double> scales_;

  std::vector<Index> places_;  ///< Of each column in the block at hand, or `none`.
  ScratchMap<double> node_values_;
  ScratchMap<double> adjoints_;
  std::vector<ExprId> order_;
  std::vector<ExprId> stack_;
  std::vector<Slope> slopes_;
};

/// Numbers from 0.25 to 0.75 without a pattern that a model would share.
[[nodiscard]] double arbitrary_number(std::size_t index);

}  // namespace couplet
