#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tools/api/model_handle.h"

/// The parameters and initial values that a user names for a sensitivity or a fit.
namespace couplet::fitting {

/// More would take a minute a run, even on a small model.
inline constexpr std::size_t most_parameters = 500;

/// Throws a `UsageError` if there are none or too many, or if one is named twice.
void check_names(std::span<const std::string> names);

/// The model with these overrides after the handle's own. Empty if it has errors, which go to the diagnostics.
[[nodiscard]] std::optional<TransientAnalysis> flatten_with(ModelHandle& handle, std::span<const Override> overrides);

/// The Real parameter of the model that has this name, which may begin with `model.` in an analysis.
[[nodiscard]] std::optional<ParamId> find_parameter(const TransientAnalysis& analysis, const std::string& name);
/// The same, or else it fails with the reason.
[[nodiscard]] ParamId require_parameter(ModelHandle& handle, const TransientAnalysis& analysis,
                                        const std::string& name);

/// Whether it is `x.initial`, and has not been set.
[[nodiscard]] bool is_unset_initial(const TransientAnalysis& analysis, const std::string& name);
/// For such a name, the value at which the variable starts. It fails if the model cannot start.
[[nodiscard]] double initial_value(ModelHandle& handle, const TransientAnalysis& analysis, const std::string& name,
                                   double start);

/// The one variable that has this name, or else it fails.
[[nodiscard]] VarId require_variable(ModelHandle& handle, const FlatModel& model, const std::string& name);

}  // namespace couplet::fitting
