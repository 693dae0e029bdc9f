#pragma once

#include <span>
#include <utility>
#include <vector>

#include "runtime/graph/adjacency.h"

namespace couplet::graph {

/// Pairs rows with columns, one augmenting path at a time. A row that has a column never loses its place, so the
/// order of the calls says which rows matter most.
class Matching {
 public:
  Matching(Index rows, Index columns) : column_of_(rows, none), row_of_(columns, none), reached_from_(columns, none) {}

  [[nodiscard]] Index column_of(Index row) const { return column_of_[row]; }
  [[nodiscard]] Index row_of(Index column) const { return row_of_[column]; }
  [[nodiscard]] Index column_count() const { return static_cast<Index>(row_of_.size()); }

  /// Both must be free.
  void pair(Index row, Index column) {
    column_of_[row] = column;
    row_of_[column] = row;
  }

  /// Finds a column for a free row, over the edges that are `usable(row, edge)`. The search is breadth first, so it
  /// stays local in a long chain. The columns that a failed search has reached lead to no free one, so later searches
  /// skip them. Call `reopen` when more edges have become usable.
  template <class Usable>
  bool augment(const Adjacency& graph, Index start, Usable usable) {
    const std::size_t closed = reached_.size();
    Index row = start;
    for (std::size_t next = closed;; ++next) {
      for (Index edge = graph.starts[row]; edge < graph.starts[row + 1]; ++edge) {
        Index column = graph.columns[edge];
        if (reached_from_[column] != none || !usable(row, edge)) continue;
        reached_from_[column] = row;
        reached_.push_back(column);
        if (row_of_[column] != none) continue;
        while (column != none) {
          row_of_[column] = reached_from_[column];
          column = std::exchange(column_of_[reached_from_[column]], column);
        }
        reopen(closed);
        return true;
      }
      if (next == reached_.size()) return false;
      row = row_of_[reached_[next]];
    }
  }

  /// The columns that the failed searches have reached.
  [[nodiscard]] std::span<const Index> reached() const { return reached_; }

  void reopen(std::size_t keep = 0) {
    for (; reached_.size() > keep; reached_.pop_back()) reached_from_[reached_.back()] = none;
  }

  /// Augments from every free row; returns whether all of them now have a column.
  template <class Usable>
  bool complete(const Adjacency& graph, Usable usable) {
    // A row with one choice takes it first, which spares most searches.
    for (Index row = 0; row < graph.size(); ++row) {
      if (column_of_[row] != none) continue;
      Index choices = 0;
      Index column = none;
      for (Index edge = graph.starts[row]; edge < graph.starts[row + 1] && choices < 2; ++edge) {
        if (!usable(row, edge)) continue;
        ++choices;
        column = graph.columns[edge];
      }
      if (choices == 1 && row_of_[column] == none) pair(row, column);
    }
    bool all = true;
    for (Index row = 0; row < graph.size(); ++row) {
      if (column_of_[row] == none && !augment(graph, row, usable)) all = false;
    }
    reopen();
    return all;
  }

 private:
  std::vector<Index> column_of_;
  std::vector<Index> row_of_;
  std::vector<Index> reached_from_;
  std::vector<Index> reached_;
};

}  // namespace couplet::graph
