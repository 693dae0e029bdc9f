#pragma once

#include <optional>
#include <span>
#include <vector>

#include "runtime/core/diagnostic.h"
#include "runtime/nonlinear/newton.h"

namespace couplet::runtime {

/// Follows a motion along a switch that both of its branches drive the state onto.
///
/// Such a comparison is given a band around its threshold, one tolerance wide. Within it the result passes linearly
/// from 1 to 0, and the equations take that share of each branch. The state settles where the shares keep it on the
/// switch, which is Filippov's solution as the band narrows (Utkin's boundary layer). The same ends the events of a
/// switch across which nothing jumps, as of a root law at zero flow, where the errors of the steps alone cross it.
class Sliding {
 public:
  Sliding(const Model& model, RunData& data, Tolerance tolerance, const Listener& listener);

  /// After an event of this crossing, with the number of steps so far: whether it keeps coming back unresolved.
  [[nodiscard]] bool is_restless(std::size_t crossing, bool is_faint, std::uint64_t steps);
  /// Gives a band, or a wider one, to the crossings with these results. False if none can have one.
  bool open_bands(std::span<const Slot> results);
  /// After an event: takes the bands from those that have left them. Returns whether there were any.
  bool close_bands();

 private:
  struct Record {
    std::uint64_t last_step = 0;
    int quick_returns = 0;
    int widenings = 0;
  };

  [[nodiscard]] std::vector<double> input_tolerances(const Schedule& inputs);
  void report(Event::Kind kind, const ZeroCrossing& item);

  const Model& model_;
  RunData& data_;
  Tolerance tolerance_;
  const Listener& listener_;
  std::optional<Schedule> conditions_;
  std::vector<Record> records_;
  std::vector<std::size_t> open_;
};

}  // namespace couplet::runtime
