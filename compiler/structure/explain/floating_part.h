#pragma once

#include <vector>

#include "compiler/flat/flat_model.h"
#include "compiler/symbolic/evaluate.h"

namespace couplet {

struct FloatingPart {
  std::vector<VarId> potentials;  ///< Empty if nothing floats.
  Origin connection;              ///< One of those that join them.
};

/// Finds connected potentials to all of which a constant can be added without changing any equation. The rank test
/// finds these too, but only in a balanced model. This can report a missing ground together with a missing equation.
///
/// Cost: linear in the equations' operations.
[[nodiscard]] FloatingPart find_floating_part(FlatModel& model, ParameterEvaluator& evaluate);

}  // namespace couplet
