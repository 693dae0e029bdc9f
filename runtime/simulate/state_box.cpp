#include "runtime/simulate/state_box.h"

#include <algorithm>
#include <cmath>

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
    const SampledRange course = SampledRange::through(samples_[k]);
    if (course.low < lows_[k] || course.high > highs_[k]) return false;
  }
  return true;
}

double StateBox::inside_until(Integrator& integrator, const RunData& data, double from, double to) {
  // A power series has too many terms for a few samples.
  const PowerSeries* series = integrator.series();
  for (std::size_t k = 0; series != nullptr && k < unknowns_.size() && unknowns_[k] < state_count_ && from < to; ++k) {
    const double start = series->start_time();
    const double exit =
        series->polynomial(unknowns_[k])
            .first_exit((from - start) / series->unit(), (to - start) / series->unit(), {lows_[k], highs_[k]});
    to = std::clamp(start + exit * series->unit(), from, to);
  }
  if (!(from < to) || stays_inside(integrator, data, from, to)) return to;
  for (int bisection = 0; bisection < bisections; ++bisection) {
    const double middle = (from + to) / 2;
    (stays_inside(integrator, data, from, middle) ? from : to) = middle;
  }
  return from;
}

}  // namespace couplet::runtime
