#include "runtime/simulate/floor_estimator.h"

#include <algorithm>
#include <cmath>

#include "runtime/core/rounding.h"

namespace couplet::runtime {

ColumnFloors FloorEstimator::floors_in(RunData& data, Dynamics& dynamics) const {
  const Model& model = on_.model;
  Perturbation perturbation(model, data, dynamics);
  perturbation.linearize(schedule_);
  const auto carried = [&](std::span<const double> sizes, std::span<const double> rounding = {}) {
    return perturbation.errors_in(columns_, sizes, rounding);
  };
  const std::vector<double> rounding = rounding_of_rows(model.program, schedule_, data.values);
  double magnitude = 0;
  for (const Row row : schedule_.rows()) {
    const Slot target = model.program.target(row);
    if (model.nominals[target] > 0) magnitude = std::max(magnitude, std::abs(data.values[target]));
  }
  for (Slot k = 0; k < model.unknown_count; ++k)
    magnitude = std::max({magnitude, data.ranges[k], std::abs(data.values[k])});
  const Scales& scales = on_.weights.scales();
  std::vector<double> last_digits = scales.peaks();
  for (double& size : last_digits) size *= epsilon / 2;
  return {.digits = carried(last_digits, rounding),
          .noise = carried(on_.weights.peak_noise()),
          .family = model.families.empty() ? std::vector<double>(columns_.size()) : carried(scales.family_ranges()),
          .terms = carried(data.ranges),
          .magnitude = magnitude};
}

// It works on a copy, since new factors in the run's own solvers would change the last digits of all that follows.
ColumnFloors FloorEstimator::floors_at(const std::vector<double>& point) const {
  RunData copy = on_.data;
  copy.values = point;
  Dynamics dynamics(on_.model, copy, tolerance_);
  return floors_in(copy, dynamics);
}

ColumnFloors FloorEstimator::estimate(const std::vector<double>& noisiest_point) const {
  if (on_.model.constraints.empty()) return floors_in(on_.data, on_.dynamics);
  // The equations cannot be linearized right at a branch point.
  const bool is_at_branch_point = on_.dynamics.implicit_part().is_suspended();
  ColumnFloors floors = floors_at(is_at_branch_point ? noisiest_point : on_.data.values);
  if (noisiest_point.empty()) return floors;
  const std::vector<double> digits = is_at_branch_point ? floors.digits : floors_at(noisiest_point).digits;
  std::ranges::transform(floors.noise, digits, floors.noise.begin(), std::ranges::max);
  return floors;
}

}  // namespace couplet::runtime
