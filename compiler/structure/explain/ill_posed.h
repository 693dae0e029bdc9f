#pragma once

#include <span>
#include <string>
#include <vector>

#include "compiler/flat/flat_model.h"
#include "compiler/support/diagnostics.h"
#include "runtime/graph/adjacency.h"

/// What the explanations of a wrong count and of a singular system share.
namespace couplet {

/// The length of a list of names in the middle of a sentence.
inline constexpr std::size_t few_names = 4;

/// The overdetermined equations and the underdetermined variables; in each list the unmatched ones come first.
struct IllPosedParts {
  std::vector<graph::Index> equations;
  std::vector<graph::Index> variables;
  std::size_t surplus = 0;
  std::size_t shortage = 0;
};

/// The Dulmage-Mendelsohn decomposition.
[[nodiscard]] IllPosedParts dulmage_mendelsohn(const graph::Adjacency& incidence, std::span<const VarId> variables,
                                               graph::Index variable_count);

void report_floating(const FlatModel& model, std::span<const VarId> potentials, SourceSpan place, Diagnostics& diags);
/// The parameters in an equation; with `only_zero_factors`, those that are 0 and multiply a variable.
[[nodiscard]] std::vector<std::string> parameters_in(const FlatModel& model, const Equation& equation,
                                                     bool only_zero_factors);
[[nodiscard]] std::string advice_on_singularity(const FlatModel& model, std::span<const EqId> equations);

}  // namespace couplet
