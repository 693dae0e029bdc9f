#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "compiler/build/events.h"

namespace couplet::build {

/// A relation between two scalars, on its way into the model.
struct ScalarRelation {
  enum class Kind : std::uint8_t { equation, initial };  ///< In a `when`, an equation is an assignment.
  Kind kind;
  ExprId left;
  ExprId right;
  SourceSpan left_span;
  Origin origin;
};

/// One branch of an `if` block whose choice is made during the run. The last has the condition 1, and may be empty.
struct IfBranch {
  ExprId condition;
  SourceSpan span;
  std::vector<ScalarRelation> relations;
};

/// Makes one list of relations that hold whichever branch is taken. Equations with the same left side in all branches
/// become `left = ifelse(...)`, and the others `0 = ifelse(...)`, in their order. In a `when`, a variable that a branch
/// does not set keeps its value.
///
/// Fails: outside a `when`, if the branches differ in their number of equations or of initial equations.
std::vector<ScalarRelation> merge_branches(FlatModel& model, Reporter& report, Algebra& algebra, Events& events,
                                           std::span<const IfBranch> branches);

}  // namespace couplet::build
