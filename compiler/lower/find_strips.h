#pragma once

#include <vector>

#include "compiler/lower/rows.h"

namespace couplet {

/// How many rows a vector kernel computes at once.
inline constexpr std::uint32_t lane_count = 4;

/// Finds strips: long runs of rows that have one shape, do not read the results of their neighbours, and step through
/// their inputs with fixed strides. A strip gets a shape of its own that records the strides, so that its kernel can
/// use vector instructions and need not look most slots up.
///
/// Needs:    the targets of the program's rows in adjacent slots.
/// Promises: a bounded number of new shapes. Two strips never touch, so a run of such a shape lies within one.
/// Cost:     linear.
void find_strips(runtime::Program& program, const ExprGraph& graph, std::vector<EquationShape>& shapes);

}  // namespace couplet
