#pragma once

#include <vector>

#include "include/couplet/linear_model.h"
#include "runtime/analyses/corners.h"
#include "runtime/dae/tangent.h"

namespace couplet::runtime {

/// For the implicit part at a point where slopes are taken. Newton's method reaches it in a step or two.
inline constexpr Tolerance slope_tolerance{1e-10, 1e-12};

struct Slopes {
  Matrix table;
  std::vector<std::size_t> kinks;  ///< The rows that hold on one side only.
};

/// The `derivative_table`, with corners and rounding dealt with. `moving` are those of the `causes` that may be
/// displaced to get beside a corner.
///
/// Needs:    a prepared tangent, and all rows evaluated. The data is left at another point.
/// Promises: on a corner, all entries hold on one and the same side. An entry that is only rounding is 0.
/// Fails:    by `NoLinearModel` if a slope grows without bound towards the point.
[[nodiscard]] Slopes find_slopes(const Model& model, RunData& data, Dynamics& dynamics, Tangent& tangent,
                                 std::span<const Slot> causes, std::span<const Slot> effects,
                                 const std::vector<CornerSides::Cause>& moving);

}  // namespace couplet::runtime
