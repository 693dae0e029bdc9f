#pragma once

#include "compiler/structure/index/hidden_constraints.h"
#include "compiler/structure/system/aliases.h"
#include "compiler/support/diagnostics.h"

namespace couplet {

/// Reports the parts of the model as written that have too few and too many equations (Dulmage and Mendelsohn),
/// narrowed to the components whose own counts are off. Returns false if there is no such part.
bool explain_imbalance(FlatModel& model, ParameterEvaluator& evaluate, Diagnostics& diags);

/// Reports why the equations, after aliases and combinations, cannot be matched to the variables.
void explain_singularity(FlatModel& model, ParameterEvaluator& evaluate, const AliasFreeSystem& system,
                         const EquationTable& equations, const Combinations& combinations, Diagnostics& diags);

/// Reports equations whose Jacobian is singular everywhere.
void explain_dependence(const FlatModel& model, const EquationTable& equations, const RankRepair& repair,
                        Diagnostics& diags);

}  // namespace couplet
