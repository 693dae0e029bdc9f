#pragma once

#include <array>
#include <cstddef>

#include "runtime/core/vector_loops.h"

namespace couplet::runtime {

/// A linear combination of vectors that is yet to be computed.
struct Combination {
  std::size_t count = 0;
  std::array<double, longest_combination> factors{};
  std::array<const double*, longest_combination> terms{};

  /// Computes these elements of `result`.
  void write(std::size_t begin, std::size_t end, double* result) const {
    std::array<const double*, longest_combination> parts{};
    for (std::size_t k = 0; k < count; ++k) parts[k] = terms[k] + begin;
    linear_combination(end - begin, {factors.data(), count}, parts.data(), result + begin);
  }
  [[nodiscard]] double at(std::size_t index) const {
    return combination_at(index, {factors.data(), count}, terms.data());
  }
};

}  // namespace couplet::runtime
