#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "compiler/lower/lower.h"

namespace couplet {

/// What to do where a function of the parameters has a corner or a jump.
enum class Corners : std::uint8_t { take_one_side, refuse };

/// For each node of the graph, whether it is a parameter expression that depends on one of these parameters.
[[nodiscard]] std::vector<bool> find_dependents(const FlatModel& model, std::span<const ParamId> parameters);

struct SeedExpression {
  runtime::Slot slot;
  std::size_t parameter;  ///< Its place in the list.
  ExprId derivative;
};

/// The derivatives of the slots' start values that are not 0 as written. They follow the bindings, also from one of the
/// `parameters` to another. To `refuse` a corner, they are NaN on it.
///
/// Cost: for each parameter, linear in the expressions that depend on any.
[[nodiscard]] std::vector<SeedExpression> derive_start_values(FlatModel& model, std::span<const ParamId> parameters,
                                                              std::span<const ParameterDependent> sources,
                                                              Corners corners);

/// Continues each shape's partial derivatives with those by its parameters, as far as some row has a seed there.
void add_parameter_partials(KernelSource& source, const runtime::Model& model, std::span<const SeedExpression> seeds);

/// Changes the partial derivatives so that, right on a corner, they are those of its other side.
void take_other_sides(KernelSource& source);

}  // namespace couplet
