#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/flat/flat_model.h"
#include "compiler/support/diagnostics.h"

namespace couplet {

/// The variables that `--var` asks for, in that order and each once; all of them if there is no pattern.
/// An array's name stands for its elements. Fails for each pattern that matches nothing.
std::optional<std::vector<VarId>> select_columns(const FlatModel& model, std::span<const std::string> patterns,
                                                 Diagnostics& diags, std::string_view flag = "--var");

/// Gives the model a variable for each of these names that is a parameter, or is `der(x)` of a variable.
void add_named_columns(FlatModel& model, std::span<const std::string> names);

/// For a summary with no `--var`: the model's own variables or, if it has none, those of its outermost parts.
std::vector<VarId> summary_columns(const FlatModel& model);

}  // namespace couplet
