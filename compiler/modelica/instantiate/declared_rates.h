#pragma once

#include "compiler/modelica/instantiate/evaluator.h"

namespace couplet::modelica {

/// The result of a call. If the function's `derivative` leaves out every input but one, and that is given `time`, its
/// body does not show how the result changes: a source is handed a position, a speed and an acceleration that way. The
/// result then has the declared derivatives.
Value with_declared_rates(Evaluator& evaluator, Class& function, std::span<Element* const> inputs,
                          std::span<const Typed* const> given, const Value& result, SourceSpan span);

}  // namespace couplet::modelica
