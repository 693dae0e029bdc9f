#pragma once

#include <cstdint>
#include <vector>

#include "compiler/structure/index/pantelides.h"
#include "compiler/structure/rank/randomized_evaluator.h"
#include "compiler/structure/system/unknowns.h"

namespace couplet {

/// One derivative of an equation.
struct EquationDerivative {
  std::uint32_t equation;
  std::uint32_t order;
};

struct StateSelection {
  /// For dynamic state selection: the unknowns among which the run chooses, and the constraints between them.
  struct Group {
    std::vector<std::uint32_t> candidates;  ///< The one that is wanted most as a state first.
    std::vector<EquationDerivative> constraints;
  };
  std::vector<bool> is_state;  ///< For each unknown; false for candidates.
  std::vector<Group> groups;
};

/// Chooses the states by the dummy derivative method (Mattsson and Söderlind 1993). Each derivative of an equation
/// below its highest is a constraint between would-be states, and makes one of them an algebraic unknown.
///
/// Promises: a fixed choice is made only where the constraints can be solved for the others at every point. Among such
///           choices it follows `statePriority`, then what the model differentiates and gives initial values.
/// Cost:     nearly linear in the differentiated equations.
[[nodiscard]] StateSelection select_states(const EquationTable& equations, const Differentiation& differentiation,
                                           const Unknowns& unknowns, RandomizedEvaluator& randomized);

}  // namespace couplet
