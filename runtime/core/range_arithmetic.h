#pragma once

#include <array>
#include <span>

#include "runtime/model/op.h"

namespace couplet::runtime {

/// Encloses a quantity over an interval of time. It is interval arithmetic with samples added, which keep `x - y`
/// narrow where both move alike.
struct SampledRange {
  using Samples = std::array<double, 5>;

  Samples samples{};  ///< Evenly spaced, with both ends.
  double hidden = 0;  ///< A bound on any feature that is too narrow for the samples to show.
  double low = 0;
  double high = 0;

  [[nodiscard]] static SampledRange constant(double value) {
    return {{value, value, value, value, value}, 0, value, value};
  }
  /// For a quantity that is known to be smooth between the samples.
  [[nodiscard]] static SampledRange through(const Samples& samples);
  [[nodiscard]] bool is_constant() const { return low == high; }
  [[nodiscard]] double width() const { return high - low; }
};

/// Whether the operation can make a narrow feature out of operands that move smoothly. A power cannot if its exponent
/// is a small whole number.
[[nodiscard]] bool can_hide_features(Op op);
[[nodiscard]] bool is_low_polynomial(double exponent);

/// Whether the operands move so little that a few samples show all that the operation does: less than a third of a
/// period of a sine, a small factor in a denominator, no corner.
[[nodiscard]] bool is_resolved(Op op, const SampledRange& a, const SampledRange& b);

/// Any operation but those on tables. What is not resolved counts as hidden, by its whole range.
[[nodiscard]] SampledRange apply(Op op, const SampledRange& a, const SampledRange& b, const SampledRange& c);
/// `search` or `lookup`.
[[nodiscard]] SampledRange apply_to_table(Op op, const SampledRange& a, std::span<const double> table);

}  // namespace couplet::runtime
