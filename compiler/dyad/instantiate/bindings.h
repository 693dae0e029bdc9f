#pragma once

#include "compiler/dyad/instantiate/instance_tree.h"

namespace couplet::dyad {

enum class Members : std::uint8_t { all, parameters, variables };

/// Gives the parameters of an instance their bindings, and its variables their attributes and declaration equations.
void bind_members(InstanceTree& instances, Instance& instance, Members which = Members::all);

}  // namespace couplet::dyad
