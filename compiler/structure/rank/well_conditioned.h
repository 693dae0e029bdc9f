#pragma once

#include "runtime/linear/linear_solver.h"

namespace couplet {

/// Whether a square matrix is so well conditioned that no rounding of its entries can have hidden a loss of rank.
/// False says nothing. It costs one factorization in floating point, far less than an exact elimination.
[[nodiscard]] bool is_well_conditioned(runtime::SparseMatrix matrix);

}  // namespace couplet
