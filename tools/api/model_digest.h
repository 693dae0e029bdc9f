#pragma once

#include <cstdint>
#include <span>

#include "compiler/flat/flat_model.h"

namespace couplet {

/// A hash of what a flat model's compilation depends on, apart from the values of the `free` parameters.
///
/// Promises: it tells apart the models that passes make of one flattening. Expressions count by their form, so nodes
///           that nothing uses make no difference. The model is not changed.
/// Cost:     linear in the graph.
[[nodiscard]] std::uint64_t model_digest(FlatModel& model, std::span<const ParamId> free);

}  // namespace couplet
