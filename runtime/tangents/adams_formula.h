#pragma once

#include <array>
#include <cstddef>
#include <span>

namespace couplet::runtime {

/// An Adams-Moulton formula for one step of any length. Its nodes are the step's end, its start, and earlier times.
struct AdamsFormula {
  static constexpr std::size_t most_nodes = 7;
  /// With fewer there is no estimate of the error worth having.
  static constexpr std::size_t fewest_nodes = 3;

  /// `earlier` has the times before the start, the latest first, in steps from the start. It takes as many as give an
  /// estimate that neither magnifies noise nor dilutes a corner in the step.
  explicit AdamsFormula(std::span<const double> earlier);

  std::size_t count = 2;
  /// Of the slope at each node: for the mean over the step, and for what the last node has added to that.
  std::array<double, most_nodes> weights{0.5, 0.5};
  std::array<double, most_nodes> error_weights{};
};

}  // namespace couplet::runtime
