#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace couplet::data {

/// A unit as a multiple of a product of SI base units.
struct Unit {
  /// Where a temperature is counted from. In a product or a sum it may be a difference, which has no zero.
  enum class Zero : std::uint8_t { none, absolute, celsius };

  std::array<double, 7> exponents{};  ///< Of kg, m, s, A, K, mol and cd.
  double scale = 1;
  /// The exponents of `rad`, and of the cycles in `Hz`. Either may be left out, but neither stands for the other.
  double radians = 0;
  double cycles = 0;
  Zero zero = Zero::none;

  [[nodiscard]] Unit times(const Unit& other, double exponent = 1) const;
  /// Equality, up to rounding.
  [[nodiscard]] bool matches(const Unit& other) const;
  /// By a familiar name where it has one (`V`), else in base units (`m/s2`).
  [[nodiscard]] std::string text() const;
};

/// Reads Modelica's notation: `kg.m2/s`, `W/(m2.K)`, `s-1`, `mV`. Empty for a text that it does not understand.
[[nodiscard]] std::optional<Unit> parse_unit(std::string_view text);

struct Conversion {
  double factor = 1;
  double offset = 0;  ///< Only between `degC` and `K`.
};

/// From a unit as a data file writes it, which may be `Nm` or `RPM` too, to a model's. Empty if one is not understood
/// and they differ in more than case, or if they measure different things.
[[nodiscard]] std::optional<Conversion> conversion(std::string_view from, std::string_view to);

}  // namespace couplet::data
