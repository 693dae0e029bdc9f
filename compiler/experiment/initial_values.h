#pragma once

#include <span>
#include <string>
#include <string_view>

#include "compiler/flat/flat_model.h"

/// Initial values from outside the model. A user names that of `x` as `x.initial`, wherever a parameter can be named.
/// So an override `x.initial=NUMBER` is all that a caller of `Sources::flatten_model` needs: the flat model then has a
/// parameter of that name, which `settable_parameter` finds and a `TunableModel` can vary.
namespace couplet {

/// `x` for `x.initial`; empty for any other name.
[[nodiscard]] std::string_view variable_of_initial(std::string_view name);

struct InitialValue {
  VarId variable{};
  ExprId value{};
  SourceSpan source;
};

/// Adds the parameter `x.initial` for this variable, and returns its leaf. It has no effect until it is used.
[[nodiscard]] ExprId add_initial_parameter(FlatModel& model, VarId variable, double value, SourceSpan source);

/// Makes the variables start at these values. The initial equations that gave one of them, or an alias of it, go.
/// Those that determine it less directly stay, and the run then reports the conflict.
///
/// Cost: that of alias elimination.
void replace_initial_values(FlatModel& model, std::span<const InitialValue> values);

}  // namespace couplet
