#include "runtime/integrate/stepper.h"

#include <algorithm>
#include <utility>

#include "runtime/integrate/first_step.h"

namespace couplet::runtime {
namespace {

/// The longest first step, in a run of a unit of time or more. The odd number avoids a step in time with a round
/// period.
constexpr double longest_first_step = 0.737e-4;
/// A singular point is skipped by this fraction of the longest step, and not again within so many such lengths.
constexpr double skip_share = 1e-9;
constexpr double skips_apart = 1e4;
/// A restart mends a history that no longer fits the weights, and gives the time new digits. So many failures, each
/// within so many steps of the last, mean that more is wrong.
constexpr int most_setbacks = 3;
constexpr std::uint64_t steps_of_recovery = 1000;
/// Restarts that follow each other closely share one refresh of the weights, and put off that of their floors.
constexpr std::uint64_t steps_between_full_refreshes = 16;
constexpr std::uint64_t steps_between_floors = 64;
/// The noise changes slowly and costs several steps to measure. Rejected steps may be a sign that it has grown.
constexpr std::uint64_t most_steps_between_noise = 256;
constexpr std::uint64_t suspicious_failures = 4;
/// A state's noise grows with the step. It is measured for this share of the longest first step, after that step, and
/// whenever a step is this many times the longest at any measurement.
constexpr double first_noise_share = 1e-2;
constexpr double noise_growth = 256;
/// A choice of states is checked in each step if it takes at most this many operations, and at least in every eighth.
constexpr double operations_of_a_step = 1e5;
/// The run is given up if a crawl covers less than this share of what remains; or, if every third try fails, as where
/// steps straddle a discontinuity that causes no event and will not grow again, less than the second.
constexpr double hopeless_share = 1e-6;
constexpr double hopeless_share_with_failures = 1e-2;

}  // namespace

Stepper::Stepper(const Model& model, RunData& data, Dynamics& dynamics, const RunSettings& settings,
                 RunStatistics& statistics)
    : model_(model),
      data_(data),
      dynamics_(dynamics),
      statistics_(statistics),
      weights_(model, data, dynamics, settings),
      integrand_{model, data, dynamics, weights_, settings.max_step, settings.is_reference, statistics},
      cautious_step_(longest_first_step * std::min(1.0, settings.stop - settings.start)),
      choice_interval_(1 + static_cast<std::uint64_t>(std::min(dynamics.choice_cost() / operations_of_a_step, 7.0))) {}

void Stepper::measure_floors() {
  const auto response = [&](std::vector<double>& errors) {
    integrator_.respond(errors, integrator_.last_step(), true);
  };
  const std::uint64_t steps = statistics_.steps;
  weights_.measure_carried_errors(response);
  last_floors_ = steps;
  const bool is_stale = steps >= next_noise_ || statistics_.failed_steps >= failures_at_noise_ + suspicious_failures ||
                        weights_.scales().has_decayed_since(amplitudes_at_noise_);
  if (!is_stale) return;
  weights_.measure_noise(response);
  longest_at_noise_ = std::max(longest_at_noise_, integrator_.last_step());
  next_noise_ = steps + std::min(steps / 2, most_steps_between_noise);
  amplitudes_at_noise_ = weights_.scales().amplitudes();
  failures_at_noise_ = statistics_.failed_steps;
}

void Stepper::prepare_restart() {
  data_.move_origin_to_now();
  if (dynamics_.choose_states()) ++statistics_.state_changes;
  weights_.scales().observe(data_.values.data());
  const std::uint64_t steps = statistics_.steps;
  if (steps < next_full_refresh_ || dynamics_.implicit_part().is_suspended()) return;
  weights_.linearize();
  // Nothing tells yet how long the steps will be, so later restarts keep the floors that they find.
  if (steps == 0) {
    const auto over = [&](double step) {
      return [this, step](std::vector<double>& errors) { weights_.perturbation().integrate(errors, step); };
    };
    weights_.measure_carried_errors(over(0));
    weights_.measure_noise(over(first_noise_share * cautious_step_));
  }
  weights_.refresh();
  next_full_refresh_ = steps + steps_between_full_refreshes;
  next_refresh_ = std::min(next_full_refresh_, last_floors_ + steps_between_floors);
}

void Stepper::restart(bool jumped, bool seems_stiff) {
  prepare_restart();
  // Bounces shrink, far below the tolerance in the end, and none may be stepped over.
  const double since_jump = data_.now() - last_jump_;
  if (jumped) last_jump_ = data_.now();
  if (seems_stiff) integrator_.avoid_explicit_method();
  integrator_.restart(jumped && since_jump > 0 ? since_jump : infinity, cautious_step_);
}

bool Stepper::has_stalled(double remaining) {
  const Time now = data_.origin + integrator_.time();
  const bool fails_often = 3 * statistics_.failed_steps > statistics_.steps;
  return stuck_.has_stalled(now, 64 * instant(integrator_.time())) ||
         crawling_.has_stalled(now, (fails_often ? hopeless_share_with_failures : hopeless_share) * remaining);
}

bool Stepper::step(double limit, double remaining) {
  if (!has_stalled(remaining) && integrator_.step(limit)) {
    longest_step_ = std::max(longest_step_, integrator_.last_step());
    return true;
  }
  const RunDiagnostic diagnostic = integrator_.diagnose();
  if (!skip_singular_point(limit)) recover(diagnostic);
  return false;
}

/// Restarts the integrator just past a singular point, if that is what has stopped it.
bool Stepper::skip_singular_point(double limit) {
  const double offset = integrator_.time();
  integrator_.interpolate(offset);
  const double length = std::max(skip_share * longest_step_, 16 * instant(data_.elapsed()));
  const Time now = data_.now();
  if (now - std::exchange(last_skip_, now) < skips_apart * length || limit - offset < 2 * length) return false;
  if (!leave_singular_point(integrand_, length)) return false;
  data_.move_origin_to_now();
  integrator_.recover(length);
  return true;
}

void Stepper::recover(const RunDiagnostic& diagnostic) {
  integrator_.interpolate(integrator_.time());
  const bool is_new = setback_.count == 0 || (statistics_.steps - setback_.steps >= steps_of_recovery &&
                                              data_.now() - setback_.time > skip_share * data_.elapsed());
  setback_ = {is_new ? diagnostic : setback_.first, is_new ? 1 : setback_.count + 1, statistics_.steps, data_.now()};
  if (setback_.count > most_setbacks || !dynamics_.implicit_part().refine()) throw RunFailure{setback_.first};
  next_full_refresh_ = next_noise_ = 0;
  weights_.linearize();
  measure_floors();
  weights_.allow_for_all_noise();
  prepare_restart();
  integrator_.recover(std::max(integrator_.last_step(), cautious_step_));
}

void Stepper::adapt() {
  if (integrator_.is_bridging()) return;
  const std::uint64_t steps = statistics_.steps;
  const bool chooses = !model_.groups.empty() && steps % choice_interval_ == 0;
  const bool has_grown = integrator_.last_step() > noise_growth * longest_at_noise_;
  if (has_grown) next_noise_ = 0;
  const bool weighs = steps >= next_refresh_ || has_grown;
  if (chooses || weighs) integrator_.interpolate(integrator_.time());
  if (weighs) {
    weights_.linearize();
    measure_floors();
    next_refresh_ = steps + weights_.refresh_gradually(integrator_.local_errors());
  }
  if (chooses && dynamics_.choose_states()) {
    ++statistics_.state_changes;
    integrator_.refactor();
  }
}

}  // namespace couplet::runtime
