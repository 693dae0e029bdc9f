#include "runtime/simulate/instability_monitor.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

namespace couplet::runtime {
namespace {

/// A state is dormant if it has moved by less than this share of its range since the last look.
constexpr double dormant_share = 1e-5;
/// It is steady if the trapezoidal rule misses its change by less than this share.
constexpr double steady_share = 1e-2;
/// Steady states follow a balance if they take this many time constants of the instability to pass their ranges. The
/// eigenvalues at one point of a faster motion, such as an orbit, say nothing of its stability.
constexpr double slow_time_constants = 10;
/// Most runs have steady states at all times, so those that are not watched get only every so many looks.
constexpr std::size_t looks_between_steady = 4;

/// The share of its range by which a result may be wrong.
constexpr double promised_share = 1e-3;
/// The logarithm of a growth that the run should have shown. It may lag by less, since other motions hide the
/// beginning.
constexpr double unseen_growth = 7;

/// Eigenvalues cost the cube of the size. So many dormant states are looked at together, and so many to see whether
/// others hold them.
constexpr std::size_t most_states = 40;
constexpr std::size_t most_holding_states = 120;
/// One look may cost as much as a loop of `most_states`, and so much for each state of the model.
constexpr double effort_of_a_state = 64;
/// What even the smallest loop costs, in the same units.
constexpr double effort_of_a_loop = 256;
/// After a look, each of the first stretches gets a glance, and then ever fewer.
constexpr std::size_t first_glances = 16;

double cube(std::size_t size) { return std::pow(static_cast<double>(size), 3); }

}  // namespace

/// What rounding leaves uncertain.
double InstabilityMonitor::floor_of(Slot state) const {
  return data_.noise[state] + (epsilon * std::abs(data_.values[state]));
}

/// Its range or, if it has moved by little more than rounding, the range at which it would count as having moved.
double InstabilityMonitor::unit_of(Slot state) const {
  return std::max(data_.ranges[state], floor_of(state) / dormant_share);
}

void InstabilityMonitor::renew_effort() {
  effort_left_ = cube(most_states) + (effort_of_a_state * model_.unknown_count);
}

double InstabilityMonitor::growth_rate(const FeedbackLoop& loop, std::span<const Slot> states) {
  effort_left_ -= effort_of_a_loop + cube(states.size()) + (loop.has_implicit_part ? model_.program.size() : 0);
  return rates_->largest(loop, states);
}

void InstabilityMonitor::start() {
  rates_.emplace(model_, data_, dynamics_);
  loops_ = find_feedback_loops(model_);
  if (is_linear_ && model_.groups.empty()) {
    rates_->move_to_point();
    renew_effort();
    std::erase_if(loops_, [&](const FeedbackLoop& loop) {
      return loop.states.size() > most_states || effort_left_ <= 0 || growth_rate(loop, loop.states) <= 0;
    });
  }
  watches_.resize(loops_.size());
  tracks_.resize(model_.unknown_count);
}

void InstabilityMonitor::track(double interval) {
  for (Slot k = 0; k < model_.unknown_count; ++k) {
    const Track before = tracks_[k];
    const double value = data_.values[k];
    const double rate = data_.values[rates_->rate_of(k)];
    const double change = std::abs(value - before.value);
    const double range = data_.ranges[k];
    const double miss = std::abs(value - before.value - (interval * (rate + before.rate) / 2));
    const bool is_unmoved = range < unit_of(k);
    const Motion motion = !dynamics_.is_state(k) || (range == 0 && rate == 0) ? Motion::none
                          : change < dormant_share * range || is_unmoved      ? Motion::dormant
                          : miss < steady_share * range                       ? Motion::steady
                                                                              : Motion::lively;
    tracks_[k] = {value, rate, change, std::max(std::abs(rate), std::abs(before.rate)) / unit_of(k), motion};
  }
}

InstabilityMonitor::Balance InstabilityMonitor::balance_of(const FeedbackLoop& loop, const Watch& watch) {
  std::vector<Slot> all = loop.states;
  std::erase_if(all, [&](Slot state) { return tracks_[state].motion == Motion::none; });
  const auto moving = std::ranges::stable_partition(all, [&](Slot k) { return tracks_[k].motion == Motion::dormant; });
  const std::size_t resting = all.size() - moving.size();
  // Most looks see only the first dormant states, and so do all looks at a large loop.
  const bool is_whole =
      all.size() <= most_holding_states && (!watch.states.empty() || looks_ % looks_between_steady == 0);
  const std::span dormant = std::span(all).first(is_whole ? resting : std::min(resting, most_states));
  if (const double alone = dormant.empty() ? 0 : growth_rate(loop, dormant); alone > 0) {
    // Feedback through states that still move, such as a controller's, may hold the balance.
    const std::span holding = std::span(all).first(std::min(all.size(), most_holding_states));
    const double rate = holding.size() > dormant.size() ? rates_->with_feedback(loop, holding, alone) : alone;
    return {{dormant.begin(), dormant.end()}, rate};
  }
  const auto is_lively = [&](Slot state) { return tracks_[state].motion == Motion::lively; };
  if (moving.empty() || !is_whole || all.size() > most_states || std::ranges::any_of(moving, is_lively)) return {};
  const double rate = growth_rate(loop, all);
  const auto is_slow = [&](Slot state) { return slow_time_constants * tracks_[state].speed < rate; };
  return std::ranges::all_of(moving, is_slow) ? Balance{all, rate, false} : Balance{};
}

bool InstabilityMonitor::is_held(const FeedbackLoop& loop, const Balance& balance) {
  std::vector<double> least_jumps;
  least_jumps.reserve(balance.states.size());
  for (const Slot state : balance.states) least_jumps.push_back(promised_share * balance.rate * unit_of(state));
  return rates_->rests_on_switch(loop, balance.states, least_jumps);
}

// A state that has moved may be off its balance by a tolerance. One that has not is off by what pushes it.
void InstabilityMonitor::begin(Watch& watch, const Balance& balance, double since) const {
  watch = {.since = since};
  for (const Slot state : balance.states) {
    const double range = data_.ranges[state];
    const double push = (std::abs(tracks_[state].rate) / balance.rate) + range;
    const double hidden = range < unit_of(state) ? promised_share * push / unit_of(state)
                                                 : std::max(relative_tolerance_, floor_of(state) / range);
    watch.hidden = std::fmax(watch.hidden, hidden);
    watch.first_changes.push_back(std::max(tracks_[state].change, floor_of(state)));
  }
  watch.states = balance.states;
}

bool InstabilityMonitor::is_harmful(const Watch& watch) const {
  double first = 0;
  double last = 0;
  for (std::size_t k = 0; k < watch.states.size(); ++k) {
    const Slot state = watch.states[k];
    first = std::fmax(first, watch.first_changes[k] / unit_of(state));
    last = std::fmax(last, tracks_[state].change / unit_of(state));
  }
  const double shown = last > first ? std::log(last / first) : 0;
  return watch.growth - shown > unseen_growth && watch.growth > std::log(promised_share / watch.hidden);
}

void InstabilityMonitor::look(std::uint64_t events, bool is_last) {
  const double time = data_.values[model_.time_slot()];
  if (looks_ == 0) start();
  if (looks_ > 0 && time == last_time_) return;
  const double since = std::exchange(last_time_, time);
  const bool has_events = std::exchange(last_events_, events) != events;
  rates_->move_to_point();
  track(time - since);
  watched_.clear();
  stretches_ = 0;
  if (looks_++ == 0) return;
  renew_effort();
  const std::size_t first_loop = next_loop_;
  for (std::size_t turn = 0; turn < loops_.size(); ++turn) {
    const std::size_t index = (first_loop + turn) % loops_.size();
    const FeedbackLoop& loop = loops_[index];
    Watch& watch = watches_[index];
    const bool is_new = watch.states.empty();
    if (effort_left_ > 0) next_loop_ = index + 1;
    if (is_new && effort_left_ <= 0) continue;
    // Feedback through events or a delay can hold a balance that the equations alone would lose.
    const bool is_unknown = loop.has_delay || (loop.has_discrete_value && has_events);
    const Balance balance = is_unknown ? Balance{} : balance_of(loop, watch);
    if (!(balance.rate > 0) || is_held(loop, balance)) {
      watch = {};
      continue;
    }
    // Of an interval in which it was not watched, only a quiet one counts, and only once the next has confirmed it.
    if (is_new || watch.rate <= 0) begin(watch, balance, since);
    const double rate = is_new && !has_events && balance.is_at_rest ? balance.rate : std::min(watch.rate, balance.rate);
    watch.growth += rate * (time - since);
    watch.rate = balance.rate;
    watched_.push_back(index);
    if ((!is_new || is_last) && is_harmful(watch))
      missing_since_ = std::min(missing_since_.value_or(infinity), watch.since);
  }
}

bool InstabilityMonitor::wants_glance() {
  return !watched_.empty() && !missing_since_ && (++stretches_ <= first_glances || std::has_single_bit(stretches_));
}

void InstabilityMonitor::glance() {
  rates_->move_to_point();
  std::erase_if(watched_, [&](std::size_t index) {
    Watch& watch = watches_[index];
    const bool are_states = std::ranges::all_of(watch.states, [&](Slot slot) { return dynamics_.is_state(slot); });
    watch.rate = are_states ? std::min(watch.rate, rates_->largest(loops_[index], watch.states)) : 0;
    return watch.rate <= 0;
  });
}

}  // namespace couplet::runtime
