#pragma once

#include <span>
#include <vector>

#include "runtime/graph/adjacency.h"

namespace couplet::runtime {

/// The plan of a multifrontal factorization (Duff and Reid 1983). Each front is a small dense matrix. It adds up some
/// entries of the matrix and what its children have left over, eliminates its pivots, and leaves the rest to its
/// parent.
struct AssemblyTree {
  struct Front {
    graph::Index first;  ///< The position of its first pivot. The others follow it.
    graph::Index pivots;
    graph::Index children;
  };

  std::vector<graph::Index> order;  ///< The vertex at each position.
  std::vector<Front> fronts;        ///< Each comes right after the subtrees of its children.
  graph::Adjacency positions;       ///< Of each front's rows, ascending, so with its pivots first.
};

/// For a symmetric `graph` and an `order` of elimination, which it changes only so that the fill stays the same. Small
/// fronts are merged at the price of a few zeros. The cost is linear in the entries of the factors.
[[nodiscard]] AssemblyTree plan_fronts(const graph::Adjacency& graph, std::span<const graph::Index> order);

}  // namespace couplet::runtime
