#pragma once

#include <cstddef>
#include <span>

namespace couplet::runtime {

/// The largest real part of an eigenvalue of a small matrix, given by columns; 0 if rounding could account for it.
[[nodiscard]] double spectral_abscissa(std::size_t size, std::span<const double> entries);

}  // namespace couplet::runtime
