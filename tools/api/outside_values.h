#pragma once

#include <span>
#include <vector>

#include "compiler/dyad/flatten.h"

/// The overrides that act on the flat model, and so mean the same for every front end.
namespace couplet {

/// Whether it is `x.initial=NUMBER`.
[[nodiscard]] bool is_plain_initial_value(const Override& override);

/// Carries out the overrides `x.initial=...`. The front end must have had those that are not plain numbers. Returns
/// false after an error.
[[nodiscard]] bool apply_initial_values(TransientAnalysis& analysis, std::span<const Override> overrides,
                                        SourceFiles& files, Diagnostics& diags);

}  // namespace couplet
