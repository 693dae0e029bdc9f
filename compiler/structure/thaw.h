#pragma once

#include "compiler/structure/system/equation_table.h"
#include "compiler/structure/system/event_expressions.h"

namespace couplet {

/// After differentiation: puts into the equations what the frozen values stand for. Returns false if they need one that
/// has no value.
[[nodiscard]] bool thaw(ExprGraph& graph, EventExpressions& events, EquationTable& equations);

/// Does so in the model itself, whose index reduction will then differentiate them. Returns whether there were any.
bool thaw(FlatModel& model);

}  // namespace couplet
