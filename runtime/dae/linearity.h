#pragma once

#include "runtime/model/model.h"

namespace couplet::runtime {

/// How some rows depend on the unknowns, at worst.
enum class Linearity : std::uint8_t {
  constant_jacobian,  ///< Linearly, with coefficients that hold for a whole run.
  nonlinear,
  singular,  ///< Through a function that magnifies what is near 0.
};

[[nodiscard]] Linearity linearity_of(const Model& model, const Schedule& schedule);

}  // namespace couplet::runtime
