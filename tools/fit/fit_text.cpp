#include "tools/fit/fit_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "compiler/support/counted.h"
#include "runtime/results/json_writer.h"
#include "runtime/results/result_text.h"

namespace couplet::fitting {
namespace {

constexpr int fit_format_version = 1;
constexpr std::size_t most_curves_in_summary = 20;

double rms_of(const FitResult::Curve& curve) {
  double sum = 0;
  for (std::size_t k = 0; k < curve.times.size(); ++k) sum += std::pow(curve.measured[k] - curve.fitted[k], 2);
  return std::sqrt(sum / static_cast<double>(curve.times.size()));
}

std::string error_text(const FitResult::Estimate& estimate) {
  if (estimate.bound != FitResult::Bound::none) return "on its bound";
  if (std::isinf(estimate.standard_error)) return "not determined";
  return std::isnan(estimate.standard_error) ? "too few data" : fmt::format("{:.3g}", estimate.standard_error);
}

}  // namespace

std::string fit_json(const std::string& model, const FitResult& result) {
  runtime::JsonWriter json;
  json.begin_object().member("version", fit_format_version).member("model", model);
  json.member("converged", result.converged).new_line().key("parameters").begin_object();
  for (const FitResult::Estimate& estimate : result.parameters) {
    json.new_line().key(estimate.name).begin_object().member("value", estimate.value);
    json.member("standard_error", estimate.standard_error)
        .member("start", estimate.start)
        .member("unit", estimate.unit);
    if (estimate.bound != FitResult::Bound::none)
      json.member("bound", estimate.bound == FitResult::Bound::low ? "low" : "high");
    json.end();
  }
  json.end().new_line().member("unidentifiable", result.unidentifiable);
  json.new_line().member("correlation", result.correlation);
  json.new_line()
      .member("sum_of_squares", result.sum_of_squares)
      .member("degrees_of_freedom", result.degrees_of_freedom);
  json.new_line().key("measurements").list(result.curves, [&](const FitResult::Curve& curve) {
    json.new_line().begin_object().member("experiment", curve.experiment).member("variable", curve.variable);
    json.member("count", curve.times.size()).member("rms_residual", rms_of(curve)).end();
  });
  json.new_line().member("iterations", result.iterations).member("runs", result.runs);
  json.member("failed_runs", result.failed_runs).member("starts", result.start_sums);
  return json.end().take() + "\n";
}

std::string residuals_csv(const FitResult& result) {
  std::string text = "experiment,variable,time,measured,fitted,residual,weight\n";
  for (const FitResult::Curve& curve : result.curves) {
    const std::string names = runtime::csv_field(curve.experiment) + "," + runtime::csv_field(curve.variable);
    for (std::size_t k = 0; k < curve.times.size(); ++k) {
      text += fmt::format("{},{},{},{},{},{}\n", names, curve.times[k], curve.measured[k], curve.fitted[k],
                          curve.measured[k] - curve.fitted[k], curve.weights[k]);
    }
  }
  return text;
}

std::string fit_summary(const std::string& model, const FitResult& result) {
  std::size_t count = 0;
  for (const FitResult::Curve& curve : result.curves) count += curve.times.size();
  std::string text =
      fmt::format("{}: {} fitted to {} in {}, from {}{}\n", model, counted(result.parameters.size(), "parameter"),
                  counted(count, "value"), counted(result.runs, "run"), counted(result.start_sums.size(), "start"),
                  result.failed_runs > 0 ? fmt::format("; {} failed", counted(result.failed_runs, "run")) : "");
  std::size_t width = 0;
  for (const FitResult::Estimate& estimate : result.parameters) width = std::max(width, estimate.name.size());
  text += fmt::format("  {:<{}}  {:>14}  {:>14}\n", "", width, "value", "standard error");
  for (const FitResult::Estimate& estimate : result.parameters) {
    text += fmt::format("  {:<{}}  {:>14.7g}  {:>14}{}{}\n", estimate.name, width, estimate.value, error_text(estimate),
                        estimate.unit.empty() ? "" : "  ", estimate.unit);
  }
  text += fmt::format("The sum of squares is {:.7g}. The root mean squares of the residuals:\n", result.sum_of_squares);
  const bool has_one_experiment = result.curves.front().experiment == result.curves.back().experiment;
  for (const FitResult::Curve& curve :
       std::span(result.curves).first(std::min(result.curves.size(), most_curves_in_summary))) {
    text += fmt::format("  {}{}: {:.3g}{}{}\n", curve.variable, has_one_experiment ? "" : " in " + curve.experiment,
                        rms_of(curve), curve.unit.empty() ? "" : " ", curve.unit);
  }
  return result.curves.size() > most_curves_in_summary ? text + "  ...\n" : text;
}

}  // namespace couplet::fitting
