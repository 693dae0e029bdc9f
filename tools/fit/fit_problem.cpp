#include "tools/fit/fit_problem.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "tools/api/usage_error.h"
#include "tools/fit/starts.h"
#include "tools/fit/varied_parameters.h"

namespace couplet::fitting {
namespace {

/// The data times the values that are sought. Each start holds four matrices of that size.
constexpr std::size_t most_jacobian_entries = 20'000'000;
/// The typical size of a value that starts at 0, as a share of its range.
constexpr double typical_share_of_range = 0.1;

void check_request(const FitSettings& settings) {
  std::vector<std::string> names;
  for (const FitParameter& parameter : settings.parameters) {
    names.push_back(parameter.name);
    if (!(parameter.low < parameter.high)) {
      throw UsageError(fmt::format("the range of `{}` must rise, but goes from {} to {}", parameter.name, parameter.low,
                                   parameter.high),
                       "to fix a value, use --set");
    }
    const double start = parameter.start.value_or(middle_of(parameter.low, parameter.high));
    if (!(std::isfinite(start) && start >= parameter.low && start <= parameter.high)) {
      throw UsageError(fmt::format("`{}` starts at {}, which is outside its range", parameter.name, start));
    }
    for (const Experiment& experiment : settings.experiments) {
      for (const auto& [name, expression] : experiment.settings) {
        if (name != parameter.name) continue;
        throw UsageError(fmt::format("`{}` is fitted, so an experiment cannot set it", name));
      }
    }
  }
  check_names(names);
  if (settings.experiments.empty()) throw UsageError("there is no experiment to fit to");
}

/// With the experiment's settings and inputs, and then the `more`.
std::optional<TransientAnalysis> flatten_for(ModelHandle& handle, const Experiment& experiment,
                                             std::span<const Override> more) {
  std::vector<Override> overrides;
  overrides.reserve(experiment.inputs.size() + experiment.settings.size() + more.size());
  for (const auto& [name, times, values, interpolation] : experiment.inputs) {
    overrides.push_back(
        handle.sources().add_signal({name, times, values, static_cast<InputSignal::Between>(interpolation)}));
  }
  for (const auto& [name, expression] : experiment.settings) overrides.push_back({name, expression});
  overrides.insert(overrides.end(), more.begin(), more.end());
  std::optional<TransientAnalysis> analysis = flatten_with(handle, overrides);
  handle.sources().forget_unused_signals();
  return analysis;
}

std::vector<Override> overrides_for(std::span<const FitParameter> parameters, const Vector& values) {
  std::vector<Override> overrides;
  overrides.reserve(values.size());
  for (std::size_t k = 0; k < values.size(); ++k)
    overrides.push_back({parameters[k].name, fmt::format("{}", values[k])});
  return overrides;
}

/// The values that the parameters have in the model, as far as those are in range.
Vector default_starts(ModelHandle& handle, std::span<const FitParameter> parameters, const Experiment& experiment) {
  const TransientAnalysis plain = any_flattening(handle, parameters, experiment);
  Vector starts;
  for (const FitParameter& parameter : parameters) {
    std::optional<double> value = parameter.start;
    if (!is_unset_initial(plain, parameter.name)) {
      value = value.value_or(plain.model.parameter_values[require_parameter(handle, plain, parameter.name)]);
    } else if (!value) {
      value = initial_value(handle, plain, parameter.name, experiment.start.value_or(plain.settings.start));
    }
    const bool is_inside = std::isfinite(*value) && *value >= parameter.low && *value <= parameter.high;
    starts.push_back(is_inside ? *value : middle_of(parameter.low, parameter.high));
  }
  return starts;
}

}  // namespace

TransientAnalysis any_flattening(ModelHandle& handle, std::span<const FitParameter> parameters,
                                 const Experiment& experiment) {
  Diagnostics before = handle.diags();
  std::optional<TransientAnalysis> analysis = flatten_for(handle, experiment, {});
  if (analysis) return std::move(*analysis);
  Diagnostics first_errors = std::exchange(handle.diags(), std::move(before));
  Vector middles;
  for (const FitParameter& parameter : parameters)
    middles.push_back(parameter.start.value_or(middle_of(parameter.low, parameter.high)));
  analysis = flatten_for(handle, experiment, overrides_for(parameters, middles));
  if (analysis) return std::move(*analysis);
  handle.diags() = std::move(first_errors);
  handle.fail();
}

FitProblem::FitProblem(ModelHandle& handle, const FitSettings& settings) {
  check_request(settings);
  std::vector<std::size_t> places(settings.parameters.size());
  for (const Experiment& experiment : settings.experiments) {
    const bool is_first = experiments.empty();
    Vector values = default_starts(handle, settings.parameters, experiment);
    for (std::size_t k = 0; k < places.size(); ++k) {
      const FitParameter& parameter = settings.parameters[k];
      if (!is_first && !parameter.is_per_experiment) {
        values[k] = start[places[k]];
        continue;
      }
      places[k] = start.size();
      const std::string label = experiment.name.empty() ? std::to_string(experiments.size() + 1) : experiment.name;
      names.push_back(parameter.is_per_experiment ? fmt::format("{}@{}", parameter.name, label) : parameter.name);
      ranges.push_back({parameter.low, parameter.high, 1});
      start.push_back(values[k]);
    }
    std::optional<TransientAnalysis> analysis =
        flatten_for(handle, experiment, overrides_for(settings.parameters, values));
    if (!analysis) handle.fail();
    std::vector<ParamId> ids;
    units.resize(names.size());
    for (std::size_t k = 0; k < places.size(); ++k) {
      ids.push_back(require_parameter(handle, *analysis, settings.parameters[k].name));
      units[places[k]] = analysis->model.names.unit(analysis->model.parameters[ids.back()].name);
    }
    const ExperimentModel& added =
        experiments.emplace_back(handle, experiment, std::move(*analysis), std::move(ids), places);
    residual_count += added.residual_count();
    extent = std::hypot(extent, added.extent());
    variation += added.variation();
  }
  check_names(names);
  if (residual_count > most_jacobian_entries / names.size()) {
    throw UsageError(fmt::format("the measured values times the parameters may be {} at most", most_jacobian_entries),
                     "thin out the data");
  }
  ranges = ranges_from(start);
}

std::vector<Range> FitProblem::ranges_from(const Vector& point) const {
  std::vector<Range> result = ranges;
  for (std::size_t k = 0; k < result.size(); ++k) {
    const double width = result[k].high - result[k].low;
    const double of_range = std::isfinite(width) ? typical_share_of_range * width : 1;
    const bool spans_zero = result[k].low < 0 && result[k].high > 0 && std::isfinite(width);
    result[k].typical = point[k] == 0 ? of_range : std::max(std::abs(point[k]), spans_zero ? of_range : 0);
  }
  return result;
}

std::optional<Linearization> FitProblem::evaluate(const Vector& point, std::span<const Range> sized,
                                                  Trial& trial) const {
  Linearization result{Vector(residual_count), Columns(point.size(), Vector(residual_count))};
  std::size_t first = 0;
  for (const ExperimentModel& experiment : experiments) {
    if (!experiment.evaluate(point, sized, trial, result, first)) return std::nullopt;
    first += experiment.residual_count();
  }
  // Squares overflow where a model is wildly unstable.
  const auto is_finite = [](const Vector& column) { return std::isfinite(length_of(column)); };
  if (is_finite(result.residuals) && std::ranges::all_of(result.jacobian, is_finite)) return result;
  ++trial.failed_runs;
  return std::nullopt;
}

}  // namespace couplet::fitting
