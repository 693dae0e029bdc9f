#include "runtime/integrate/stepper.h"

#include <algorithm>
#include <utility>

namespace couplet::runtime {
namespace {

/// The longest first step, in a run of a unit of time or more. The odd number avoids a step in time with a round
/// period.
constexpr double longest_first_step = 0.737e-4;
/// Rejections per step, averaged over so many steps, from which on something else than the motion keeps them short.
constexpr double struggling_share = 0.25;
constexpr double steps_of_a_struggle = 64;
/// Restarts that follow each other closely share one refresh of the weights, and put off that of their floors.
constexpr std::uint64_t steps_between_full_refreshes = 16;
constexpr std::uint64_t steps_between_floors = 64;
/// Steps by power series cost far less than a refresh and keep far within the weights, so the intervals grow with the
/// run.
constexpr std::uint64_t steps_per_spacing = 128;
constexpr std::uint64_t widest_spacing = 256;
/// The noise changes slowly and costs several steps to measure. Rejected steps may be a sign that it has grown.
constexpr std::uint64_t most_steps_between_noise = 256;
constexpr std::uint64_t suspicious_failures = 4;
/// A state's noise grows with the step. It is measured for this share of the longest first step, after that step, and
/// whenever a step is this many times the longest at any measurement.
constexpr double first_noise_share = 1e-2;
constexpr double noise_growth = 256;
/// A choice of states is checked in each step if it takes at most this many operations, and at least in every eighth.
constexpr double operations_of_a_step = 1e5;
/// `ShortSteps` are this fraction of the long steps of late, which balances their rounding against their truncation.
constexpr double short_share = 1e-6;
constexpr double long_step_decay = 0.999;
/// A run with fewer unknowns gains less from a second thread than it loses by sharing its memory with it.
constexpr std::size_t unknowns_worth_a_thread = 12000;

}  // namespace

Stepper::Stepper(const Model& model, RunData& data, Dynamics& dynamics, StallDetector& stalls,
                 const RunSettings& settings, RunStatistics& statistics)
    : model_(model),
      data_(data),
      dynamics_(dynamics),
      stalls_(stalls),
      statistics_(statistics),
      weights_(model, data, dynamics, settings),
      integrand_{model, data, dynamics, weights_, settings.max_step, settings.is_reference, statistics},
      cautious_step_(longest_first_step * std::min(1.0, settings.stop - settings.start)),
      choice_interval_(1 + static_cast<std::uint64_t>(std::min(dynamics.choice_cost() / operations_of_a_step, 7.0))) {
  dynamics.use_short_steps(short_share * long_step_, false);
  // The two runs of a check have a core each already.
  if (settings.threads > 1 && !settings.is_checked && model.unknown_count >= unknowns_worth_a_thread) {
    data.side_thread = SideThread::start();
  }
}

std::uint64_t Stepper::spaced(std::uint64_t steps) {
  if (integrator_.series() == nullptr) return steps;
  return steps * std::clamp<std::uint64_t>(statistics_.steps / steps_per_spacing, 1, widest_spacing);
}

void Stepper::measure_floors() {
  // IDA's own factors would blow the errors up.
  if (dynamics_.implicit_part().is_singular() && integrator_.is_implicit() && !integrator_.is_damped()) {
    integrator_.damp();
    next_noise_ = 0;
    return;
  }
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
  if (integrator_.series() != nullptr) dynamics_.implicit_part().refine();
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
  next_full_refresh_ = steps + spaced(steps_between_full_refreshes);
  next_refresh_ = std::min(next_full_refresh_, last_floors_ + spaced(steps_between_floors));
}

void Stepper::restart(bool jumped, bool seems_stiff) {
  prepare_restart();
  // Bounces shrink, far below the tolerance in the end, and none may be stepped over.
  const double since_jump = data_.now() - last_jump_;
  if (jumped) last_jump_ = data_.now();
  if (seems_stiff) integrator_.avoid_explicit_method();
  integrator_.restart(jumped && since_jump > 0 ? since_jump : infinity, cautious_step_);
  if (integrator_.series() != nullptr) return;
  next_full_refresh_ = std::min(next_full_refresh_, statistics_.steps + steps_between_full_refreshes);
  next_refresh_ = std::min(next_refresh_, next_full_refresh_);
}

bool Stepper::has_stalled() {
  const std::uint64_t rejections = statistics_.failed_steps - std::exchange(failures_seen_, statistics_.failed_steps);
  if (integrator_.is_implicit())
    rejection_share_ +=
        ((rejections > 0 || integrator_.was_cut_short() ? 1 : 0) - rejection_share_) / steps_of_a_struggle;
  return stalls_.has_stalled(StallDetector::Move::step, integrator_.time()) ||
         (rejections > 0 && stalls_.has_stalled(StallDetector::Move::rejected_step, integrator_.time(), rejections));
}

bool Stepper::step(double limit) {
  if (has_stalled()) throw RunFailure{integrator_.diagnose()};
  const bool has_stepped = integrator_.step(limit);
  long_step_ = std::max(integrator_.last_step(), long_step_decay * long_step_);
  dynamics_.use_short_steps(short_share * long_step_, integrator_.is_damped());
  if (has_stepped) return true;
  if (integrator_.series() == nullptr) {
    recover(integrator_.diagnose());
    return false;
  }
  integrator_.interpolate(integrator_.time());
  renew_weights();
  restart(false);
  return false;
}

/// Takes away what may keep the steps short, other than the motion.
void Stepper::ease(bool has_failed) {
  rejection_share_ = 0;
  next_full_refresh_ = next_noise_ = 0;
  weights_.linearize();
  measure_floors();
  if (has_failed || integrator_.is_damped()) weights_.allow_for_all_noise();
  integrator_.damp();
}

void Stepper::recover(const RunDiagnostic& diagnostic) {
  integrator_.interpolate(integrator_.time());
  if (stalls_.is_forgiven(StallDetector::Move::failure)) first_failure_ = diagnostic;
  if (stalls_.has_stalled(StallDetector::Move::failure, data_.offset)) throw RunFailure{first_failure_};
  if (!dynamics_.implicit_part().refine()) throw RunFailure{diagnostic};
  ease(true);
  prepare_restart();
  integrator_.recover(std::max(integrator_.last_step(), cautious_step_));
}

void Stepper::adapt() {
  if (integrator_.is_bridging()) return;
  const std::uint64_t steps = statistics_.steps;
  const bool chooses = !model_.groups.empty() && steps % choice_interval_ == 0;
  const bool has_grown = integrator_.last_step() > noise_growth * longest_at_noise_;
  if (has_grown) next_noise_ = 0;
  const bool struggles = rejection_share_ > struggling_share;
  const bool weighs = steps >= next_refresh_ || has_grown || struggles;
  if (chooses || weighs) integrator_.interpolate(integrator_.time());
  if (struggles) ease(false);
  if (weighs) {
    weights_.linearize();
    measure_floors();
    next_refresh_ = steps + spaced(weights_.refresh_gradually(integrator_.local_errors()));
  }
  if (chooses && dynamics_.choose_states()) {
    ++statistics_.state_changes;
    integrator_.refactor();
  }
}

}  // namespace couplet::runtime
