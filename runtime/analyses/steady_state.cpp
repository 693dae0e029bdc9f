#include "runtime/analyses/steady_state.h"

#include <algorithm>
#include <cmath>

#include "runtime/analyses/pseudo_transient.h"
#include "runtime/simulate/simulation.h"

namespace couplet::runtime {
namespace {

constexpr double longest_search = 1e12;
/// A point that is this many tolerances from a steady state has arrived: what it conserves nonlinearly is then off by
/// the square of that distance.
constexpr double arrival = 1e3;

class SteadySearcher {
 public:
  SteadySearcher(const Model& model, RunSettings settings, std::optional<double> duration, const Listener& listener)
      : model_(model),
        settings_(std::move(settings)),
        end_(settings_.start + duration.value_or(longest_search)),
        most_steps_(duration ? HUGE_VAL : std::clamp(1e9 / (model.program.size() + 1), 2e4, 5e5)),
        listener_(listener) {
    settings_.stop = std::min(end_, settings_.start + std::max(1.0, 1e-6 * std::abs(settings_.start)));
    for (const ZeroCrossing& item : model.crossings) {
      if (item.affine_in_time && item.kind == ZeroCrossing::Kind::floor) clocks_.push_back(item.held);
    }
    for (Slot slot = 0; slot < model.first_target(); ++slot) {
      if (model.nominals[slot] > 0 && (slot < model.unknown_count || model.is_held(slot))) watched_.push_back(slot);
    }
  }

  SteadySearch run() {
    Simulation simulation(model_, settings_, model_.start_values, listener_, statistics_);
    point_ = simulation.evaluate(everything_);
    try {
      // With clocks, only a run shows whether the discrete variables have settled.
      bool may_rest = clocks_.empty();
      for (double quota = 4; !(may_rest && try_newton()); quota *= 2) {
        const bool is_spent = simulation.time() >= end_ || static_cast<double>(statistics_.steps) >= most_steps_;
        if (is_spent || simulation.terminating_branch()) break;
        const bool is_quiet = run_window(simulation, quota);
        may_rest = clocks_.empty() || is_quiet;
      }
    } catch (RunFailure& failure) {
      result_.failure = std::move(failure.diagnostic);
    }
    result_.steps = statistics_.steps;
    if (!result_.values.empty()) everything_.evaluate(result_.values.data());
    return std::move(result_);
  }

 private:
  [[nodiscard]] double allowance(const std::vector<double>& values, Slot slot) const {
    return settings_.rtol * std::abs(values[slot]) + settings_.atol * model_.nominals[slot];
  }

  /// In tolerances.
  [[nodiscard]] double distance(const std::vector<double>& from, const std::vector<double>& to) const {
    double largest = 0;
    for (const Slot slot : watched_) largest = std::max(largest, std::abs(to[slot] - from[slot]) / allowance(to, slot));
    return largest;
  }

  /// Runs on, for about three times as long as so far or for a number of steps. The run is looked at in uneven pieces,
  /// so that no period hides between the looks. Returns whether all clocks have ticked and nothing else has changed.
  bool run_window(Simulation& simulation, double quota) {
    constexpr std::size_t pieces = 16;
    const std::vector<double> before = point_;
    const double began = simulation.time();
    const double length = std::max(3 * result_.duration, settings_.stop - settings_.start) / pieces;
    std::vector<double> changes(model_.first_target());
    for (std::size_t piece = 0; piece < pieces && simulation.time() < end_; ++piece) {
      const double last_step = std::min(most_steps_, static_cast<double>(statistics_.steps) + quota * scatter(piece));
      simulation.advance_to(std::min(end_, simulation.time() + length * scatter(piece)),
                            [&](double) { return static_cast<double>(statistics_.steps) < last_step; });
      point_ = simulation.evaluate(everything_);
      result_.duration = simulation.time() - settings_.start;
      for (const Slot slot : watched_) changes[slot] = std::max(changes[slot], std::abs(point_[slot] - before[slot]));
    }
    result_.last_window = simulation.time() - began;
    result_.restless.clear();
    for (const Slot slot : watched_) {
      if (changes[slot] > 10 * allowance(point_, slot)) result_.restless.push_back({slot, changes[slot]});
    }
    std::ranges::stable_sort(result_.restless, std::greater{},
                             [&](RunDiagnostic::Variable at) { return at.value / model_.nominals[at.slot]; });
    const auto has_ticked = [&](Slot clock) { return std::abs(point_[clock] - before[clock]) >= 2; };
    return result_.restless.empty() && std::ranges::all_of(clocks_, has_ticked);
  }

  /// What the events make of a jump from `from` to the unknowns of `to`: a `when` may fire, or a contact close.
  [[nodiscard]] std::vector<double> after_events(const std::vector<double>& from, const std::vector<double>& to) const {
    std::vector<Simulation::Assignment> jump;
    for (Slot slot = 0; slot < model_.first_invariant(); ++slot) {
      if (slot != model_.time_slot()) jump.push_back({slot, slot < model_.time_slot() ? to[slot] : from[slot]});
    }
    RunStatistics uncounted;
    const Listener deaf{[](const RunDiagnostic&) {}, [](const Event&) {}};
    Simulation trial(model_, settings_, model_.start_values, deaf, uncounted);
    trial.assign(jump);
    return trial.evaluate(everything_);
  }

  struct Rest {
    std::vector<double> values;
    Slot free_state;
  };

  [[nodiscard]] std::optional<Rest> solve(double length) const {
    const bool has_events = !model_.branches.empty() || !model_.contacts.empty() || !model_.assertions.empty();
    std::vector<double> from = point_;
    for (int round = 0; round < 8; ++round) {
      PseudoTransientNewton solver(model_, from, {settings_.rtol, settings_.atol});
      if (!solver.solve(length, 1 + result_.duration)) break;
      const bool has_stayed = round > 0 && distance(from, solver.values()) <= 10;
      if (!has_events || !clocks_.empty() || has_stayed) {
        const Slot free_state = solver.free_state();
        return Rest{solver.values(), free_state};
      }
      from = after_events(from, solver.values());
    }
    return std::nullopt;
  }

  /// Returns whether the search is over. One of a continuum is kept in case the run never arrives anywhere.
  bool try_newton() {
    // The first length gives Newton's own steps, but in a singular system it magnifies rounding.
    for (const double length : {1e12, 1e6}) {
      std::optional<Rest> rest;
      try {
        rest = solve(length);
      } catch (const RunFailure&) {
        continue;  // a trial point was singular, or an assertion fails there
      }
      if (!rest) continue;
      const bool is_reached = distance(point_, rest->values) <= arrival;
      const bool is_final = is_reached || (rest->free_state == no_slot && clocks_.empty());
      if (is_final || (result_.values.empty() && clocks_.empty())) {
        result_.values = std::move(rest->values);
        result_.free_state = rest->free_state;
        result_.is_reached = is_reached;
      }
      if (is_final) return true;
    }
    return false;
  }

  const Model& model_;
  RunSettings settings_;
  double end_;
  double most_steps_;
  const Listener& listener_;
  Schedule everything_ = whole_schedule(model_);
  std::vector<Slot> clocks_;
  std::vector<Slot> watched_;  ///< The unknowns and the discrete variables.
  RunStatistics statistics_;
  std::vector<double> point_;
  SteadySearch result_;
};

}  // namespace

SteadySearch find_steady_state(const Model& model, const RunSettings& settings, std::optional<double> duration,
                               const Listener& listener) {
  return SteadySearcher(model, settings, duration, listener).run();
}

}  // namespace couplet::runtime
