#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "runtime/core/time.h"

/// Stochastic arithmetic (Vignes 1993): a number carries samples of its rounding error. They tell a small number from
/// the remains of a cancellation in any units, and unlike error bounds they do not grow where errors cancel.
namespace couplet::runtime {

/// With four samples and this margin, noise passes for a number about once in ten thousand times.
inline constexpr std::size_t error_samples = 4;
inline constexpr double noise_margin = 8;

using Errors = std::array<double, error_samples>;

[[nodiscard]] inline double largest_error(const Errors& errors) {
  double largest = 0;
  for (const double error : errors) largest = std::max(largest, std::abs(error));
  return largest;
}

/// Random errors that are the same in every run.
class ErrorSource {
 public:
  /// Each is uniform between `-size` and `size`.
  Errors draw(double size) {
    // Knuth's linear congruence; folding the high bits down makes all four quarters usable.
    state_ = state_ * 6364136223846793005U + 1442695040888963407U;
    const std::uint64_t bits = state_ ^ (state_ >> 32U);
    Errors errors{};
    for (std::size_t k = 0; k < error_samples; ++k) {
      errors[k] = size * 0x1p-15 * static_cast<std::int16_t>(bits >> (16 * k));
    }
    return errors;
  }

 private:
  std::uint64_t state_ = 1;
};

struct Uncertain {
  long double value = 0;
  Errors errors{};

  /// Numbers up to this size could be rounding alone.
  [[nodiscard]] double noise() const { return noise_margin * largest_error(errors); }
  [[nodiscard]] bool is_significant() const { return std::abs(value) > noise(); }

  [[nodiscard]] bool is_exact_zero() const { return value == 0 && errors == Errors{}; }

  void add_errors(const Errors& more) {
    for (std::size_t k = 0; k < error_samples; ++k) errors[k] += more[k];
  }

  void subtract_product(const Uncertain& a, const Uncertain& b, ErrorSource& source) {
    const auto left = static_cast<double>(a.value);
    const auto right = static_cast<double>(b.value);
    constexpr auto own_epsilon = static_cast<double>(std::numeric_limits<long double>::epsilon());
    const Errors own = source.draw(own_epsilon * std::abs(left * right));
    value -= a.value * b.value;
    for (std::size_t k = 0; k < error_samples; ++k) errors[k] += own[k] - left * b.errors[k] - right * a.errors[k];
  }

  [[nodiscard]] Uncertain divided_by(const Uncertain& divisor) const {
    Uncertain result{value / divisor.value};
    const auto quotient = static_cast<double>(result.value);
    for (std::size_t k = 0; k < error_samples; ++k) {
      result.errors[k] = (errors[k] - quotient * divisor.errors[k]) / static_cast<double>(divisor.value);
    }
    return result;
  }
};

struct UncertainEntry {
  std::uint32_t column;
  Uncertain number;
};
using UncertainRow = std::vector<UncertainEntry>;
using UncertainMatrix = std::vector<UncertainRow>;

}  // namespace couplet::runtime
