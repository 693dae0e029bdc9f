#pragma once

#include <initializer_list>
#include <utility>
#include <vector>

#include "compiler/structure/system/reduced_system.h"

namespace couplet {

/// The difference of two expressions, however it is written.
using Difference = std::pair<ExprId, ExprId>;

/// Tells that `a > b`, `b - a` and a variable that is assigned `a - b` are all about one quantity.
class Differences {
 public:
  Differences(const ExprGraph& graph, const ReducedSystem& system);

  /// What is assigned to a variable, if that is one of these operations; else the node itself.
  [[nodiscard]] ExprId looked_through(ExprId id, std::initializer_list<Op> operations) const;
  /// With the sign that it has in `a - b`.
  [[nodiscard]] std::pair<Difference, int> of(ExprId a, ExprId b = ExprGraph::zero) const;

 private:
  const ExprGraph& graph_;
  const Unknowns& unknowns_;
  std::vector<ExprId> definitions_;
};

}  // namespace couplet
