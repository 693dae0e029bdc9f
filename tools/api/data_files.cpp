#include "tools/api/data_files.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "compiler/data/timestamps.h"
#include "compiler/support/counted.h"
#include "tools/api/free_parameters.h"
#include "tools/api/usage_error.h"
#include "tools/state/state_file.h"

namespace couplet {
namespace {

constexpr std::size_t most_listed_names = 8;

std::string first_names(std::span<const std::string> names) {
  return fmt::format("`{}`{}", fmt::join(names.first(std::min(names.size(), most_listed_names)), "`, `"),
                     names.size() > most_listed_names ? ", ..." : "");
}

void report_no_input(const FlatModel& model, std::span<const data::Quantity> inputs, const data::TimeTable& table,
                     Diagnostics& diags) {
  if (inputs.empty()) {
    diags
        .error("unknown-signal", model.definition, fmt::format("`{}` has no input that a file could drive", model.name))
        .help("give it one, as in `u = RealInput()`");
    return;
  }
  std::vector<std::string> names;
  for (const data::Quantity& input : inputs) names.push_back(input.name);
  diags.error("bad-data", table.header, fmt::format("no column of this file names an input of `{}`", model.name))
      .help(fmt::format("its inputs are {}; rename a column, or pass `--column {}=HEADING`", first_names(names),
                        names[0]));
}

void note_gaps(const data::TimeTable& table, const data::TimeTable::Column& column, Diagnostics& diags) {
  const auto is_gap = [](double value) { return std::isnan(value); };
  const auto first = std::ranges::find_if(column.values, is_gap);
  if (first == column.values.end()) return;
  if (is_gap(column.values.front()) || is_gap(column.values.back())) {
    const bool is_first = is_gap(column.values.front());
    diags.warning("data-assumed", is_first ? table.rows.front() : table.rows.back(),
                  fmt::format("the input `{}` has no value in this row, so a run cannot {} here", column.name,
                              is_first ? "begin" : "end"));
    return;
  }
  diags.note("data-assumed", table.rows[first - column.values.begin()],
             fmt::format("the input `{}` has no value in {}, which it passes over", column.name,
                         counted(std::ranges::count_if(column.values, is_gap), "row")));
}

bool is_overridden(const std::string& name, std::span<const Override> overrides) {
  return std::ranges::any_of(overrides, [&](const Override& other) { return names_overlap(name, other.name); });
}

/// A misspelt heading must not leave an input at its default unnoticed.
bool report_undriven(Sources& sources, FlatModel& model) {
  const std::vector<VarId> open = open_inputs_of(model);
  for (const data::Quantity& input : input_quantities(model)) {
    if (is_overridden(input.name, sources.overrides)) continue;
    const auto found =
        std::ranges::find(open, input.name, [&](VarId id) { return model.names.text(model.variables[id].name); });
    if (found == open.end()) {
      sources.diags.note("data-assumed", {},
                         fmt::format("the input `{}` has no column, and keeps its default", input.name));
      continue;
    }
    sources.diags
        .error("bad-data", model.variables[*found].declaration, fmt::format("the input `{}` has no column", input.name))
        .help(fmt::format("name its column with `--column {0}=HEADING`, or hold it with `--set {0}=...`", input.name));
  }
  return open.empty();
}

bool read_inputs(const DataFiles& files, const TableFormat& format, Sources& sources, TransientAnalysis& analysis) {
  std::vector<Override> signals;
  for (const std::string& path : files.inputs) {
    const auto found = read_input_file(sources, analysis.model, path, files.interpolation, format);
    if (!found) return false;
    for (const Override& signal : *found) {
      if (is_overridden(signal.name, signals)) {
        sources.diags.error("bad-data", {},
                            fmt::format("the input `{}` is in `{}` and in an earlier file", signal.name, path));
        return false;
      }
      signals.push_back(signal);
    }
  }
  sources.overrides.insert(sources.overrides.begin(), signals.begin(), signals.end());
  return sources.drive(analysis) && report_undriven(sources, analysis.model);
}

bool read_times(const std::string& path, const TableFormat& format, Sources& sources, Settings& settings) {
  const SourceFile* file = sources.files.load(path, sources.diags);
  std::optional<data::TimeTable> table =
      file ? read_time_table(*file, {}, internal_format(format), sources.files, sources.diags) : std::nullopt;
  if (!table) return false;
  settings.times = std::move(table->times);
  settings.times.erase(std::ranges::unique(settings.times).begin(), settings.times.end());
  return true;
}

}  // namespace

data::TableFormat internal_format(const TableFormat& format) {
  if (format.decimal != 0 && format.decimal != '.' && format.decimal != ',')
    throw UsageError("the decimal mark must be `.` or `,`");
  if (!format.time.empty() && !data::parse_time_format(format.time)) {
    throw UsageError(fmt::format("`{}` is no format of times", format.time),
                     "use `s`, `ms`, `us`, `ns`, `min`, `h` or `d` for numbers; `dmy`, `mdy` or `ymd` for dates; or "
                     "`h:m` or `m:s`");
  }
  return {format.decimal, format.time, format.headings, format.origin};
}

std::optional<std::vector<Override>> read_input_file(Sources& sources, const FlatModel& model, const std::string& path,
                                                     Interpolation interpolation, const TableFormat& format) {
  const std::vector<data::Quantity> inputs = input_quantities(model);
  const SourceFile* file = sources.files.load(path, sources.diags);
  const std::optional<data::TimeTable> table =
      file ? read_time_table(*file, inputs, internal_format(format), sources.files, sources.diags) : std::nullopt;
  if (table && table->columns.empty()) report_no_input(model, inputs, *table, sources.diags);
  if (!table || table->columns.empty()) return std::nullopt;
  std::vector<Override> overrides;
  for (const data::TimeTable::Column& column : table->columns) {
    note_gaps(*table, column, sources.diags);
    overrides.push_back(
        sources.add_signal(signal_of(*table, column, static_cast<InputSignal::Between>(interpolation))));
  }
  return overrides;
}

bool read_data_files(const DataFiles& files, Sources& sources, TransientAnalysis& analysis, Settings& settings) {
  TableFormat format = files.format;
  if (files.state) {
    std::optional<state::RunState> saved = state::read_state(*files.state, sources.diags);
    if (!saved) return false;
    format.origin = saved->origin;
    settings.resume.emplace(std::make_shared<state::RunState>(std::move(*saved)));
  }
  if (!files.inputs.empty() && !read_inputs(files, format, sources, analysis)) return false;
  if (analysis.settings.inputs.origin) format.origin = analysis.settings.inputs.origin;
  return !files.times || read_times(*files.times, format, sources, settings);
}

}  // namespace couplet
