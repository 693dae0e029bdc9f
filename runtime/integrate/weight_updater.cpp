#include "runtime/integrate/weight_updater.h"

#include <algorithm>

namespace couplet::runtime {
namespace {

/// Restarts that follow each other closely share one refresh of the weights, and put off that of their floors.
constexpr std::uint64_t steps_between_full_refreshes = 16;
constexpr std::uint64_t steps_between_floors = 64;
/// If the method needs only rough weights, these intervals grow with the length of the run, up to the widest spacing.
constexpr std::uint64_t steps_per_spacing = 128;
constexpr std::uint64_t widest_spacing = 256;
/// The noise changes slowly and costs several steps to measure. Rejected steps may be a sign that it has grown.
constexpr std::uint64_t most_steps_between_noise = 256;
constexpr std::uint64_t suspicious_failures = 4;
/// A state's noise grows with the step. It is first measured for this share of the longest first step, and again
/// whenever a step is `noise_growth` times as long as at any measurement before.
constexpr double first_noise_share = 1e-2;
constexpr double noise_growth = 256;

}  // namespace

std::uint64_t WeightUpdater::spaced(std::uint64_t steps) const {
  if (!integrator_.method().needs_only_rough_weights()) return steps;
  return steps * std::clamp<std::uint64_t>(on_.statistics.steps / steps_per_spacing, 1, widest_spacing);
}

void WeightUpdater::measure_floors() {
  // At a singular Jacobian, IDA's own factors would magnify the errors without bound.
  if (on_.dynamics.implicit_part().is_singular() && integrator_.is_implicit() && !integrator_.is_damped()) {
    integrator_.damp();
    next_noise_ = 0;
    return;
  }
  const auto response = [&](std::vector<double>& errors) {
    integrator_.respond(errors, integrator_.last_step(), true);
  };
  const std::uint64_t steps = on_.statistics.steps;
  const std::uint64_t failures = on_.statistics.failed_steps;
  on_.weights.measure_carried_errors(response);
  last_floors_ = steps;
  const bool is_stale = steps >= next_noise_ || failures >= failures_at_noise_ + suspicious_failures ||
                        on_.weights.scales().has_decayed_since(amplitudes_at_noise_);
  if (!is_stale) return;
  on_.weights.measure_noise(response);
  longest_at_noise_ = std::max(longest_at_noise_, integrator_.last_step());
  next_noise_ = steps + std::min(steps / 2, most_steps_between_noise);
  amplitudes_at_noise_ = on_.weights.scales().amplitudes();
  failures_at_noise_ = failures;
}

void WeightUpdater::before_restart(double first_step) {
  ErrorWeights& weights = on_.weights;
  weights.scales().observe(on_.data.values.data());
  if (on_.statistics.steps < next_full_refresh_ || on_.dynamics.implicit_part().is_suspended()) return;
  integrator_.method().complete_point();
  weights.linearize();
  // The floors depend on the length of the steps, which no restart knows. So only the first one guesses them.
  if (on_.statistics.steps == 0) {
    const auto over = [&](double step) {
      return [&weights, step](std::vector<double>& errors) { weights.perturbation().integrate(errors, step); };
    };
    weights.measure_carried_errors(over(0));
    weights.measure_noise(over(first_noise_share * first_step));
  }
  weights.refresh();
  next_full_refresh_ = steps_from_now(steps_between_full_refreshes);
  next_refresh_ = std::min(next_full_refresh_, last_floors_ + spaced(steps_between_floors));
}

void WeightUpdater::after_restart() {
  if (integrator_.method().needs_only_rough_weights()) return;
  next_full_refresh_ = std::min(next_full_refresh_, steps_from_now(steps_between_full_refreshes));
  next_refresh_ = std::min(next_refresh_, next_full_refresh_);
}

bool WeightUpdater::is_due() {
  const bool has_grown = integrator_.last_step() > noise_growth * longest_at_noise_;
  if (has_grown) next_noise_ = 0;
  return has_grown || on_.statistics.steps >= next_refresh_;
}

void WeightUpdater::update() {
  on_.weights.linearize();
  measure_floors();
  next_refresh_ = steps_from_now(on_.weights.refresh_gradually(integrator_.local_errors()));
}

void WeightUpdater::remeasure_floors() {
  next_full_refresh_ = next_noise_ = 0;
  on_.weights.linearize();
  measure_floors();
}

}  // namespace couplet::runtime
