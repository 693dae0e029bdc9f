#pragma once

#include <array>
#include <cstdint>

#include "runtime/core/run_data.h"

namespace couplet::runtime {

/// The one rule for lack of progress. It counts moves of each kind in batches. A run has stalled if, at the pace of one
/// batch, it would need a hopeless number of them to reach its end. Both limits are lower for moves that achieve less.
class StallDetector {
 public:
  enum class Move : std::uint8_t {
    step,
    rejected_step,
    event,
    instant_event,  ///< It follows another at once, and has moved no state.
    failure,        ///< The integrator has given up, and is restarted.
  };

  StallDetector(const Model& model, const RunData& data) : data_(data), cascade_(model.crossings.size()) {}

  /// The time that the run is known to have left.
  void set_remaining(double remaining) { remaining_ = remaining; }
  /// Counts moves that have ended at this offset from the run's origin.
  [[nodiscard]] bool has_stalled(Move move, double offset, std::uint64_t count = 1);
  /// The next move of this kind begins a new batch.
  void reset(Move move) { tally(move).count = 0; }
  [[nodiscard]] bool is_reset(Move move) { return tally(move).count == 0; }
  /// When the last batch began.
  [[nodiscard]] double since(Move move) { return tally(move).since.rounded; }

 private:
  struct Tally {
    std::uint64_t count = 0;
    Time since;
  };

  Tally& tally(Move move) { return tallies_[static_cast<std::size_t>(move)]; }

  const RunData& data_;
  std::uint64_t cascade_;  ///< An event may set off each zero crossing in turn.
  double remaining_ = 0;
  std::array<Tally, 5> tallies_;
};

}  // namespace couplet::runtime
