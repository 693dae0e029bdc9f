#pragma once

#include <optional>
#include <span>
#include <vector>

#include "runtime/linear/linear_solver.h"
#include "runtime/linear/triangular_factors.h"

namespace couplet::runtime {

/// Solves roughly where complete factors would be far larger than the matrix, as on a grid in space: BiCGSTAB (van der
/// Vorst 1992), with incomplete LU factors that have no fill.
///
/// It goes by the residual of the matrix itself, so a poor preconditioner makes it slow or makes it fail, but not
/// wrong.
class KrylovSolver {
 public:
  /// The work of an iteration, as in `SolverCost`. One with the matrix and the preconditioner counts, so half a step.
  [[nodiscard]] static double iteration_cost(const SparseMatrix& matrix);

  /// False if there are no usable incomplete factors. All matrices must have one pattern.
  bool prepare(const SparseMatrix& matrix);

  struct Goal {
    std::span<const double> weights;  ///< Of the rows.
    double reduction;                 ///< Of the largest weighted residual.
    double residual;                  ///< What that may be at the end. It must meet both bounds.
    int most_iterations;
  };
  /// For the prepared `matrix`. Returns the number of iterations, or nothing if it has failed and left `vector` alone.
  std::optional<int> solve(const SparseMatrix& matrix, double* vector, const Goal& goal);

 private:
  void apply(const SparseMatrix& matrix, const double* weights, const std::vector<double>& residual,
             std::vector<double>& image);

  std::optional<TriangularFactors> factors_;
  std::vector<double> solution_;
  std::vector<double> change_;  ///< Of the solution.
  std::vector<double> unweighted_;
  // These are weighted residuals.
  std::vector<double> residual_;
  std::vector<double> shadow_;
  std::vector<double> direction_;
  std::vector<double> direction_image_;
  std::vector<double> residual_image_;
};

}  // namespace couplet::runtime
