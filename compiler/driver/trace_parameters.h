#pragma once

#include <span>
#include <vector>

#include "compiler/lower/lower.h"
#include "runtime/model/parameter_program.h"

namespace couplet {

/// All parameter expressions, each after its operands. A parameter's binding counts as its operand.
[[nodiscard]] std::vector<ExprId> parameter_expressions_in_order(const FlatModel& model);

/// Gives parameters new values, and recomputes those that depend on them. Returns false if one ceases to be finite.
[[nodiscard]] bool assign_parameters(FlatModel& model, std::span<const ParamId> ids, std::span<const double> values);

struct TracedParameters {
  runtime::ParameterProgram program;
  /// For each parameter of the model its cell, or `UINT32_MAX` if the free ones do not affect it.
  Store<ParamId, runtime::ParameterProgram::Cell> cells;
};

/// Makes the program that recomputes a lowered model's numbers from the `free` parameters, and checks its premises.
///
/// Needs:    the flat model that was lowered.
/// Promises: a premise that each divisor stays nonzero, and that each of the `decisions` stays 0 or nonzero. Without
///           `decisions`, that is asked of every parameter expression.
/// Cost:     linear in the graph.
[[nodiscard]] TracedParameters trace_parameters(const FlatModel& model, const LoweredModel& lowered,
                                                std::span<const ParamId> free,
                                                const std::vector<ExprId>* decisions = nullptr);

}  // namespace couplet
