#include "runtime/integrate/first_step.h"

#include <algorithm>
#include <cmath>

namespace couplet::runtime {

double prepare_first_step(const Model& model, RunData& data, Dynamics& dynamics, const ErrorWeights& weights,
                          double shortest, double longest) {
  std::vector<double>& values = data.values;
  const std::uint32_t count = model.unknown_count;
  dynamics.update_rates();
  std::fill_n(&values[model.rate_slot(model.state_count)], model.algebraic_count, 0.0);
  std::vector<double> weight(count);
  weights.compute(values.data(), weight.data());
  std::vector<double> start(values.begin(), values.begin() + model.first_held());
  const auto norm = [&](auto element) {
    double sum = 0;
    for (Slot k = 0; k < count; ++k) sum += std::pow(element(k) * weight[k], 2);
    return std::sqrt(sum / count);
  };

  const double speed = norm([&](Slot k) { return start[count + k]; });
  const double trial = std::max(4 * shortest, std::min(100 / speed, 0.01 * longest));
  for (Slot k = 0; k < count; ++k) values[k] += trial * start[count + k];
  values[model.time_slot()] += trial;
  double step = trial / 200;
  if (trial > 0 && dynamics.implicit_part().refine()) {
    dynamics.update_rates();
    const double curvature = norm([&](Slot k) { return (values[count + k] - start[count + k]) / trial; });
    if (std::isfinite(curvature)) step = std::min(longest, 0.7 / std::sqrt(curvature));
    for (Slot k = model.state_count; k < model.state_count + model.algebraic_count; ++k) {
      start[count + k] = (values[k] - start[k]) / trial;
    }
  }
  std::ranges::copy(start, values.begin());
  return std::max(step, shortest);
}

bool leave_singular_point(const Model& model, RunData& data, Dynamics& dynamics, const ErrorWeights& weights,
                          double length) {
  Newton& newton = dynamics.implicit_part();
  if (newton.unknowns().empty()) return false;
  std::vector<double>& values = data.values;
  newton.refine();
  dynamics.update_rates();
  const std::vector<double> start(values.begin(), values.begin() + model.time_slot());
  std::vector<double> weight(model.unknown_count);
  weights.compute(values.data(), weight.data());
  for (Slot slot = 0; slot < model.unknown_count; ++slot) {
    if (!dynamics.is_state(slot)) continue;
    const double change = length * start[model.rate_slot(slot)];
    if (!(std::abs(change) * weight[slot] < 100)) return false;
    values[slot] += change;
  }
  values[model.time_slot()] += length;
  return newton.search() && newton.unique() &&
         std::ranges::all_of(newton.unknowns(), [&](const Newton::Unknown& unknown) {
           const double before = start[unknown.slot];
           return std::abs(values[unknown.slot] - before) < 0.01 * (std::abs(before) + unknown.nominal);
         });
}

}  // namespace couplet::runtime
