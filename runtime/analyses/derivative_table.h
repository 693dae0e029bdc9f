#pragma once

#include <span>

#include "include/couplet/linear_model.h"
#include "runtime/dae/tangent.h"

namespace couplet::runtime {

/// The derivative of each effect, a row, by each cause, for a prepared `tangent` with these causes and effects.
///
/// Fails: with `NoLinearModel` if an effect or a derivative is not finite.
/// Cost:  a response for each cause. Without constraints, causes that share no effect share a response (Curtis, Powell
///        and Reid 1974), and an effect of very many causes takes a reverse sweep.
[[nodiscard]] Matrix derivative_table(const Model& model, const RunData& data, Tangent& tangent,
                                      std::span<const Slot> causes, std::span<const Slot> effects);

}  // namespace couplet::runtime
