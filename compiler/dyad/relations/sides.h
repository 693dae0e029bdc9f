#pragma once

#include "compiler/dyad/instantiate/instance.h"

namespace couplet::dyad {

/// Reports two sides of a relation that differ in shape.
void require_one_shape(Reporter& report, const Value& left, const Value& right, SourceSpan span);

/// One element of a side of a relation: a number, a Boolean, or an enum if `other` is one. `span` is that of the side.
ExprId scalar_side(ModelBuilder& builder, const Value& value, const Value& other, SourceSpan span);

}  // namespace couplet::dyad
