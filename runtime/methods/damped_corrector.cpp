#include "runtime/methods/damped_corrector.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace couplet::runtime {
namespace {

/// IDA's iteration gets its next try after this many regular steps.
constexpr int least_patience = 16;
constexpr int most_patience = 1024;
/// An algebraic unknown that ends this fraction of its scale from both its last value and its prediction has jumped.
constexpr double jump = 0.05;
/// The iteration leaves this share of a state's tolerance.
constexpr double aim = 0.01;
/// A state's tolerance is at least this many noise radii, since IDA lengthens its steps only if the errors are well
/// below it.
constexpr double above_noise = 8;
/// IDA refuses a weight of 0.
constexpr double no_weight = 1e-150;

}  // namespace

void DampedCorrector::restart() {
  if (on_.model.constraints.empty()) return;
  accept(on_.data.offset, std::span(on_.data.values).first(on_.model.unknown_count), false);
  if (on_.dynamics.implicit_part().is_singular()) steps_left_ = std::max(steps_left_, least_patience);
}

void DampedCorrector::engage() {
  if (is_engaged() || on_.model.constraints.empty()) return;
  steps_left_ = patience_ = std::clamp(2 * patience_, least_patience, most_patience);
}

std::vector<bool> DampedCorrector::undetermined_at(std::span<const double> point, double time) {
  std::vector<bool> is_open(on_.model.time_slot());
  std::ranges::copy(point, on_.data.values.begin());
  const double now = on_.data.offset;
  on_.data.set_time(on_.model, time);
  Newton& newton = on_.dynamics.implicit_part();
  newton.expect_singular();
  const auto continuum = newton.refine_alone() && newton.is_singular() ? newton.continuum() : std::nullopt;
  for (std::size_t k = 0; continuum && k < continuum->changes.size(); ++k) {
    is_open[newton.unknowns()[k].slot] = continuum->changes[k] != 0;
  }
  on_.data.set_time(on_.model, now);
  return is_open;
}

bool DampedCorrector::solve(std::span<const double> unknowns, std::span<const double> rates, double rate_factor,
                            std::span<double> weights, std::span<double> correction) {
  const Model& model = on_.model;
  std::vector<double>& values = on_.data.values;
  std::ranges::copy(unknowns, values.begin());
  std::ranges::copy(rates, values.begin() + model.rate_slot(0));
  std::copy(last_.begin() + first_algebraic_, last_.begin() + end_of_algebraics_, values.begin() + first_algebraic_);
  on_.weights.stop_at_last_digits(weights);
  Newton& newton = on_.dynamics.whole_step();
  rate_factor_ = rate_factor;
  newton.begin_step(1 / rate_factor, weights, aim);
  ++on_.statistics.jacobian_evaluations;
  const bool is_solved = newton.refine();
  obstacle_ = is_solved ? no_slot : newton.singular_slot();
  if (!is_solved) return false;
  solution_.assign(values.begin(), values.begin() + model.time_slot());
  for (Slot k = 0; k < model.unknown_count; ++k) {
    correction[k] =
        on_.dynamics.is_state(k) ? (values[model.rate_slot(k)] - rates[k]) / rate_factor : values[k] - unknowns[k];
  }
  // A constraint on the states passes its noise to them, however short the step.
  const std::vector<double> noise_radius = newton.noise_radius();
  for (Slot k = 0; k < model.unknown_count; ++k) {
    if (on_.dynamics.is_state(k)) weights[k] = std::min(weights[k], rate_factor / (above_noise * noise_radius[k]));
  }
  std::vector<bool> is_open;
  for (Slot slot = first_algebraic_; slot < end_of_algebraics_; ++slot) {
    const double scale = std::max({on_.data.ranges[slot], std::abs(last_[slot]), model.nominals[slot]});
    const double change = std::min(std::abs(correction[slot]), std::abs(solution_[slot] - last_[slot]));
    if (change <= jump * scale + noise_radius[slot]) continue;
    if (was_open_.empty()) was_open_ = undetermined_at(last_, last_time_);
    if (was_open_[slot]) continue;
    if (is_open.empty()) is_open = undetermined_at(solution_, on_.data.offset);
    if (is_open[slot]) continue;
    obstacle_ = slot;
    return false;
  }
  std::ranges::fill(weights.subspan(first_algebraic_, model.algebraic_count), no_weight);
  return true;
}

void DampedCorrector::accept(double time, std::span<const double> unknowns, bool is_own) {
  has_stepped_ = is_own;
  last_time_ = time;
  was_open_.clear();
  is_linearized_ = false;
  std::swap(earlier_, last_);
  // IDA's sum of a prediction and a correction has lost the digits of what is small.
  if (is_own) unknowns = std::span(solution_).first(on_.model.unknown_count);
  last_.assign(unknowns.begin(), unknowns.end());
  if (!is_own) return;
  const bool is_singular = on_.dynamics.whole_step().is_singular() || on_.dynamics.implicit_part().is_singular();
  steps_left_ = is_singular ? std::max(steps_left_, least_patience) : steps_left_ - 1;
}

void DampedCorrector::interpolate(double fraction, double* unknowns) const {
  if (!has_stepped_) return;
  for (Slot slot = first_algebraic_; slot < end_of_algebraics_; ++slot) {
    unknowns[slot] = std::lerp(earlier_[slot], last_[slot], std::clamp(fraction, 0.0, 1.0));
  }
}

bool DampedCorrector::respond(std::vector<double>& errors, double step, bool is_thorough) {
  Newton& newton = on_.dynamics.whole_step();
  if (!has_stepped_ || !newton.has_factors()) return false;
  if (is_thorough && !std::exchange(is_linearized_, true)) {
    const RunData point = on_.data;
    std::ranges::copy(solution_, on_.data.values.begin());
    on_.data.set_time(on_.model, last_time_);
    on_.data.evaluate(on_.dynamics.residuals().schedule());
    newton.factor_for_errors();
    on_.data.offset = point.offset;
    std::ranges::copy(point.values, on_.data.values.begin());
    std::ranges::copy(point.partials, on_.data.partials.begin());
  }
  newton.solve(errors.data());
  for (Slot k = 0; k < errors.size(); ++k) {
    if (on_.dynamics.is_state(k)) errors[k] *= std::max(1 / rate_factor_, step);
  }
  return true;
}

}  // namespace couplet::runtime
