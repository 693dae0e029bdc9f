#pragma once

#include <vector>

#include "compiler/dyad/instantiate/instance_tree.h"
#include "compiler/flat/drawing.h"

namespace couplet::dyad {

/// Adds the bindings and the relations of all instances, with loops unrolled and branches chosen. Within an instance,
/// those of its bases come first.
void expand_relations(InstanceTree& instances);

/// Likewise for the `draw` relations, which `expand_relations` reads only when checking.
std::vector<Figure> expand_figures(InstanceTree& instances);

}  // namespace couplet::dyad
