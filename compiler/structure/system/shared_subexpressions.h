#pragma once

#include "compiler/structure/system/aliases.h"

namespace couplet {

/// Gives each deep subexpression that several equations share an auxiliary variable and an equation of its own.
///
/// The later passes look at each equation on its own. Where N equations read one sum of N terms, or each a longer piece
/// of it, as with `cumsum` or the streams of a junction, those passes would take quadratic time.
///
/// Promises: the same solutions, computed by the same operations.
/// Cost:     linear in the graph.
void name_shared_subexpressions(ExprGraph& graph, AliasFreeSystem& system);

}  // namespace couplet
