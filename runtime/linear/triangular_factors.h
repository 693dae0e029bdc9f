#pragma once

#include <vector>

#include "runtime/linear/linear_solver.h"
#include "runtime/linear/substitution.h"

namespace couplet::runtime {

/// Sparse LU factors with given pivots and a given pattern, for factoring and solving many times. Fill that the pattern
/// has no place for is dropped, which makes them incomplete factors.
class TriangularFactors {
 public:
  /// The matrix's rows in the order of elimination, in block triangular form.
  struct Pattern {
    struct Row {
      graph::Index row;    ///< Of the matrix.
      graph::Index first;  ///< Its range of `columns`. It begins with those of earlier blocks.
      graph::Index lower;  ///< The pivots' columns of earlier rows of its block, each before those that it changes.
      graph::Index pivot;
      graph::Index end;
    };
    std::vector<Row> rows;
    std::vector<graph::Index> columns;
    std::vector<graph::Index> block_starts;  ///< With the end of the last.
  };

  explicit TriangularFactors(Pattern pattern);

  /// Returns the largest entry of U, which has a unit diagonal, if the columns are scaled alike. That is the most by
  /// which an entry grows in one step. Infinite if a pivot is 0.
  double factor(const SparseMatrix& matrix);
  void solve(const double* right, double* solution) const { substitution_.run(right, solution); }
  void solve(double* vector);
  void solve_transposed(double* vector);

 private:
  Pattern pattern_;
  std::vector<graph::Index> row_of_pivot_;  ///< For each column.
  /// For each entry of the pattern. A row left of its pivot is divided by that, and a pivot is its reciprocal.
  std::vector<double> values_;
  Substitution substitution_;
  std::vector<double> column_sizes_;
  std::vector<double> work_;
};

}  // namespace couplet::runtime
