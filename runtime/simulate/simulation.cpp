#include "runtime/simulate/simulation.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "runtime/core/rounding.h"
#include "runtime/events/chattering.h"
#include "runtime/events/events.h"
#include "runtime/events/jump_detector.h"
#include "runtime/events/loop_crossings.h"
#include "runtime/events/resting_states.h"
#include "runtime/events/sliding.h"
#include "runtime/events/timed_changes.h"
#include "runtime/initial/initialize.h"
#include "runtime/integrate/stepper.h"
#include "runtime/simulate/bound_monitor.h"
#include "runtime/simulate/instability_monitor.h"
#include "runtime/simulate/recorder.h"
#include "runtime/simulate/state_box.h"
#include "runtime/simulate/undetermined_monitor.h"

namespace couplet::runtime {
namespace {

/// Euler's method keeps the tolerance over this share of a long step, times the tolerance's root. A moment is also long
/// enough to undo what the states have overshot while an event was delayed.
constexpr double moment_share = 0.1;
constexpr double moment_in_delays = 8;
/// Nothing looks for other events within a moment.
constexpr double longest_moment_share = 1e-2;

struct Start {
  RunData data;
  std::vector<RunDiagnostic> tiny_contradictions;
};

Start initialized(const Model& model, const RunSettings& settings, std::vector<double> start_values,
                  const Listener& listener, const Handover* from) {
  Start start{{model.program, std::move(start_values)}};
  start.data.start = settings.start;
  start.data.resting_tolerance = settings.is_checked ? RunSettings().rtol : settings.rtol;
  start.data.origin = from != nullptr ? from->time : Time{settings.start};
  start.data.set_time(model, 0);
  if (from != nullptr) return start;
  for (RunDiagnostic& found : initialize(model, start.data, {settings.rtol, settings.atol})) {
    if (found.kind != RunDiagnostic::Kind::contradiction)
      listener.warning(found);
    else
      start.tiny_contradictions.push_back(std::move(found));
  }
  return start;
}

}  // namespace

/// Interleaves the steps, the events and the rows. All its times but `time_` are offsets from the run's origin.
class Simulation::Loop {
 public:
  Loop(const Model& model, RunSettings settings, Start start, const Listener& listener, RunStatistics& statistics,
       const Recording* recording)
      : model_(model),
        settings_(std::move(settings)),
        data_(std::move(start.data)),
        tiny_contradictions_(std::move(start.tiny_contradictions)),
        listener_(listener),
        statistics_(statistics) {
    std::ranges::sort(settings_.stop_times, std::greater{});
    if (recording != nullptr)
      recorder_.emplace(model, data_, dynamics_, integrator_, settings_, *recording, statistics);
    if (recording != nullptr && !model.bounds.empty())
      bounds_.emplace(model, data_, dynamics_, integrator_, settings_, listener);
  }

  void start() {
    sliding_.start();
    const EventIteration::Outcome outcome = events_.start();
    dynamics_.update_rates();
    for (Slot unknown = 0; unknown < model_.time_slot(); ++unknown) {
      if (std::isfinite(data_.values[unknown])) continue;
      const Slot state = unknown - model_.unknown_count;
      const Slot source = state < model_.explicit_rates.size() ? model_.explicit_rates[state] : unknown;
      throw RunFailure{trace_not_finite(model_, data_.values, source)};
    }
    if (terminate(outcome)) return;
    if (bounds_) bounds_->check_present();
    if (recorder_) recorder_->record_start();
    stepper_.restart(outcome.jumped);
    resume();
  }

  void take_over(const Handover& from) {
    time_ = end_ = from.time.rounded;
    for (const auto* point : {&from.lowest, &from.highest}) stepper_.weights().scales().observe(point->data());
    if (!dynamics_.implicit_part().refine()) throw RunFailure{dynamics_.explain_failure()};
    sliding_.start();
    dynamics_.update_rates();
    if (recorder_) recorder_->record_start();
    stepper_.restart(false);
    resume();
  }

  Handover hand_over() {
    integrator_.interpolate(handled_);
    dynamics_.implicit_part().refine();
    const Scales& scales = stepper_.weights().scales();
    return {data_.now(), data_.values, scales.lowest(), scales.highest()};
  }

  void advance_to(double end, const std::function<bool(double)>& progress) {
    if (end > settings_.stop) settings_.stop = infinity;
    end_ = end;
    while (time_ < end && !terminating_branch_ && !has_left_state_box_) {
      if (reached_ <= handled_ && !reach_further()) continue;
      const double until = std::min(reached_, offset_of(end));
      const double inside =
          state_box_.is_empty() ? until : state_box_.inside_until(integrator_, data_, handled_, until);
      const std::uint64_t events = statistics_.events;
      pass_to(inside);
      has_left_state_box_ = inside < until && handled_ >= inside && statistics_.events == events;
      if (progress && !progress(time_)) return;
    }
    if (time_ < settings_.stop || !recorder_) return;
    recorder_->record_outputs(infinity, last_event_);
    for (const RunDiagnostic& contradiction : tiny_contradictions_) require_negligible(contradiction, model_, data_);
  }

  const std::vector<double>& evaluate(const Schedule& schedule) {
    if (!terminating_branch_) move_to_present(dynamics_.reads_implicit_part(schedule));
    data_.evaluate(schedule);
    return data_.values;
  }

  void assign(std::span<const Assignment> assignments) {
    if (terminating_branch_) return;
    move_to_present(true);
    jumps_.before_event();
    for (const auto [slot, value] : assignments) {
      if (std::exchange(data_.values[slot], value) != value && slot >= model_.first_parameter())
        dynamics_.forget_parameters();
    }
    const EventIteration::Outcome outcome = events_.run(true);
    if (terminate(outcome)) return;
    if (!outcome.jumped) jumps_.after_event();
    stepper_.restart(outcome.jumped);
    resume();
  }

  ColumnFloors column_floors() {
    if (!column_rows_) column_rows_ = Perturbation::schedule_for(model_, recorder_->slots());
    if (!terminating_branch_) integrator_.interpolate(handled_);
    if (model_.constraints.empty()) return column_floors(data_, dynamics_);
    // On a copy, since new factors would change the last digits of all that follows.
    const auto floors_at = [&](const std::vector<double>& point) {
      RunData copy = data_;
      copy.values = point;
      Dynamics dynamics(model_, copy, tolerance_);
      return column_floors(copy, dynamics);
    };
    const std::vector<double>& noisiest = integrator_.passage().noisiest_point();
    ColumnFloors floors = floors_at(is_at_branch_point() ? noisiest : data_.values);
    if (noisiest.empty()) return floors;
    const std::vector<double> digits = is_at_branch_point() ? floors.digits : floors_at(noisiest).digits;
    std::ranges::transform(floors.noise, digits, floors.noise.begin(), std::ranges::max);
    return floors;
  }

  ColumnFloors column_floors(RunData& data, Dynamics& dynamics) {
    Perturbation perturbation(model_, data, dynamics);
    perturbation.linearize(*column_rows_);
    const auto carried = [&](std::span<const double> sizes, std::span<const double> sources) {
      return perturbation.errors_in(recorder_->slots(), sizes, sources);
    };
    ErrorWeights& weights = stepper_.weights();
    const std::vector<double> rounding = rounding_of_rows(model_.program, *column_rows_, data.values);
    double magnitude = 0;
    for (const Row row : column_rows_->rows()) {
      const Slot target = model_.program.target(row);
      if (model_.nominals[target] > 0) magnitude = std::max(magnitude, std::abs(data.values[target]));
    }
    for (Slot k = 0; k < model_.unknown_count; ++k)
      magnitude = std::max({magnitude, data_.ranges[k], std::abs(data.values[k])});
    std::vector<double> digits = weights.scales().peaks();
    for (double& size : digits) size *= epsilon / 2;
    return {carried(digits, rounding), carried(weights.peak_noise(), {}),
            model_.families.empty() ? std::vector<double>(recorder_->slots().size())
                                    : carried(weights.scales().family_ranges(), {}),
            carried(data_.ranges, {}), magnitude};
  }

  std::optional<double> growth_missing_since() {
    if (terminating_branch_ || !stepper_.weights().scales().follows_decay()) return instability_.missing_since();
    const std::vector<double> point = data_.values;
    integrator_.interpolate(handled_);
    instability_.look(dynamics_, statistics_.events);
    std::ranges::copy(point, data_.values.begin());
    return instability_.missing_since();
  }

  void set_tolerance(Tolerance tolerance) { stepper_.weights().set_tolerance(tolerance); }
  [[nodiscard]] const Extremes& extremes() const { return recorder_->extremes(); }
  [[nodiscard]] bool is_undetermined(Slot slot) { return is_at_branch_point() || undetermined_.is_open(slot); }
  [[nodiscard]] StateBox& state_box() { return state_box_; }
  [[nodiscard]] bool has_left_state_box() const { return has_left_state_box_; }
  [[nodiscard]] double time() const { return time_; }
  [[nodiscard]] std::optional<std::uint32_t> terminating_branch() const { return terminating_branch_; }

 private:
  [[nodiscard]] bool is_at_branch_point() { return dynamics_.implicit_part().is_suspended(); }
  [[nodiscard]] double offset_of(double time) const { return data_.origin.offset_to(time); }
  /// The time that the run is known to have before it.
  [[nodiscard]] double remaining() const { return offset_of(recorder_ ? settings_.stop : end_) - handled_; }

  void move_to_present(bool with_implicit_part) {
    integrator_.interpolate(handled_);
    if (handled_ > last_event_) data_.round_time_to(model_, time_);
    if (with_implicit_part) dynamics_.implicit_part().refine();
  }

  void mark_handled(double offset) {
    handled_ = offset;
    time_ = offset >= offset_of(end_) ? end_ : (data_.origin + offset).rounded;
  }

  double next_limit() {
    std::vector<double>& stop_times = settings_.stop_times;
    const double passed = std::max(handled_, integrator_.time());
    while (!stop_times.empty() && offset_of(stop_times.back()) <= passed) stop_times.pop_back();
    const double limit = offset_of(std::min(settings_.stop, stop_times.empty() ? infinity : stop_times.back()));
    return timed_change_ > passed ? std::min(limit, timed_change_) : limit;
  }

  /// False if the integrator had to be restarted instead.
  bool reach_further() {
    limit_ = next_limit();
    stalls_.set_remaining(remaining());
    const bool steps = limit_ - integrator_.time() > 4 * instant(integrator_.time());
    if (steps && !stepper_.step(limit_)) {
      resume();
      return false;
    }
    reached_ = steps ? integrator_.time() : limit_;
    return true;
  }

  /// Handles the events and the rows up to there, or up to a restart.
  void pass_to(double until) {
    // What is due at a stop time may fall just past it by rounding.
    const bool is_stop = until == limit_ || until == offset_of(end_);
    const double scan_end = until + (is_stop ? roots_.timed_window(until) : 0);
    while (const auto crossing = roots_.scan(scan_end)) {
      if (handle_event(*crossing, scan_end)) return;
    }
    if (!roots_.has_reached(scan_end)) until = std::min(until, roots_.scanned_until());
    record_until(until, until);
    mark_handled(std::max(until, handled_));
    if (until == reached_) finish_step();
  }

  void record_until(double outputs_end, double interval_end) {
    // Within the stretch, since a switch at either end may be right on its threshold.
    const bool may_be_singular =
        integrator_.series() == nullptr && (integrator_.may_be_singular() || loop_crossings_.has_ever_stepped());
    if (may_be_singular && !integrator_.is_bridging() && interval_end > handled_) {
      integrator_.interpolate((handled_ + interval_end) / 2);
      undetermined_.look(integrator_.last_step(), stepper_.long_step());
    } else if (interval_end > handled_) {
      undetermined_.forget();
    }
    if (!recorder_) return;
    if (bounds_) bounds_->check_interval(handled_, interval_end);
    recorder_->record_outputs(outputs_end, last_event_);
    recorder_->record_interval(handled_, interval_end);
  }

  void finish_step() {
    events_.check_step();
    if (sliding_.is_active()) {
      integrator_.interpolate(handled_);
      sliding_.check(remaining());
    }
    if (reached_ == integrator_.time()) stepper_.adapt();
    if (reached_ < timed_change_) return;
    data_.set_time(model_, reached_);
    timed_change_ = timed_changes_.next(roots_.timed_window(reached_));
  }

  /// Returns whether it has restarted the integrator or ended the run.
  bool handle_event(const RootFinder::Crossing& crossing, double scan_end) {
    // A row that only rounding puts before the event has the values after it.
    record_until(crossing.before - crossing.window, crossing.before);
    last_event_ = chatter_.event_offset(crossing, integrator_.last_step(), scan_end);
    mark_handled(last_event_);
    data_.event_delay = last_event_ - crossing.before;
    ++statistics_.events;
    statistics_.last_event_time = time_;
    if (switch_mode(crossing)) return true;
    integrator_.interpolate(last_event_);
    stepper_.weights().scales().observe(data_.values.data());
    dynamics_.implicit_part().refine();
    undetermined_.forget();
    jumps_.before_event();
    const bool has_moved = resting_.put_on_thresholds();
    bool has_stepped = false;
    const double& result = data_.values[model_.crossings[crossing.index].result];
    const double result_before = result;
    const bool is_simple = !has_moved && !sliding_.is_active() && !loop_crossings_.has(crossing.index);
    const auto cause = is_simple ? EventIteration::Cause::crossings : EventIteration::Cause::any;
    const EventIteration::Outcome outcome =
        events_.run(last_event_ < offset_of(settings_.stop), cause, [&] { has_stepped = step_across(crossing); });
    if (terminate(outcome)) return true;
    if (has_stepped && result == result_before) roots_.distrust(crossing.index, loop_crossings_.largest_range());
    if (outcome.jumped) chatter_.interrupt();
    if (!outcome.jumped && !has_stepped) jumps_.after_event();
    const bool restarts = slide(crossing, outcome.jumped || has_stepped) || outcome.restarts || has_moved ||
                          has_stepped || (integrator_.series() != nullptr && !integrator_.series()->is_still_valid());
    if (recorder_) recorder_->record_event();
    if (restarts) {
      stepper_.restart(outcome.jumped, crossing.is_faint && !outcome.jumped);
      resume();
    } else {
      resume_watch();
    }
    return restarts;
  }

  /// Carries out an event at which the power series only change their mode, and restarts. False for any other.
  bool switch_mode(const RootFinder::Crossing& crossing) {
    PowerSeries* series = integrator_.series();
    if (series == nullptr) return false;
    const bool is_plain = events_.is_plain(crossing.index);
    const bool is_doubtful = crossing.is_faint || chatter_.is_in_series();
    // After a `when`, its condition may rightly come back at once.
    if (is_doubtful && (is_plain || loop_crossings_.has(crossing.index))) integrator_.avoid_series();
    if (is_doubtful || !is_plain || sliding_.is_active()) return false;
    series->sample_inputs(last_event_);
    if (resting_.put_on_thresholds() || !events_.switch_mode(series->mode())) return false;
    slide(crossing, false);
    if (recorder_) recorder_->record_event();
    stepper_.restart(false);
    resume();
    return true;
  }

  /// Where the instant of a loop's switch is in doubt, lets a moment pass. Returns whether it has.
  bool step_across(const RootFinder::Crossing& crossing) {
    if (!loop_crossings_.has(crossing.index)) return false;
    const bool is_spurious =
        loop_crossings_.returns_quickly(crossing.index, statistics_.steps) && crossing.swing <= tolerance_.absolute;
    if (is_spurious) roots_.distrust(crossing.index, loop_crossings_.largest_range());
    const bool is_in_doubt =
        is_spurious || chatter_.is_in_series() || loop_crossings_.follows_steps() || integrator_.may_be_singular();
    if (!is_in_doubt) return false;
    const double least = std::max(moment_share * std::sqrt(tolerance_.relative) * stepper_.long_step(),
                                  moment_in_delays * data_.event_delay);
    const double room = (std::min(limit_, offset_of(end_)) - last_event_) / 4;
    const double most = std::min(room, std::max(least, longest_moment_share * stepper_.long_step()));
    if (!(most > data_.event_delay) || !loop_crossings_.step_across(least, most)) return false;
    last_event_ = data_.offset;
    mark_handled(last_event_);
    chatter_.interrupt();
    return true;
  }

  /// Opens and closes bands, and returns whether it has. Throws if the run chatters and no band can help.
  bool slide(const RootFinder::Crossing& crossing, bool has_jumped) {
    const bool has_left = sliding_.close_bands();
    const std::optional<double> since = chatter_.chatters_since();
    const bool keeps_returning = sliding_.keeps_returning(
        crossing.index, (crossing.is_faint || chatter_.is_in_series()) && !has_jumped, statistics_.steps, remaining());
    if ((since || keeps_returning) && integrator_.series() != nullptr) dynamics_.implicit_part().refine();
    if ((since || keeps_returning) && sliding_.open_bands(events_.last_changed(), remaining())) {
      chatter_.interrupt();
      events_.run(true);
      stepper_.renew_weights();
      return true;
    }
    if (!since) return has_left;
    RunDiagnostic diagnostic = events_.chattering();
    diagnostic.time = *since;
    throw RunFailure{diagnostic};
  }

  bool blend_loop(std::span<const Slot> results) {
    if (!sliding_.blend_loop(results, remaining())) return false;
    stepper_.renew_weights();
    return true;
  }

  bool terminate(const EventIteration::Outcome& outcome) {
    terminating_branch_ = outcome.terminating_branch;
    if (terminating_branch_ && recorder_) recorder_->record_end(time_);
    return terminating_branch_.has_value();
  }

  /// After a restart, which has moved the origin.
  void resume() {
    handled_ = reached_ = last_event_ = 0;
    resume_watch();
  }

  void resume_watch() {
    roots_.restart();
    const bool has_series = integrator_.series() != nullptr;
    timed_change_ = has_series ? infinity : timed_changes_.next(roots_.timed_window(data_.offset));
  }

  const Model& model_;
  RunSettings settings_;
  RunData data_;
  std::vector<RunDiagnostic> tiny_contradictions_;
  const Listener& listener_;
  RunStatistics& statistics_;

  Tolerance tolerance_{settings_.rtol, settings_.atol};
  Dynamics dynamics_{model_, data_, tolerance_};
  StallDetector stalls_{model_, data_};
  Stepper stepper_{model_, data_, dynamics_, stalls_, settings_, statistics_};
  Integrator& integrator_ = stepper_.integrator();
  RootFinder roots_{model_,      data_,      dynamics_,
                    integrator_, tolerance_, [this](std::size_t crossing) { return events_.is_plain(crossing); }};
  TimedChanges timed_changes_{model_, data_};
  LoopCrossings loop_crossings_{model_, data_, dynamics_};
  EventIteration events_{
      model_, data_, dynamics_, loop_crossings_, tolerance_, listener_, [this](std::span<const Slot> results) {
        return blend_loop(results);
      }};
  RestingStates resting_{model_, data_};
  JumpDetector jumps_{model_, data_, dynamics_, tolerance_, listener_};
  Sliding sliding_{model_, data_, dynamics_, tolerance_, listener_};
  ChatterDetector chatter_{data_, stalls_};
  UndeterminedMonitor undetermined_{model_, data_, dynamics_, loop_crossings_, listener_};
  InstabilityMonitor instability_{model_, data_};
  std::optional<Recorder> recorder_;
  std::optional<BoundMonitor> bounds_;
  std::optional<Schedule> column_rows_;
  StateBox state_box_{model_};
  bool has_left_state_box_ = false;

  double time_ = settings_.start;  ///< As the caller sees it.
  double end_ = time_;             ///< The time that the caller has asked for.
  double handled_ = 0;             ///< All events and rows up to here are done.
  double reached_ = 0;             ///< The solution is known up to here, unless an event intervenes.
  double limit_ = 0;               ///< What the last step was not to pass.
  double last_event_ = 0;
  double timed_change_ = infinity;
  std::optional<std::uint32_t> terminating_branch_;
};

Simulation::Simulation(const Model& model, const RunSettings& settings, std::vector<double> start_values,
                       const Listener& listener, RunStatistics& statistics, const Recording* recording,
                       const Handover* from)
    : loop_(std::make_unique<Loop>(model, settings,
                                   initialized(model, settings, std::move(start_values), listener, from), listener,
                                   statistics, recording)) {
  from != nullptr ? loop_->take_over(*from) : loop_->start();
}
Simulation::~Simulation() = default;

void Simulation::advance_to(double time, const std::function<bool(double)>& progress) {
  loop_->advance_to(time, progress);
}
const std::vector<double>& Simulation::evaluate(const Schedule& schedule) { return loop_->evaluate(schedule); }
void Simulation::assign(std::span<const Assignment> assignments) { loop_->assign(assignments); }
StateBox& Simulation::state_box() { return loop_->state_box(); }
bool Simulation::has_left_state_box() const { return loop_->has_left_state_box(); }
Handover Simulation::hand_over() { return loop_->hand_over(); }
void Simulation::set_tolerance(double relative, double absolute) { loop_->set_tolerance({relative, absolute}); }
std::span<const double> Simulation::lowest() const { return loop_->extremes().lowest(); }
std::span<const double> Simulation::highest() const { return loop_->extremes().highest(); }
ColumnFloors Simulation::column_floors() { return loop_->column_floors(); }
std::optional<double> Simulation::growth_missing_since() { return loop_->growth_missing_since(); }
bool Simulation::is_undetermined(Slot slot) const { return loop_->is_undetermined(slot); }
double Simulation::time() const { return loop_->time(); }
std::optional<std::uint32_t> Simulation::terminating_branch() const { return loop_->terminating_branch(); }

}  // namespace couplet::runtime
