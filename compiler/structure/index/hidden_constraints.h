#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "compiler/structure/index/pantelides.h"
#include "compiler/structure/rank/randomized_evaluator.h"

namespace couplet {

/// For each equation that has been replaced by a combination, the model's equations that went into it.
using Combinations = std::map<std::uint32_t, std::vector<EqId>>;

struct RankRepair {
  bool changed = false;
  /// If not empty: equations that are dependent in a way that no combination resolves, and their variables.
  std::vector<std::uint32_t> stuck_equations;
  std::vector<VarId> stuck_variables;
};

/// Tests the rank of the system Jacobian exactly, block by block. Where it is deficient, a combination of equations is
/// free of the highest derivatives, as the currents of two inductors in series are, and the structure did not show it.
/// One of those equations is replaced by that combination (Tan, Nedialkov and Pryce 2017).
///
/// Promises: the same solutions. After a change, `differentiation` is outdated; each change lowers the number of
///           degrees of freedom that the structure suggests, so repeating the two passes ends.
/// Cost:     a sparse elimination of each block. Most linear blocks are proved regular in floating point instead.
[[nodiscard]] RankRepair reveal_hidden_constraints(ExprGraph& graph, EquationTable& equations,
                                                   const Differentiation& differentiation,
                                                   RandomizedEvaluator& randomized, Combinations& combinations);

}  // namespace couplet
