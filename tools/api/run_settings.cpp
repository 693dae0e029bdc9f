#include "tools/api/run_settings.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <iterator>

#include "runtime/results/output_file.h"
#include "tools/common/cores.h"

namespace couplet {
namespace {

/// A limit for `saveat`, since the times of its rows are held in memory.
constexpr double most_saved_rows = 1e8;

/// A row after each interval, and one at the stop.
runtime::OutputGrid rows_every(double interval, double start, double stop) {
  const double intervals = (stop - start) / interval;
  if (intervals > most_saved_rows) {
    throw runtime::OutputError(fmt::format("`saveat = {}` asks for {:.3g} rows, and its limit is {:.0f}", interval,
                                           intervals, most_saved_rows));
  }
  if (std::abs(intervals - std::round(intervals)) < 1e-12 * intervals) {
    return {.points = static_cast<std::size_t>(std::round(intervals)) + 1};
  }
  runtime::OutputGrid rows;
  for (std::size_t row = 0; row == 0 || static_cast<double>(row) < intervals; ++row) {
    rows.listed.push_back(std::min(start + static_cast<double>(row) * interval, stop));
  }
  rows.listed.push_back(stop);
  rows.listed.erase(std::ranges::unique(rows.listed).begin(), rows.listed.end());
  return rows;
}

void require_in_span(double time, const runtime::RunSettings& settings) {
  if (time >= settings.start && time <= settings.stop) return;
  throw UsageError(fmt::format("--times holds {}, but the run goes from {} to {}", time, settings.start, settings.stop),
                   fmt::format("add --{} {}", time < settings.start ? "start" : "stop", time));
}

void require_inputs(const InputSpan& inputs, const runtime::RunSettings& settings) {
  const bool starts_early = settings.start < inputs.from - inputs.slack();
  if (!starts_early && settings.stop <= inputs.until + inputs.slack()) return;
  throw UsageError(fmt::format("the run goes from time {} to {}, but the inputs are known only from {} to {}",
                               settings.start, settings.stop, inputs.from, inputs.until),
                   starts_early ? fmt::format("add --start {}, or an earlier row to the table", inputs.from)
                                : fmt::format("add --stop {}, or a later row to the table", inputs.until));
}

double start_of(const Settings& asked, const TransientSettings& analysis) {
  if (!asked.resume) return asked.start.value_or(analysis.start);
  const double saved = asked.resume->time();
  if (asked.start.value_or(saved) == saved) return saved;
  throw UsageError(fmt::format("the state was saved at time {}, so the run cannot start at {}", saved, *asked.start),
                   "leave out --start");
}

/// A mere default gives way to the rows that are asked for.
double stop_of(const Settings& asked, const TransientSettings& analysis) {
  if (asked.stop) return *asked.stop;
  return analysis.states_span || asked.times.empty() ? analysis.stop : std::max(analysis.stop, asked.times.back());
}

/// The command line checks each flag itself, so this is for programs that embed Couplet.
void require_sane(const Settings& asked) {
  if (asked.rtol && !(*asked.rtol >= 1e-15 && *asked.rtol < 1)) throw UsageError("rtol must be from 1e-15 to below 1");
  if (asked.atol && !(*asked.atol > 0 && std::isfinite(*asked.atol))) throw UsageError("atol must be above 0");
  if (asked.points && *asked.points < 2) throw UsageError("there must be 2 points or more");
  if (std::ranges::adjacent_find(asked.times, [](double a, double b) { return !(a < b); }) != asked.times.end()) {
    throw UsageError("the times must ascend");
  }
}

}  // namespace

void require_transient(const TransientAnalysis& analysis, const Definition& definition) {
  if (analysis.request.kind == AnalysisRequest::Kind::transient) return;
  throw UsageError(fmt::format("`{}` is not a transient analysis", definition.full_name()), "`couplet run` runs it");
}

runtime::RunSettings run_settings(const Settings& asked, const TransientSettings& analysis) {
  require_sane(asked);
  runtime::RunSettings settings{.start = start_of(asked, analysis),
                                .stop = stop_of(asked, analysis),
                                .rtol = asked.rtol.value_or(analysis.reltol),
                                .atol = asked.atol.value_or(analysis.abstol),
                                .max_step = analysis.dtmax,
                                .is_checked = !asked.rtol && !asked.atol && !analysis.states_tolerance,
                                .threads = usable_cores()};
  if (settings.stop < settings.start) {
    throw UsageError(
        fmt::format("the stop time, {}, must not come before the start time, {}", settings.stop, settings.start),
        "give a later --stop");
  }
  if (!std::isfinite(settings.stop - settings.start)) throw UsageError("--start and --stop are too far apart");
  require_inputs(analysis.inputs, settings);

  std::ranges::copy_if(analysis.tstops, std::back_inserter(settings.stop_times),
                       [&](double time) { return time > settings.start && time < settings.stop; });
  std::ranges::sort(settings.stop_times);

  if (!asked.times.empty()) {
    require_in_span(asked.times.front(), settings);
    require_in_span(asked.times.back(), settings);
    settings.output_grid.listed = asked.times;
  } else if (settings.stop == settings.start) {
    settings.output_grid.listed = {settings.start};
  } else if (asked.points) {
    settings.output_grid.points = *asked.points;
  } else if (analysis.saveat > 0) {
    settings.output_grid = rows_every(analysis.saveat, settings.start, settings.stop);
  }
  return settings;
}

}  // namespace couplet
