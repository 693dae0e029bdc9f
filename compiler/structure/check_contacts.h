#pragma once

#include "compiler/structure/index/pantelides.h"
#include "compiler/structure/system/event_expressions.h"
#include "compiler/support/diagnostics.h"

namespace couplet {

/// Checks that the force of each contact can act on its gap through two integrations, as far as the structure shows.
/// Friction needs one integration, a spring or a damper, unless its motion is prescribed. Reports the first that fails.
///
/// Cost: linear in the system Jacobian's pattern.
[[nodiscard]] bool check_contacts(const FlatModel& model, const EventExpressions& events,
                                  const EquationTable& equations, const Differentiation& differentiation,
                                  OccurrenceFinder& find, Diagnostics& diags);

}  // namespace couplet
