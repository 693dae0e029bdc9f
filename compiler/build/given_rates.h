#pragma once

#include <span>

#include "compiler/build/model_builder.h"

namespace couplet::build {

/// A variable that equals the first of the `rates`, and whose derivatives in time are the others, whatever those of the
/// first may be. If index reduction needs more than are given, or fails, it differentiates the first after all.
ExprId with_given_rates(ModelBuilder& builder, std::span<const ExprId> rates, const Origin& origin);

}  // namespace couplet::build
