#pragma once

#include "compiler/structure/index/pantelides.h"
#include "compiler/structure/system/event_expressions.h"
#include "compiler/support/diagnostics.h"

namespace couplet {

/// Whether the force of each contact can act on its gap, as far as the structure shows: through two integrations.
/// Friction needs one, or a spring or a damper, unless its motion is prescribed. Reports the first that cannot.
///
/// Cost: linear in the system Jacobian's pattern.
[[nodiscard]] bool check_contacts(const FlatModel& model, const EventExpressions& events,
                                  const EquationTable& equations, const Differentiation& differentiation,
                                  OccurrenceFinder& find, Diagnostics& diags);

}  // namespace couplet
