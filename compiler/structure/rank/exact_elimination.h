#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include "compiler/structure/rank/field_element.h"
#include "compiler/symbolic/expr_graph.h"
#include "runtime/graph/adjacency.h"

namespace couplet {

/// A matrix entry: its value in the finite field and, if the elimination has a graph, its expression.
struct ExactNumber {
  FieldElement element;
  ExprId expression = ExprGraph::zero;
};

/// Sparse Gaussian elimination over the finite field, sparsest column first. It can be reused after `reset`.
class ExactElimination {
 public:
  using Index = graph::Index;
  struct Weight {
    Index row;
    ExactNumber factor;
  };

  /// With a graph, it carries the entries' expressions along, and avoids dividing by those that vary.
  explicit ExactElimination(ExprGraph* graph = nullptr) : graph_(graph) {}

  void reset(Index rows, Index columns);
  /// Each entry may be set once.
  void set(Index row, Index column, ExactNumber value);
  /// `spared` is never taken as a pivot row.
  void run(Index spared = graph::none);

  /// A row without a pivot is a combination of the others.
  [[nodiscard]] bool has_pivot(Index row) const { return rows_[row].rank != graph::none; }
  [[nodiscard]] std::span<const Index> pivot_columns() const { return pivot_columns_; }
  /// For a row without a pivot: the weights with which it and some other rows sum to 0. Its own is 1.
  [[nodiscard]] std::vector<Weight> dependence(Index row) const;

 private:
  struct Entry {
    Index column;
    ExactNumber value;
  };
  struct Row {
    std::vector<Entry> entries;
    std::unordered_map<Index, Index> positions;  ///< Entries by column; only of a long row that short ones update.
    std::vector<Weight> subtracted;
    Index rank = graph::none;
  };
  struct Column {
    std::vector<Index> rows;  ///< It may list rows twice, or rows that have lost their entry.
    Index count = 0;
    Index place = graph::none;  ///< Its position in the pivot row, while that is subtracted.
  };

  Entry* find(Index row, Index column);
  void erase(Index row, Index column);
  void recount(Index column, int change);
  Index choose_pivot(Index column, Index spared);
  void eliminate(Index pivot, Index column);
  void subtract_by_lookup(Index row, Index pivot, ExactNumber factor);
  void subtract_by_sweep(Index row, Index pivot, ExactNumber factor);
  [[nodiscard]] ExactNumber minus_product(ExactNumber a, ExactNumber b, ExactNumber c) const;

  ExprGraph* graph_;
  std::vector<Row> rows_;
  std::vector<Column> columns_;
  std::vector<std::pair<Index, Index>> queue_;  ///< A heap of counts and columns, some outdated.
  std::vector<Index> pivot_columns_;
  std::vector<std::uint8_t> is_met_;  ///< For each entry of the pivot row: whether the other row has that column.
  Index column_count_ = 0;
};

}  // namespace couplet
