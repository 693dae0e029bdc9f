#pragma once

#include "compiler/structure/index/pantelides.h"
#include "compiler/structure/system/event_expressions.h"

namespace couplet {

/// Finds friction that acts on no mass, so that its equation cannot determine its force, and gives it the next of these
/// forms. Returns whether any has changed; the model must then be reduced anew.
///
/// | Load     | While it sticks   | While it slides                        |
/// | `damper` | `speed = applied` | `force = direction * limit`            |
/// | `spring` | `speed = applied` | `der(force) = direction * der(limit)`  |
///
/// `check_contacts` reports friction that not even the last form fits.
/// Cost: linear in the system Jacobian's pattern, for each friction without mass; next to nothing for most others.
[[nodiscard]] bool reform_massless_friction(FlatModel& model, const EventExpressions& events,
                                            const EquationTable& equations, const Differentiation& differentiation,
                                            OccurrenceFinder& find);

}  // namespace couplet
