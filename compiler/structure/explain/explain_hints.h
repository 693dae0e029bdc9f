#pragma once

#include <span>

#include "compiler/flat/flat_model.h"
#include "compiler/support/diagnostics.h"

namespace couplet {

/// Explains a singular model by the components that have a `hint` on one of the `undetermined` variables, and returns
/// false if none has. A count of equations means little to someone who only connected components, whereas their authors
/// know the usual cause.
[[nodiscard]] bool explain_by_hints(const FlatModel& model, std::span<const VarId> undetermined,
                                    std::span<const Origin> redundant, Diagnostics& diags);

}  // namespace couplet
