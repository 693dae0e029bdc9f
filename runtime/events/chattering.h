#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>

#include "runtime/core/instant.h"

namespace couplet::runtime {

/// A series of events that follow each other at once, and move no state.
///
/// Rounding can blur a threshold for many instants, as where the voltage across an ideal diode leaves 0 with no slope.
/// Each event of a series is therefore taken later than the one before, so that a few get across. A series that goes on
/// even so is chattering.
class ChatterDetector {
 public:
  /// `scale` is as for `instant`.
  explicit ChatterDetector(double scale) : scale_(scale) {}

  /// When to take the event of a crossing, if the solution is known up to `end`.
  double time_for(double crossing, double end) {
    const double size = std::max(std::abs(crossing), scale_);
    const double least = instant(crossing, scale_);
    const bool follows = crossing - last_ < 1e-9 * size + 4 * delay_;
    length_ = follows ? length_ + 1 : 0;
    if (!follows) start_ = crossing;
    delay_ = length_ > harmless_length ? std::min(2 * delay_, 1e-7 * size) : least;
    // What rounding alone sets apart happens together.
    return last_ = std::max(crossing + least, std::min(crossing + delay_, end));
  }

  void interrupt() { last_ = -HUGE_VAL; }
  [[nodiscard]] bool is_endless(std::size_t switches) const { return length_ > 200 + switches; }
  [[nodiscard]] double start() const { return start_; }

 private:
  static constexpr std::size_t harmless_length = 16;

  double scale_;
  double start_ = 0;
  double last_ = -HUGE_VAL;
  double delay_ = 0;
  std::size_t length_ = 0;
};

}  // namespace couplet::runtime
