#include "tools/fit/experiment_files.h"

#include <fmt/core.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "tools/api/columns.h"
#include "tools/api/data_files.h"
#include "tools/api/usage_error.h"
#include "tools/fit/varied_parameters.h"

namespace couplet {
namespace fitting {
namespace {

constexpr std::string_view weight_ending = ".weight";
constexpr std::size_t most_listed_columns = 8;

class ExperimentReader {
 public:
  ExperimentReader(ModelHandle& handle, const FlatModel& model, const ExperimentFiles& files)
      : handle_(handle), model_(model), files_(files), format_(internal_format(files.format)) {}

  Experiment read() {
    for (const std::string& path : files_.inputs) read_inputs(path);
    read_data();
    return std::move(experiment_);
  }

 private:
  /// All files with dates count from the first one's.
  data::TimeTable read_table(const std::string& path, std::span<const data::Quantity> wanted) {
    Sources& sources = handle_.sources();
    const SourceFile* file = sources.files.load(path, sources.diags);
    std::optional<data::TimeTable> table =
        file != nullptr ? read_time_table(*file, wanted, format_, sources.files, sources.diags) : std::nullopt;
    if (!table) handle_.fail();
    if (!format_.origin) format_.origin = table->origin;
    return std::move(*table);
  }

  /// An input that is set, or that an earlier file has, stays as it is.
  void take_input(const data::TimeTable& table, const data::TimeTable::Column& column) {
    const auto sets_it = [&](const Override& override) { return names_overlap(override.name, column.name); };
    if (std::ranges::any_of(handle_.sources().overrides, sets_it)) return;
    if (std::ranges::count(experiment_.inputs, column.name, &Input::name) > 0) return;
    InputSignal signal = signal_of(table, column, InputSignal::Between::linear);
    experiment_.inputs.push_back(
        {column.name, std::move(signal.times), std::move(signal.values), files_.interpolation});
  }

  void read_inputs(const std::string& path) {
    const data::TimeTable table = read_table(path, input_quantities(model_));
    if (table.columns.empty()) {
      handle_.diags()
          .error("bad-data", table.header, fmt::format("no column of this file names an input of `{}`", model_.name))
          .help("rename a column, or pass `--column NAME=HEADING`");
      handle_.fail();
    }
    for (const data::TimeTable::Column& column : table.columns) take_input(table, column);
  }

  void read_data() {
    std::vector<data::Quantity> wanted = input_quantities(model_);
    const std::size_t input_count = wanted.size();
    const std::optional<std::vector<VarId>> ids = select_columns(model_, files_.variables, handle_.diags());
    if (!ids) handle_.fail();
    for (const VarId id : *ids) {
      const std::string name = model_.names.text(model_.variables[id].name);
      if (std::ranges::count(std::span(wanted).first(input_count), name, &data::Quantity::name) > 0) continue;
      wanted.push_back({name, model_.names.unit(model_.variables[id].name)});
      wanted.push_back({name + std::string(weight_ending), ""});
    }
    const data::TimeTable table = read_table(files_.data, wanted);
    experiment_.name = files_.data;
    experiment_.times = table.times;
    for (const data::TimeTable::Column& column : table.columns) {
      if (column.wanted < input_count) take_input(table, column);
      if (column.wanted < input_count || (column.wanted - input_count) % 2 == 1) continue;
      const auto weights = std::ranges::find(table.columns, column.wanted + 1, &data::TimeTable::Column::wanted);
      experiment_.measurements.push_back(
          {column.name, column.values, weights == table.columns.end() ? std::vector<double>() : weights->values});
      check_weights(table, experiment_.measurements.back());
    }
    report_columns(table);
  }

  void check_weights(const data::TimeTable& table, const Measurement& measurement) {
    for (std::size_t row = 0; row < measurement.weights.size(); ++row) {
      if (std::isnan(measurement.values[row]) || measurement.weights[row] >= 0) continue;
      handle_.diags().error("bad-data", table.rows[row],
                            fmt::format("the weight of `{}` must be a number from 0 up", measurement.variable));
      handle_.fail();
    }
  }

  /// A misspelt heading must not drop a measurement unnoticed.
  void report_columns(const data::TimeTable& table) {
    constexpr std::string_view advice = "name a column after its variable, or pass `--column NAME=HEADING`";
    if (experiment_.measurements.empty()) {
      handle_.diags()
          .error("bad-data", table.header,
                 files_.variables.empty()
                     ? fmt::format("no column of this file names a variable of `{}`", model_.name)
                     : fmt::format("this file has no column for `{}`", fmt::join(files_.variables, "` or `")))
          .help(std::string(advice));
      handle_.fail();
    }
    if (table.unused.empty() || !files_.variables.empty()) return;
    const std::span listed = std::span(table.unused).first(std::min(table.unused.size(), most_listed_columns));
    handle_.diags()
        .note("data-assumed", table.header,
              fmt::format("the fit leaves out what names no variable: `{}`{}", fmt::join(listed, "`, `"),
                          listed.size() < table.unused.size() ? ", ..." : ""))
        .help(std::string(advice));
  }

  ModelHandle& handle_;
  const FlatModel& model_;
  const ExperimentFiles& files_;
  data::TableFormat format_;
  Experiment experiment_;
};

}  // namespace

Experiment read_experiment(ModelHandle& handle, const FlatModel& model, const ExperimentFiles& files) {
  return ExperimentReader(handle, model, files).read();
}

}  // namespace fitting

Experiment read_experiment(Model& model, const ExperimentFiles& files) {
  ModelHandle& handle = model.begin_request();
  return fitting::read_experiment(handle, handle.flat().model, files);
}

}  // namespace couplet
