#pragma once

#include <span>

#include "runtime/linear/linear_solver.h"

namespace couplet {

/// Whether a square matrix is so well conditioned that no rounding of its entries can have hidden a loss of rank.
/// False says nothing. It costs one factorization in floating point, far less than an exact elimination.
[[nodiscard]] bool is_well_conditioned(runtime::SparseMatrix matrix);

inline constexpr std::size_t largest_small_matrix = 16;
/// The same for a small dense matrix, by rows, which it overwrites. It does not scale small entries up, since such an
/// entry may be all that rounding has left of terms that cancel.
[[nodiscard]] bool has_large_determinant(std::span<double> matrix, std::size_t size);

}  // namespace couplet
