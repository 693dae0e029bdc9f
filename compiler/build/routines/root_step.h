#pragma once

#include <span>
#include <vector>

#include "compiler/build/routines/iteration.h"

namespace couplet::build {

/// The results of a pass of a search, for its derivatives: the status, and then the next value of each update.
///
/// A bisection's own derivative is 0, since only comparisons carry its arguments to its result. What it finds is a root
/// of the difference of such a comparison's sides. So a `root_pass` moves the whole bracket by a step of Newton's
/// method on that difference, and the tangents converge to those of the root, to any order. If the step would be much
/// longer than the bracket, the search has ended at a jump or at a limit, and it makes a plain pass.
///
/// The list is empty if no comparison has a slope by the bracket, or the search finds no root.
[[nodiscard]] std::vector<ExprId> with_root_steps(ExprGraph& graph, OpenRoutine& routine,
                                                  const Iteration::Search& search,
                                                  std::span<const Iteration::Update> updates, ExprId status,
                                                  ForcedPasses& forced);

}  // namespace couplet::build
