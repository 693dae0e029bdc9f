#pragma once

#include <vector>

#include "runtime/linear/linear_solver.h"

namespace couplet::runtime {

/// A column for each row, such that these entries are large in their rows and columns. They are the pivots of a
/// factorization that cannot search for any. Empty if there is no such choice without a 0.
[[nodiscard]] std::vector<graph::Index> large_diagonal(const SparseMatrix& matrix);

}  // namespace couplet::runtime
