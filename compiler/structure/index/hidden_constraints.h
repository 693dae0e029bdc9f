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

/// Tests the rank of the system Jacobian exactly, block by block. Where it is short, structure has misled: a sum of
/// equations, such as the currents around two inductors in series, is free of the highest derivatives. One of those
/// equations is replaced by that sum (the linear combination method of Tan, Nedialkov and Pryce, 2017).
///
/// Promises: the same solutions. After a change, `differentiation` is outdated; each change lowers the number of
///           degrees of freedom that the structure suggests, so repeating the two passes ends.
/// Cost:     a sparse elimination of each block; in floating point, where that proves a large linear one regular.
[[nodiscard]] RankRepair reveal_hidden_constraints(ExprGraph& graph, EquationTable& equations,
                                                   const Differentiation& differentiation,
                                                   RandomizedEvaluator& randomized, Combinations& combinations);

}  // namespace couplet
