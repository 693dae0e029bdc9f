#include "runtime/events/events.h"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "runtime/dae/follower.h"
#include "runtime/initial/initialize.h"

namespace couplet::runtime {
namespace {

constexpr Tolerance exactly{0, 0};
/// The limit on the rounds of one event, besides one round for each discrete value.
constexpr std::size_t most_rounds = 1000;
/// Two changes settle the contacts, unless rounding makes them alternate. After this many, `require_settled` checks
/// that either status will do.
constexpr std::size_t most_contact_changes = 50;
/// Putting some zero crossings into a band may leave others undecided, which then need one too.
constexpr int most_blends = 4;
/// A value under `pre` starts another round if it changes by this fraction of the tolerance. The absolute tolerance
/// counts only after `exact_rounds`: it ends the noise in a value that should be 0, but would miss a real change of a
/// small one.
constexpr double remembered_share = 1e-3;
constexpr std::size_t exact_rounds = 8;
/// The last rounds before the limit show all the values that take part in a cycle.
constexpr std::size_t rounds_of_a_cycle = 10;
/// A zero crossing may stay undecided on its threshold this many times in a row. After that the model chatters.
constexpr int most_undecided = 10;
/// Assignments that read each other are repeated until they change only in their last digits.
constexpr Tolerance last_digits{1e-13, 0};
/// Contact forces and initial conditions are found in turn. If they still disagree after this many turns, the start
/// fails.
constexpr int most_contact_starts = 20;

}  // namespace

EventIteration::EventIteration(const Model& model, RunData& data, Dynamics& dynamics, LoopCrossings& loop_crossings,
                               DelayLines& delays, Tolerance tolerance, const Listener& listener, Blend blend)
    : model_(model),
      data_(data),
      dynamics_(dynamics),
      loop_crossings_(loop_crossings),
      delays_(delays),
      tolerance_(tolerance),
      listener_(listener),
      blend_(std::move(blend)),
      contacts_(model, data, dynamics, tolerance, listener),
      zeno_(model, data, dynamics, tolerance),
      scopes_(model, data, dynamics),
      continuous_(model.schedule(model.crossings.empty() ? std::vector<Slot>() : read_by_variables(model))) {}

RunDiagnostic EventIteration::chattering() const {
  return diagnostic_about(RunDiagnostic::Kind::chattering, model_, values_, unsettled_);
}

void EventIteration::settle_crossings() {
  solve_with_crossings();
  for (std::size_t round = 0; delays_.pass_jumps(); ++round) {
    count_round(round);
    solve_with_crossings();
  }
}

void EventIteration::solve_with_crossings() {
  if (is_local()) {
    scope_->live.evaluate(values_.data());
    return;
  }
  dynamics_.allow_impulse(true);
  const UpdateCrossings update = [&] {
    loop_crossings_.update(scope_->live);
    data_.blend_values(scope_->live, Crossings::live);
  };
  Settling settling = settle(update, scope_->scratch_results, data_, dynamics_.implicit_part());
  for (int tries = 0; tries < most_blends && (!settling.solved || !settling.unsettled.empty()); ++tries) {
    if (!blend_(settling.solved ? settling.unsettled : scope_->results_before.changed(values_))) break;
    settling = settle(update, scope_->scratch_results, data_, dynamics_.implicit_part());
  }
  if (settling.solved && !settling.unsettled.empty() && !dynamics_.implicit_part().is_singular()) {
    std::vector<Slot> others;
    for (std::size_t k = 0; k < model_.crossings.size(); ++k) {
      const ZeroCrossing& item = model_.crossings[k];
      if (item.kind <= ZeroCrossing::Kind::less_equal && values_[item.result] != ZeroCrossing::within_band &&
          loop_crossings_.has(k) && std::ranges::count(settling.unsettled, item.result) == 0)
        others.push_back(item.result);
    }
    if (snap_over(update, scope_->scratch_results, others, data_, dynamics_.implicit_part())) settling = {true};
  }
  dynamics_.allow_impulse(false);
  if (!settling.solved) throw RunFailure{dynamics_.explain_failure()};
  if (const Slot slot = dynamics_.impulsive_slot(); slot != no_slot)
    throw RunFailure{diagnostic_about(RunDiagnostic::Kind::singular, model_, values_, {slot})};
  // Rounding can leave a zero crossing undecided right on its threshold. The run goes on, and the next instants decide.
  undecided_ = settling.unsettled.empty() ? 0 : undecided_ + (settling.leaps ? 1 : 0);
  if (undecided_ <= most_undecided) return;
  unsettled_ = std::move(settling.unsettled);
  throw RunFailure{chattering()};
}

/// Throws once the rounds have reached their limit.
void EventIteration::count_round(std::size_t round) {
  const std::size_t most = model_.discrete_count + most_rounds;
  suspects_loop_ = round + rounds_of_a_cycle > most;
  if (round <= most) return;
  std::ranges::sort(unsettled_);
  unsettled_.erase(std::ranges::unique(unsettled_).begin(), unsettled_.end());
  throw RunFailure{chattering()};
}

/// Makes the updates, and returns whether any value has changed by more than the tolerance. All are read before any is
/// written. A value that is not finite is left for later, since it may come from others that are yet to change.
bool EventIteration::take(const std::vector<Update>& updates, Tolerance tolerance) {
  std::vector<std::pair<Slot, double>> changes;
  bool changed = false;
  for (const auto [discrete, next] : updates) {
    const double value = values_[next];
    if (value == values_[discrete] || !std::isfinite(value)) continue;
    changes.emplace_back(discrete, value);
    if (std::abs(value - values_[discrete]) <= tolerance.relative * std::abs(value) + tolerance.absolute) continue;
    if (!std::exchange(changed, true) && !suspects_loop_) unsettled_.clear();
    unsettled_.push_back(discrete);
  }
  for (const auto& [discrete, value] : changes) values_[discrete] = value;
  return changed;
}

bool EventIteration::remember(Tolerance tolerance) {
  if (follower_ != nullptr) follower_->remember();
  return take(scope_->members.previous, tolerance);
}

// Fires the branches whose conditions have become true, and returns whether there were any. Their assignments hold
// simultaneously. A branch stays active for the round, even if its own assignments make its condition false.
bool EventIteration::settle_branches() {
  for (bool any = false;; any = true) {
    for (std::size_t sweep = 0; any && take(scope_->members.discretes, last_digits); ++sweep) {
      if (sweep > 0) count_round(sweep);
      settle_crossings();
    }
    bool more = false;
    for (const std::uint32_t index : scope_->members.branches) {
      const WhenBranch& branch = model_.branches[index];
      if (values_[branch.edge] == 0 || values_[branch.fired] != 0) continue;
      values_[branch.fired] = 1;
      more = true;
    }
    if (!more) return any;
    settle_crossings();
  }
}

void EventIteration::reinitialize(const std::vector<Reinit>& reinits) {
  std::vector<Equality> conditions;
  for (const Reinit& reinit : reinits) {
    if (!std::isfinite(values_[reinit.value])) throw RunFailure{trace_not_finite(model_, values_, reinit.value)};
    values_[reinit.kept] = values_[reinit.value];
    conditions.push_back({reinit.variable, reinit.kept});
  }
  const auto is_met = [&](Equality condition) { return values_[condition.left] == values_[condition.right]; };
  if (std::ranges::all_of(conditions, [&](Equality condition) { return dynamics_.is_state(condition.left); })) {
    for (const auto [state, value] : conditions) values_[state] = values_[value];
    if (std::ranges::all_of(conditions, is_met)) {
      if (follower_ != nullptr) follower_->states_set(conditions);
      return;
    }
  }
  std::vector<Slot> states = model_.fallback_states;
  std::erase_if(states, [&](Slot slot) { return !dynamics_.is_state(slot); });
  try {
    states = move_states(model_, data_, tolerance_, conditions, states);
  } catch (const RunFailure&) {
    RunDiagnostic diagnostic{RunDiagnostic::Kind::reinit_failed, now()};
    for (const Reinit& reinit : reinits) diagnostic.variables.push_back({reinit.variable, values_[reinit.kept]});
    throw RunFailure{std::move(diagnostic)};
  }
  dynamics_.choose_states();
  if (follower_ != nullptr) follower_->states_moved(conditions, states);
}

void EventIteration::finish_branches(Outcome& outcome) {
  for (const Update& update : scope_->members.discretes) {
    if (!std::isfinite(values_[update.next])) throw RunFailure{trace_not_finite(model_, values_, update.next)};
  }
  if (follower_ != nullptr) follower_->assigned();
  std::vector<Reinit> reinits;
  for (const std::uint32_t index : scope_->members.branches) {
    const WhenBranch& branch = model_.branches[index];
    if (values_[branch.fired] == 0) continue;
    if (branch.warns) {
      listener_.warning({RunDiagnostic::Kind::assertion, now(), {}, {{{EquationRef::Kind::branch, index}}}});
      continue;
    }
    listener_.event({Event::Kind::when, now(), index});
    if (branch.terminates && !outcome.terminating_branch) outcome.terminating_branch = index;
    // The impacts of a contact may rightly come ever faster, and a branch may count them.
    if (!branch.reinits.empty() || model_.contacts.empty()) zeno_.count(index);
    if (!first_branch_) first_branch_ = index;
    reinits.insert(reinits.end(), branch.reinits.begin(), branch.reinits.end());
  }
  if (reinits.empty()) return;
  reinitialize(reinits);
  outcome.jumped = true;
  settle_crossings();
}

void EventIteration::check_assertions() const {
  for (const Slot assertion : scope_->members.assertions) {
    if (values_[assertion] == 0)
      throw RunFailure{diagnostic_about(RunDiagnostic::Kind::assertion, model_, values_, {assertion})};
  }
}

/// Finds out whether the integrator's equations read anything that has changed.
void EventIteration::note_changes(Outcome& outcome) {
  const Schedule& dynamic = dynamics_.residuals().schedule();
  std::vector<Slot> changed = scope_->results_before.changed(values_);
  bool restarts = outcome.jumped || !delays_.empty();  // the rest of the step has left their histories
  for (const Slot result : changed) {
    restarts |= dynamic.needs(result);
    if (dynamic.needs(result) || continuous_.needs(result))
      listener_.event({Event::Kind::switched, now(), model_.row_of(result)});
  }
  for (std::size_t k = 0; k < discretes_before_.size(); ++k) {
    const Slot discrete = scope_->members.discrete_slots[k];
    restarts |= !same_result(values_[discrete], discretes_before_[k]) && dynamic.needs(discrete);
  }
  zeno_.follow(restarts ? changed : std::span<const Slot>(), first_branch_, *scope_);
  if (!changed.empty()) unsettled_ = std::move(changed);
  outcome.restarts = restarts;
}

Contacts::Outcome EventIteration::resolve_contacts(std::size_t changes_so_far) {
  if (model_.contacts.empty() || is_local()) return {};
  if (changes_so_far >= most_contact_changes) {
    contacts_.require_settled();
    return {};
  }
  const Contacts::Outcome outcome = contacts_.resolve();
  if (!outcome.is_idle) settle_crossings();
  return outcome;
}

EventIteration::Outcome EventIteration::iterate(bool checks_assertions, const std::function<void()>& prelude) {
  scope_->results_before.save(values_);
  discretes_before_.resize(scope_->members.discrete_slots.size());
  std::ranges::transform(scope_->members.discrete_slots, discretes_before_.begin(),
                         [&](Slot slot) { return values_[slot]; });
  if (prelude) prelude();
  if (!is_local()) contacts_.begin_event();
  first_branch_.reset();
  Outcome outcome;
  std::size_t contact_changes = 0;
  for (std::size_t round = 0;; ++round) {
    count_round(round);
    settle_crossings();
    const Contacts::Outcome touched = resolve_contacts(contact_changes);
    contact_changes += touched.changed ? 1 : 0;
    outcome.jumped |= touched.jumped;
    const bool fired = settle_branches();
    if (fired) finish_branches(outcome);
    if (checks_assertions) check_assertions();
    const bool moved = remember(
        {remembered_share * tolerance_.relative, round < exact_rounds ? 0 : remembered_share * tolerance_.absolute});
    if (!fired && !moved && !touched.changed && !delays_.record_jumps()) break;
    for (const std::uint32_t index : scope_->members.branches) values_[model_.branches[index].fired] = 0;
    if (!is_local()) contacts_.clear_impacts();
  }
  note_changes(outcome);
  return outcome;
}

bool EventIteration::initial_conditions_hold() {
  model_.schedule(slots_of(model_.initial_conditions)).evaluate(values_.data());
  return std::ranges::all_of(model_.initial_conditions, [&](Equality condition) {
    const double left = values_[condition.left];
    return std::abs(left - values_[condition.right]) <= tolerance_.relative * std::abs(left) + tolerance_.absolute;
  });
}

// Initialization has ignored the contact forces and the friction. It is repeated if they upset an initial condition.
void EventIteration::start_contacts() {
  for (int attempt = 0; contacts_.start(); ++attempt) {
    settle_crossings();
    if (initial_conditions_hold()) return;
    if (attempt == most_contact_starts) {
      throw RunFailure{diagnostic_about(RunDiagnostic::Kind::no_start, model_, values_, {model_.contacts[0].force})};
    }
    std::ignore = initialize(model_, data_, tolerance_);
    dynamics_.choose_states();
    settle_crossings();
  }
}

EventIteration::Outcome EventIteration::start() {
  settle_crossings();
  if (!model_.contacts.empty()) start_contacts();
  if (follower_ != nullptr) follower_->initialized();
  for (std::size_t round = 0; remember({tolerance_.relative, round < exact_rounds ? 0 : tolerance_.absolute});
       ++round) {
    if (model_.fires_at_start) break;
    count_round(round);
    settle_crossings();
  }
  take(model_.starts, exactly);
  delays_.start();
  return iterate(true);
}

EventIteration::Outcome EventIteration::resume() {
  settle_crossings();
  // A clock whose period or offset has changed counts its ticks anew, as it does at the start.
  std::vector<Update> clocks = model_.starts;
  std::erase_if(clocks, [&](const Update& clock) {
    return values_[std::ranges::find(model_.previous, clock.target, &Update::target)->next] == values_[clock.target];
  });
  take(clocks, exactly);
  return iterate(true);
}

bool EventIteration::switch_mode(const Mode& mode) {
  if (zeno_.has_pending() || !mode_switch().run(mode)) return false;
  unsettled_.assign(mode_switch().changed().begin(), mode_switch().changed().end());
  return true;
}

EventIteration::Outcome EventIteration::run(bool checks_assertions, Cause cause, const std::function<void()>& prelude) {
  scope_ = cause == Cause::crossings ? &scopes_.of_present_event() : &scopes_.whole();
  zeno_.check();
  data_.evaluate(scope_->left_limits);
  for (const auto [discrete, next] : scope_->members.previous) values_[discrete] = values_[next];
  return iterate(checks_assertions, prelude);
}

}  // namespace couplet::runtime
