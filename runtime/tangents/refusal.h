#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "runtime/core/diagnostic.h"

namespace couplet::runtime {

/// Why a run has no sensitivities. It is thrown to end the run.
struct Refusal {
  enum class Kind : std::uint8_t {
    // The derivative does not exist.
    conflicting_start,  ///< The initial conditions, or the reinits, hold only for this very value.
    gap_at_start,       ///< The parameter moves a gap that is 0 at the start.
    corner,             ///< The run or a parameter expression sits on a corner or a threshold.
    coincidence,        ///< The parameter moves two simultaneous events apart.
    restitution_zero,
    not_finite,
    // It is not supported.
    delay,
    massless_friction,
    external_call,
    hidden_parameter,  ///< It is an entry of a table or an argument of a routine, which have no partial derivatives.
    open_start,
    singular,
    branch_point,
    nonlinear_sliding,
    oscillation,
    cut_back_impact,
    unknown_event_time,  ///< Nothing tells how fast the trigger of a jump passes its threshold.
    too_many_steps,
  };

  Kind kind;
  double time = 0;
  std::optional<std::size_t> parameter;
  std::vector<EquationRef> equations;
};

}  // namespace couplet::runtime
