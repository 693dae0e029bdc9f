#pragma once

#include "compiler/dyad/instantiate/instance_tree.h"

namespace couplet::dyad {

/// Warns where the units of an equation, a sum, a connection or a modification differ.
///
/// Models mix quantities with plain numbers freely, so a literal or a plain `Real` parameter may stand for any unit.
/// A plain `Real` variable takes the unit of what it is equated with or connected to.
///
/// Needs: the model expanded without errors.
/// Cost:  linear in the text of the definitions in use; one instance of each is looked at.
void check_units(InstanceTree& instances, Symbols& symbols);

}  // namespace couplet::dyad
