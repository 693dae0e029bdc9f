#pragma once

#include <initializer_list>
#include <utility>
#include <vector>

#include "compiler/structure/system/reduced_system.h"

namespace couplet {

/// The difference of two expressions, however it is written.
using Difference = std::pair<ExprId, ExprId>;

/// Recognizes that `a > b`, `b - a` and a variable that is assigned `a - b` all refer to one difference.
class Differences {
 public:
  Differences(const ExprGraph& graph, const ReducedSystem& system);

  /// For a variable whose assignment has one of these operations at its top, that expression; else the node itself.
  [[nodiscard]] ExprId looked_through(ExprId id, std::initializer_list<Op> operations) const;
  /// The normal form of `a - b`, and the sign by which the two differ.
  [[nodiscard]] std::pair<Difference, int> of(ExprId a, ExprId b = ExprGraph::zero) const;

 private:
  const ExprGraph& graph_;
  const Unknowns& unknowns_;
  std::vector<ExprId> definitions_;
};

}  // namespace couplet
