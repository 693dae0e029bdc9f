#include "runtime/simulate/event_handler.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "runtime/dae/follower.h"

namespace couplet::runtime {
namespace {

// The length of the two Euler steps across a doubtful event in an algebraic loop.

/// Euler's method keeps the tolerance over this share of a long step, times the square root of the tolerance.
constexpr double euler_share = 0.1;
/// They must also outlast the event's delay by this factor, to undo what the states have overshot meanwhile.
constexpr double least_delays = 8;
/// Nothing looks for other events within them, so each is at most this share of a long step.
constexpr double longest_share = 1e-2;
/// Together they take at most half of the time that is left to the next stop.
constexpr double share_of_time_left = 0.25;

}  // namespace

EventHandler::EventHandler(Stepper& stepper, RootFinder& roots, DelayLines& delays, StallDetector& stalls,
                           Timeline& timeline, Tolerance tolerance, const Listener& listener)
    : model_(stepper.integrand().model),
      data_(stepper.integrand().data),
      dynamics_(stepper.integrand().dynamics),
      statistics_(stepper.integrand().statistics),
      stepper_(stepper),
      roots_(roots),
      delays_(delays),
      timeline_(timeline),
      tolerance_(tolerance),
      iteration_(model_, data_, dynamics_, loop_crossings_, delays, tolerance, listener,
                 [this](std::span<const Slot> results) { return blend_loop(results); }),
      jumps_(model_, data_, dynamics_, tolerance, listener),
      sliding_(model_, data_, dynamics_, tolerance, listener),
      chatter_(data_, stalls) {}

EventHandler::Outcome EventHandler::start() {
  sliding_.start();
  const Outcome outcome{iteration_.start()};
  if (follower_ != nullptr) follower_->end_event(outcome.terminating_branch.has_value());
  return outcome;
}

EventHandler::Outcome EventHandler::resume(std::span<const Sliding::Saved> slides) {
  sliding_.resume(slides);
  const Outcome outcome{iteration_.resume()};
  sliding_.close_bands();
  return outcome;
}

EventHandler::Outcome EventHandler::assign(std::span<const Simulation::Assignment> assignments) {
  jumps_.before_event();
  delays_.begin_event(0);
  for (const auto [slot, value] : assignments) {
    if (std::exchange(data_.values[slot], value) != value && slot >= model_.first_parameter())
      dynamics_.forget_parameters();
  }
  const Outcome outcome{iteration_.run(true)};
  if (!outcome.terminating_branch && !outcome.jumped) jumps_.after_event();
  return outcome;
}

void EventHandler::check_step() {
  iteration_.check_step();
  if (!sliding_.is_active()) return;
  integrator_.interpolate(timeline_.handled);
  sliding_.check(timeline_.remaining());
}

EventHandler::Outcome EventHandler::handle(const RootFinder::Crossing& crossing, double end) {
  timeline_.mark_event(chatter_.event_offset(crossing, integrator_.last_step(), end));
  data_.event_delay = timeline_.last_event - crossing.before;
  ++statistics_.events;
  statistics_.last_event_time = timeline_.time;
  if (switch_mode(crossing)) return {{.restarts = true}};
  if (follower_ == nullptr) return iterate(crossing);
  follower_->advance(timeline_.last_event, integrator_.is_bridging());
  const Outcome outcome = iterate(crossing);
  follower_->end_event(outcome.terminating_branch.has_value());
  return outcome;
}

/// Carries out an event that only leads from one `Mode` to another. False for any other.
bool EventHandler::switch_mode(const RootFinder::Crossing& crossing) {
  PolynomialStep* step = integrator_.method().polynomials();
  if (step == nullptr) return false;
  const bool is_plain = iteration_.is_plain(crossing.index);
  const bool is_doubtful = crossing.is_faint || chatter_.is_in_burst();
  // The condition of a `when` may rightly change back at once. For others, that is a sign of noise.
  if (is_doubtful && (is_plain || loop_crossings_.has(crossing.index))) integrator_.avoid_series();
  if (is_doubtful || !is_plain || sliding_.is_active() || follower_ != nullptr) return false;
  step->sample_inputs(timeline_.last_event);
  if (resting_.put_on_thresholds() || !iteration_.switch_mode(step->mode())) return false;
  update_sliding(crossing, false);
  return true;
}

EventHandler::Outcome EventHandler::iterate(const RootFinder::Crossing& crossing) {
  if (jumps_.reads_calls()) {
    integrator_.interpolate(crossing.before);
    dynamics_.implicit_part().refine();
    jumps_.before_event();
  }
  integrator_.interpolate(timeline_.last_event);
  stepper_.weights().scales().observe(data_.values.data());
  dynamics_.implicit_part().refine();
  if (follower_ != nullptr) follower_->begin_event(crossing.index, crossing.before);
  if (!jumps_.reads_calls()) jumps_.before_event();
  delays_.begin_event(std::min(data_.event_delay, 2 * crossing.window));
  const bool has_moved = resting_.put_on_thresholds();
  bool has_stepped = false;
  const double& result = data_.values[model_.crossings[crossing.index].result];
  const double result_before = result;
  const bool is_simple = !has_moved && !sliding_.is_active() && !loop_crossings_.has(crossing.index);
  const auto cause = is_simple ? EventIteration::Cause::crossings : EventIteration::Cause::any;
  const bool may_store_time = model_.crossings[crossing.index].affine_in_time && !model_.branches.empty();
  if (may_store_time)
    (time_events_ ? *time_events_ : time_events_.emplace(model_, data_)).round_time(2 * crossing.window);
  Outcome outcome{iteration_.run(timeline_.is_before_stop(timeline_.last_event), cause,
                                 [&] { has_stepped = step_across(crossing); })};
  if (may_store_time) data_.set_time(model_, data_.offset);
  if (outcome.terminating_branch) return outcome;
  if (has_stepped && result == result_before) roots_.raise_noise_floor(crossing.index, loop_crossings_.largest_range());
  if (outcome.jumped) chatter_.interrupt();
  if (!outcome.jumped && !has_stepped) jumps_.after_event();
  const bool sliding_has_changed = update_sliding(crossing, outcome.jumped || has_stepped);
  outcome.restarts =
      outcome.restarts || sliding_has_changed || has_moved || has_stepped || !integrator_.method().survives_event();
  outcome.seems_stiff = crossing.is_faint && !outcome.jumped;
  return outcome;
}

/// If noise may decide a zero crossing in an algebraic loop, takes two short implicit steps that do decide it. Returns
/// whether it has.
bool EventHandler::step_across(const RootFinder::Crossing& crossing) {
  if (!loop_crossings_.has(crossing.index)) return false;
  const bool is_spurious =
      loop_crossings_.returns_quickly(crossing.index, statistics_.steps) && crossing.swing <= tolerance_.absolute;
  if (is_spurious) roots_.raise_noise_floor(crossing.index, loop_crossings_.largest_range());
  const bool is_in_doubt =
      is_spurious || chatter_.is_in_burst() || loop_crossings_.follows_steps() || integrator_.may_be_singular();
  if (!is_in_doubt) return false;
  const double least =
      std::max(euler_share * std::sqrt(tolerance_.relative) * stepper_.long_step(), least_delays * data_.event_delay);
  const double time_left = std::min(timeline_.limit, timeline_.offset_of(timeline_.end)) - timeline_.last_event;
  const double most = std::min(share_of_time_left * time_left, std::max(least, longest_share * stepper_.long_step()));
  if (!(most > data_.event_delay) || !loop_crossings_.step_across(least, most)) return false;
  timeline_.mark_event(data_.offset);
  chatter_.interrupt();
  return true;
}

/// Opens and closes the bands of sliding motion, and returns whether it has. Throws if the run chatters and no band can
/// help.
bool EventHandler::update_sliding(const RootFinder::Crossing& crossing, bool has_jumped) {
  const bool has_left = sliding_.close_bands();
  const std::optional<double> since = chatter_.chatters_since();
  const bool is_faint = (crossing.is_faint || chatter_.is_in_burst()) && !has_jumped;
  const double remaining = timeline_.remaining();
  if (!sliding_.keeps_returning(crossing.index, is_faint, statistics_.steps, remaining) && !since) return has_left;
  integrator_.method().complete_point();
  const std::vector<double> states(data_.values.begin(), data_.values.begin() + model_.state_count);
  if (sliding_.open_bands(iteration_.last_changed(), remaining)) {
    if (follower_ != nullptr && !std::equal(states.begin(), states.end(), data_.values.begin()))
      follower_->oscillation_ended(crossing.index);
    chatter_.interrupt();
    iteration_.run(true);
    stepper_.renew_weights();
    return true;
  }
  if (!since) return has_left;
  RunDiagnostic diagnostic = iteration_.chattering();
  diagnostic.time = *since;
  throw RunFailure{diagnostic};
}

bool EventHandler::blend_loop(std::span<const Slot> results) {
  if (!sliding_.blend_loop(results, timeline_.remaining())) return false;
  stepper_.renew_weights();
  return true;
}

}  // namespace couplet::runtime
