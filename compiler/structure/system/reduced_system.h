#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "compiler/structure/system/unknowns.h"

namespace couplet {

struct Assignment {
  std::uint32_t unknown;
  ExprId value;
  EqId source;
};

/// A sorted model of index 1. The integrator supplies the states, the derivatives of the implicit states, the algebraic
/// unknowns and the candidates. The assignments then give all else in order, and the constraints must vanish. Unknowns
/// go by their numbers in `unknowns`.
struct ReducedSystem {
  /// For dynamic state selection: the run solves the constraints for some candidates, and the others are states.
  struct Group {
    std::vector<std::uint32_t> candidates;
    std::vector<std::uint32_t> constraints;
  };
  struct InitialCondition {
    ExprId lhs;
    ExprId rhs;
    std::uint32_t source;  ///< Among the flat model's initial equations.
  };

  Unknowns unknowns;
  Store<VarId, SignedExpr> values;  ///< Of every variable of the flat model.
  std::vector<Assignment> assignments;
  std::vector<Residual> constraints;
  std::vector<std::uint32_t> explicit_states;  ///< The derivative of each is assigned, or is itself a state.
  std::vector<std::uint32_t> implicit_states;  ///< The constraints give their derivatives.
  std::vector<std::uint32_t> algebraics;       ///< The tearing variables that are no derivatives of states.
  std::vector<Group> groups;

  std::vector<InitialCondition> initial_conditions;  ///< Those on positions before those on speeds.
  /// In order of preference: the unknowns that start at their guesses if initial equations are missing.
  std::vector<std::uint32_t> fallback_states;
  std::vector<std::uint32_t> differentiated;  ///< The model differentiates these, but they are not always states.
  EventExpressions events;
  /// The entries of each table of parameters. The graph knows only the length of such a table.
  std::map<ExprId, std::vector<ExprId>> table_entries;

  [[nodiscard]] std::size_t state_count() const {
    std::size_t count = explicit_states.size() + implicit_states.size();
    for (const Group& group : groups) count += group.candidates.size() - group.constraints.size();
    return count;
  }
};

}  // namespace couplet
