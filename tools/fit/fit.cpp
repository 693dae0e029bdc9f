#include "include/couplet/fit.h"

#include <fmt/core.h>
#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <future>

#include "compiler/support/counted.h"
#include "tools/api/run_settings.h"
#include "tools/common/cores.h"
#include "tools/fit/fit_problem.h"
#include "tools/fit/starts.h"
#include "tools/fit/uncertainty.h"

namespace couplet {
namespace fitting {
namespace {

/// It leaves the values about seven digits, and the standard errors five.
constexpr double default_tolerance = 1e-8;
/// Far from the minimum, a run need not be more accurate than this.
constexpr double searching_tolerance = 1e-5;
/// The error of a whole run, in tolerances of a step.
constexpr double tolerances_of_a_run = 10;
/// The error of the sensitivities of a whole run, likewise; and the least that rounding leaves.
constexpr double tolerances_of_a_sensitivity = 100;
constexpr double best_precision = 1e-10;

constexpr std::size_t most_starts = 100'000;
/// How many starts are made, unless the user says, if the first leaves doubt.
constexpr std::size_t starts_in_doubt = 16;
/// It does so if it leaves more than this share of the data's variance unexplained, as a local minimum often does.
constexpr double doubtful_share = 0.05;

/// A trial is given up once it has taken this many times the steps of the longest run so far, or of the second number.
constexpr std::size_t most_step_growth = 100;
constexpr std::size_t steps_of_a_short_run = 1000;
constexpr std::chrono::milliseconds polling_interval{20};

/// One start, and where it has led.
struct Search {
  Vector start;
  std::optional<Minimum> minimum;
  Trial trial;

  [[nodiscard]] double sum() const { return minimum ? minimum->at.sum_of_squares() : HUGE_VAL; }
};

class Fitter {
 public:
  Fitter(ModelHandle& handle, const FitSettings& settings)
      : handle_(handle), settings_(settings), problem_(handle, settings) {
    const TransientSettings& stated = problem_.experiments.front().settings();
    const auto fallback = [&](double of_analysis) { return stated.states_tolerance ? of_analysis : default_tolerance; };
    const runtime::RunSettings checked = run_settings({.rtol = settings.rtol.value_or(fallback(stated.reltol)),
                                                       .atol = settings.atol.value_or(fallback(stated.abstol))},
                                                      {});
    rtol_ = checked.rtol;
    atol_ = checked.atol;
    if (settings.starts > most_starts) throw UsageError(fmt::format("a fit may have {} starts", most_starts));
  }

  FitResult run() {
    // The first search tells the others how long a run may take.
    searches_.push_back({problem_.start});
    search(searches_.front(), [&](double time) { return goes_on(time); });
    const std::size_t starts = settings_.starts > 0              ? settings_.starts
                               : leaves_doubt(searches_.front()) ? starts_in_doubt
                                                                 : 1;
    for (Vector& start : spread_starts(problem_.ranges, problem_.start, starts - 1)) {
      searches_.push_back({std::move(start), {}, {.steps = searches_.front().trial.steps}});
    }
    search_from_other_starts();
    Search& best = best_search();
    if (!best.minimum) explain_failure();
    const std::size_t iterations = best.minimum->iterations;
    LeastSquaresProblem accurate = least_squares(best, rtol_, [&](double time) { return goes_on(time); });
    accurate.most_iterations -= iterations;
    const Vector found = best.minimum->point;
    best.minimum = minimize(accurate, found);
    if (is_cancelled_) handle_.fail(RunOutcome::interrupted);
    if (!best.minimum) explain_failure(found);
    best.minimum->iterations += iterations;
    return result_of(best, accurate);
  }

 private:
  bool goes_on(double time) {
    if (handle_.progress && !handle_.progress(time)) is_cancelled_ = true;
    return !is_cancelled_;
  }

  [[nodiscard]] double rough_tolerance() const { return std::max(rtol_, searching_tolerance); }

  LeastSquaresProblem least_squares(Search& search, double rtol, std::function<bool(double)> progress) const {
    Trial& trial = search.trial;
    trial.rtol = rtol;
    trial.atol = atol_ * rtol / rtol_;
    trial.progress = std::move(progress);
    trial.took_differences = false;
    std::vector<Range> ranges = problem_.ranges_from(search.start);
    const auto evaluate = [this, &trial, ranges, is_first = &search == searches_.data()](const Vector& point) {
      if (trial.steps > 0 || !is_first)
        trial.most_steps = most_step_growth * std::max(trial.steps, steps_of_a_short_run);
      return is_cancelled_ ? std::nullopt : problem_.evaluate(point, ranges, trial);
    };
    return {evaluate, std::move(ranges), tolerances_of_a_run * rtol * problem_.extent, settings_.max_iterations};
  }

  void search(Search& search, std::function<bool(double)> progress) const {
    search.minimum = minimize(least_squares(search, rough_tolerance(), std::move(progress)), search.start);
  }

  /// Only the caller's thread may report progress.
  void search_from_other_starts() {
    std::atomic<std::size_t> next = 1;
    const auto work = [&](const std::function<bool(double)>& progress) {
      for (std::size_t number = next++; number < searches_.size() && !is_cancelled_; number = next++) {
        Search& own = searches_[number];
        search(own, progress);
        if (own.minimum) own.minimum->at.jacobian = {};  // many would fill the memory
      }
    };
    const std::size_t threads = std::min(settings_.jobs > 0 ? settings_.jobs : usable_cores(), searches_.size() - 1);
    std::vector<std::future<void>> workers;
    for (std::size_t k = 1; k < threads; ++k) {
      workers.push_back(std::async(std::launch::async, work, [&](double) { return !is_cancelled_; }));
    }
    try {
      work([&](double time) { return goes_on(time); });
      for (std::future<void>& worker : workers) {
        while (worker.wait_for(polling_interval) != std::future_status::ready) goes_on(0);
        worker.get();
      }
    } catch (...) {
      is_cancelled_ = true;
      throw;
    }
    if (is_cancelled_) handle_.fail(RunOutcome::interrupted);
  }

  [[nodiscard]] static double precision_of(const Trial& trial) {
    const double of_runs = std::max(tolerances_of_a_sensitivity * trial.rtol, best_precision);
    return trial.took_differences ? of_runs / std::cbrt(trial.rtol) / tolerances_of_a_run : of_runs;
  }

  bool leaves_doubt(Search& first) const {
    if (!first.minimum || !first.minimum->converged || first.sum() > doubtful_share * problem_.variation) return true;
    const double precision = precision_of(first.trial);
    const LeastSquaresProblem rough = least_squares(first, rough_tolerance(), {});
    return std::ranges::any_of(first.minimum->bounds, [](int bound) { return bound != 0; }) ||
           !uncertainty_of(rough, *first.minimum, precision).confounded.empty();
  }

  /// Of those that only the errors of the runs tell apart, the first.
  Search& best_search() {
    const double least = std::ranges::min_element(searches_, {}, &Search::sum)->sum();
    const double noise = tolerances_of_a_run * rough_tolerance() * problem_.extent;
    return *std::ranges::find_if(searches_,
                                 [&](const Search& at) { return std::sqrt(at.sum()) <= std::sqrt(least) + noise; });
  }

  [[noreturn]] void explain_failure(const std::optional<Vector>& point = {}) {
    Trial trial{.rtol = point ? rtol_ : rough_tolerance(), .diags = &handle_.diags()};
    trial.atol = atol_ * trial.rtol / rtol_;
    const Vector& shown = point ? *point : problem_.start;
    std::ignore = problem_.evaluate(shown, problem_.ranges, trial);
    std::vector<std::string> values;
    values.reserve(shown.size());
    for (std::size_t k = 0; k < shown.size(); ++k)
      values.push_back(fmt::format("{} = {:.6g}", problem_.names[k], shown[k]));
    handle_.diags()
        .error("fit-failed", {},
               point ? fmt::format("the model does not run at the full accuracy with {}", fmt::join(values, ", "))
                     : fmt::format("the model runs from no start; the first has {}", fmt::join(values, ", ")))
        .help(point ? "give a looser --rtol" : "narrow the ranges, or choose a start with --set");
    handle_.fail(trial.outcome == RunOutcome::finished ? RunOutcome::solver_gave_up : trial.outcome);
  }

  FitResult result_of(Search& best, const LeastSquaresProblem& accurate) {
    Minimum& minimum = *best.minimum;
    // Far from a minimum, a bound may hold back a step and yet not the value.
    if (!minimum.converged) {
      for (std::size_t k = 0; k < minimum.point.size(); ++k) {
        if (minimum.point[k] != problem_.ranges[k].low && minimum.point[k] != problem_.ranges[k].high)
          minimum.bounds[k] = 0;
      }
    }
    Uncertainty uncertainty = uncertainty_of(accurate, minimum, precision_of(best.trial));
    FitResult result{.correlation = std::move(uncertainty.correlation),
                     .sum_of_squares = best.sum(),
                     .degrees_of_freedom = uncertainty.degrees_of_freedom,
                     .converged = minimum.converged,
                     .iterations = minimum.iterations};
    for (std::size_t k = 0; k < minimum.point.size(); ++k) {
      using enum FitResult::Bound;
      const FitResult::Bound bound = minimum.bounds[k] == 0 ? none : minimum.bounds[k] < 0 ? low : high;
      const double value = bound == none  ? minimum.point[k]
                           : bound == low ? problem_.ranges[k].low
                                          : problem_.ranges[k].high;
      result.parameters.push_back(
          {problem_.names[k], value, uncertainty.standard_errors[k], problem_.start[k], bound, problem_.units[k]});
    }
    for (const std::vector<std::size_t>& group : uncertainty.confounded) {
      std::vector<std::string>& names = result.unidentifiable.emplace_back();
      for (const std::size_t k : group) names.push_back(problem_.names[k]);
    }
    for (const Search& search : searches_) {
      result.runs += search.trial.runs;
      result.failed_runs += search.trial.failed_runs;
      result.start_sums.push_back(search.sum());
    }
    Trial last{.rtol = rtol_, .atol = atol_, .diags = &handle_.diags()};
    if (best.trial.took_differences) std::ignore = problem_.evaluate(minimum.point, accurate.ranges, last);
    for (const ExperimentModel& experiment : problem_.experiments) {
      std::ranges::move(experiment.curves(minimum.point, last), std::back_inserter(result.curves));
    }
    if (last.outcome != RunOutcome::finished) handle_.fail(last.outcome);
    warn_of(result);
    return result;
  }

  void warn_of(const FitResult& result) {
    Diagnostics& diags = handle_.diags();
    if (!result.converged) {
      const bool is_cut_off = result.iterations >= settings_.max_iterations;
      diags
          .warning("fit-not-converged", {},
                   is_cut_off ? fmt::format("the fit has not converged in {}", counted(result.iterations, "iteration"))
                              : "the fit has stalled short of a minimum: better values make the model fail or jump")
          .help(is_cut_off ? "allow more with --iterations, or start nearer" : "try other starts or other ranges");
    }
    for (const std::vector<std::string>& names : result.unidentifiable) {
      if (names.size() == 1) {
        diags.warning("unidentifiable", {}, fmt::format("`{}` has no effect on the measured values", names[0]))
            .help("leave it out of the fit, or measure something that it changes");
        continue;
      }
      diags
          .warning("unidentifiable", {},
                   fmt::format("the data cannot tell apart `{}` and `{}`: other values of them fit as well",
                               fmt::join(names.begin(), names.end() - 1, "`, `"), names.back()))
          .help("fix one of them with --set, or add another measurement or experiment");
    }
    for (const FitResult::Estimate& estimate : result.parameters) {
      if (estimate.bound == FitResult::Bound::none) continue;
      diags
          .warning("fit-on-bound", {},
                   fmt::format("`{}` has ended at the {} end of its range, {}", estimate.name,
                               estimate.bound == FitResult::Bound::low ? "low" : "high", estimate.value))
          .help("widen the range, or fix the value with --set");
    }
  }

  ModelHandle& handle_;
  const FitSettings& settings_;
  FitProblem problem_;
  double rtol_ = 0;
  double atol_ = 0;
  std::vector<Search> searches_;
  std::atomic<bool> is_cancelled_ = false;
};

}  // namespace
}  // namespace fitting

const FitResult::Estimate& FitResult::operator[](std::string_view name) const {
  const auto found = std::ranges::find(parameters, name, &Estimate::name);
  if (found == parameters.end()) throw UsageError(fmt::format("`{}` has not been fitted", name));
  return *found;
}

FitResult fit(Model& model, const FitSettings& settings) {
  return fitting::Fitter(model.begin_request(), settings).run();
}

}  // namespace couplet
