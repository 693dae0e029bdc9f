#include "runtime/runs/run_pair.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <future>
#include <utility>

namespace couplet::runtime {
namespace {

/// The reference is looser by these factors, which make its errors about ten times as large.
constexpr double reference_looseness = 16;
constexpr double reference_rounding = 4;
/// A limit on the step would otherwise give both runs the same steps.
constexpr double tighter_max_step = 0.7;
/// Once the tolerance has been tightened, it may come nearer to the rounding.
constexpr double tight_rounding_margin = 8;

/// A run has at least this many rounds, and more if one would hold more numbers than this.
constexpr double fewest_rounds = 32;
constexpr std::size_t most_numbers_in_a_round = std::size_t{1} << 18U;
/// A second thread pays for a round that takes this long, or for the start of a model with this many assignments. It
/// then costs about a tenth.
constexpr double seconds_worth_a_thread = 3e-4;
constexpr Row rows_worth_a_thread = 1000;

/// The floors of the columns cost as much as ten steps. The first pair, which seldom needs them, measures them rarely.
constexpr unsigned rounds_between_floors = 12;

/// An output point is not compared if it lies between the two runs' times for one event. These may differ by
/// `jump_share` of the span, or by `tight_jump_share` once the tolerance is tight, but only by a small part of the mean
/// time between events.
constexpr double jump_share = 1e-7;
constexpr double tight_jump_share = 1e-4;
constexpr double jump_share_of_interval = 1e-2;
/// The rounds end at this phase of even intervals, off the round times at which models have their events.
constexpr double round_phase = 0.618034;
/// While the tighter run waits for the other, the caller is asked so often whether to go on.
constexpr std::chrono::milliseconds polling_interval{20};

/// The times at which the rounds end.
class Rounds {
 public:
  explicit Rounds(const RunRequest& request)
      : settings_(request.settings), most_outputs_(most_numbers_in_a_round / (request.columns.size() + 1) + 1) {}

  std::optional<double> next() {
    if (end_ >= settings_.stop) return std::nullopt;
    const auto even_end = [&] {
      const double share = (even_rounds_ + round_phase) / fewest_rounds;
      return share >= 1 ? settings_.stop : settings_.start + share * (settings_.stop - settings_.start);
    };
    const std::size_t last_output = output_ + most_outputs_;
    if (last_output < output_point_count(settings_) && output_time(settings_, last_output) < even_end()) {
      output_ = last_output;
      return end_ = output_time(settings_, output_);
    }
    end_ = even_end();
    ++even_rounds_;
    while (output_ < output_point_count(settings_) && output_time(settings_, output_) < end_) ++output_;
    return end_;
  }

 private:
  const RunSettings& settings_;
  std::size_t most_outputs_;
  std::size_t output_ = 0;
  double even_rounds_ = 0;
  double end_ = -infinity;
};

RunSettings reference_for(const RunSettings& tight, double max_step) {
  RunSettings settings = tight;
  settings.rtol *= reference_looseness;
  settings.atol *= reference_looseness;
  settings.rounding_margin *= reference_rounding;
  settings.max_step = max_step;
  settings.is_reference = true;
  return settings;
}

Recording::Ranges ranges_for(const RunRequest& request) {
  return request.observer.extremes ? Recording::Ranges::exact : Recording::Ranges::sampled;
}

void relax(SingleRun& run, const RunSettings& settings) {
  if (!run.has_ended()) run.simulation()->set_tolerance(settings.rtol, settings.atol);
}

}  // namespace

RunSettings RunPlan::applied_to(RunSettings settings) const {
  settings.rtol *= tightening;
  settings.atol *= tightening;
  settings.max_step *= tighter_max_step;
  if (follows_all_decay) settings.deepest_decay = std::numeric_limits<double>::min();
  if (tightening < 1) settings.rounding_margin = tight_rounding_margin;
  return settings;
}

RunPair::Side::Side(const RunRequest& request, const RunSettings& settings, KeptResult* kept)
    : run(request.model, request.partition, settings,
          {request.columns,
           [this, kept](double time, std::span<const double> column_values) {
             add_point(time, column_values);
             if (kept != nullptr) kept->add_output(time, column_values);
           },
           [this](double time, std::span<const double> column_values) { add_point(time, column_values); },
           kept != nullptr ? ranges_for(request) : Recording::Ranges::none},
          {[kept](const RunDiagnostic& warning) {
             if (kept != nullptr) kept->add_note(warning);
           },
           [kept = request.listener.event ? kept : nullptr](const Event& event) {
             if (kept != nullptr) kept->add_note(event);
           }},
          request.continuation) {}

void RunPair::Side::add_point(double time, std::span<const double> column_values) {
  const RunStatistics& statistics = run.report().statistics;
  points.push_back({time, statistics.last_event_time, statistics.events});
  values.insert(values.end(), column_values.begin(), column_values.end());
  // An undetermined value is not compared.
  for (std::size_t k = 0; run.simulation() != nullptr && k < column_values.size(); ++k) {
    if (run.simulation()->is_undetermined(k)) values[values.size() - column_values.size() + k] = std::nan("");
  }
}

RunPair::RunPair(const RunRequest& request, RunPlan plan, std::span<const double> first_ranges)
    : request_(request),
      outcome_{.plan = plan, .kept = KeptResult(request.columns.size())},
      is_tight_(!first_ranges.empty()),
      comparison_(request.columns.size(), request.settings.start, first_ranges, plan.tightening <= RunPlan::tightest),
      tight_(request, plan.applied_to(request.settings), &outcome_.kept),
      loose_(request, reference_for(plan.applied_to(request.settings), request.settings.max_step), nullptr),
      is_worth_a_thread_(request.model.program.size() >= rows_worth_a_thread) {}

void RunPair::advance_both(double time) {
  const auto began = std::chrono::steady_clock::now();
  const std::function<bool(double)>& progress = request_.observer.progress;
  if (request_.settings.threads < 2 || !is_worth_a_thread_) {
    tight_.run.advance_to(time, progress);
    const double reached = tight_.run.report().time;
    if (!tight_.run.report().interrupted)
      loose_.run.advance_to(time, [&](double) { return !progress || progress(reached); });
  } else {
    std::atomic<bool> goes_on = true;
    std::future<void> loose =
        std::async(std::launch::async, [&] { loose_.run.advance_to(time, [&](double) { return goes_on.load(); }); });
    try {
      tight_.run.advance_to(time, progress);
      goes_on = !tight_.run.report().interrupted;
      while (loose.wait_for(polling_interval) == std::future_status::timeout) {
        if (progress && !progress(tight_.run.report().time)) goes_on = false;
      }
    } catch (...) {
      goes_on = false;
      throw;
    }
    loose.get();
  }
  is_worth_a_thread_ = seconds_since(began) > seconds_worth_a_thread;
}

bool RunPair::is_at_jump(Side::Point point, Side::Point reference) {
  const RunSettings& settings = request_.settings;
  const double interval = (point.time - settings.start) / static_cast<double>(point.events + 1);
  const double width = std::min((is_tight_ ? tight_jump_share : jump_share) * (settings.stop - settings.start),
                                jump_share_of_interval * interval);
  const auto follows_event = [&](Side::Point at) { return at.events > 0 && at.time - at.last_event <= width; };
  const auto lead = static_cast<std::int64_t>(point.events - reference.events);
  const bool lead_changes = lead != std::exchange(event_lead_, lead);
  return follows_event(point) != follows_event(reference) || (follows_event(point) && lead_changes);
}

void RunPair::compare_points() {
  const std::size_t width = request_.columns.size();
  const auto values_of = [&](const Side& side, std::size_t k) {
    return std::span(side.values).subspan(k * width, width);
  };
  // The last output point of a run that the model has ended is at a time of its own.
  const auto regular = [](const Side& side) {
    return side.points.size() - (side.run.report().terminating_branch ? 1 : 0);
  };
  const std::size_t count = std::min(regular(tight_), regular(loose_));
  for (std::size_t k = 0; k < count; ++k) {
    if (is_at_jump(tight_.points[k], loose_.points[k])) continue;
    comparison_.add(tight_.points[k].time, values_of(tight_, k), values_of(loose_, k));
  }
  for (Side* side : {&tight_, &loose_}) {
    side->points.erase(side->points.begin(), side->points.begin() + static_cast<std::ptrdiff_t>(count));
    side->values.erase(side->values.begin(), side->values.begin() + static_cast<std::ptrdiff_t>(count * width));
  }
}

/// Compares how the runs have ended, once one has and the other has had the time to end too.
void RunPair::compare_ends() {
  const RunReport& tight = tight_.run.report();
  const RunReport& loose = loose_.run.report();
  const double elapsed = std::max(tight.time, loose.time) - request_.settings.start;
  const bool is_simultaneous = std::abs(tight.time - loose.time) <= Comparison::allowed_share * elapsed;
  outcome_.fails_alike = tight.failure && loose.failure && is_simultaneous;
  if (!is_simultaneous || tight.failure || loose.failure) {
    ends_differ_from_ = comparison_.last_time();
  } else if (tight.terminating_branch && loose.terminating_branch) {
    const std::size_t width = request_.columns.size();
    comparison_.add(tight.time, std::span(tight_.values).last(width), std::span(loose_.values).last(width));
  }
}

void RunPair::update_verdict(bool may_measure) {
  RecordedRun* simulation = tight_.run.simulation();
  if (simulation != nullptr) comparison_.widen(simulation->lowest(), simulation->highest());
  outcome_.verdict = comparison_.verdict();
  if (outcome_.verdict.horizon && may_measure && !tight_.run.report().failure) {
    comparison_.raise_floors(simulation->column_floors(), tight_.run.report().statistics.steps);
    outcome_.verdict = comparison_.verdict();
  }
  const bool is_running = simulation != nullptr && !tight_.run.report().failure;
  if (const std::optional<double> since = is_running ? simulation->growth_missing_since() : std::nullopt) {
    Comparison::Verdict& verdict = outcome_.verdict;
    if (!verdict.horizon || *since < *verdict.horizon)
      verdict = {1, since, request_.columns.size(), verdict.has_diverged};
    outcome_.misses_growth = true;
  }
  outcome_.checked_until = outcome_.verdict.horizon.value_or(comparison_.last_time());
}

RunPair::Outcome RunPair::run(AfterDivergence after_divergence) {
  const RunSettings& settings = request_.settings;
  Rounds rounds(request_);
  bool is_interrupted = false;
  for (unsigned round = 1; const std::optional<double> end = rounds.next(); ++round) {
    advance_both(*end);
    is_interrupted = tight_.run.report().interrupted || loose_.run.report().interrupted;
    compare_points();
    const bool has_ended = tight_.run.has_ended() || loose_.run.has_ended();
    const double ended_at = std::min(tight_.run.report().time, loose_.run.report().time);
    const bool waits = tight_.run.has_ended() != loose_.run.has_ended() && *end < settings.stop &&
                       *end - ended_at < Comparison::allowed_share * (*end - settings.start);
    if (has_ended && !waits && !is_interrupted) compare_ends();
    const bool is_over = is_interrupted || (has_ended && !waits) || *end >= settings.stop;
    update_verdict(is_over || is_tight_ || round % rounds_between_floors == 0);
    if (!is_over && !outcome_.verdict.has_diverged) continue;
    if (*end < settings.stop) outcome_.plan.relaxed_from = *end;
    break;
  }
  if (ends_differ_from_) {
    outcome_.verdict.error = std::max(outcome_.verdict.error, 1.0);
    if (!outcome_.verdict.horizon) outcome_.verdict.column = request_.columns.size();
    outcome_.verdict.horizon = outcome_.verdict.horizon.value_or(*ends_differ_from_);
  }
  if (after_divergence == AfterDivergence::finish_alone && !is_interrupted) {
    relax(tight_.run, settings);
    while (const std::optional<double> end = rounds.next()) {
      tight_.run.advance_to(*end, request_.observer.progress);
      tight_.points.clear();
      tight_.values.clear();
    }
  }
  outcome_.report = tight_.run.report();
  outcome_.report.interrupted |= is_interrupted;
  outcome_.is_complete = tight_.run.has_ended() || outcome_.report.time >= settings.stop;
  outcome_.ranges = comparison_.ranges();
  if (RecordedRun* simulation = tight_.run.simulation()) {
    std::ranges::copy(simulation->lowest(), std::back_inserter(outcome_.lowest));
    std::ranges::copy(simulation->highest(), std::back_inserter(outcome_.highest));
  }
  return std::move(outcome_);
}

RunReport RunPair::repeat(const RunRequest& request, const RunPlan& plan) {
  const auto ignore = [](double, std::span<const double>) {};
  SingleRun run(request.model, request.partition, plan.applied_to(request.settings),
                {request.columns, request.observer.output_point, ignore, ranges_for(request)}, request.listener,
                request.continuation);
  Rounds rounds(request);
  while (const std::optional<double> end = rounds.next()) {
    run.advance_to(*end, request.observer.progress);
    if (*end == plan.relaxed_from) relax(run, request.settings);
  }
  run.report_extremes(request.observer);
  return run.report();
}

}  // namespace couplet::runtime
