#pragma once

#include <cstdint>
#include <span>

#include "compiler/flat/flat_model.h"

namespace couplet {

/// Which expressions of the varied parameters are hidden from the structural passes, besides those that must be.
enum class Hidden : std::uint8_t { none, zeros, all };

/// Rewrites a model so that its compilation keeps all that the derivatives by these parameters need.
///
/// - `noevent` goes, since a jump in a rate has a part in the derivatives and so must be located.
/// - An expression is *hidden* by adding a discrete value that stays 0. The structural passes then neither drop it nor
///   divide by it, and it gets a row of its own. The entries of tables and the arguments of routines need that row.
///
/// Promises: the same solutions.
/// Cost:     linear.
void expose_parameters(FlatModel& model, std::span<const ParamId> parameters, Hidden hidden);

}  // namespace couplet
