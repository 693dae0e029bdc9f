#pragma once

#include <span>
#include <string>
#include <vector>

#include "compiler/flat/flat_model.h"
#include "compiler/support/diagnostics.h"
#include "runtime/graph/adjacency.h"

/// What the explanations of a wrong count and of a singular system share.
namespace couplet {

/// The equations of which some are too many, and the variables for which some are missing; the unmatched first.
struct IllPosedParts {
  std::vector<graph::Index> equations;
  std::vector<graph::Index> variables;
  std::size_t surplus = 0;
  std::size_t shortage = 0;
};

/// The Dulmage-Mendelsohn decomposition.
[[nodiscard]] IllPosedParts dulmage_mendelsohn(const graph::Adjacency& incidence, std::span<const VarId> variables,
                                               graph::Index variable_count);

[[nodiscard]] std::string count_of(std::size_t count, std::string_view noun);
void report_floating(const FlatModel& model, std::span<const VarId> potentials, SourceSpan place, Diagnostics& diags);
/// The parameters in an equation; with `only_zero_factors`, those that are 0 and multiply a variable.
[[nodiscard]] std::vector<std::string> parameters_in(const FlatModel& model, const Equation& equation,
                                                     bool only_zero_factors);
[[nodiscard]] std::string advice_on_singularity(const FlatModel& model, std::span<const EqId> equations);

}  // namespace couplet
