#pragma once

#include <cstdint>
#include <vector>

#include "compiler/dyad/instantiate/instance_tree.h"
#include "compiler/flat/drawing.h"

namespace couplet::dyad {

/// Which relations to expand; see `Pass`.
enum class Selection : std::uint8_t { all, connections, equations, figures };

/// Whether some component of the model declares a `root`, a `branch` or a `needs_root`.
[[nodiscard]] bool has_spanning_trees(const InstanceTree& instances);

/// Adds the relations of an instance, those of its bases first, with loops unrolled and branches chosen.
void expand_relations(InstanceTree& instances, Instance& instance, Selection selection);

/// Likewise for its `draw` relations, which `expand_relations` reads only when checking.
std::vector<Figure> expand_figures(InstanceTree& instances, Instance& instance);

}  // namespace couplet::dyad
