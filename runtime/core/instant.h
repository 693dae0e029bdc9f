#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

namespace couplet::runtime {

/// Times this close to `time` count as the same instant; `scale` is a time that the run can tell from 0.
[[nodiscard]] inline double instant(double time, double scale) {
  return 32 * std::numeric_limits<double>::epsilon() * std::max(std::abs(time), scale);
}

}  // namespace couplet::runtime
