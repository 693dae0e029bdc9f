#pragma once

#include <cmath>
#include <cstdint>

namespace couplet {

/// An integer modulo the prime 2^61 - 1. Every double is a fraction and so has an exact image here, and arithmetic
/// neither rounds nor overflows: whether something cancels is decided without a tolerance.
class FieldElement {
 public:
  constexpr FieldElement() = default;
  constexpr explicit FieldElement(std::uint64_t value) : value_(value % prime) {}

  /// The number must be finite.
  static FieldElement of(double number) {
    int exponent = 0;
    const auto mantissa = static_cast<std::uint64_t>(std::ldexp(std::frexp(std::abs(number), &exponent), 53));
    const auto shift = static_cast<unsigned>(((exponent - 53) % 61 + 61) % 61);  // 2^61 is 1
    const FieldElement magnitude = FieldElement(mantissa) * FieldElement(std::uint64_t{1} << shift);
    return number < 0 ? -magnitude : magnitude;
  }

  /// A value that looks random, the same in every run.
  static constexpr FieldElement scrambled(std::uint64_t first, std::uint64_t second = 0) {
    std::uint64_t bits = (first + 1) * 0x9E3779B97F4A7C15ULL;
    for (int round = 0; round < 3; ++round) bits = ((bits ^ (bits >> 31U)) + second) * 0xD6E8FEB86659FD93ULL;
    return FieldElement(bits ^ (bits >> 32U));
  }

  [[nodiscard]] constexpr std::uint64_t bits() const { return value_; }
  [[nodiscard]] constexpr bool is_zero() const { return value_ == 0; }
  constexpr bool operator==(const FieldElement&) const = default;

  constexpr FieldElement operator-() const { return FieldElement() - *this; }
  friend constexpr FieldElement operator+(FieldElement a, FieldElement b) { return below_twice(a.value_ + b.value_); }
  friend constexpr FieldElement operator-(FieldElement a, FieldElement b) {
    return below_twice(a.value_ + prime - b.value_);
  }
  friend constexpr FieldElement operator*(FieldElement a, FieldElement b) {
    const auto product = static_cast<__uint128_t>(a.value_) * b.value_;
    return below_twice((static_cast<std::uint64_t>(product) & prime) + static_cast<std::uint64_t>(product >> 61U));
  }

  [[nodiscard]] constexpr FieldElement power(std::uint64_t exponent) const {
    FieldElement result(1);
    for (FieldElement square = *this; exponent != 0; exponent >>= 1U, square = square * square) {
      if (exponent % 2 == 1) result = result * square;
    }
    return result;
  }

  /// 0 for 0.
  [[nodiscard]] constexpr FieldElement inverse() const {
    return value_ <= 1 || value_ == prime - 1 ? *this : power(prime - 2);
  }

 private:
  static constexpr std::uint64_t prime = (std::uint64_t{1} << 61U) - 1;

  static constexpr FieldElement below_twice(std::uint64_t value) {
    FieldElement result;
    result.value_ = value >= prime ? value - prime : value;
    return result;
  }

  std::uint64_t value_ = 0;
};

}  // namespace couplet
