#include "tools/fit/experiment_model.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "compiler/driver/trace_parameters.h"
#include "tools/api/run_settings.h"
#include "tools/fit/varied_parameters.h"

namespace couplet::fitting {
namespace {

/// The points of the model's curve in a report.
constexpr std::size_t curve_points = 501;
/// A measurement that hardly varies is taken to have a range of this share of its size.
constexpr double least_range_share = 1e-4;
/// Data that begin this many of their own lengths after the start are likely on a clock of their own, as in Unix time.
constexpr double doubtful_lead = 1000;

std::string label_of(const Experiment& experiment) {
  return experiment.name.empty() ? "an experiment" : fmt::format("`{}`", experiment.name);
}

void check_shape(const Experiment& experiment, const Measurement& measurement) {
  const auto refuse = [&](const std::string& fault) {
    throw UsageError(fmt::format("`{}` in {} {}", measurement.variable, label_of(experiment), fault));
  };
  const std::size_t count = experiment.times.size();
  if (measurement.values.size() != count)
    refuse(fmt::format("has {} values for {} times", measurement.values.size(), count));
  if (measurement.weights.size() > 1 && measurement.weights.size() != count) {
    refuse(fmt::format("has {} weights for {} times", measurement.weights.size(), count));
  }
  if (std::ranges::any_of(measurement.values, [](double value) { return std::isinf(value); }))
    refuse("has an infinite value");
}

double weight_at(const Measurement& measurement, std::size_t row) {
  return measurement.weights.empty() ? 1 : measurement.weights[measurement.weights.size() > 1 ? row : 0];
}

}  // namespace

ExperimentModel::ExperimentModel(ModelHandle& handle, const Experiment& experiment, TransientAnalysis analysis,
                                 std::vector<ParamId> parameters, std::vector<std::size_t> places)
    : experiment_(&experiment),
      analysis_(std::move(analysis)),
      parameters_(std::move(parameters)),
      places_(std::move(places)) {
  collect_data(handle);
  model_ = DifferentiableModel::compile(analysis_.model, parameters_, Corners::take_one_side, handle.diags());
  if (!model_) handle.fail();
  handle.compilation = model_->compiled().statistics();
}

void ExperimentModel::collect_data(ModelHandle& handle) {
  const Experiment& experiment = *experiment_;
  if (!std::ranges::all_of(experiment.times, [](double time) { return std::isfinite(time); })) {
    throw UsageError(fmt::format("{} has a time that is not finite", label_of(experiment)));
  }
  std::vector<double> times;
  for (const Measurement& measurement : experiment.measurements) {
    check_shape(experiment, measurement);
    const std::size_t first = data_.size();
    for (std::size_t row = 0; row < experiment.times.size(); ++row) {
      const double weight = weight_at(measurement, row);
      if (std::isnan(measurement.values[row]) || weight == 0) continue;
      if (!(weight > 0 && std::isfinite(weight))) {
        throw UsageError(fmt::format("the weight of `{}` at time {} in {} must be a number from 0 up",
                                     measurement.variable, experiment.times[row], label_of(experiment)));
      }
      data_.push_back({row, columns_.size(), measurement.values[row], weight});
      times.push_back(experiment.times[row]);
    }
    columns_.push_back(require_variable(handle, analysis_.model, measurement.variable));
    const std::span<const Datum> own = std::span(data_).subspan(first);
    if (own.empty()) continue;
    double weights = 0;
    double mean = 0;
    for (const Datum& datum : own) mean += (datum.value - mean) * datum.weight / (weights += datum.weight);
    for (const Datum& datum : own) variation_ += datum.weight * std::pow(datum.value - mean, 2);
    const auto [lowest, highest] = std::ranges::minmax(own, {}, &Datum::value);
    const double range = std::max(highest.value - lowest.value, least_range_share * std::abs(mean));
    extent_ = std::hypot(extent_, std::sqrt(weights) * range);
  }
  if (data_.empty()) throw UsageError(fmt::format("{} has no measured value", label_of(experiment)));

  std::ranges::sort(times);
  times.erase(std::ranges::unique(times).begin(), times.end());
  for (Datum& datum : data_) datum.row = std::ranges::lower_bound(times, experiment.times[datum.row]) - times.begin();
  std::ranges::stable_sort(data_, {}, &Datum::row);
  const double start = experiment.start.value_or(analysis_.settings.start);
  if (times.front() < start) {
    throw UsageError(
        fmt::format("{} has data at time {}, but its run starts at {}", label_of(experiment), times.front(), start),
        fmt::format("add --start {}", times.front()));
  }
  if (!experiment.start && times.size() > 1 && times.front() - start > doubtful_lead * (times.back() - times.front())) {
    throw UsageError(fmt::format("{} has data from time {} to {}, long after its run would start at {}",
                                 label_of(experiment), times.front(), times.back(), start),
                     fmt::format("add --start {}, or --start {} if that is meant", times.front(), start));
  }
  run_ = run_settings({.start = start, .stop = times.back(), .times = times}, analysis_.settings);
  run_.is_checked = false;
  run_.threads = 1;
}

Vector ExperimentModel::own_values(const Vector& point) const {
  Vector values;
  for (const std::size_t place : places_) values.push_back(point[place]);
  return values;
}

ExperimentModel::Outcome ExperimentModel::run(const Vector& values, const Vector& sizes,
                                              const std::vector<double>& times, Trial& trial,
                                              const RowReceiver& take_row) const {
  ++trial.runs;
  Diagnostics unheard;
  Diagnostics& diags = trial.diags != nullptr ? *trial.diags : unheard;
  std::optional<DifferentiableModel> model = model_;
  if (!model->serves(values)) {
    FlatModel flat = analysis_.model;
    model = assign_parameters(flat, parameters_, values)
                ? DifferentiableModel::compile(flat, parameters_, Corners::take_one_side, diags)
                : std::nullopt;
  }
  if (!model) {
    ++trial.failed_runs;
    trial.outcome = RunOutcome::wrong_model;
    return Outcome::failed;
  }
  runtime::RunSettings settings = run_;
  settings.rtol = trial.rtol;
  settings.atol = trial.atol;
  settings.output_grid.listed = times;
  std::size_t steps = 0;
  runtime::SensitivityObserver observer{
      take_row, [&](double time) { return ++steps <= trial.most_steps && (!trial.progress || trial.progress(time)); }};
  if (trial.diags != nullptr)
    observer.warning = [&](const runtime::RunDiagnostic& found) { model->explain(found, diags); };
  const runtime::SensitivityReport report = model->simulate(values, sizes, settings, columns_, observer);
  if (report.refusal) {
    if (trial.diags == nullptr) return Outcome::refused;
    Diagnostics reason;
    model->explain(report, reason);
    diags.note("fit-by-differences", reason.all().front().span,
               "the fit takes differences, since " + reason.all().front().message);
    return Outcome::refused;
  }
  const bool ends_early = report.terminating_branch && report.time < times.back();
  if (!report.failure && !report.interrupted && !ends_early) {
    trial.steps = std::max(trial.steps, steps);
    return Outcome::finished;
  }
  ++trial.failed_runs;
  if (trial.diags != nullptr) trial.outcome = ends_early ? RunOutcome::wrong_model : model->explain(report, diags);
  if (ends_early) {
    diags.error("fit-failed", analysis_.model.when_branches[*report.terminating_branch].origin.span,
                fmt::format("the model ends the run at time {:.6g}, but {} goes on to {}", report.time,
                            label_of(*experiment_), times.back()));
  }
  return Outcome::failed;
}

ExperimentModel::Outcome ExperimentModel::residuals(const Vector& values, const Vector& sizes, Trial& trial,
                                                    std::span<double> residuals,
                                                    std::span<const std::span<double>> derivatives) const {
  std::size_t row = 0;
  std::size_t next = 0;
  const auto take_row = [&](double, std::span<const double> columns, std::span<const double> slopes) {
    for (; next < data_.size() && data_[next].row == row; ++next) {
      const Datum& datum = data_[next];
      const double factor = std::sqrt(datum.weight);
      residuals[next] = factor * (columns[datum.column] - datum.value);
      for (std::size_t k = 0; k < sizes.size(); ++k)
        derivatives[k][next] = factor * slopes[datum.column * sizes.size() + k];
    }
    ++row;
  };
  return run(values, sizes, run_.output_grid.listed, trial, take_row);
}

bool ExperimentModel::take_differences(const Vector& values, const Vector& sizes, std::span<const Range> ranges,
                                       Trial& trial, std::span<const double> centre,
                                       std::span<const std::span<double>> derivatives) const {
  trial.took_differences = true;
  Diagnostics* const diags = std::exchange(trial.diags, nullptr);
  bool is_whole = true;
  for (std::size_t k = 0; k < values.size() && is_whole; ++k) {
    // This step balances the errors of the runs against the curvature. A side that fails leaves the other.
    const double step = std::cbrt(trial.rtol) * (values[k] != 0 ? std::sqrt(std::abs(values[k]) * sizes[k]) : sizes[k]);
    const auto side = [&](double wanted) {
      Vector moved = values;
      moved[k] = std::clamp(wanted, ranges[places_[k]].low, ranges[places_[k]].high);
      Vector found(centre.size());
      const bool runs = moved[k] != values[k] && residuals(moved, {}, trial, found, {}) == Outcome::finished;
      return runs ? std::pair(moved[k], found) : std::pair(values[k], Vector(centre.begin(), centre.end()));
    };
    const auto [low, below] = side(values[k] - step);
    const auto [high, above] = side(values[k] + step);
    is_whole = high > low;
    for (std::size_t row = 0; row < centre.size(); ++row)
      derivatives[k][row] = (above[row] - below[row]) / (high - low);
  }
  trial.diags = diags;
  return is_whole;
}

bool ExperimentModel::evaluate(const Vector& point, std::span<const Range> ranges, Trial& trial, Linearization& result,
                               std::size_t first) const {
  const Vector values = own_values(point);
  Vector sizes;
  std::vector<std::span<double>> derivatives;
  for (const std::size_t place : places_) {
    sizes.push_back(scale_of(point[place], ranges[place]));
    derivatives.push_back(std::span(result.jacobian[place]).subspan(first, data_.size()));
  }
  const std::span<double> own = std::span(result.residuals).subspan(first, data_.size());
  const Outcome outcome = residuals(values, sizes, trial, own, derivatives);
  if (outcome != Outcome::refused) return outcome == Outcome::finished;
  return residuals(values, {}, trial, own, {}) == Outcome::finished &&
         take_differences(values, sizes, ranges, trial, own, derivatives);
}

std::vector<FitResult::Curve> ExperimentModel::curves(const Vector& point, Trial& trial) const {
  const std::vector<double>& measured_times = run_.output_grid.listed;
  std::vector<double> times = measured_times;
  for (std::size_t k = 0; k < curve_points; ++k) {
    times.push_back(std::lerp(run_.start, run_.stop, static_cast<double>(k) / (curve_points - 1)));
  }
  std::ranges::sort(times);
  times.erase(std::ranges::unique(times).begin(), times.end());

  const FlatModel& flat = analysis_.model;
  std::vector<FitResult::Curve> result;
  for (const VarId id : columns_) {
    const NameId name = flat.variables[id].name;
    result.push_back(
        {.experiment = experiment_->name, .variable = flat.names.text(name), .unit = flat.names.unit(name)});
  }
  std::size_t next = 0;
  run(own_values(point), {}, times, trial, [&](double time, std::span<const double> columns, std::span<const double>) {
    for (std::size_t k = 0; k < columns.size(); ++k) {
      result[k].model_times.push_back(time);
      result[k].model_values.push_back(columns[k]);
    }
    for (; next < data_.size() && measured_times[data_[next].row] <= time; ++next) {
      FitResult::Curve& curve = result[data_[next].column];
      curve.times.push_back(time);
      curve.measured.push_back(data_[next].value);
      curve.fitted.push_back(columns[data_[next].column]);
      curve.weights.push_back(data_[next].weight);
    }
  });
  std::erase_if(result, [](const FitResult::Curve& curve) { return curve.times.empty(); });
  return result;
}

}  // namespace couplet::fitting
