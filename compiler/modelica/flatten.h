#pragma once

#include <optional>
#include <span>
#include <string>

#include "compiler/flat/analysis.h"
#include "compiler/flat/drawing.h"
#include "compiler/flat/override.h"
#include "compiler/modelica/library/libraries.h"

namespace couplet::modelica {

/// Expands the class of that full name into scalar variables, parameters and equations. Its `experiment` annotation
/// gives the settings. It promises what `flatten` does for Dyad.
[[nodiscard]] std::optional<TransientAnalysis> flatten(Libraries& libraries, const std::string& name,
                                                       std::span<const Override> overrides, Diagnostics& diags,
                                                       Drawing* drawing = nullptr);

/// Checks a class as far as it can be without a model around it: a parameter without a value and a partial component
/// that is still to be redeclared are no fault. Returns the flat model, if it needs nothing from outside.
[[nodiscard]] std::optional<FlatModel> check_class(Libraries& libraries, const std::string& name,
                                                   std::span<const Override> overrides, Diagnostics& diags);

}  // namespace couplet::modelica
