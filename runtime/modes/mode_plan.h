#pragma once

#include <vector>

#include "runtime/model/model.h"

namespace couplet::runtime {

/// What all modes of a model share: the order in which to solve it, and what tells one mode from another.
struct ModePlan {
  /// Constraints that must be solved together, and the rows that can be computed once they are.
  struct Block {
    std::vector<Slot> unknowns;
    std::vector<Equality> constraints;
    std::vector<Row> loop_rows;  ///< Those between the unknowns and the constraints.
    std::vector<Row> rows;
  };

  /// The model must have no state groups.
  explicit ModePlan(const Model& model);

  std::vector<Slot> implicit;  ///< The implicit rates and the algebraic unknowns.
  std::vector<Block> blocks;   ///< The first has no constraints. There is none if they cannot be matched.
  /// The discrete values that identify a mode, which takes them as constants. They are those that choose between
  /// varying branches or are coefficients in a loop, and the comparisons that are coefficients anywhere. All others
  /// stay inputs, so that neither a duty cycle nor a switched source makes a new mode.
  std::vector<Slot> key;
};

}  // namespace couplet::runtime
