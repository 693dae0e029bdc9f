#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include "runtime/graph/adjacency.h"

namespace couplet::graph {

/// Union-find with path halving. Each set is named by its least element.
class DisjointSets {
 public:
  explicit DisjointSets(std::size_t size = 0) : parents_(size) { std::iota(parents_.begin(), parents_.end(), 0); }

  void grow(std::size_t size) {
    while (parents_.size() < size) parents_.push_back(static_cast<Index>(parents_.size()));
  }

  Index find(Index element) {
    while (parents_[element] != element) {
      parents_[element] = parents_[parents_[element]];
      element = parents_[element];
    }
    return element;
  }

  /// Returns whether they were in different sets.
  bool join(Index a, Index b) {
    a = find(a);
    b = find(b);
    parents_[std::max(a, b)] = std::min(a, b);
    return a != b;
  }

 private:
  std::vector<Index> parents_;
};

}  // namespace couplet::graph
