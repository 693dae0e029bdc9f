#include "runtime/core/stall_detector.h"

#include <algorithm>
#include <utility>

namespace couplet::runtime {
namespace {

struct Limit {
  std::uint64_t patience;  ///< The size of a batch: more moves than a sharp transient takes.
  double hopeless;         ///< The number of moves that a whole run must not need.
};

constexpr std::array<Limit, 5> limits{{
    {200'000, 2e11},  // steps: days of work
    {50'000, 1e8},    // rejected steps, as where they straddle a discontinuity that causes no event
    {100'000, 1e9},   // events: an hour or more
    {200, 1e6},       // events at once: rounding blurs a threshold for a few dozen
    {4, 1e9},         // failures: the first restarts bring a damped iteration, new weights and new digits of the time
}};

}  // namespace

bool StallDetector::has_stalled(Move move, double offset, std::uint64_t count) {
  Tally& series = tally(move);
  const auto [patience, hopeless] = limits[static_cast<std::size_t>(move)];
  if (series.count == 0) series.since = data_.origin + offset;
  series.count += count;
  if (series.count < patience + (move == Move::instant_event ? cascade_ : 0)) return false;
  const Time now = data_.origin + offset;
  const double horizon = std::max(remaining_, now - Time{data_.start});
  return static_cast<double>(std::exchange(series.count, 0)) * horizon >= hopeless * (now - series.since);
}

}  // namespace couplet::runtime
