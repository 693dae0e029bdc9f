#pragma once

#include <span>

#include "compiler/structure/system/reduced_system.h"

namespace couplet {

/// What an unknown is to the equations that are sorted.
enum class Role : std::uint8_t { solved, state, candidate };

/// Orders the equations, solves what can be solved safely, and tears the rest. A loop is torn at the rates of states
/// where it has any, so a mechanism's residual is one sweep of inverse dynamics. Any other loop is torn as often
/// as it takes to keep its assignments from amplifying errors.
///
/// Needs:    `rows` of the table that determine exactly the unknowns whose role is `solved`.
/// Promises: fills in the system's assignments, states and algebraic unknowns, and adds to its constraints.
/// Cost:     a matching; the rest is nearly linear.
void sort_equations(ExprGraph& graph, const EquationTable& equations, std::span<const std::uint32_t> rows,
                    std::span<const Role> roles, ReducedSystem& system);

}  // namespace couplet
