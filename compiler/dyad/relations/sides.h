#pragma once

#include "compiler/dyad/instantiate/instance.h"

namespace couplet::dyad {

/// Reports two sides of a relation that differ in shape.
void require_one_shape(Reporter& report, const Value& left, const Value& right, SourceSpan span);

/// One element of a side of a relation, which must be a number or a Boolean. `span` is that of the side.
ExprId scalar_side(ModelBuilder& builder, const Value& value, SourceSpan span);

}  // namespace couplet::dyad
