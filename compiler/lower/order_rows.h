#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "compiler/lower/rows.h"

namespace couplet {

/// An order of the rows that respects their dependencies and makes long runs of one shape, so that a kernel is called
/// once for many rows. The rows that `residual_cells` need come first, since they run most often. Linear time.
[[nodiscard]] std::vector<std::uint32_t> order_rows(const Rows& rows, std::span<const Cell> residual_cells);

}  // namespace couplet
