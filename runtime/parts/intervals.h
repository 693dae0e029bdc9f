#pragma once

#include <span>

#include "runtime/model/program.h"

namespace couplet::runtime {

struct Interval {
  double low = 0, high = 0;
};

/// Bounds for the targets of a schedule's rows, wherever in their bounds the other slots lie, but for rounding.
/// Unlike a `SampledRange`, they assume nothing about the motion. An operation that is rare in geometry gets no bounds.
void enclose_rows(const Program& program, const Schedule& schedule, std::span<Interval> slots);

}  // namespace couplet::runtime
