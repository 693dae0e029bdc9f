#pragma once

#include <vector>

#include "compiler/lower/rows.h"

namespace couplet {

/// The shape's expression as a list of operations, for the runtime to bound its range and its rounding.
[[nodiscard]] std::vector<runtime::Instruction> tape_of(const ExprGraph& graph, const EquationShape& shape);

}  // namespace couplet
