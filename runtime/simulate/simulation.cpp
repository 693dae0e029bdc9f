#include "runtime/simulate/simulation.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "runtime/dae/follower.h"
#include "runtime/delay/delay_stepper.h"
#include "runtime/events/time_events.h"
#include "runtime/initial/homotopy.h"
#include "runtime/initial/initialize.h"
#include "runtime/integrate/stepper.h"
#include "runtime/model/call_rows.h"
#include "runtime/simulate/bound_monitor.h"
#include "runtime/simulate/checkpoint.h"
#include "runtime/simulate/event_handler.h"
#include "runtime/simulate/floor_estimator.h"
#include "runtime/simulate/instability_monitor.h"
#include "runtime/simulate/recorder.h"
#include "runtime/simulate/state_box.h"
#include "runtime/simulate/undetermined_monitor.h"

namespace couplet::runtime {
namespace {

struct Start {
  RunData data;
  std::vector<RunDiagnostic> tiny_contradictions;
};

Start initialized(const Model& model, const RunSettings& settings, std::vector<double> start_values,
                  const Listener& listener, const Handover* from) {
  Start start{{model.program, std::move(start_values)}};
  if (has_calls(model.program)) start.data.calls = std::make_shared<CallContext>(model.program, start.data.values);
  start.data.start = settings.start;
  start.data.resting_tolerance = settings.is_checked ? RunSettings().rtol : settings.rtol;
  start.data.origin = from != nullptr ? from->time : Time{settings.start};
  start.data.set_time(model, 0);
  if (from != nullptr) return start;
  for (RunDiagnostic& found : initialize_by_homotopy(model, start.data, {settings.rtol, settings.atol})) {
    if (found.kind != RunDiagnostic::Kind::contradiction)
      listener.warning(found);
    else
      start.tiny_contradictions.push_back(std::move(found));
  }
  return start;
}

/// `known` where it has a number, and else `defaults`.
std::vector<double> overlaid(std::span<const double> defaults, std::span<const double> known) {
  std::vector<double> values(defaults.begin(), defaults.end());
  for (std::size_t k = 0; k < known.size(); ++k) values[k] = std::isnan(known[k]) ? values[k] : known[k];
  return values;
}

Start resumed(const Model& model, const RunSettings& settings, const Checkpoint& from, const Listener& listener) {
  const std::span<const double> known = std::span(from.point.values).first(model.first_target());
  Start start = initialized(model, settings, overlaid(model.start_values, known), listener, &from.point);
  start.data.start = from.start;
  model.schedule(model.crossing_results(), Crossings::live).evaluate(start.data.values.data());
  return start;
}

}  // namespace

/// Interleaves the steps, the events and the output points.
class Simulation::Loop {
 public:
  Loop(const Model& model, RunSettings settings, Start start, const Listener& listener, RunStatistics& statistics,
       const Recording* recording)
      : model_(model),
        settings_(std::move(settings)),
        data_(std::move(start.data)),
        tiny_contradictions_(std::move(start.tiny_contradictions)),
        listener_(listener),
        statistics_(statistics),
        timeline_(data_, settings_, recording != nullptr) {
    if (!model.delays.empty()) delay_stepper_.emplace(stepper_, delays_);
    if (recording == nullptr) return;
    recorder_.emplace(model, data_, dynamics_, integrator_, settings_, *recording, statistics);
    if (!model.bounds.empty()) bounds_.emplace(model, data_, dynamics_, integrator_, settings_, listener);
  }

  void add_follower(Follower& follower) {
    follower_ = &follower;
    events_.add_follower(follower_);
    follower.attach(data_, dynamics_, [this](double offset) { integrator_.interpolate(offset); });
  }

  void start() { begin_after(events_.start()); }

  void resume(const Checkpoint& from) {
    for (const auto* point : {&from.point.lowest, &from.point.highest})
      stepper_.weights().scales().observe(overlaid(std::span(data_.values).first(model_.unknown_count), *point).data());
    delays_.resume(from.delays);
    begin_after(events_.resume(from.slides));
  }

  void take_over(const Handover& from) {
    timeline_.time = timeline_.end = from.time.rounded;
    for (const auto* point : {&from.lowest, &from.highest}) stepper_.weights().scales().observe(point->data());
    if (!dynamics_.implicit_part().refine()) throw RunFailure{dynamics_.explain_failure()};
    events_.take_over();
    dynamics_.update_rates();
    if (recorder_) recorder_->record_start();
    restart({});
  }

  Handover hand_over() {
    integrator_.interpolate(timeline_.handled);
    dynamics_.implicit_part().refine();
    const Scales& scales = stepper_.weights().scales();
    return {data_.now(), data_.values, scales.lowest(), scales.highest()};
  }

  Checkpoint checkpoint() {
    if (!terminating_branch_) {
      integrator_.interpolate(timeline_.handled);
      dynamics_.implicit_part().refine();
    }
    std::vector<Slot> targets(model_.program.size());
    std::iota(targets.begin(), targets.end(), model_.first_target());
    data_.evaluate(model_.schedule(targets));
    const Scales& scales = stepper_.weights().scales();
    Checkpoint saved{{data_.now(), data_.values, scales.lowest(), scales.highest()},
                     data_.start,
                     delays_.records(),
                     events_.slides()};
    // The next run begins with an event, and these are the values just before it.
    for (const auto [discrete, next] : model_.previous) saved.point.values[discrete] = data_.values[next];
    return saved;
  }

  void advance_to(double end, const std::function<bool(double)>& progress) {
    if (end > settings_.stop) settings_.stop = infinity;
    timeline_.end = end;
    while (timeline_.time < end && !terminating_branch_ && !has_left_state_box_) {
      if (timeline_.reached <= timeline_.handled && !take_step()) continue;
      const double until = std::min(timeline_.reached, timeline_.offset_of(end));
      const double inside =
          state_box_.is_empty() ? until : state_box_.inside_until(integrator_, data_, timeline_.handled, until);
      const std::uint64_t events = statistics_.events;
      pass_to(inside);
      has_left_state_box_ = inside < until && timeline_.handled >= inside && statistics_.events == events;
      if (progress && !progress(timeline_.time)) return;
    }
    if (timeline_.time < settings_.stop || !recorder_) return;
    for (const Slot flag : model_.terminal) assign(std::array{Assignment{flag, 1}});
    recorder_->record_outputs(infinity, timeline_.last_event);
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
    const EventHandler::Outcome outcome = events_.assign(assignments);
    if (!terminate(outcome)) restart(outcome);
  }

  ColumnFloors column_floors() {
    if (!floors_) floors_.emplace(stepper_.integrand(), recorder_->slots(), tolerance_);
    if (!terminating_branch_) integrator_.interpolate(timeline_.handled);
    return floors_->estimate(integrator_.passage().noisiest_point());
  }

  std::optional<double> growth_missing_since() {
    if (terminating_branch_ || instability_.is_over()) return instability_.missing_since();
    visit_point(timeline_.handled, [&] { instability_.look(statistics_.events, timeline_.time >= settings_.stop); });
    return instability_.missing_since();
  }

  void set_tolerance(Tolerance tolerance) { stepper_.weights().set_tolerance(tolerance); }
  [[nodiscard]] const Extremes& extremes() const { return recorder_->extremes(); }
  /// At a branch point of a mechanism, where Newton's method is suspended, no value counts as determined.
  [[nodiscard]] bool is_undetermined(Slot slot) {
    return dynamics_.implicit_part().is_suspended() || undetermined_.is_open(slot);
  }
  [[nodiscard]] StateBox& state_box() { return state_box_; }
  [[nodiscard]] bool has_left_state_box() const { return has_left_state_box_; }
  [[nodiscard]] double time() const { return timeline_.time; }
  [[nodiscard]] std::optional<std::uint32_t> terminating_branch() const { return terminating_branch_; }

 private:
  void begin_after(const EventHandler::Outcome& outcome) {
    dynamics_.update_rates();
    require_finite_point();
    if (terminate(outcome)) return;
    if (bounds_) bounds_->check_present();
    if (recorder_) recorder_->record_start();
    restart(outcome);
  }

  /// Leaves the run's values as they were.
  template <class Visit>
  void visit_point(double offset, Visit visit) {
    const std::vector<double> point = data_.values;
    const double present = data_.offset;
    integrator_.interpolate(offset);
    visit();
    std::ranges::copy(point, data_.values.begin());
    data_.offset = present;
  }

  void require_finite_point() const {
    for (Slot slot = 0; slot < model_.time_slot(); ++slot) {
      if (std::isfinite(data_.values[slot])) continue;
      const Slot source = slot < model_.unknown_count ? slot : model_.computed_rate(slot - model_.unknown_count);
      throw RunFailure{trace_not_finite(model_, data_.values, source)};
    }
  }

  void move_to_present(bool with_implicit_part) {
    integrator_.interpolate(timeline_.handled);
    if (timeline_.handled > timeline_.last_event) data_.round_time_to(model_, timeline_.time);
    if (with_implicit_part) dynamics_.implicit_part().refine();
  }

  /// False if the integrator had to be restarted instead. A limit that is too near for a step is extrapolated to.
  bool take_step() {
    const double from = integrator_.time();
    timeline_.find_limit(from);
    stalls_.set_remaining(timeline_.remaining());
    const bool has_room = timeline_.limit - from > instants_of_shortest_step * instant(from);
    if (has_room && !(delay_stepper_ ? delay_stepper_->step(timeline_.limit) : stepper_.step(timeline_.limit))) {
      timeline_.reset_offsets();
      restart_event_search();
      return false;
    }
    timeline_.reached = has_room ? integrator_.time() : timeline_.limit;
    return true;
  }

  /// Handles the events and the output points up to this offset, or up to a restart.
  void pass_to(double until) {
    // Rounding may put what is due at a stop time just past it.
    const bool is_stop = until == timeline_.limit || until == timeline_.offset_of(timeline_.end);
    const double scan_end = until + (is_stop ? roots_.timed_window(until) : 0);
    while (const auto crossing = roots_.scan(scan_end)) {
      if (handle_event(*crossing, scan_end)) return;
    }
    if (!roots_.has_reached(scan_end)) until = std::min(until, roots_.scanned_until());
    record_until(until, until);
    timeline_.mark_handled(std::max(until, timeline_.handled));
    if (until == timeline_.reached) finish_step();
  }

  void record_until(double outputs_end, double interval_end) {
    if (interval_end > timeline_.handled) {
      const double middle = (timeline_.handled + interval_end) / 2;
      look_for_undetermined(middle);
      if (instability_.wants_glance()) visit_point(middle, [&] { instability_.glance(); });
    }
    if (follower_ != nullptr) follower_->advance(interval_end, integrator_.is_bridging());
    if (!recorder_) return;
    if (bounds_) bounds_->check_interval(timeline_.handled, interval_end);
    // The row at the stop time waits for what `terminal()` sets off.
    if (!model_.terminal.empty())
      outputs_end = std::min(outputs_end, std::nextafter(timeline_.offset_of(settings_.stop), -infinity));
    recorder_->record_outputs(outputs_end, timeline_.last_event);
    recorder_->record_interval(timeline_.handled, interval_end);
  }

  /// The offset lies inside an interval, since at either end a zero crossing may be right on its threshold.
  void look_for_undetermined(double offset) {
    const bool may_be_singular = !integrator_.method().has_eliminated_loops() &&
                                 (integrator_.may_be_singular() || events_.loop_crossings().has_ever_stepped());
    if (may_be_singular && !integrator_.is_bridging()) {
      integrator_.interpolate(offset);
      undetermined_.look(integrator_.last_step(), stepper_.long_step());
    } else {
      undetermined_.forget();
    }
  }

  void finish_step() {
    events_.check_step();
    if (timeline_.reached == integrator_.time()) stepper_.adapt();
    if (timeline_.reached < timeline_.next_time_event) return;
    data_.set_time(model_, timeline_.reached);
    timeline_.next_time_event = time_events_.next(roots_.timed_window(timeline_.reached));
  }

  /// Returns whether it has restarted the integrator or ended the run.
  bool handle_event(const RootFinder::Crossing& crossing, double scan_end) {
    // An output point that only rounding puts before the event gets the values after it.
    record_until(crossing.before - crossing.window, crossing.before);
    undetermined_.forget();
    const EventHandler::Outcome outcome = events_.handle(crossing, scan_end);
    if (terminate(outcome)) return true;
    if (recorder_) recorder_->record_event();
    outcome.restarts ? restart(outcome) : restart_event_search();
    return outcome.restarts;
  }

  bool terminate(const EventHandler::Outcome& outcome) {
    terminating_branch_ = outcome.terminating_branch;
    if (terminating_branch_ && recorder_) recorder_->record_end(timeline_.time);
    return terminating_branch_.has_value();
  }

  void restart(const EventHandler::Outcome& outcome) {
    stepper_.restart(outcome.jumped, outcome.seems_stiff);
    timeline_.reset_offsets();
    restart_event_search();
  }

  void restart_event_search() {
    roots_.restart();
    const bool method_finds_them = integrator_.method().polynomials() != nullptr;
    timeline_.next_time_event = method_finds_them ? infinity : time_events_.next(roots_.timed_window(data_.offset));
  }

  const Model& model_;
  RunSettings settings_;
  RunData data_;
  std::vector<RunDiagnostic> tiny_contradictions_;
  const Listener& listener_;
  RunStatistics& statistics_;
  Timeline timeline_;

  Tolerance tolerance_{settings_.rtol, settings_.atol};
  Dynamics dynamics_{model_, data_, tolerance_};
  StallDetector stalls_{model_, data_};
  Stepper stepper_{model_, data_, dynamics_, stalls_, settings_, statistics_};
  Integrator& integrator_ = stepper_.integrator();
  RootFinder roots_{model_,      data_,      dynamics_,
                    integrator_, tolerance_, [this](std::size_t crossing) { return events_.is_plain(crossing); }};
  TimeEvents time_events_{model_, data_};
  DelayLines delays_{model_, data_, stepper_.weights()};
  std::optional<DelayStepper> delay_stepper_;
  EventHandler events_{stepper_, roots_, delays_, stalls_, timeline_, tolerance_, listener_};

  UndeterminedMonitor undetermined_{model_, data_, dynamics_, events_.loop_crossings(), listener_};
  InstabilityMonitor instability_{model_, data_, dynamics_, settings_.rtol,
                                  !stepper_.weights().scales().follows_decay()};
  std::optional<Recorder> recorder_;
  std::optional<BoundMonitor> bounds_;
  std::optional<FloorEstimator> floors_;
  Follower* follower_ = nullptr;
  StateBox state_box_{model_};
  bool has_left_state_box_ = false;
  std::optional<std::uint32_t> terminating_branch_;
};

Simulation::Simulation(const Model& model, const RunSettings& settings, std::vector<double> start_values,
                       const Listener& listener, RunStatistics& statistics, const Recording* recording,
                       const Handover* from, Follower* follower)
    : loop_(std::make_unique<Loop>(model, settings,
                                   initialized(model, settings, std::move(start_values), listener, from), listener,
                                   statistics, recording)) {
  if (follower != nullptr) loop_->add_follower(*follower);
  from != nullptr ? loop_->take_over(*from) : loop_->start();
}
Simulation::Simulation(const Model& model, const RunSettings& settings, const Checkpoint& from,
                       const Listener& listener, RunStatistics& statistics, const Recording* recording)
    : loop_(std::make_unique<Loop>(model, settings, resumed(model, settings, from, listener), listener, statistics,
                                   recording)) {
  loop_->resume(from);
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
Checkpoint Simulation::checkpoint() { return loop_->checkpoint(); }
void Simulation::set_tolerance(double relative, double absolute) { loop_->set_tolerance({relative, absolute}); }
std::span<const double> Simulation::lowest() const { return loop_->extremes().lowest(); }
std::span<const double> Simulation::highest() const { return loop_->extremes().highest(); }
ColumnFloors Simulation::column_floors() { return loop_->column_floors(); }
std::optional<double> Simulation::growth_missing_since() { return loop_->growth_missing_since(); }
bool Simulation::is_undetermined(Slot slot) const { return loop_->is_undetermined(slot); }
double Simulation::time() const { return loop_->time(); }
std::optional<std::uint32_t> Simulation::terminating_branch() const { return loop_->terminating_branch(); }

}  // namespace couplet::runtime
