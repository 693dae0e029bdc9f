#pragma once

#include <vector>

#include "compiler/lower/rows.h"

namespace couplet {

/// How many rows a vector kernel computes at once.
inline constexpr std::uint32_t lane_count = 4;

/// Finds long strips of rows that have one shape, do not read their neighbours' results, and step through their
/// inputs in one way. These rows get a shape of their own, which says how, so that its kernel can use vector
/// instructions and need not look most slots up.
///
/// Needs:    the targets of the program's rows in adjacent slots.
/// Promises: a bounded number of new shapes. Two strips never touch, so a run of such a shape lies within one.
/// Cost:     linear.
void find_strips(runtime::Program& program, const ExprGraph& graph, std::vector<EquationShape>& shapes);

}  // namespace couplet
