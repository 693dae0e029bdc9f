#pragma once

#include <Eigen/Core>
#include <span>
#include <vector>

#include "compiler/structure/system/unknowns.h"
#include "runtime/graph/blocks.h"

namespace couplet {

/// Evaluates equations and their Jacobian in floating point, by interpreting the graph. It serves to find dependences
/// that exist only where the equations hold. Each derivative counts as an unknown of its own. The rows of the Jacobian
/// are the equations of the table, and its columns are the unknowns, followed by the time.
///
/// Discrete values are arbitrary numbers, and a conditional on one is a blend of its branches, so no mode is favoured.
class NumericEquations {
 public:
  using Index = graph::Index;

  /// The residuals of a torn system, and their Jacobian by the tearing variables, each in units of its `scale`.
  struct Linearization {
    Eigen::VectorXd residuals;
    Eigen::MatrixXd slopes;
    /// For each residual, the size of the terms in it, and of those in its partial derivatives. A value far below that
    /// size is rounding error.
    Eigen::VectorXd term_sizes;
    Eigen::VectorXd slope_sizes;
    Eigen::MatrixXd assigned_slopes;  ///< A row for each assignment.
  };

  /// It covers only the given rows, which must ascend. The values start at the guesses.
  NumericEquations(FlatModel& model, ParameterEvaluator& evaluate, const EquationTable& equations,
                   const Unknowns& unknowns, std::span<const Index> rows);

  [[nodiscard]] Index time_column() const { return unknowns_.size(); }
  /// The unknowns in a row.
  [[nodiscard]] std::span<const Index> columns_of(Index row) const { return incidence_[row]; }
  [[nodiscard]] bool reads_time(Index row);
  /// A tearing in which no column is known yet. It must not outlive this object.
  [[nodiscard]] graph::Tearing tearing() const { return {incidence_, coefficients_, unknowns_.size()}; }
  /// Sorts the columns with the best tearing variables first: those that the model initializes or prefers as states,
  /// and then those that none of these rows can be solved for, such as angles.
  void sort_as_tears(std::span<const Index> rows, std::vector<Index>& columns);

  double& value(Index column) { return values_[column]; }
  /// The size of a change that matters.
  double& scale(Index column) { return scales_[column]; }
  /// Gives the assigned columns their values, from those of the tears.
  void assign(const graph::TornBlock& block);
  /// Does what `assign` does, and differentiates. A partial derivative that is not finite counts as 0.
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

/// A sequence from 0.25 to 0.75, with no pattern that the numbers of a model could share.
[[nodiscard]] double arbitrary_number(std::size_t index);

}  // namespace couplet
