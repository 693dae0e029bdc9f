#pragma once

#include "compiler/dyad/instantiate/instance_tree.h"

namespace couplet::dyad {

/// `connect(a, b, ...)`: checks that the connectors fit, and joins them field by field.
void connect(InstanceTree& instances, syntax::List<const syntax::Expr*> operands, SourceSpan span, const Scope& scope);

/// `continuity(a, b, ...)`: joins paths.
void continuity(InstanceTree& instances, syntax::List<const syntax::Expr*> operands, const Scope& scope);

}  // namespace couplet::dyad
