#include "runtime/runs/simulate.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "runtime/model/call_rows.h"
#include "runtime/runs/run_pair.h"

namespace couplet::runtime {
namespace {

using Outcome = RunPair::Outcome;

constexpr int most_pairs = 4;
/// From this tightening on, a column that is still not resolved may be a constant.
constexpr double tight = 1e-4;
constexpr double tightest = RunPlan::tightest;
/// The reference of the next pair is at least as tight as the last run.
constexpr double least_tightening = 1.0 / 16;
/// The next pair aims at this fraction of the allowed difference. The error of a method of order 5 goes with the power
/// 5/6 of its tolerance.
constexpr double aim = 0.2;
constexpr double tolerance_exponent = 1.2;
/// A pair that would come within this factor of `tight` goes all the way, since only there can it excuse a constant.
constexpr double nearly_tight = 10;

/// A run with impure calls cannot be repeated, and so cannot be checked. It gets a tolerance that few checks go beyond.
constexpr double tightening_without_check = 1e-3;
/// Nothing shows what a function in C does between its samples, so a checked run that calls one takes this many steps.
constexpr double fewest_steps_with_c = 250;

double next_tightening(const Outcome& last, int pairs_made) {
  if (pairs_made + 1 == most_pairs) return tightest;
  const double wanted = std::pow(aim * Comparison::allowed_share / last.verdict.error, tolerance_exponent);
  // Where only one of the two has failed, the size of the error tells nothing.
  const double factor = last.report.failure ? least_tightening : std::clamp(wanted, tight, least_tightening);
  const double next = last.plan.tightening * factor;
  return next < tight && next * least_tightening < tightest ? tightest
         : next < nearly_tight * tight                      ? std::min(next, tight)
                                                            : next;
}

/// Whether a tolerance that is too tight for the model's rounding could be the cause.
bool is_numerical(const RunDiagnostic& failure) {
  return failure.kind != RunDiagnostic::Kind::assertion && failure.kind != RunDiagnostic::Kind::not_finite &&
         failure.kind != RunDiagnostic::Kind::pile_up;
}

/// Tightens the tolerances until a pair of runs agrees, or can agree no better. Returns the one to give to the caller.
Outcome find_accurate_run(const RunRequest& request, std::uint64_t& runs) {
  using enum RunPair::AfterDivergence;
  Outcome last = RunPair(request, {}, {}).run(finish_alone);
  runs = 2;
  const std::vector<double> first_ranges = last.ranges;
  for (int pairs = 1; last.verdict.horizon && !last.report.interrupted && !last.fails_alike; ++pairs) {
    if (last.plan.tightening <= tightest) break;
    const RunPlan plan{.tightening = next_tightening(last, pairs),
                       .follows_all_decay = last.misses_growth || last.plan.follows_all_decay};
    Outcome next = RunPair(request, plan, plan.tightening <= tight ? first_ranges : std::span<const double>())
                       .run(plan.tightening <= tightest ? finish_alone : give_up);
    runs += 2;
    if (next.report.failure && last.report.failure) return next;
    if (next.report.failure && is_numerical(*next.report.failure)) break;
    last = std::move(next);
  }
  return last;
}

/// Rounds `time` down to about three digits of the elapsed time, so that a message can give it briefly.
double round_horizon(double time, double start) {
  if (!(time > start)) return start;
  const double digits = 2 - std::floor(std::log10(time - start));
  const double rounded = digits > 0 ? std::floor(time * std::pow(10, digits)) / std::pow(10, digits)
                                    : std::floor(time / std::pow(10, -digits)) * std::pow(10, -digits);
  return std::clamp(rounded, start, time);
}

RunReport checked_run(const RunRequest& request) {
  std::uint64_t runs = 0;
  const Outcome outcome = find_accurate_run(request, runs);
  RunReport report = outcome.report;
  if (report.interrupted) {
    outcome.kept.replay(request.observer, request.listener, outcome.checked_until);
  } else if (outcome.is_complete && outcome.kept.is_whole()) {
    outcome.kept.replay(request.observer, request.listener, infinity);
    if (request.observer.extremes && !report.failure) request.observer.extremes(outcome.lowest, outcome.highest);
  } else {
    report = RunPair::repeat(request, outcome.plan);
    ++runs;
  }
  report.statistics.runs = runs;
  report.tightening = outcome.plan.tightening;
  if (report.interrupted || report.failure) return report;
  const Comparison::Verdict& verdict = outcome.verdict;
  report.statistics.estimated_error = std::min(verdict.error, Comparison::allowed_share);
  if (!verdict.horizon) return report;
  RunDiagnostic warning{RunDiagnostic::Kind::accuracy_limited, round_horizon(*verdict.horizon, request.settings.start)};
  if (verdict.column < request.columns.size()) warning.variables.push_back({request.columns[verdict.column].slot, 0});
  report.statistics.accurate_until = warning.time;
  request.listener.warning(warning);
  return report;
}

RunReport unchecked_run(const RunRequest& request) {
  const auto ranges = request.observer.extremes ? Recording::Ranges::exact : Recording::Ranges::none;
  SingleRun run(request.model, request.partition, request.settings,
                {request.columns, request.observer.output_point, {}, ranges}, request.listener, request.continuation);
  run.advance_to(request.settings.stop, request.observer.progress);
  run.report_extremes(request.observer);
  return run.report();
}

/// A run that is saved hands on all its states, so the check must cover them too, whichever columns are wanted.
std::vector<Output> with_states(const Model& model, std::span<const Output> columns) {
  std::vector<Output> all(columns.begin(), columns.end());
  for (Slot slot = 0; slot < model.unknown_count; ++slot) {
    if (!model.is_algebraic(slot)) all.push_back({slot, false});
  }
  return all;
}

}  // namespace

RunReport simulate(const Model& model, const RunSettings& settings, std::span<const Output> columns,
                   const RunObserver& observer, const Listener& listener, const Continuation& continuation) {
  const auto began = std::chrono::steady_clock::now();
  double writing_seconds = 0;
  const std::size_t width = columns.size();
  std::vector<Output> checked_columns;
  RunObserver timed = observer;
  if (continuation.saves && settings.is_checked) {
    columns = checked_columns = with_states(model, columns);
    if (observer.extremes) {
      timed.extremes = [&](std::span<const double> lowest, std::span<const double> highest) {
        observer.extremes(lowest.first(width), highest.first(width));
      };
    }
  }
  timed.output_point = [&](double time, std::span<const double> values) {
    const auto start = std::chrono::steady_clock::now();
    observer.output_point(time, values.first(width));
    writing_seconds += seconds_since(start);
  };
  RunSettings bounded = settings;
  if (settings.is_checked && settings.max_step == 0 && has_call(model.program, model.start_values, calls_c))
    bounded.max_step = (settings.stop - settings.start) / fewest_steps_with_c;
  const bool is_impure = has_call(model.program, model.start_values, has_impure_part);
  std::optional<Partition> parts =
      is_impure || continuation.is_wanted() ? std::nullopt : partition(model, columns, observer.extremes != nullptr);
  const RunRequest request{model, bounded, columns, timed, listener, parts ? &*parts : nullptr, continuation};
  RunReport report = !settings.is_checked ? unchecked_run(request)
                     : is_impure          ? RunPair::repeat(request, {.tightening = tightening_without_check})
                                          : checked_run(request);
  RunStatistics& statistics = report.statistics;
  statistics.writing_seconds = writing_seconds;
  statistics.solving_seconds =
      std::max(0.0, seconds_since(began) - statistics.initialization_seconds - writing_seconds);
  return report;
}

}  // namespace couplet::runtime
