#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "compiler/dyad/library/workspace.h"
#include "compiler/flat/analysis.h"
#include "compiler/flat/flat_model.h"
#include "compiler/flat/override.h"
#include "compiler/support/diagnostics.h"

namespace couplet {

struct Drawing;

/// Expands a component into scalar variables, parameters and equations, so that no later stage needs the syntax.
/// Its `draw` relations are read only if there is a `drawing` to fill.
///
/// Promises: every parameter has a finite value; guesses and nominals are parameter expressions; the result does not
///           refer to the workspace. Whether the equations determine the variables is not checked.
/// Fails:    with one error for each faulty declaration or relation, however many instances it has.
/// Cost:     linear in the result. Bases are merged and names are resolved once for each definition.
[[nodiscard]] std::optional<FlatModel> flatten(Workspace& workspace, const Definition& component,
                                               std::span<const Override> overrides, Diagnostics& diags,
                                               Drawing* drawing = nullptr);

/// Flattens the `model` of an analysis of one of the built-in kinds; any other analysis is an error.
/// An override names a parameter of the analysis or, failing that, of the model; `model.k` always means the model's.
[[nodiscard]] std::optional<TransientAnalysis> flatten_transient(Workspace& workspace, const Definition& analysis,
                                                                 std::span<const Override> overrides,
                                                                 Diagnostics& diags, Drawing* drawing = nullptr);

/// Checks a definition of any kind on its own, as far as it can be without a model around it: a parameter without a
/// value and an absent `outer` are no fault. A component that is not partial must also be balanced.
/// Returns whether it is free of errors. A problem that `diags` already holds is not reported again.
bool check_definition(Workspace& workspace, const Definition& definition, Diagnostics& diags);

/// The first of these components that its declarations alone put past the limit on members, or null. It instantiates
/// nothing, so `check` can refuse a tower of components before it spends minutes on the lower ones.
[[nodiscard]] const Definition* first_oversized(Workspace& workspace, std::span<const Definition* const> definitions);

}  // namespace couplet
