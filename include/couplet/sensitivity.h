#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model.h"

namespace couplet {

/// The rows of a simulation, with the derivative of each variable by each of some parameters.
struct Sensitivities : Result {
  std::vector<std::string> parameters;
  /// For each of the `names` and then for each parameter, a value for each time.
  std::vector<Matrix> derivatives;

  [[nodiscard]] const std::vector<double>& of(std::string_view variable, std::string_view parameter) const;
};

/// Simulates the model with its forward sensitivities, through initialization, events and impacts. `parameters` names
/// Real parameters that are not structural, or initial values as `Model::set` does.
/// Throws `Error` where a derivative does not exist or is not supported.
[[nodiscard]] Sensitivities sensitivities(Model& model, const std::vector<std::string>& parameters,
                                          const Settings& settings = {});

}  // namespace couplet
