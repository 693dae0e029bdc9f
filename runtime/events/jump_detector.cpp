#include "runtime/events/jump_detector.h"

#include <cmath>

namespace couplet::runtime {

void JumpDetector::before_event() {
  schedule_.evaluate(data_.values.data());
  before_.clear();
  for (const Slot slot : model_.differentiated) before_.push_back(data_.values[slot]);
}

void JumpDetector::after_event() {
  constexpr double tolerances_of_a_jump = 100;
  if (has_warned_ || before_.empty()) return;
  schedule_.evaluate(data_.values.data());
  std::vector<Slot> jumped;
  for (std::size_t k = 0; k < before_.size(); ++k) {
    const Slot slot = model_.differentiated[k];
    const double tolerance = tolerance_.relative * std::abs(before_[k]) + tolerance_.absolute;
    if (std::abs(data_.values[slot] - before_[k]) > tolerances_of_a_jump * tolerance) jumped.push_back(slot);
  }
  has_warned_ = !jumped.empty();
  if (has_warned_) listener_.warning(diagnostic_about(RunDiagnostic::Kind::jump, model_, data_.values, jumped));
}

}  // namespace couplet::runtime
