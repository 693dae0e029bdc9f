#include "tools/fit/calibration.h"

#include <algorithm>
#include <cmath>

#include "tools/fit/experiment_files.h"

namespace couplet::fitting {

FitSettings calibration_settings(ModelHandle& handle, std::optional<double> start, std::optional<double> stop) {
  const TransientAnalysis& analysis = handle.flat();
  const Calibration& asked = analysis.request.calibration;
  FitSettings settings{.rtol = analysis.settings.reltol, .atol = analysis.settings.abstol};
  if (asked.iterations >= 1)
    settings.max_iterations = static_cast<std::size_t>(std::min<double>(asked.iterations, INT32_MAX));
  for (std::size_t k = 0; k < asked.parameters.size(); ++k) {
    const bool is_hidden =
        std::ranges::count(analysis.request.parameters,
                           asked.parameters[k].substr(0, asked.parameters[k].find_first_of(".["))) > 0;
    settings.parameters.push_back(
        {(is_hidden ? "model." : "") + asked.parameters[k], asked.lows.at(k), asked.highs.at(k)});
  }
  Experiment& experiment = settings.experiments.emplace_back(
      read_experiment(handle, analysis.model,
                      {.data = asked.file,
                       .variables = asked.variables,
                       .format = {asked.decimal, asked.time_format, asked.headings}}));

  const bool spans_data = analysis.settings.start == 0 && analysis.settings.stop == 0;
  experiment.start = start.value_or(spans_data ? experiment.times.front() : analysis.settings.start);
  const double end = stop.value_or(analysis.settings.stop != 0 ? analysis.settings.stop : experiment.times.back());
  for (Measurement& measurement : experiment.measurements) {
    for (std::size_t row = 0; row < experiment.times.size(); ++row) {
      if (experiment.times[row] < *experiment.start || experiment.times[row] > end) measurement.values[row] = NAN;
    }
    if (!asked.takes_means) continue;
    const auto count = std::ranges::count_if(measurement.values, [](double value) { return !std::isnan(value); });
    if (measurement.weights.empty()) measurement.weights = {1};
    for (double& weight : measurement.weights) weight /= static_cast<double>(count);
  }
  return settings;
}

}  // namespace couplet::fitting
