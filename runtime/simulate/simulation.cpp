#include "runtime/simulate/simulation.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "runtime/events/chattering.h"
#include "runtime/events/events.h"
#include "runtime/events/resting_states.h"
#include "runtime/events/root_finder.h"
#include "runtime/initial/initialize.h"
#include "runtime/integrate/first_step.h"
#include "runtime/integrate/integrator.h"
#include "runtime/integrate/resolution.h"
#include "runtime/simulate/row_reporter.h"

namespace couplet::runtime {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

std::vector<Slot> watched_slots(const Model& model) {
  std::vector<Slot> slots = model.landmarks;
  for (const ZeroCrossing& item : model.crossings) slots.push_back(item.input);
  return slots;
}

/// Notices when `window` moves in a row have together come almost nowhere.
class StallAlarm {
 public:
  StallAlarm(std::size_t window, double start) : window_(window), mark_(start) {}

  bool rings(double time, double least_progress) {
    if (++moves_ % window_ != 0) return false;
    return time - std::exchange(mark_, time) <= least_progress;
  }

 private:
  std::size_t window_;
  std::size_t moves_ = 0;
  double mark_;
};

RunData initialized(const Model& model, const RunSettings& settings, std::vector<double> start_values,
                    const Listener& listener) {
  RunData data(model.program, std::move(start_values));
  data.values[model.time_slot()] = settings.start;
  for (const RunDiagnostic& warning : initialize(model, data, {settings.rtol, settings.atol}))
    listener.warning(warning);
  return data;
}

}  // namespace

class Simulation::Stepper {
 public:
  Stepper(const Model& model, RunSettings settings, RunData data, const Listener& listener, RunStatistics& statistics,
          RowReporter* rows)
      : model_(model),
        settings_(std::move(settings)),
        data_(std::move(data)),
        rows_(rows),
        listener_(listener),
        statistics_(statistics) {
    std::ranges::sort(stop_times_, std::greater{});
  }

  void start() {
    const EventIteration::Outcome outcome = events_.start();
    dynamics_.update_rates();
    for (Slot unknown = 0; unknown < model_.time_slot(); ++unknown) {
      if (std::isfinite(values_[unknown])) continue;
      const Slot state = unknown - model_.unknown_count;
      const Slot source = state < model_.explicit_rates.size() ? model_.explicit_rates[state] : unknown;
      throw RunFailure{trace_not_finite(model_, values_, source)};
    }
    if (terminate(outcome)) return;
    outputs_.schedule().evaluate(values_.data());
    while (row_is_due(settings_.start)) rows_->report(values_, statistics_);
    restart_integrator(outcome.jumped);
    resume_watch();
  }

  void advance_to(double end, const std::function<bool(double)>& progress) {
    if (end > settings_.stop) settings_.stop = end + (end - settings_.start);
    while (time_ < end && !terminating_branch_) {
      const bool is_ahead = reached_ > time_;
      if (!is_ahead && !reach_further()) continue;
      const double until = std::min(reached_, end);
      // What is due at a stop time may fall just past it by rounding.
      if (!handle_events(until + (until == limit_ || until == end ? instant(until, time_scale_) : 0))) {
        report_rows_until(until);
        time_ = until;
        if (until == reached_) finish_step();
      }
      if (progress && !progress(time())) return;
    }
    if (time_ >= settings_.stop) report_rows_until(infinity);
    if (const auto diagnostic = resolution_.verdict(); diagnostic && rows_ != nullptr) listener_.warning(*diagnostic);
  }

  const std::vector<double>& evaluate(const Schedule& schedule) {
    if (!terminating_branch_) move_to(std::max(time_, last_event_), dynamics_.reads_implicit_part(schedule));
    schedule.evaluate(values_.data());
    return values_;
  }

  void assign(std::span<const Assignment> assignments) {
    if (terminating_branch_) return;
    last_event_ = std::max(time_, last_event_);
    move_to(last_event_, true);
    const std::vector<double> before = differentiated_values();
    for (const auto [slot, value] : assignments) values_[slot] = value;
    const EventIteration::Outcome outcome = events_.run(true);
    if (terminate(outcome)) return;
    if (!outcome.jumped) warn_of_jumps(before);
    restart_integrator(outcome.jumped);
    resume_watch();
  }

  [[nodiscard]] double time() const { return std::min(time_, settings_.stop); }
  [[nodiscard]] std::optional<std::uint32_t> terminating_branch() const { return terminating_branch_; }

 private:
  [[nodiscard]] DenseOutput probe(const std::vector<Slot>& slots) {
    return {model_, data_, dynamics_, integrator_, slots};
  }

  void move_to(double time, bool with_implicit_part) {
    integrator_.interpolate(time);
    if (with_implicit_part) dynamics_.implicit_part().refine();
  }

  [[nodiscard]] bool row_is_due(double time) const {
    return rows_ != nullptr && !rows_->done() && rows_->next_time() <= time;
  }

  void report_rows_until(double time) {
    while (row_is_due(time)) {
      outputs_.sample(std::max(rows_->next_time(), last_event_));
      rows_->report(values_, statistics_);
    }
  }

  double max_step() {
    if (settings_.max_step > 0) return settings_.max_step;
    // An input that has been quiet may not stay so.
    return dynamics_.residuals().schedule().needs(model_.time_slot()) ? span_ / 53.7 : 0;
  }

  double next_limit() {
    const double passed = std::max(time_, integrator_.time());
    while (!stop_times_.empty() && stop_times_.back() <= passed) stop_times_.pop_back();
    const double limit = std::min(settings_.stop, stop_times_.empty() ? infinity : stop_times_.back());
    return timed_change_ > passed ? std::min(limit, timed_change_) : limit;
  }

  /// False if the integrator had to be restarted instead.
  bool reach_further() {
    limit_ = next_limit();
    const bool steps = limit_ - integrator_.time() > 4 * instant(limit_, time_scale_);
    if (steps && !step(limit_)) return false;
    reached_ = steps ? integrator_.time() : limit_;
    return true;
  }

  void finish_step() {
    events_.check_step();
    if (reached_ == integrator_.time()) adapt();
    if (reached_ < timed_change_) return;
    integrator_.interpolate(reached_);
    find_timed_change();
  }

  bool is_stalled() {
    // Where every third try fails, the steps straddle a discontinuity that is not watched, and will not grow again.
    const bool rattles = 3 * statistics_.failed_steps > statistics_.steps;
    return stuck_.rings(time_, 64 * instant(time_, 0)) ||
           crawling_.rings(time_, (rattles ? 1e-2 : 1e-6) * (settings_.stop - time_));
  }

  bool step(double limit) {
    if (!is_stalled() && integrator_.step(limit)) return true;
    RunDiagnostic diagnostic = integrator_.diagnose();
    if (hop(limit)) return false;
    // A fresh start mends a history that no longer fits the weights. Failing again at once means more is wrong.
    const std::uint64_t steps = statistics_.steps;
    const bool again = failures_ > 0 && steps - steps_at_failure_ < 1000;
    if (!again) first_diagnostic_ = diagnostic;
    steps_at_failure_ = steps;
    if (++failures_ > 20 || (again && !weights_.relax())) throw RunFailure{first_diagnostic_};
    integrator_.interpolate(integrator_.time());
    if (!dynamics_.implicit_part().refine()) throw RunFailure{first_diagnostic_};
    prepare_restart();
    integrator_.recover(std::max(integrator_.last_step(), 0.737e-4 * span_));
    return false;
  }

  /// Restarts the integrator just past a singular point, if that is what has stopped it.
  bool hop(double limit) {
    const double now = integrator_.time();
    const double length = std::max(1e-13 * span_, 16 * instant(now, 0));
    if (now - std::exchange(last_hop_, now) < 1e-6 * span_ || limit - now < 2 * length) return false;
    integrator_.interpolate(now);
    if (!leave_singular_point(model_, data_, dynamics_, weights_, length)) return false;
    reached_ = values_[model_.time_slot()];
    integrator_.recover(length);
    return true;
  }

  void adapt() {
    const std::uint64_t steps = statistics_.steps;
    const bool choose = !model_.groups.empty() && steps % choice_interval_ == 0;
    const bool weigh = steps >= next_refresh_;
    if (choose || weigh || resolution_.is_in_doubt()) integrator_.interpolate(integrator_.time());
    resolution_.observe(values_);
    if (weigh) next_refresh_ = steps + weights_.refresh_gradually(integrator_.local_errors());
    // So many failures mean that the weights ask for more than rounding allows.
    if (steps % 4096 == 0) {
      const std::uint64_t failed = statistics_.failed_steps;
      if (failed - std::exchange(failed_steps_seen_, failed) > 1200) weights_.relax();
    }
    if (choose && dynamics_.choose_states()) {
      ++statistics_.state_changes;
      integrator_.refactor();
    }
  }

  /// Returns whether it restarted the integrator, or ended the run, before `end`.
  bool handle_events(double end) {
    const double step = std::max(integrator_.last_step(), time_scale_);
    while (const auto crossing = watch_.scan(end, step)) {
      report_rows_until(crossing->before - instant(crossing->before, time_scale_));
      time_ = last_event_ = flicker_.time_for(crossing->after, end);
      ++statistics_.events;
      move_to(last_event_, true);
      const std::vector<double> before = differentiated_values();
      const bool moved = resting_.put_on_thresholds();
      EventIteration::Outcome outcome = events_.run(last_event_ < settings_.stop);
      outcome.restarts |= moved;
      if (terminate(outcome)) return true;
      if (!outcome.jumped) warn_of_jumps(before);
      if (outcome.jumped) flicker_.interrupt();
      if (chatters()) outcome.restarts = true;
      if (outcome.restarts) restart_integrator(outcome.jumped);
      resume_watch();
      if (outcome.restarts) return true;
    }
    return false;
  }

  /// Throws, unless the switches can be made continuous.
  bool chatters() {
    const bool flickers = flicker_.is_endless(model_.crossings.size());
    if (!flickers && !chattering_.rings(last_event_, 1e-9 * std::max(std::abs(last_event_), time_scale_)) &&
        !buzzing_.rings(last_event_, 1e-4 * (settings_.stop - last_event_))) {
      return false;
    }
    if (!events_.widen_bands()) {
      RunDiagnostic diagnostic = events_.chattering();
      if (flickers) diagnostic.time = flicker_.start();
      throw RunFailure{diagnostic};
    }
    flicker_.interrupt();
    events_.run(true);
    return true;
  }

  bool terminate(const EventIteration::Outcome& outcome) {
    terminating_branch_ = outcome.terminating_branch;
    if (!outcome.terminating_branch) return false;
    if (rows_ == nullptr) return true;
    outputs_.schedule().evaluate(values_.data());
    rows_->end_at(time());
    rows_->report(values_, statistics_);
    return true;
  }

  std::vector<double> differentiated_values() {
    continuous_.evaluate(values_.data());
    std::vector<double> values;
    values.reserve(model_.differentiated.size());
    for (const Slot slot : model_.differentiated) values.push_back(values_[slot]);
    return values;
  }

  void warn_of_jumps(const std::vector<double>& before) {
    if (warned_of_jump_ || before.empty()) return;
    continuous_.evaluate(values_.data());
    std::vector<Slot> jumped;
    for (std::size_t k = 0; k < before.size(); ++k) {
      const double noise = 100 * (settings_.rtol * std::abs(before[k]) + settings_.atol);
      if (std::abs(values_[model_.differentiated[k]] - before[k]) > noise) jumped.push_back(model_.differentiated[k]);
    }
    warned_of_jump_ = !jumped.empty();
    if (warned_of_jump_) listener_.warning(diagnostic_about(RunDiagnostic::Kind::jump, model_, values_, jumped));
  }

  void resume_watch() {
    watched_.schedule().evaluate(values_.data());
    watch_.restart();
    find_timed_change();
  }

  void find_timed_change() {
    if (!has_timed_changes_) return;
    const double now = values_[model_.time_slot()];
    timed_change_ = next_timed_change(model_, watched_.schedule(), data_, now + instant(now, time_scale_), span_);
  }

  void prepare_restart() {
    reached_ = values_[model_.time_slot()];
    if (dynamics_.choose_states()) ++statistics_.state_changes;
    if (statistics_.steps >= next_full_refresh_) {
      weights_.refresh();
      next_full_refresh_ = statistics_.steps + 16;
      next_refresh_ = next_full_refresh_;
    }
    resolution_.observe(values_);
  }

  void restart_integrator(bool jumped) {
    prepare_restart();
    const double now = reached_;
    // Bounces shrink, far below the tolerance in the end, and none may be stepped over.
    integrator_.restart(jumped && now > last_jump_ ? now - std::exchange(last_jump_, now) : infinity, span_);
  }

  const Model& model_;
  RunSettings settings_;
  RunData data_;
  std::vector<double>& values_ = data_.values;
  RowReporter* rows_;
  const Listener& listener_;
  RunStatistics& statistics_;

  double time_ = settings_.start;  ///< All events up to here have been handled.
  double reached_ = time_;         ///< The solution is known up to here, unless an event intervenes.
  double limit_ = time_;           ///< What the last step was not to pass.
  std::optional<std::uint32_t> terminating_branch_;

  double span_ = settings_.stop - settings_.start;
  double time_scale_ = 1e-9 * span_;
  std::vector<double> stop_times_ = settings_.stop_times;
  Tolerance tolerance_{settings_.rtol, settings_.atol};
  Dynamics dynamics_{model_, data_, tolerance_};
  EventIteration events_{model_, data_, dynamics_, tolerance_, span_, listener_};
  RestingStates resting_{model_, data_};
  ErrorWeights weights_{model_, data_, dynamics_, tolerance_};
  Resolution resolution_{model_, dynamics_, weights_};
  Integrator integrator_{{model_, data_, dynamics_, weights_, max_step(), statistics_}};
  DenseOutput outputs_ = probe(rows_ != nullptr ? rows_->slots() : std::vector<Slot>());
  DenseOutput watched_ = probe(watched_slots(model_));
  Schedule continuous_ = model_.schedule(model_.differentiated);
  RootFinder watch_{model_, data_, watched_, 1e-3 * settings_.atol,
                    watched_.schedule().needs(model_.time_slot()) ? 0.737e-7 * span_ : infinity};
  std::uint64_t choice_interval_ = 1 + static_cast<std::uint64_t>(std::min(dynamics_.choice_cost() / 1e5, 7.0));

  ChatterDetector flicker_{time_scale_};
  StallAlarm stuck_{100, settings_.start};
  StallAlarm crawling_{200'000, settings_.start};
  StallAlarm chattering_{200, settings_.start};
  StallAlarm buzzing_{100'000, settings_.start};
  bool has_timed_changes_ =
      !model_.landmarks.empty() || std::ranges::any_of(model_.crossings, &ZeroCrossing::affine_in_time);
  double timed_change_ = infinity;
  double last_event_ = -infinity;
  double last_hop_ = -infinity;
  double last_jump_ = settings_.start;
  bool warned_of_jump_ = false;
  std::uint64_t next_refresh_ = 0;
  std::uint64_t next_full_refresh_ = 0;
  std::uint64_t failed_steps_seen_ = 0;
  int failures_ = 0;
  std::uint64_t steps_at_failure_ = 0;
  RunDiagnostic first_diagnostic_{};
};

Simulation::Simulation(const Model& model, const RunSettings& settings, std::vector<double> start_values,
                       const Listener& listener, RunStatistics& statistics, RowReporter* rows)
    : stepper_(std::make_unique<Stepper>(model, settings,
                                         initialized(model, settings, std::move(start_values), listener), listener,
                                         statistics, rows)) {
  stepper_->start();
}
Simulation::~Simulation() = default;

void Simulation::advance_to(double time, const std::function<bool(double)>& progress) {
  stepper_->advance_to(time, progress);
}
const std::vector<double>& Simulation::evaluate(const Schedule& schedule) { return stepper_->evaluate(schedule); }
void Simulation::assign(std::span<const Assignment> assignments) { stepper_->assign(assignments); }
double Simulation::time() const { return stepper_->time(); }
std::optional<std::uint32_t> Simulation::terminating_branch() const { return stepper_->terminating_branch(); }

}  // namespace couplet::runtime
