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

/// A model of index 1. Given the states, their implicit rates, the algebraic unknowns and the candidates, the
/// assignments give all else in order, and the constraints must vanish. Unknowns go by their numbers.
struct ReducedSystem {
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
  std::vector<std::uint32_t> explicit_states;  ///< The rate of each is assigned, or is itself integrated.
  std::vector<std::uint32_t> implicit_states;
  std::vector<std::uint32_t> algebraics;
  std::vector<Group> groups;

  std::vector<InitialCondition> initial_conditions;  ///< Those on positions before those on speeds.
  std::vector<std::uint32_t> fallback_states;
  std::vector<std::uint32_t> differentiated;  ///< Those that have a derivative but are no fixed states.
  EventExpressions events;
  /// The invariants in each table whose numbers the graph does not hold.
  std::map<ExprId, std::vector<ExprId>> table_entries;

  [[nodiscard]] std::size_t state_count() const {
    std::size_t count = explicit_states.size() + implicit_states.size();
    for (const Group& group : groups) count += group.candidates.size() - group.constraints.size();
    return count;
  }
};

}  // namespace couplet
