#pragma once

#include <vector>

#include "compiler/structure/rank/numeric_equations.h"

namespace couplet {

/// Connected constraints, some of which follow from the others wherever all of them hold.
struct DependentLoop {
  graph::TornBlock block;
  std::vector<graph::Index> surplus;  ///< The rows that can be left out.
  /// Values of the tearing variables at which all rows hold, along the motion. The first is nearest the guesses.
  std::vector<Eigen::VectorXd> poses;
};

/// The rows that can take part in a dependence: what is left after removing, repeatedly, each row that has an unknown
/// to itself. For a mechanism without kinematic loops that is nothing. Linear time.
[[nodiscard]] std::vector<graph::Index> rows_in_loops(const EquationTable& equations, const Unknowns& unknowns,
                                                      std::span<const graph::Index> rows);

/// Assembles each kinematic loop near the present values, and takes the rank of its constraints there. Where the rank
/// is deficient, it moves the loop along its motion, since that one pose might be singular. The time counts as a
/// coordinate.
///
/// Needs: ascending rows from `rows_in_loops`.
/// Cost:  a few dense eliminations for each loop that is sound; one with more than `most_constraints` is passed over.
[[nodiscard]] std::vector<DependentLoop> find_dependent_loops(NumericEquations& numbers, const Unknowns& unknowns,
                                                              std::span<const graph::Index> rows,
                                                              std::size_t most_constraints);

/// Sets the tearing variables to a pose, and computes the assigned ones.
void take_pose(NumericEquations& numbers, const graph::TornBlock& block, const Eigen::VectorXd& pose);

}  // namespace couplet
