#include "runtime/integrate/damped_corrector.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace couplet::runtime {
namespace {

/// IDA's iteration gets its next try after so many regular steps.
constexpr int least_patience = 16;
constexpr int most_patience = 1024;
/// An algebraic unknown that ends this fraction of its scale from both its last value and its prediction has jumped.
constexpr double jump = 0.05;
/// The iteration leaves this share of a state's tolerance.
constexpr double aim = 0.01;
/// IDA refuses a weight of 0.
constexpr double no_weight = 1e-150;

}  // namespace

void DampedCorrector::restart() {
  const std::span algebraics = std::span(on_.data.values).subspan(first_algebraic_, on_.model.algebraic_count);
  last_.assign(algebraics.begin(), algebraics.end());
  has_stepped_ = false;
  Newton& newton = on_.dynamics.implicit_part();
  was_loose_.assign(last_.size(), newton.is_singular());
  if (newton.is_singular()) steps_left_ = std::max(steps_left_, least_patience);
}

void DampedCorrector::engage() {
  if (is_engaged() || on_.model.constraints.empty()) return;
  steps_left_ = patience_ = std::clamp(2 * patience_, least_patience, most_patience);
  was_loose_.assign(last_.size(), false);
}

bool DampedCorrector::solve(std::span<const double> unknowns, std::span<const double> rates, double rate_factor,
                            std::span<double> weights, std::span<double> correction) {
  const Model& model = on_.model;
  std::vector<double>& values = on_.data.values;
  std::ranges::copy(unknowns, values.begin());
  std::ranges::copy(rates, values.begin() + model.rate_slot(0));
  std::ranges::copy(last_, values.begin() + first_algebraic_);
  Newton& newton = on_.dynamics.whole_step();
  rate_factor_ = rate_factor;
  newton.begin_step(1 / rate_factor, weights, aim);
  ++on_.statistics.jacobian_evaluations;
  const bool is_solved = newton.refine();
  obstacle_ = is_solved ? no_slot : newton.singular_slot();
  if (!is_solved) return false;
  is_singular_ = newton.is_singular();
  const std::vector<bool> is_loose = newton.loose_unknowns();
  is_loose_.assign(is_loose.begin() + first_algebraic_, is_loose.begin() + first_algebraic_ + model.algebraic_count);
  for (Slot k = 0; k < model.unknown_count; ++k) {
    correction[k] =
        on_.dynamics.is_state(k) ? (values[model.rate_slot(k)] - rates[k]) / rate_factor : values[k] - unknowns[k];
  }
  for (std::size_t k = 0; k < last_.size(); ++k) {
    const Slot slot = first_algebraic_ + k;
    const double scale = std::max({on_.data.ranges[slot], std::abs(last_[k]), model.nominals[slot]});
    const double change = std::min(std::abs(correction[slot]), std::abs(values[slot] - last_[k]));
    if (change > jump * scale && !was_loose_[k] && !is_loose_[k]) obstacle_ = slot;
  }
  if (obstacle_ != no_slot) return false;
  std::ranges::fill(weights.subspan(first_algebraic_, last_.size()), no_weight);
  solution_.assign(&values[first_algebraic_], &values[first_algebraic_ + model.algebraic_count]);
  return true;
}

void DampedCorrector::accept(std::span<const double> algebraics, bool is_own) {
  has_stepped_ = is_own;
  std::swap(earlier_, last_);
  // IDA's sum of a prediction and a correction has lost the digits of what is small.
  if (is_own) algebraics = solution_;
  last_.assign(algebraics.begin(), algebraics.end());
  if (!is_own) return;
  std::swap(was_loose_, is_loose_);
  steps_left_ = is_singular_ ? std::max(steps_left_, least_patience) : steps_left_ - 1;
}

void DampedCorrector::interpolate(double fraction, double* unknowns) const {
  if (!has_stepped_) return;
  for (std::size_t k = 0; k < last_.size(); ++k) {
    unknowns[first_algebraic_ + k] = std::lerp(earlier_[k], last_[k], std::clamp(fraction, 0.0, 1.0));
  }
}

bool DampedCorrector::respond(std::vector<double>& errors, double step) {
  Newton& newton = on_.dynamics.whole_step();
  if (!has_stepped_ || !newton.has_factors()) return false;
  newton.solve(errors.data());
  for (Slot k = 0; k < errors.size(); ++k) {
    if (on_.dynamics.is_state(k)) errors[k] *= std::max(1 / rate_factor_, step);
  }
  return true;
}

}  // namespace couplet::runtime
