#pragma once

#include <array>
#include <cstdint>

#include "runtime/core/run_data.h"

namespace couplet::runtime {

/// The one rule for lack of progress: a run is stalled if many moves of one kind have come at a pace at which it would
/// take hopelessly many of them. The more futile the kind, the fewer are enough for either.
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

  /// The time that the run is known to have before it.
  void set_remaining(double remaining) { remaining_ = remaining; }
  /// Counts moves that have ended at this offset from the run's origin.
  [[nodiscard]] bool has_stalled(Move move, double offset, std::uint64_t count = 1);
  /// The next move of this kind begins a new series.
  void forgive(Move move) { tally(move).count = 0; }
  /// Whether the next one will.
  [[nodiscard]] bool is_forgiven(Move move) { return tally(move).count == 0; }
  /// When the last series began.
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
