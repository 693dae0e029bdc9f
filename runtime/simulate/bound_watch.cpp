#include "runtime/simulate/bound_watch.h"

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

BoundWatch::BoundWatch(const Model& model, RunData& data, Dynamics& dynamics, Integrator& integrator,
                       const RunSettings& settings, const Listener& listener)
    : model_(model),
      data_(data),
      listener_(listener),
      margin_{error_growth * settings.rtol, noise_share * settings.atol},
      variables_(model, data, dynamics, integrator, variables_of(model)),
      spacing_((settings.stop - settings.start) /
               std::min(samples_per_run, comparisons_per_run / static_cast<double>(model.bounds.size()))) {
  // Connected variables share a slot, and mostly their bounds too.
  const auto key = [](const Watch& watch) {
    const auto& [variable, limit, is_upper] = watch.bound;
    return std::tuple{variable.slot, variable.negated, limit, is_upper};
  };
  for (const Bound& bound : model.bounds) watches_.push_back({bound});
  std::ranges::sort(watches_, {}, key);
  watches_.erase(std::ranges::unique(watches_, {}, key).begin(), watches_.end());
}

bool BoundWatch::is_outside(const Watch& watch) const {
  const auto& [variable, limit, is_upper] = watch.bound;
  const double excess = ((variable.negated ? -1 : 1) * data_.values[variable.slot]) - data_.values[limit];
  const double scale = watch.highest - watch.lowest + (noise_share * std::abs(data_.values[limit]));
  return (is_upper ? excess : -excess) > (margin_.relative * scale) + margin_.absolute;
}

bool BoundWatch::finds_any_outside() {
  data_.evaluate(variables_.schedule());
  bool any = false;
  for (Watch& watch : watches_) {
    const double value = data_.values[watch.bound.variable.slot];
    watch.lowest = std::min(watch.lowest, value);
    watch.highest = std::max(watch.highest, value);
    any |= is_outside(watch);
  }
  return any;
}

void BoundWatch::warn() {
  std::erase_if(watches_, [&](const Watch& watch) {
    if (!is_outside(watch)) return false;
    if (++warnings_ <= most_warnings) {
      listener_.warning(diagnostic_about(RunDiagnostic::Kind::out_of_bounds, model_, data_.values,
                                         {watch.bound.variable.slot, watch.bound.limit}));
    }
    return true;
  });
  if (warnings_ >= most_warnings) watches_.clear();
}

void BoundWatch::check_present() {
  if (finds_any_outside()) warn();
}

void BoundWatch::check_stretch(double from, double to) {
  for (double time = from; time < to && !watches_.empty();) {
    time = time + spacing_ > time ? std::min(time + spacing_, to) : to;
    // Interpolation is cheap but rough. The implicit part is solved only to confirm a finding.
    variables_.interpolate(time);
    if (finds_any_outside() && variables_.sample(time)) warn();
  }
}

}  // namespace couplet::runtime
