#pragma once

#include <array>
#include <cstddef>

#include "runtime/core/vector_loops.h"

namespace couplet::runtime {

/// A linear combination of vectors that is yet to be computed.
struct Combination {
  static constexpr std::size_t most_terms = 8;  ///< IDA's highest order is 5.

  std::size_t count = 0;
  std::array<double, most_terms> factors{};
  std::array<const double*, most_terms> terms{};

  /// Computes `length` elements of `result`, from the `first` on.
  void write(std::size_t first, std::size_t length, double* result) const {
    std::array<const double*, most_terms> parts{};
    for (std::size_t k = 0; k < count; ++k) parts[k] = terms[k] + first;
    linear_combination(length, {factors.data(), count}, parts.data(), result + first);
  }
};

}  // namespace couplet::runtime
