#pragma once

#include "compiler/dyad/relations/relation_call.h"

namespace couplet::dyad {

/// The relation `draw`: evaluates and checks its arguments. The expressions are on the model's graph.
void add_figure(const RelationCall& call);

}  // namespace couplet::dyad
