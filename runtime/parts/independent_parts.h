#pragma once

#include <span>
#include <vector>

#include "runtime/parts/slot_graph.h"

namespace couplet::runtime {

/// The parts of a model that do not bear on each other.
///
/// What follows from the time alone, such as a source or a clock, belongs to no part: each part that reads it can have
/// a copy. What only the result reads, such as a total energy, joins no parts.
struct IndependentParts {
  /// In place of a part's number.
  static constexpr std::uint32_t timed = UINT32_MAX;
  static constexpr std::uint32_t output = UINT32_MAX - 1;

  struct Size {
    std::uint32_t unknowns = 0, rows = 0, crossings = 0;
  };

  /// The `joining` slots join the parts that they read, even if only the result reads them. All that can end the run is
  /// one part.
  /// Cost: linear.
  IndependentParts(const Model& model, const SlotGraph& graph, std::span<const Slot> joining);

  std::vector<std::uint32_t> of_slot;
  std::vector<Size> sizes;            ///< The size of each part, with the functions of time that only it reads.
  std::uint32_t terminating = timed;  ///< The part that can end the run, if one can.
};

}  // namespace couplet::runtime
