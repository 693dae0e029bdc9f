#pragma once

#include "compiler/structure/system/equation_table.h"
#include "compiler/structure/system/event_expressions.h"

namespace couplet {

/// After differentiation: puts into the equations what the frozen values stand for. Returns false if they need one that
/// has no value. The model's own equations are then thawed instead, and index reduction must begin anew.
[[nodiscard]] bool thaw(FlatModel& model, EventExpressions& events, EquationTable& equations);

}  // namespace couplet
