#pragma once

#include <span>
#include <vector>

#include "compiler/structure/system/reduced_system.h"
#include "compiler/support/diagnostics.h"

namespace couplet {

/// The constraints that have been left out of a model, and the forces that are 0 in their place.
struct Redundancy {
  std::vector<Origin> constraints;
  std::vector<VarId> forces;
};

/// The input of the functions below. The unknowns must cover every derivative in the equations.
struct ConstraintSystem {
  FlatModel& model;
  ParameterEvaluator& evaluate;
  const AliasFreeSystem& system;
  const EquationTable& equations;
  const Unknowns& unknowns;
};

/// Those of the equations `rows` that follow from the others wherever all hold, as for a third crank on a
/// parallelogram. Neither the structure nor the rank at a random point shows that, and index reduction would count too
/// few degrees of freedom.
///
/// Cost: linear for a model without loops; a few small dense eliminations for each loop.
[[nodiscard]] std::vector<Origin> find_dependent_constraints(const ConstraintSystem& on,
                                                             std::span<const std::uint32_t> rows);

/// Finds constraints that follow from the others, and as many forces that nothing determines: a self-stress, which
/// loads the parts against each other and moves none. Each such constraint of the flat model becomes an assertion, and
/// the equation `force = 0` takes its place. Returns whether it has changed the model, which must then be reduced anew.
///
/// Promises: every solution of the new model solves the old one, and the motion does not depend on the choice. It
///           leaves alone what is a mistake: constraints that disagree, an equation that a part states twice, and
///           potentials or accelerations that nothing determines.
/// Needs:    `is_confirmed` if `find_dependent_constraints` has found some. Otherwise, in a model without connectors,
///           an equation counts as a constraint only if all its variables have derivatives.
[[nodiscard]] bool drop_redundant_constraints(const ConstraintSystem& on, bool is_confirmed, Redundancy& dropped);

/// The error for dependent constraints that cannot be dropped.
void explain_dependent_constraints(const FlatModel& model, std::span<const Origin> constraints, Diagnostics& diags);

/// Adds a note if anything was dropped. Fails if the constraints have agreed only because they let nothing move, as two
/// hinges with different axes do.
[[nodiscard]] bool report_redundancy(const FlatModel& model, const ReducedSystem& reduced, const Redundancy& dropped,
                                     Diagnostics& diags);

}  // namespace couplet
