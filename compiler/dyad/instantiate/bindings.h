#pragma once

#include "compiler/dyad/instantiate/instance_tree.h"

namespace couplet::dyad {

/// Gives the parameters of an instance their bindings, and its variables their attributes and declaration equations.
void bind_members(InstanceTree& instances, Instance& instance);

}  // namespace couplet::dyad
