#pragma once

#include "tools/fit/least_squares.h"

namespace couplet::fitting {

/// The middle of a range: geometric if it has one sign. An end that is infinite gives the number nearest to 1.
[[nodiscard]] double middle_of(double low, double high);

/// Points that cover the ranges as a Latin hypercube does, and are the same each time. A range of one sign is covered
/// on a logarithmic scale. Towards an infinite end, the points lie around `first`.
[[nodiscard]] std::vector<Vector> spread_starts(std::span<const Range> ranges, const Vector& first, std::size_t count);

}  // namespace couplet::fitting
