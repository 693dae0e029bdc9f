#include "runtime/simulate/state_box.h"

#include <algorithm>
#include <cmath>

#include "runtime/methods/polynomial_step.h"

namespace couplet::runtime {
namespace {

/// Where it stops hardly matters, so a hundredth of a step is near enough.
constexpr int bisections = 7;

}  // namespace

void StateBox::add(Slot unknown, double low, double high) {
  unknowns_.push_back(unknown);
  lows_.push_back(low);
  highs_.push_back(high);
  samples_.emplace_back();
}

bool StateBox::stays_inside(Integrator& integrator, const RunData& data, double from, double to) {
  constexpr std::size_t last = std::tuple_size_v<SampledRange::Samples> - 1;
  for (std::size_t sample = last + 1; sample-- > 0;) {
    integrator.interpolate(std::lerp(from, to, static_cast<double>(sample) / last), &unknowns_);
    for (std::size_t k = 0; k < unknowns_.size(); ++k) {
      const double value = samples_[k][sample] = data.values[unknowns_[k]];
      if (value < lows_[k] || value > highs_[k]) return false;
    }
  }
  for (std::size_t k = 0; k < unknowns_.size(); ++k) {
    const SampledRange range = SampledRange::through(samples_[k]);
    if (range.low < lows_[k] || range.high > highs_[k]) return false;
  }
  return true;
}

double StateBox::inside_until(Integrator& integrator, const RunData& data, double from, double to) {
  // A polynomial of high degree could leave the box between the samples, so its exit is computed.
  const PolynomialStep* step = integrator.method().polynomials();
  for (std::size_t k = 0; step != nullptr && k < unknowns_.size() && unknowns_[k] < state_count_ && from < to; ++k) {
    to = std::min(to, step->first_exit(unknowns_[k], from, to, {lows_[k], highs_[k]}));
  }
  if (!(from < to) || stays_inside(integrator, data, from, to)) return to;
  for (int bisection = 0; bisection < bisections; ++bisection) {
    const double middle = (from + to) / 2;
    (stays_inside(integrator, data, from, middle) ? from : to) = middle;
  }
  return from;
}

}  // namespace couplet::runtime
