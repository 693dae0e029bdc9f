#include "runtime/integrate/integrator.h"

#include <algorithm>

#include "runtime/core/instant.h"
#include "runtime/integrate/first_step.h"

namespace couplet::runtime {
namespace {

/// IDA needs about this many steps to reach its order and step size.
constexpr int short_stretch = 40;
constexpr int most_explicit_steps = 12;

}  // namespace

bool Integrator::expects_short_stretch() {
  if (method_ == &runge_kutta_) {
    abstentions_ = 0;
    return true;
  }
  if (began_explicitly_) abstentions_left_ = abstentions_ = std::min(2 * abstentions_ + 1, 1000);
  if (abstentions_left_ == 0) return stretch_steps_ <= short_stretch;
  --abstentions_left_;
  return false;
}

void Integrator::start_bdf(double longest) {
  bdf_->restart(prepare_first_step(on_.model, on_.data, on_.dynamics, on_.weights, 4 * instant(now(), 0), longest));
  method_ = bdf_.get();
  stretch_steps_ = 0;
}

void Integrator::restart(double horizon, double span) {
  began_explicitly_ = expects_short_stretch();
  // The odd fraction avoids a step in time with a round period.
  const double longest = std::max(last_step(), 0.737e-4 * span);
  if (began_explicitly_) {
    const double wish = method_ == &runge_kutta_ ? runge_kutta_.next_step() : longest;
    on_.dynamics.update_rates();
    std::fill_n(&on_.data.values[on_.model.rate_slot(on_.model.state_count)], on_.model.algebraic_count, 0.0);
    runge_kutta_.restart(std::max(std::min(wish, horizon), 4 * instant(now(), 0)));
    method_ = &runge_kutta_;
    stretch_steps_ = 0;
  } else {
    start_bdf(std::min(longest, 1e-3 * horizon));
  }
}

void Integrator::hand_over() {
  interpolate(time());
  on_.dynamics.implicit_part().refine();
  start_bdf(std::max(last_step(), runge_kutta_.next_step()));
}

bool Integrator::step(double limit) {
  if (method_ == &runge_kutta_) {
    if (++stretch_steps_ <= most_explicit_steps && runge_kutta_.step(limit)) return true;
    hand_over();
  }
  stretch_steps_ = std::min(stretch_steps_, short_stretch) + 1;
  return bdf_->step(limit);
}

void Integrator::refactor() {
  if (method_ == bdf_.get()) bdf_->factor();
}

std::span<const double> Integrator::local_errors() {
  return method_ == bdf_.get() ? bdf_->local_errors() : std::span<const double>();
}

RunDiagnostic Integrator::diagnose() {
  if (method_ != bdf_.get()) hand_over();
  return bdf_->diagnose();
}

}  // namespace couplet::runtime
