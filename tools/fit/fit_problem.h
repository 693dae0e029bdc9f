#pragma once

#include "tools/fit/experiment_model.h"

namespace couplet::fitting {

/// The model as it is in the experiment, for a caller that needs only its names. A parameter that is to be fitted need
/// have no value. It fails like the handle.
[[nodiscard]] TransientAnalysis any_flattening(ModelHandle& handle, std::span<const FitParameter> parameters,
                                               const Experiment& experiment);

/// A request for a fit, checked and compiled. It is immutable.
struct FitProblem {
  /// The settings must outlive it. It fails like the handle.
  FitProblem(ModelHandle& handle, const FitSettings& settings);

  /// Empty if a run fails.
  [[nodiscard]] std::optional<Linearization> evaluate(const Vector& point, std::span<const Range> sized,
                                                      Trial& trial) const;
  /// The ranges, with the typical sizes that this start suggests.
  [[nodiscard]] std::vector<Range> ranges_from(const Vector& point) const;

  // For each value that is sought.
  std::vector<std::string> names;
  std::vector<std::string> units;
  std::vector<Range> ranges;
  Vector start;

  std::vector<ExperimentModel> experiments;
  std::size_t residual_count = 0;
  double extent = 0;  ///< With `variation`: as in `ExperimentModel`, over all experiments.
  double variation = 0;
};

}  // namespace couplet::fitting
