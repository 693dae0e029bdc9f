#pragma once

#include <cstdint>
#include <span>

#include "runtime/model/routine.h"

namespace couplet::runtime {

/// A `brief` call is only for an estimate at a made-up point, and gives up early.
enum class Effort : std::uint8_t { full, brief };

/// One result of the routine that a table stands for. Each thread remembers its recent calls, so asking for the other
/// results does not run the routine again.
[[nodiscard]] double call_routine(std::span<const double> table, std::span<const double> inputs, std::uint32_t result,
                                  Effort effort = Effort::full);

/// The operations of all calls in this thread so far.
[[nodiscard]] std::size_t operations_done();

/// Valid until this thread uses a routine of another run.
[[nodiscard]] const Routine& routine_of(std::span<const double> table);

/// The name of the last iteration in this thread whose derivative could not be found, if there has been one since it
/// was last taken.
[[nodiscard]] std::string take_lost_derivative();

}  // namespace couplet::runtime
