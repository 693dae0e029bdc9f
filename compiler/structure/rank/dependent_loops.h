#pragma once

#include <vector>

#include "compiler/structure/rank/numeric_equations.h"

namespace couplet {

/// Connected constraints, some of which follow from the others wherever all of them hold.
struct DependentLoop {
  graph::TornBlock block;
  std::vector<graph::Index> surplus;  ///< The rows that can be left out.
  /// Values of the tears at which all rows hold, spread along the motion. The first is nearest to the guesses.
  std::vector<Eigen::VectorXd> poses;
};

/// Those of the rows that can take part in a dependence: none has an unknown to itself. A mechanism without loops has
/// none. Linear time.
[[nodiscard]] std::vector<graph::Index> rows_in_loops(const EquationTable& equations, const Unknowns& unknowns,
                                                      std::span<const graph::Index> rows);

/// Closes each loop near the present point, and takes the rank of its constraints there. Where that is short, it moves
/// the loop on, since the pose might only be a singular one. The time counts as a coordinate.
///
/// Needs: rows from `rows_in_loops`.
/// Cost:  a few dense eliminations for each loop that is sound; one with more than `most_constraints` is passed over.
[[nodiscard]] std::vector<DependentLoop> find_dependent_loops(NumericEquations& numbers, const Unknowns& unknowns,
                                                              std::span<const graph::Index> rows,
                                                              std::size_t most_constraints);

/// Moves the point to a pose.
void take_pose(NumericEquations& numbers, const graph::TornBlock& block, const Eigen::VectorXd& pose);

}  // namespace couplet
