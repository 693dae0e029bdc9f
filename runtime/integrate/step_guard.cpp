#include "runtime/integrate/step_guard.h"

#include <algorithm>
#include <cmath>

#include "runtime/core/sweeps.h"

namespace couplet::runtime {
namespace {

/// The bound on a hidden feature is far above its true size, so it may come to this many tolerances.
constexpr double negligible = 4;
/// Eight steps ahead, a polynomial of order 5 is off by about a thousand tolerances.
constexpr double most_steps_ahead = 8;
/// Once the steps have closed in on a feature, to this fraction of the recent ones, all else is nearly constant over
/// one step. The error test then sees the feature if the bound on it is at most `most_unseen` times the change of a
/// residual over the step.
constexpr double closed_in = 1e-3;
constexpr double recent_decay = 0.95;
constexpr double most_unseen = 4;
/// At a pole no step is clear. This many halvings are enough for any feature that the time can resolve.
constexpr int most_halvings = 46;
/// Looking ahead pays from this many steps on. After it has failed, each clear step brings the next try so much nearer.
constexpr double least_steps_ahead = 2;
constexpr double regained_steps = 0.25;
/// The samples of a shorter step would differ only by rounding.
constexpr double fewest_instants = 16;

}  // namespace

StepGuard::StepGuard(const Integrand& integrand, Response response)
    : on_(integrand),
      response_(std::move(response)),
      schedule_(Perturbation::schedule_for(on_.model, {})),
      reads_implicit_part_(
          std::ranges::any_of(enclosure_.tested_unknowns(), [&](Slot slot) { return on_.model.is_algebraic(slot); })) {}

/// Whether errors of these sizes in the residuals would do no harm. It leaves their effect on the unknowns in
/// `errors_`.
bool StepGuard::is_negligible(const std::vector<double>& sizes, double step) {
  if (std::ranges::all_of(sizes, [](double size) { return size == 0; })) return true;
  for (int pattern = 0; pattern < pattern_count; ++pattern) {
    errors_ = sizes;
    for (std::size_t k = 0; k < errors_.size(); ++k) errors_[k] *= pattern_at(k, pattern);
    response_(errors_, step);
    if (on_.weights.norm(errors_, weights_) > negligible) return false;
  }
  return true;
}

bool StepGuard::is_clear(Method& method, double from, double to, bool in_hindsight) {
  if (enclosure_.is_resolved(method, from, to)) return true;
  enclosure_.enclose(method, from, to);
  hidden_.clear();
  unseen_.clear();
  for (const auto [left, right] : on_.dynamics.residuals().equalities()) {
    // One side is a rate or 0. Past the end of the equations' domain, the other is NaN.
    const SampledRange range = enclosure_[on_.model.is_target(left) ? left : right];
    hidden_.push_back(std::isnan(range.hidden) ? 0 : range.hidden);
    const bool shows = hidden_.back() <= most_unseen * std::abs(range.samples.back() - range.samples.front());
    unseen_.push_back(shows && hidden_.back() < infinity ? 0 : hidden_.back());
  }
  method.interpolate(from, nullptr);
  weights_.resize(hidden_.size());
  on_.weights.compute(on_.data.values.data(), weights_.data());
  const double step = to - from;
  if (is_negligible(hidden_, step)) return true;
  if (in_hindsight) return is_negligible(unseen_, step);
  if (step > closed_in * recent_step_) return false;
  const std::vector<double> changes = errors_;
  if (!is_negligible(unseen_, step)) return false;
  // The step ends within the feature, and the error test takes over. An unknown that has rested needs a scale for that.
  for (Slot k = 0; k < changes.size(); ++k) on_.weights.expect(k, changes[k]);
  return true;
}

double StepGuard::clear_until(Method& method, double from, double to, bool looks_ahead) {
  double step = to - from;
  recent_step_ = std::max(step, recent_decay * recent_step_);
  if (to <= clear_until_) return to;
  if (looks_ahead && steps_ahead_ >= least_steps_ahead) {
    if (is_clear(method, from, from + steps_ahead_ * step)) {
      clear_until_ = from + steps_ahead_ * step;
      steps_ahead_ = std::min(steps_ahead_ + 1, most_steps_ahead);
      return to;
    }
    steps_ahead_ /= 2;
  }
  if (is_clear(method, from, to)) {
    steps_ahead_ = std::max(steps_ahead_, std::min(steps_ahead_ + regained_steps, least_steps_ahead));
    return to;
  }
  return shortened(method, from, step, false);
}

double StepGuard::clear_in_hindsight(Method& method, double from, double to) {
  const bool is_shortest = to - from <= fewest_instants * instant(from, recent_step_);
  return is_shortest || is_clear(method, from, to, true) ? to : shortened(method, from, to - from, true);
}

double StepGuard::shortened(Method& method, double from, double step, bool in_hindsight) {
  for (int halvings = 0; halvings < most_halvings && step > fewest_instants * instant(from); ++halvings) {
    step /= 2;
    if (is_clear(method, from, from + step, in_hindsight)) break;
  }
  clear_until_ = from + step;
  return clear_until_;
}

}  // namespace couplet::runtime
