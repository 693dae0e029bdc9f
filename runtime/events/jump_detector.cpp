#include "runtime/events/jump_detector.h"

#include <algorithm>
#include <cmath>

#include "runtime/core/rounding.h"
#include "runtime/core/sweeps.h"

namespace couplet::runtime {

void JumpDetector::before_event() {
  data_.evaluate(schedule_);
  before_.clear();
  for (const Slot slot : model_.differentiated) before_.push_back(data_.values[slot]);
}

/// For each slot, a bound on the change that is no jump: what the delay of the event and rounding explain. It is
/// infinite for a slot that reads the implicit part.
std::vector<double> JumpDetector::continuous_bounds() {
  const std::vector<double>& values = data_.values;
  dynamics_.update_rates();
  data_.differentiate(schedule_);
  std::vector<double> bounds(values.size());
  for (Slot slot = 0; slot < model_.time_slot(); ++slot) bounds[slot] = dynamics_.is_implicit(slot) ? infinity : 0;
  for (Slot slot = 0; slot < model_.state_count; ++slot) {
    bounds[slot] = data_.event_delay * std::abs(values[model_.rate_slot(slot)]) + epsilon * std::abs(values[slot]);
  }
  bounds[model_.time_slot()] = data_.event_delay;
  propagate_rounding_bounds(model_.program, schedule_, values, data_.partials.data(), bounds.data());
  return bounds;
}

void JumpDetector::after_event() {
  constexpr double tolerances_of_a_jump = 100;  // less may be the error of the integration
  if (has_warned_ || before_.empty()) return;
  data_.evaluate(schedule_);
  std::vector<Slot> jumped;
  std::vector<double> bounds;
  // `ShortSteps` move the states within their tolerance.
  const bool is_exact = !dynamics_.has_short_steps();
  for (std::size_t k = 0; k < before_.size(); ++k) {
    const Slot slot = model_.differentiated[k];
    const double jump = std::abs(data_.values[slot] - before_[k]) / tolerances_of_a_jump;
    sizes_[k] = std::max({sizes_[k], std::abs(before_[k]), std::abs(data_.values[slot])});
    bool is_jump = jump > tolerance_.relative * std::abs(before_[k]) + tolerance_.absolute;
    // A small signal is measured by its own size, as it leaves 0.
    if (!is_jump && is_exact && jump > tolerance_.relative * sizes_[k] &&
        std::abs(data_.values[slot]) > 2 * std::abs(before_[k])) {
      if (bounds.empty()) bounds = continuous_bounds();
      is_jump = jump > bounds[slot];
    }
    if (is_jump) jumped.push_back(slot);
  }
  has_warned_ = !jumped.empty();
  if (has_warned_) listener_.warning(diagnostic_about(RunDiagnostic::Kind::jump, model_, data_.values, jumped));
}

}  // namespace couplet::runtime
