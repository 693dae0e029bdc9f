#include "runtime/simulate/bound_monitor.h"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace couplet::runtime {
namespace {

/// The error that a run gathers may be this many times its relative tolerance, of the variable's range.
constexpr double error_growth = 20;
/// The share of the tolerance that covers the noise in a variable which stays on its limit.
constexpr double noise_share = 1e-3;
/// Long steps are sampled inside too: this often in a run, but less often if that would take more comparisons.
constexpr double samples_per_run = 500;
constexpr double comparisons_per_run = 1e5;

std::vector<Slot> variables_of(const Model& model) {
  std::vector<Slot> slots(model.bounds.size());
  std::ranges::transform(model.bounds, slots.begin(), [](const Bound& bound) { return bound.variable.slot; });
  return slots;
}

}  // namespace

BoundMonitor::BoundMonitor(const Model& model, RunData& data, Dynamics& dynamics, Integrator& integrator,
                           const RunSettings& settings, const Listener& listener)
    : model_(model),
      data_(data),
      listener_(listener),
      margin_{error_growth * settings.rtol, noise_share * settings.atol},
      variables_(model, data, dynamics, integrator, variables_of(model)),
      spacing_((settings.stop - settings.start) /
               std::min(samples_per_run, comparisons_per_run / static_cast<double>(model.bounds.size()))) {
  // Connected variables share a slot, and mostly their bounds too.
  const auto key = [](const Tracked& tracked) {
    const auto& [variable, limit, is_upper] = tracked.bound;
    return std::tuple{variable.slot, variable.negated, limit, is_upper};
  };
  for (const Bound& bound : model.bounds) tracked_.push_back({bound});
  std::ranges::sort(tracked_, {}, key);
  tracked_.erase(std::ranges::unique(tracked_, {}, key).begin(), tracked_.end());
}

bool BoundMonitor::is_outside(const Tracked& tracked) const {
  const auto& [variable, limit, is_upper] = tracked.bound;
  const double excess = variable.value_in(data_.values.data()) - data_.values[limit];
  const double scale = tracked.highest - tracked.lowest + (noise_share * std::abs(data_.values[limit]));
  return (is_upper ? excess : -excess) > (margin_.relative * scale) + margin_.absolute;
}

bool BoundMonitor::finds_any_outside() {
  data_.evaluate(variables_.schedule());
  bool any = false;
  for (Tracked& tracked : tracked_) {
    const double value = data_.values[tracked.bound.variable.slot];
    tracked.lowest = std::min(tracked.lowest, value);
    tracked.highest = std::max(tracked.highest, value);
    any |= is_outside(tracked);
  }
  return any;
}

void BoundMonitor::warn() {
  std::erase_if(tracked_, [&](const Tracked& tracked) {
    if (!is_outside(tracked)) return false;
    if (++warnings_ <= most_warnings) {
      listener_.warning(diagnostic_about(RunDiagnostic::Kind::out_of_bounds, model_, data_.values,
                                         {tracked.bound.variable.slot, tracked.bound.limit}));
    }
    return true;
  });
  if (warnings_ >= most_warnings) tracked_.clear();
}

void BoundMonitor::check_present() {
  if (finds_any_outside()) warn();
}

void BoundMonitor::check_interval(double from, double to) {
  for (double time = from; time < to && !tracked_.empty();) {
    time = time + spacing_ > time ? std::min(time + spacing_, to) : to;
    // Interpolation is cheap but rough. The implicit part is solved only to confirm a finding.
    variables_.interpolate(time);
    if (finds_any_outside() && variables_.sample(time)) warn();
  }
}

}  // namespace couplet::runtime
