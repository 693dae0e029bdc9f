#pragma once

#include <vector>

#include "compiler/flat/drawing.h"
#include "compiler/modelica/instantiate/evaluator.h"

namespace couplet::modelica {

/// The figures for all that extends a class of `ModelicaServices.Animation`, which the specification leaves to each
/// tool. The parameters must have their values.
[[nodiscard]] std::vector<Figure> figures_of(Evaluator& evaluator);

}  // namespace couplet::modelica
