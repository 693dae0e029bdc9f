#include "include/couplet/sweep.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/support/counted.h"
#include "compiler/support/temporarily.h"
#include "tools/api/usage_error.h"
#include "tools/common/cores.h"
#include "tools/sweep/share_work.h"

namespace couplet {
namespace {

sweep::Cases cases_of(const std::vector<SweepAxis>& axes) {
  if (axes.empty()) throw UsageError("nothing is varied");
  std::vector<sweep::Axis> checked;
  for (const auto& [names, columns] : axes) {
    if (names.empty() || names.size() != columns.size()) throw UsageError("an axis needs a column for each name");
    for (std::size_t k = 0; k < names.size(); ++k) {
      if (columns[k].empty()) throw UsageError(fmt::format("`{}` has no values", names[k]));
      if (columns[k].size() == columns[0].size()) continue;
      throw UsageError(fmt::format("`{}` has {}, but `{}` has {}", names[0], counted(columns[0].size(), "value"),
                                   names[k], columns[k].size()));
    }
    checked.push_back({names, columns});
  }
  return sweep::Cases(std::move(checked));
}

Result run_of(const SweepResult& table, const sweep::Outcome& outcome) {
  const std::size_t width = table.names.size() + 1;
  Result run{.names = table.names, .columns = Matrix(table.names.size()), .units = table.units};
  for (std::size_t at = 0; at < outcome.rows.size(); ++at) {
    (at % width == 0 ? run.times : run.columns[at % width - 1]).push_back(outcome.rows[at]);
  }
  return run;
}

SweepResult empty_table(const sweep::Runner& runner, std::size_t count, bool keeps_rows) {
  const Matrix room(runner.columns().size(), std::vector<double>(count));
  SweepResult table{.cases = std::vector<SweepResult::Case>(count),
                    .names = runner.column_names(),
                    .finals = room,
                    .minima = room,
                    .maxima = room,
                    .runs = std::vector<Result>(keeps_rows ? count : 0)};
  const FlatModel& model = runner.model();
  for (const VarId id : runner.columns()) table.units.push_back(model.names.unit(model.variables[id].name));
  return table;
}

void enter(const sweep::Outcome& outcome, SweepResult& table) {
  table.cases[outcome.number] = {outcome.status != 0, outcome.time, outcome.message};
  for (std::size_t k = 0; k < table.names.size(); ++k) {
    table.finals[k][outcome.number] = outcome.extremes[3 * k];
    table.minima[k][outcome.number] = outcome.extremes[3 * k + 1];
    table.maxima[k][outcome.number] = outcome.extremes[3 * k + 2];
  }
  if (!table.runs.empty()) table.runs[outcome.number] = run_of(table, outcome);
}

/// Names the first of some cases by its values, which mean the same in any language, unlike its number.
std::string tally_text(const std::vector<std::uint32_t>& numbers, std::string_view what, const sweep::Cases& cases,
                       const SweepResult& table) {
  const std::uint32_t first = std::ranges::min(numbers);
  const std::vector<std::string> values = cases.values(first);
  std::string text = fmt::format("{} of {} {}; with", numbers.size(), counted(cases.size(), "case"), what);
  for (std::size_t k = 0; k < values.size(); ++k) {
    text += fmt::format("{} {} = {}", k == 0 ? "" : ",", cases.names()[k], values[k]);
  }
  return text + ": " + table.cases[first].message;
}

}  // namespace

SweepResult simulate_cases(Model& model, const std::vector<SweepAxis>& axes, const SweepSettings& settings) {
  ModelHandle& handle = model.begin_request();
  const sweep::Cases cases = cases_of(axes);
  // The runner puts each case's values there.
  const Temporarily overrides(handle.sources().overrides, handle.sources().overrides);
  sweep::Runner runner(handle, cases, settings, settings.keeps_rows);
  SweepResult table = empty_table(runner, cases.size(), settings.keeps_rows);
  std::vector<std::uint32_t> failed;
  std::vector<std::uint32_t> warned;
  std::uint8_t first_status = 0;
  std::size_t finished = 0;
  const auto take = [&](std::span<const sweep::Outcome> outcomes) {
    for (const sweep::Outcome& outcome : outcomes) {
      enter(outcome, table);
      if (outcome.status != 0) failed.push_back(outcome.number);
      if (outcome.has_warning) warned.push_back(outcome.number);
      if (outcome.number == 0) first_status = outcome.status;
    }
    finished += outcomes.size();
    handle.report_progress(static_cast<double>(finished));
    return true;
  };
  lead(runner, runner.order(), settings.threads == 0 ? usable_cores() : settings.threads, nullptr, take);

  Diagnostics& diags = handle.diags();
  if (failed.size() == cases.size()) {
    diags.error("cases-failed", {}, tally_text(failed, "failed", cases, table));
    handle.fail(static_cast<Error::Kind>(first_status));
  }
  if (!failed.empty()) diags.warning("cases-failed", {}, tally_text(failed, "failed", cases, table));
  if (!warned.empty()) diags.warning("cases-warned", {}, tally_text(warned, "had a warning", cases, table));
  return table;
}

}  // namespace couplet
