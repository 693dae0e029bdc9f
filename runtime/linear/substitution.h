#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "runtime/graph/adjacency.h"

namespace couplet::runtime {

/// The forward and backward substitution of sparse factors, as one list of steps in an order that suits a processor.
///
/// In the order of elimination, each step waits for the one before to reach memory, and each loop has a length of its
/// own. Here the steps that do not depend on each other come together, sorted by their lengths. Along a chain, where
/// there are none, a result stays in a register for the next step.
class Substitution {
 public:
  /// Sets an unknown to its start, less a multiple of each of some others.
  struct Step {
    graph::Index target;
    graph::Index source;  ///< The start is a multiple of this element of the right-hand side; if `none`, the target.
    graph::Index factor;  ///< Which of the numbers that multiple is.
    graph::Index first;   ///< Its terms are a range of the numbers, each with the unknown that it multiplies.
    graph::Index end;
  };

  Substitution() = default;
  /// The result is that of running the `steps` in their order, but for rounding.
  Substitution(graph::Index size, std::span<const Step> steps, std::span<const graph::Index> unknowns);

  void load(std::span<const double> numbers);
  void run(const double* right, double* solution) const;

 private:
  /// Steps of one shape.
  struct Run {
    graph::Index steps;
    graph::Index terms;  ///< That are read from memory.
    bool has_source;
    bool is_chain;  ///< One more term reads the result of the step before.
    /// If not 0, all indices of each step are those of the step before plus this, and only the first step's are kept.
    std::int32_t stride = 0;
  };

  void append(const Step& step, std::span<const graph::Index> unknowns, graph::Index previous);
  void find_strides();

  std::vector<Run> runs_;
  std::vector<graph::Index> indices_;  ///< For each step: any source, the unknowns of its terms, and its target.
  std::vector<graph::Index> origins_;  ///< Which of the numbers each coefficient is.
  std::vector<double> coefficients_;
};

}  // namespace couplet::runtime
