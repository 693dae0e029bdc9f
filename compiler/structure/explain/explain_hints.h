#pragma once

#include <span>

#include "compiler/flat/flat_model.h"
#include "compiler/support/diagnostics.h"

namespace couplet {

/// Tells a singular model by the parts that have a `hint` on one of the `undetermined` variables, if there are any.
/// A count of equations means little to someone who only connected parts; their authors know the usual cause.
[[nodiscard]] bool explain_by_hints(const FlatModel& model, std::span<const VarId> undetermined,
                                    std::span<const Origin> redundant, Diagnostics& diags);

}  // namespace couplet
