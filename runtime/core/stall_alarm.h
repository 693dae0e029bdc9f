#pragma once

#include <cstddef>
#include <utility>

#include "runtime/core/time.h"

namespace couplet::runtime {

/// Notices when `count` moves in a row have together come almost nowhere.
class StallAlarm {
 public:
  explicit StallAlarm(std::size_t count) : count_(count) {}

  /// Counts a move to `time`.
  bool has_stalled(Time time, double least_progress) {
    if (moves_++ % count_ != 0) return false;
    return time - std::exchange(mark_, time) <= least_progress;
  }

 private:
  std::size_t count_;
  std::size_t moves_ = 0;
  Time mark_{-infinity};
};

}  // namespace couplet::runtime
