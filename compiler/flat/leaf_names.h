#pragma once

#include <string>

#include "compiler/flat/flat_model.h"
#include "compiler/symbolic/print_expr.h"

namespace couplet {

[[nodiscard]] inline std::string variable_name(const FlatModel& model, VarId variable) {
  return model.names.text(model.variables[variable].name);
}

/// The result refers to `model`.
[[nodiscard]] inline LeafNames leaf_names(const FlatModel& model) {
  return {[&](VarId variable) { return variable_name(model, variable); },
          [&](ParamId parameter) { return model.names.text(model.parameters[parameter].name); }};
}

}  // namespace couplet
