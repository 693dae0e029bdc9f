#pragma once

#include <span>
#include <vector>

#include "runtime/modes/mode_graph.h"

namespace couplet::runtime {

/// Solves `residuals = 0` for as many unknown nodes from `first` on, by Gaussian elimination, and returns their values.
///
/// The unknowns with constant coefficients are eliminated first, and cost nothing during the run. The elimination of
/// the few others, as with a temperature-dependent resistance or a mass matrix, becomes part of the graph. Its pivots
/// are chosen at the run's point, and added to `pivots`. The result is empty if the loop is nonlinear or singular, or
/// takes more than `most_terms`.
[[nodiscard]] std::vector<ModeGraph::Value> solve_loop(ModeGraph& graph, std::span<const ModeGraph::Value> residuals,
                                                       NodeId first, std::size_t most_terms,
                                                       std::vector<Mode::Pivot>& pivots);

}  // namespace couplet::runtime
