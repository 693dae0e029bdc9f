#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "compiler/structure/system/equation_table.h"
#include "runtime/graph/matching.h"

namespace couplet {

/// How often each equation must be differentiated for the highest derivatives to be determined.
struct Differentiation {
  std::vector<std::uint32_t> times;            ///< For each equation.
  Store<VarId, std::uint32_t> highest_orders;  ///< For each variable.
  /// The pattern of the system Jacobian: for each equation, as often differentiated as it must be, the variables whose
  /// highest derivative occurs in it.
  graph::Adjacency leading;
  std::vector<double> coefficients;  ///< For each of those edges, as in `Occurrence`.
  graph::Matching matching;          ///< Perfect, on those edges.

  /// Whether an occurrence in the undifferentiated equation becomes a highest derivative, and so an entry of `leading`.
  [[nodiscard]] bool leads(std::uint32_t equation, Derivative derivative) const {
    return derivative.order + times[equation] == highest_orders[derivative.variable];
  }
};

/// For each equation, the variables that it could determine at some order.
[[nodiscard]] graph::Adjacency smooth_incidence(const EquationTable& equations);

/// Pantelides's algorithm (1988). It only counts differentiations, as Pryce's offsets do, and builds no expression.
///
/// Needs:    as many equations as variables in use, and for each variable the least order that is wanted of it.
/// Fails:    if the equations cannot be matched to variables at any order.
/// Cost:     a matching, and a local search for each differentiation.
[[nodiscard]] std::optional<Differentiation> find_differentiation(const EquationTable& equations,
                                                                  Store<VarId, std::uint32_t> least_orders);

}  // namespace couplet
