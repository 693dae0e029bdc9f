#include "runtime/integrate/stepper.h"

#include <algorithm>
#include <utility>

namespace couplet::runtime {
namespace {

/// The longest first step, in a run of a unit of time or more. The odd number avoids a step in time with a round
/// period.
constexpr double longest_first_step = 0.737e-4;
/// If this share of the recent steps is rejected, something other than the motion keeps them short. The average runs
/// over the second number of steps.
constexpr double struggling_share = 0.25;
constexpr double steps_of_a_struggle = 64;

/// A choice of states is checked in each step if it takes at most this many operations, and at least in every eighth.
constexpr double operations_of_a_step = 1e5;
constexpr double most_steps_without_choice = 7;
/// `ShortSteps` are this fraction of the longest recent step, which balances their rounding against their truncation.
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
      choice_interval_(1 + static_cast<std::uint64_t>(
                               std::min(dynamics.choice_cost() / operations_of_a_step, most_steps_without_choice))) {
  dynamics.use_short_steps(short_share * long_step_, false);
  // The two runs of a check have a core each already.
  if (settings.threads > 1 && !settings.is_checked && model.unknown_count >= unknowns_worth_a_thread) {
    data.side_thread = SideThread::start();
  }
}

void Stepper::prepare_restart() {
  data_.move_origin_to_now();
  if (dynamics_.choose_states()) ++statistics_.state_changes;
  updater_.before_restart(cautious_step_);
}

void Stepper::restart(bool jumped, bool seems_stiff) {
  prepare_restart();
  // The bounces of a ball shrink far below the tolerance, and no step may pass over one. So the last interval limits
  // the first step.
  const double since_jump = data_.now() - last_jump_;
  if (jumped) last_jump_ = data_.now();
  if (seems_stiff) integrator_.avoid_explicit_method();
  integrator_.restart(jumped && since_jump > 0 ? since_jump : infinity, cautious_step_);
  updater_.after_restart();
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
  if (!integrator_.method().may_decline()) {
    recover(integrator_.diagnose());
    return false;
  }
  integrator_.interpolate(integrator_.time());
  renew_weights();
  restart(false);
  return false;
}

/// Deals with what may keep the steps short besides the motion: noise that has grown, and an iteration that converges
/// badly.
void Stepper::remove_hindrances(bool has_failed) {
  rejection_share_ = 0;
  updater_.remeasure_floors();
  if (has_failed || integrator_.is_damped()) weights_.allow_for_all_noise();
  integrator_.damp();
}

void Stepper::recover(const RunDiagnostic& diagnostic) {
  integrator_.interpolate(integrator_.time());
  if (stalls_.is_reset(StallDetector::Move::failure)) first_failure_ = diagnostic;
  if (stalls_.has_stalled(StallDetector::Move::failure, data_.offset)) throw RunFailure{first_failure_};
  if (!dynamics_.implicit_part().refine()) throw RunFailure{diagnostic};
  remove_hindrances(true);
  prepare_restart();
  integrator_.recover(std::max(integrator_.last_step(), cautious_step_));
}

void Stepper::adapt() {
  if (integrator_.is_bridging()) return;
  const bool chooses = !model_.groups.empty() && statistics_.steps % choice_interval_ == 0;
  const bool struggles = rejection_share_ > struggling_share;
  const bool weighs = updater_.is_due() || struggles;
  if (chooses || weighs) integrator_.interpolate(integrator_.time());
  if (struggles) remove_hindrances(false);
  if (weighs) updater_.update();
  if (chooses && dynamics_.choose_states()) {
    ++statistics_.state_changes;
    integrator_.refactor();
  }
}

}  // namespace couplet::runtime
