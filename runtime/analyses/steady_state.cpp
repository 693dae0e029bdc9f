#include "runtime/analyses/steady_state.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "runtime/analyses/steady_newton.h"
#include "runtime/dae/tangent.h"
#include "runtime/simulate/simulation.h"

namespace couplet::runtime {
namespace {

/// In seconds. A run at rest takes few steps for each decade, so this need not be short.
constexpr double longest_search = 1e20;
/// If Newton's method fails to the end, a run that has stood still for this many seconds is at rest all the same.
constexpr double least_stillness = 1e12;
/// Without a duration, a run may evaluate about this many rows, within these numbers of steps.
constexpr double row_budget = 1e9;
constexpr double fewest_steps = 2e4;
constexpr double most_steps = 5e5;
/// A run has arrived once it is this many tolerances from a steady state. A nonlinear conserved quantity is then off by
/// only the square of that distance. What a sampled part conserves is not known, so such a model must come within one
/// tolerance.
constexpr double arrival = 1e3;
/// A change of this many tolerances, or resolutions, is more than the noise of a run.
constexpr double visible_change = 10;
/// How often the events may move the model on from a solution, as from one mode to the next.
constexpr int most_event_rounds = 8;
/// The first window lasts a unit of time, or this fraction of the start time, so that the time can resolve it.
constexpr double least_window_share = 1e-6;
/// Each window is this many times as long as the run so far. Its pieces may take this many steps at first, and twice as
/// many in each later window.
constexpr double window_growth = 3;
constexpr double first_quota = 4;
/// Where the freed values start, one try after another. A model with its inputs at 0 often has no slope at all.
constexpr std::array<double, 3> freed_starts{0, 0.5, -0.5};

class SteadySearcher {
 public:
  SteadySearcher(const Model& model, RunSettings settings, const SteadyConditions& conditions,
                 std::optional<double> duration, const Listener& listener, std::function<void(double)> progress)
      : model_(model),
        settings_(std::move(settings)),
        conditions_(conditions),
        end_(settings_.start + duration.value_or(longest_search)),
        most_steps_(duration ? HUGE_VAL
                             : std::clamp(row_budget / (model.program.size() + 1), fewest_steps, most_steps)),
        listener_(listener),
        progress_(std::move(progress)) {
    settings_.stop = std::min(end_, settings_.start + std::max(1.0, least_window_share * std::abs(settings_.start)));
    settings_.is_checked = false;  // so that what has died away is left alone
    for (Slot slot = 0; slot < model.first_target(); ++slot) {
      if (model.nominals[slot] > 0 && (slot < model.unknown_count || model.is_discrete(slot)))
        variables_.push_back(slot);
    }
  }

  SteadySearch run(double freed_start) {
    std::vector<double> start_values = model_.start_values;
    for (const Slot slot : conditions_.freed) start_values[slot] = freed_start;
    Simulation simulation(model_, settings_, std::move(start_values), listener_, statistics_);
    point_ = simulation.evaluate(everything_);
    lowest_ = point_;
    highest_ = point_;
    fastest_.resize(point_.size());
    try {
      for (double quota = first_quota; !try_newton(); quota *= 2) {
        const bool is_spent = simulation.time() >= end_ || static_cast<double>(statistics_.steps) >= most_steps_;
        if (is_spent || simulation.terminating_branch()) break;
        run_window(simulation, quota);
      }
    } catch (RunFailure& failure) {
      result_.failure = std::move(failure.diagnostic);
    }
    if (!result_.is_reached && !is_solved_ && !still_point_.empty() && conditions_.held.empty()) take_still_point();
    result_.steps = statistics_.steps;
    if (!result_.values.empty()) everything_.evaluate(result_.values.data());
    return std::move(result_);
  }

 private:
  [[nodiscard]] double allowance(const std::vector<double>& values, Slot slot) const {
    return settings_.rtol * std::abs(values[slot]) + settings_.atol * model_.nominals[slot];
  }

  /// The size of a state's rate at the run's point, by the equations.
  [[nodiscard]] double speed(Slot slot) const {
    if (slot >= model_.unknown_count || model_.is_algebraic(slot)) return 0;
    return std::abs(point_[model_.computed_rate(slot)]);
  }

  /// Whether the point is within that many tolerances of the equilibrium. A tolerance is relative to the way that the
  /// variable has come, so that a small one, or one with a large offset, has not arrived before it has moved.
  [[nodiscard]] bool is_near(const std::vector<double>& point, const Equilibrium& rest, double tolerances) const {
    return std::ranges::all_of(variables_, [&](Slot slot) {
      const double value = rest.values[slot];
      const double range = std::max(highest_[slot], value) - std::min(lowest_[slot], value);
      const double noise = visible_change * rest.resolutions[slot];
      return !rest.has_memory[slot] || std::abs(point[slot] - value) <= tolerances * settings_.rtol * range + noise;
    });
  }

  /// Whether the run, at its own tolerances, can tell its point from the equilibrium.
  [[nodiscard]] bool can_tell(const Equilibrium& rest) const {
    return std::ranges::any_of(variables_, [&](Slot slot) {
      return std::abs(point_[slot] - rest.values[slot]) > visible_change * allowance(rest.values, slot);
    });
  }

  /// Runs on for one window, which ends early if it takes too many steps. The run is sampled at uneven intervals, so
  /// that no period hides between the samples.
  void run_window(Simulation& simulation, double quota) {
    constexpr std::size_t pieces = 16;
    const std::vector<double> before = point_;
    const double began = simulation.time();
    const double length = std::max(window_growth * result_.duration, settings_.stop - settings_.start) / pieces;
    std::vector<double> changes(model_.first_target());
    for (std::size_t piece = 0; piece < pieces && simulation.time() < end_; ++piece) {
      const double last_step = std::min(most_steps_, static_cast<double>(statistics_.steps) + quota * scatter(piece));
      simulation.advance_to(std::min(end_, simulation.time() + length * scatter(piece)), [&](double time) {
        if (progress_) progress_(time);
        return static_cast<double>(statistics_.steps) < last_step;
      });
      point_ = simulation.evaluate(everything_);
      result_.duration = simulation.time() - settings_.start;
      for (const Slot slot : variables_) {
        changes[slot] = std::max(changes[slot], std::abs(point_[slot] - before[slot]));
        lowest_[slot] = std::min(lowest_[slot], point_[slot]);
        highest_[slot] = std::max(highest_[slot], point_[slot]);
        fastest_[slot] = std::max(fastest_[slot], speed(slot));
      }
    }
    result_.last_window = simulation.time() - began;
    // The rates must have died away too: on a large offset, a run may stand still because it resolves nothing.
    const auto is_still = [&](Slot slot) {
      return changes[slot] <= visible_change * allowance(point_, slot) &&
             speed(slot) <= arrival * settings_.rtol * fastest_[slot];
    };
    if (result_.last_window >= least_stillness)
      still_point_ = std::ranges::all_of(variables_, is_still) ? point_ : std::vector<double>();
    result_.unsettled.clear();
    for (const Slot slot : variables_) {
      const double noise = std::min(allowance(point_, slot), settings_.rtol * (highest_[slot] - lowest_[slot]));
      if (changes[slot] > visible_change * noise) result_.unsettled.push_back({slot, changes[slot]});
    }
    std::ranges::stable_sort(result_.unsettled, std::greater{},
                             [&](RunDiagnostic::Variable at) { return at.value / model_.nominals[at.slot]; });
  }

  // Where continua cross, as when the reactants of a network are used up, Newton's method may slide along them.
  void take_still_point() {
    result_.values = std::move(still_point_);
    result_.moving.clear();
    result_.is_reached = true;
    result_.is_degenerate = true;
  }

  /// What the events make of a jump from `from` to the unknowns and sampled values of `to`: a `when` may fire, or a
  /// contact close.
  [[nodiscard]] std::vector<double> after_events(const std::vector<double>& from, const std::vector<double>& to) const {
    std::vector<Simulation::Assignment> jump;
    for (Slot slot = 0; slot < model_.first_parameter(); ++slot) {
      if (slot == model_.time_slot() || slot == model_.time_remainder_slot()) continue;
      jump.push_back({slot, slot < model_.first_target() ? to[slot] : from[slot]});
    }
    RunStatistics uncounted;
    const Listener silent{[](const RunDiagnostic&) {}, [](const Event&) {}};
    Simulation trial(model_, settings_, model_.start_values, silent, uncounted);
    trial.assign(jump);
    return trial.evaluate(everything_);
  }

  [[nodiscard]] std::optional<Equilibrium> solve_from(const std::vector<double>& from, const std::vector<double>& sizes,
                                                      bool may_move) {
    const Tolerance tolerance{settings_.rtol, settings_.atol};
    if (!may_move) return find_equilibrium(model_, from, sizes, tolerance, cache_, conditions_, {});
    const std::vector<Motion> motions = find_motions(model_, from, conditions_);
    if (motions.empty()) return std::nullopt;
    FactorCache own_cache;
    std::optional<Equilibrium> rest = find_equilibrium(model_, from, sizes, tolerance, own_cache, conditions_, motions);
    if (rest) rest->slow_poles.count += motions.size();
    return rest;
  }

  [[nodiscard]] std::vector<RunDiagnostic::Variable> moving_states(const Equilibrium& rest) const {
    std::vector<RunDiagnostic::Variable> moving;
    for (const Slot slot : conditions_.movable) {
      if (const double rate = rest.values[model_.rate_slot(slot)]; rate != 0) moving.push_back({slot, rate});
    }
    return moving;
  }

  [[nodiscard]] std::optional<Equilibrium> solve(bool may_move) try {
    const bool has_events = !model_.branches.empty() || !model_.contacts.empty() || !model_.assertions.empty();
    std::vector<double> sizes(point_.size());
    for (const Slot slot : variables_) sizes[slot] = std::max(-lowest_[slot], highest_[slot]);
    std::vector<double> from = point_;
    for (int round = 0; round < most_event_rounds; ++round) {
      std::optional<Equilibrium> rest = solve_from(from, sizes, may_move);
      if (!rest) return rest;
      if (!has_events || (round > 0 && is_near(from, *rest, visible_change))) {
        if (may_move && (moving_states(*rest).empty() || !motion_lasts(model_, rest->values, conditions_))) break;
        return rest;
      }
      from = after_events(from, rest->values);
    }
    return std::nullopt;
  } catch (const RunFailure&) {
    return std::nullopt;  // a trial point was singular, or an assertion fails there
  }

  /// Returns whether the search is over. A steady state that is one of a continuum is kept, in case the run never
  /// arrives at one.
  bool try_newton() {
    std::optional<Equilibrium> rest = solve(false);
    if (!rest && !conditions_.movable.empty()) rest = solve(true);
    if (!rest) return false;
    const bool is_sampled = !model_.starts.empty();
    const bool has_arrived = is_near(point_, *rest, is_sampled ? 1 : arrival);
    const bool is_final = has_arrived || rest->free_state == no_slot || !conditions_.held.empty();
    const bool is_reached = has_arrived || (result_.duration > 0 && !can_tell(*rest));
    if (is_final || (!is_sampled && (is_reached || result_.values.empty() || result_.is_reached))) {
      result_.moving = moving_states(*rest);
      result_.values = std::move(rest->values);
      result_.free_state = rest->free_state;
      result_.slow_poles = std::move(rest->slow_poles);
      result_.is_reached = is_reached;
    }
    is_solved_ = is_final;
    return is_final;
  }

  const Model& model_;
  RunSettings settings_;
  const SteadyConditions& conditions_;
  double end_;
  double most_steps_;
  const Listener& listener_;
  std::function<void(double)> progress_;
  Schedule everything_ = whole_schedule(model_);
  std::vector<Slot> variables_;  ///< The unknowns and the discrete variables.
  RunStatistics statistics_;
  std::vector<double> point_;
  std::vector<double> lowest_, highest_, fastest_;  ///< For the `variables_`, over the run.
  FactorCache cache_;
  bool is_solved_ = false;
  std::vector<double> still_point_;  ///< The run's point, if it has stood still for `least_stillness`.
  SteadySearch result_;
};

}  // namespace

SteadySearch find_steady_state(const Model& model, const RunSettings& settings, const SteadyConditions& conditions,
                               std::optional<double> duration, const Listener& listener,
                               const std::function<void(double)>& progress) {
  const auto search = [&](double freed_start) {
    return SteadySearcher(model, settings, conditions, duration, listener, progress).run(freed_start);
  };
  SteadySearch first = search(freed_starts[0]);
  for (std::size_t k = 1; first.values.empty() && !conditions.freed.empty() && k < freed_starts.size(); ++k) {
    try {
      if (SteadySearch other = search(freed_starts[k]); !other.values.empty()) return other;
    } catch (const RunFailure&) {
      continue;  // the model has no initial point with values that the user never gave
    }
  }
  return first;
}

}  // namespace couplet::runtime
