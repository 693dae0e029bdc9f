#pragma once

#include <span>
#include <vector>

#include "runtime/linear/assembly_tree.h"
#include "runtime/linear/linear_solver.h"
#include "runtime/linear/matrix_product.h"

namespace couplet::runtime {

/// Block LU factors of a sparse matrix with much fill, such as that of a grid. All the arithmetic is in dense blocks.
///
/// The pattern is made symmetric and the order is fixed beforehand, so rows are exchanged only within a panel of a few
/// pivots. That is not always stable: the caller must check a solution.
class MultifrontalLu {
 public:
  /// Row `i` has its pivot in `pivot_columns[i]`, and `order` lists the rows as they are to be eliminated.
  MultifrontalLu(const graph::Adjacency& pattern, std::span<const graph::Index> pivot_columns,
                 std::span<const graph::Index> order);

  /// False if a panel is singular, which the matrix need not be.
  bool factor(const SparseMatrix& matrix);
  void solve(double* vector);
  void solve_transposed(double* vector);

 private:
  /// Some adjacent pivots of a front, with the block `[P B; C D]` that remains of it at their turn.
  struct Panel {
    graph::Index positions;  ///< Where those of its rows begin in the tree's list.
    graph::Index pivots;
    graph::Index others;
    std::size_t lower;  ///< Where `C P^-1` begins in `factors_`.
    std::size_t upper;  ///< Where `[-P^-1, P^-1 B]` does.
  };
  struct Entry {
    graph::Index edge;
    graph::Index row;
    std::size_t place;  ///< In its front.
  };

  void plan_panels();
  void plan_assembly(const graph::Adjacency& pattern);
  DenseBlock assemble(const SparseMatrix& matrix, graph::Index front);
  template <int Width>
  bool eliminate(const Panel& panel, DenseBlock rest);
  void leave_to_parent(graph::Index front, DenseBlock rest);
  DenseBlock lower(const Panel& panel) { return {factors_.data() + panel.lower, padded(panel.others)}; }
  DenseBlock upper(const Panel& panel) { return {factors_.data() + panel.upper, padded(panel.pivots)}; }

  AssemblyTree tree_;
  std::vector<graph::Index> columns_;  ///< The matrix's column at each position.
  std::vector<Panel> panels_;
  std::vector<Entry> entries_;                  ///< By fronts.
  std::vector<graph::Index> entry_starts_;      ///< For each front.
  std::vector<graph::Index> places_in_parent_;  ///< For each of the tree's positions that is no pivot.

  std::vector<double> row_scales_;
  std::vector<double> factors_;
  std::vector<double> front_;
  std::vector<graph::Index> waiting_;  ///< The fronts whose parents are still to come.
  std::vector<double> leftovers_;      ///< What they have left over, one after the other.
  std::size_t leftovers_end_ = 0;
  std::vector<double> work_;
};

}  // namespace couplet::runtime
