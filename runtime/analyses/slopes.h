#pragma once

#include <vector>

#include "include/couplet/linear_model.h"
#include "runtime/analyses/corners.h"
#include "runtime/dae/tangent.h"

namespace couplet::runtime {

struct Slopes {
  Matrix table;
  std::vector<std::size_t> kinks;  ///< The rows that hold on one side only.
};

/// The same table, made fit for a linear model. `moving` are those of the tangent's `causes` that lead off the point.
///
/// Needs:    a prepared tangent, and all rows evaluated. The data is left at another point.
/// Promises: on a corner, all entries hold on one and the same side. An entry that is only rounding is 0.
/// Fails:    by `NoLinearModel` if a slope grows without bound towards the point.
[[nodiscard]] Slopes find_slopes(const Model& model, RunData& data, Dynamics& dynamics, Tangent& tangent,
                                 std::span<const Slot> causes, std::span<const Slot> effects,
                                 const std::vector<CornerSides::Cause>& moving);

}  // namespace couplet::runtime
