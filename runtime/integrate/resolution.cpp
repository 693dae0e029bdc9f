#include "runtime/integrate/resolution.h"

#include <cmath>

namespace couplet::runtime {
namespace {

// Both are fractions of a state's nominal. Above the second, a coarse curve is what a loose tolerance has asked for.
constexpr double rounding_noise = 1e-13;
constexpr double ordinary_size = 1e-4;
constexpr double enough_tolerances = 100;

}  // namespace

void Resolution::observe(const std::vector<double>& values) {
  if (!is_in_doubt_) return;
  reciprocal_errors_.resize(model_.unknown_count);
  weights_.compute(values.data(), reciprocal_errors_.data());
  for (Slot slot = 0; slot < model_.unknown_count && is_in_doubt_; ++slot) {
    if (!dynamics_.is_state(slot)) continue;
    const double size = std::abs(values[slot]) / model_.nominals[slot];
    is_in_doubt_ = size < ordinary_size && std::abs(values[slot]) * reciprocal_errors_[slot] < enough_tolerances;
    if (size * model_.nominals[largest_.slot] > largest_.value) largest_ = {slot, std::abs(values[slot])};
  }
}

std::optional<RunDiagnostic> Resolution::verdict() const {
  if (!is_in_doubt_ || largest_.value < rounding_noise * model_.nominals[largest_.slot]) return std::nullopt;
  return RunDiagnostic{RunDiagnostic::Kind::below_tolerance, 0, {largest_}, {}};
}

}  // namespace couplet::runtime
