#include "tools/report/fit_page.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "compiler/support/counted.h"

namespace couplet::report {
namespace {

constexpr std::size_t most_fitted_curves = 48;
constexpr std::size_t most_measured_points = 4000;

/// Of each run of `stride` places, the one with the largest residual, so that no outlier is lost.
std::vector<std::size_t> shown_places(const FitResult::Curve& curve, std::size_t stride) {
  const auto miss = [&](std::size_t k) { return std::abs(curve.measured[k] - curve.fitted[k]); };
  std::vector<std::size_t> places;
  for (std::size_t k = 0; k < curve.times.size(); ++k) {
    if (k % stride == 0) places.push_back(k);
    if (miss(k) > miss(places.back())) places.back() = k;
  }
  return places;
}

std::size_t stride_for(std::size_t count) { return 1 + (count - 1) / most_measured_points; }

void write_curve(runtime::JsonWriter& json, const FitResult::Curve& curve) {
  json.begin_object()
      .member("experiment", curve.experiment)
      .member("variable", curve.variable)
      .member("unit", curve.unit);
  json.key("points").list(shown_places(curve, stride_for(curve.times.size())),
                          [&](std::size_t k) { json.tuple(curve.times[k], curve.measured[k], curve.fitted[k]); });
  json.key("model").begin_list();
  for (std::size_t k = 0; k < curve.model_times.size(); k += stride_for(curve.model_times.size())) {
    json.tuple(curve.model_times[k], curve.model_values[k]);
  }
  json.end().end();
}

}  // namespace

std::string fit_page(const FlatModel& model, const FitResult& result, std::vector<std::string> notes) {
  std::size_t count = 0;
  for (const FitResult::Curve& curve : result.curves) count += curve.times.size();
  Remarks remarks{
      {counted(result.parameters.size(), "parameter"), counted(count, "measured value"),
       fmt::format("sum of squares {:.6g}", result.sum_of_squares), counted(result.start_sums.size(), "start")},
      std::move(notes)};
  const std::span curves = std::span(result.curves).first(std::min(result.curves.size(), most_fitted_curves));
  const auto is_thinned = [](const FitResult::Curve& curve) { return stride_for(curve.times.size()) > 1; };
  if (curves.size() < result.curves.size() || std::ranges::any_of(curves, is_thinned)) {
    remarks.notes.push_back(
        fmt::format("This page shows at most {} measurements, and of each the {} worst residuals of "
                    "as many stretches. A .csv result holds all.",
                    most_fitted_curves, most_measured_points));
  }
  return page_text(model, remarks, Content::fit, [&](runtime::JsonWriter& json) {
    json.begin_object().key("parameters").list(result.parameters, [&](const FitResult::Estimate& estimate) {
      const char* remark = estimate.bound != FitResult::Bound::none ? "on its bound"
                           : std::isinf(estimate.standard_error)    ? "not determined"
                                                                    : "too few data";
      json.tuple(estimate.name, estimate.value, estimate.standard_error, remark, estimate.start, estimate.unit);
    });
    json.member("correlation", result.correlation);
    json.key("curves").list(curves, [&](const FitResult::Curve& curve) { write_curve(json, curve); });
    json.end();
  });
}

}  // namespace couplet::report
