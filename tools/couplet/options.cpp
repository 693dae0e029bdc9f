#include "tools/couplet/options.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "runtime/results/result_writer.h"
#include "tools/common/text.h"
#include "tools/sweep/cases.h"

namespace couplet::cli {
namespace {

constexpr double smallest_rtol = 1e-15;
constexpr std::size_t most_jobs = 1024;

double relative_tolerance(const std::string& text) {
  const double value = number("--rtol", text);
  if (value < smallest_rtol || value >= 1) {
    throw UsageError(fmt::format("--rtol must be at least {} and below 1, and not `{}`", smallest_rtol, text));
  }
  return value;
}

double absolute_tolerance(const std::string& text) {
  const double value = number("--atol", text);
  if (value <= 0) throw UsageError(fmt::format("--atol must be above 0, and not `{}`", text));
  return value;
}

bool lists_times(std::string_view text) {
  const std::string_view first = trimmed(text.substr(0, text.find_first_of(",:(")));
  return finite_number(first) || first == "linspace" || first == "geomspace";
}

std::vector<double> ascending_times(const std::string& text) {
  const bool is_list = text.find_first_of(":(") == std::string::npos;
  const std::vector<std::string> range = is_list ? std::vector<std::string>() : sweep::grid_values("--times ", text);
  std::vector<double> times;
  for (const std::string_view piece :
       is_list ? split(text, ',') : std::vector<std::string_view>(range.begin(), range.end())) {
    const double time = number("--times", piece);
    if (!times.empty() && time <= times.back()) {
      throw UsageError(fmt::format("--times must ascend, but {} comes after {}", time, times.back()));
    }
    times.push_back(time);
  }
  return times;
}

void take_times(const std::string& text, RunOptions& options) {
  options.times.clear();
  options.data.times.reset();
  if (lists_times(text)) {
    options.times = ascending_times(text);
  } else if (access(text.c_str(), F_OK) == 0) {
    options.data.times = text;
  } else {
    throw UsageError(fmt::format("--times needs numbers or a file, and `{}` is neither", text),
                     "for example: --times 0,0.5,2 or --times 0:0.1:2 or --times log.csv");
  }
}

Interpolation interpolation_named(const std::string& text) {
  if (text == "linear") return Interpolation::linear;
  if (text == "hold") return Interpolation::hold;
  if (text == "smooth") return Interpolation::smooth;
  throw UsageError(fmt::format("--interpolation takes linear, hold or smooth, and not `{}`", text));
}

}  // namespace

double number(std::string_view flag, std::string_view text) {
  if (const std::optional<double> value = finite_number(text)) return *value;
  throw UsageError(fmt::format("{} needs a finite number, such as 2.5 or 1e-8, and not `{}`", flag, text));
}

std::size_t count(std::string_view flag, std::string_view text, std::size_t least, std::size_t most) {
  const double value = number(flag, text);
  if (value != std::floor(value) || value < static_cast<double>(least) || value > static_cast<double>(most)) {
    throw UsageError(fmt::format("{} needs a whole number from {} to {}, and not `{}`", flag, least, most, text));
  }
  return static_cast<std::size_t>(value);
}

Override named_value(std::string_view flag, std::string_view text, std::string_view form, std::string_view example) {
  const std::size_t equals = text.find('=');
  const std::string_view name = trimmed(text.substr(0, equals));
  const std::string_view value = equals == std::string_view::npos ? "" : trimmed(text.substr(equals + 1));
  if (name.empty() || value.empty()) {
    throw UsageError(fmt::format("{} needs {}, and not `{}`", flag, form, text),
                     fmt::format("for example: {} {}", flag, example));
  }
  return {std::string(name), std::string(value)};
}

std::string table_target(const std::string& target) {
  if (runtime::result_format(target)) return target;
  throw UsageError(fmt::format("cannot tell the format of `{}` from its ending", target),
                   "a table's name ends in .csv or .json, or is `-` for CSV on standard output");
}

void add_source(Flags& flags, Options& options, std::string_view meaning_of_name) {
  flags.required("PATH", options.path, "A .dyad file, a folder of them, or a library");
  flags.optional("NAME", options.name, meaning_of_name);
  flags.value("-L", "DIR", "Add a library, or a folder of libraries; repeats",
              [&](Text text) { options.library_paths.push_back(text); });
  flags.toggle("--strict", options.strict, "Treat warnings as errors");
}

void add_model(Flags& flags, Options& options, std::string_view meaning_of_name) {
  add_source(flags, options, meaning_of_name);
  flags.value("--set", "NAME=EXPR", "Set a parameter at any depth, or with x.initial an initial value; repeats",
              [&](Text text) { options.overrides.push_back(named_value("--set", text, "NAME=EXPR", "spring.c=200")); });
  flags.toggle("--stats", options.stats, "Print times and sizes on standard error");
}

void add_span(Flags& flags, RunOptions& options) {
  flags.value("--start", "T", "Start time (default 0, or the analysis's)",
              [&](Text text) { options.start = number("--start", text); });
  flags.value("--stop", "T", "Stop time (default 1, or the analysis's)",
              [&](Text text) { options.stop = number("--stop", text); });
}

void add_tolerances(Flags& flags, RunOptions& options, bool tight) {
  flags.value("--rtol", "R",
              tight ? "Relative tolerance (default 1e-8, or the analysis's)"
                    : "Relative tolerance of each step; without one, a simulation checks its result",
              [&](Text text) { options.rtol = relative_tolerance(text); });
  flags.value("--atol", "A",
              tight ? "Absolute tolerance (default 1e-8, or the analysis's)"
                    : "Absolute tolerance, likewise; the one that is not given is 1e-6",
              [&](Text text) { options.atol = absolute_tolerance(text); });
}

void add_rows(Flags& flags, RunOptions& options) {
  flags.value("--points", "N", "Evenly spaced rows, with both ends (default 501)",
              [&](Text text) { options.points = count("--points", text, 2, runtime::max_result_values); });
  flags
      .value("--times", "TIMES",
             "Exactly these rows: a list T1,T2, a range FIRST:STEP:LAST, or the times of a CSV file",
             [&](Text text) { take_times(text, options); })
      .excludes = "--points";
}

void add_inputs(Flags& flags, DataFiles& files) {
  flags.value("--input", "FILE", "Drive top-level inputs from the columns of a CSV file; repeats",
              [&](Text text) { files.inputs.push_back(text); });
  flags.value("--interpolation", "KIND", "What inputs do between rows: linear (default), hold or smooth",
              [&](Text text) { files.interpolation = interpolation_named(text); });
}

void add_table_format(Flags& flags, TableFormat& format) {
  flags.value("--column", "NAME=HEADING", "The column of a CSV file that has NAME, or the time; repeats",
              [&](Text text) {
                Override column = named_value("--column", text, "NAME=HEADING", "'u=Channel 1'");
                format.headings.emplace_back(std::move(column.name), std::move(column.expression));
              });
  flags.value("--time-format", "FORMAT", "Of times in CSV files: a unit such as ms, or dmy, mdy, ymd, h:m or m:s",
              [&](Text text) {
                format.time = text;
                std::ignore = internal_format(format);  // which checks it
              });
  flags.value("--decimal", "MARK", "The decimal mark in CSV files: . or ,", [&](Text text) {
    if (text != "." && text != ",") throw UsageError(fmt::format("--decimal takes `.` or `,`, and not `{}`", text));
    format.decimal = text[0];
  });
}

void add_data(Flags& flags, DataFiles& files) {
  add_inputs(flags, files);
  add_table_format(flags, files.format);
  flags.value("--resume", "FILE", "Go on from a state that --save-state has written",
              [&](Text text) { files.state = text; });
}

void refuse_overwriting_state(const std::string& target, const DataFiles& files) {
  if (!files.state || !runtime::same_target(target, *files.state)) return;
  throw UsageError(fmt::format("writing `{}` would destroy the state that --resume reads", target));
}

void add_jobs(Flags& flags, std::size_t& jobs) {
  flags.value("-j,--jobs", "N", "Cases to run at once (default one on each core)",
              [&](Text text) { jobs = count("--jobs", text, 1, most_jobs); });
}

}  // namespace couplet::cli
