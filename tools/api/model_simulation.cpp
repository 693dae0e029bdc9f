#include "tools/api/model_simulation.h"

#include <fmt/core.h>

#include "compiler/structure/explain/model_wording.h"
#include "runtime/results/result_writer.h"
#include "tools/api/run_settings.h"
#include "tools/state/run_state.h"

namespace couplet {
namespace {

Result result_with_room(const FlatModel& model, std::span<const VarId> columns, std::size_t rows) {
  Result result{.names = variable_names(model, columns), .columns = Matrix(columns.size())};
  result.times.reserve(rows);
  for (std::vector<double>& column : result.columns) column.reserve(rows);
  for (const VarId id : columns) result.units.push_back(model.names.unit(model.variables[id].name));
  return result;
}

Event named_event(const RunEvent& event, const FlatModel& model, const SourceFiles& files) {
  const std::optional<SourceLocation> place = files.locate(event.origin.span.begin);
  return {.time = event.time,
          .kind = std::string(event.kind),
          .instance = model.names.text(event.origin.instance),
          .file = place ? place->file->path : "",
          .line = place ? place->line : 0,
          .impulse = event.impulse};
}

}  // namespace

void simulate_into(Result& result, ModelHandle& handle, const Settings& asked) {
  require_transient(handle.flat(), handle.definition());
  const runtime::RunSettings settings = run_settings(asked, handle.flat().settings);
  const std::vector<VarId> columns = handle.columns(asked.variables);
  const std::size_t rows = row_count(settings.output_grid);
  if (rows > runtime::max_result_values / (columns.size() + 1)) {
    throw UsageError(fmt::format("a result may hold {} numbers", runtime::max_result_values));
  }
  const auto take_row = [&](double time, std::span<const double> values) {
    result.times.push_back(time);
    for (std::size_t k = 0; k < values.size(); ++k) result.columns[k].push_back(values[k]);
  };
  std::function<void(const RunEvent&)> take_event;
  if (asked.records_events) {
    take_event = [&](const RunEvent& event) {
      result.events.push_back(named_event(event, handle.flat().model, handle.sources().files));
    };
  }

  RunResult run;
  const auto simulate = [&] {
    const CompiledModel model = handle.compiled();
    result = result_with_room(handle.flat().model, columns, rows);
    const InputSpan& inputs = handle.flat().settings.inputs;
    const SourceFiles& files = handle.sources().files;
    const auto joined = state::prepare(asked.resume ? &asked.resume->contents() : nullptr, asked.saves_state, model,
                                       nullptr, inputs, files, handle.diags());
    if (!joined) handle.fail();
    run = model.simulate(settings, columns, {take_row, handle.progress}, handle.diags(), take_event, nullptr, &*joined);
    const runtime::RunStatistics& counted = run.statistics;
    result.statistics = {counted.initialization_seconds + counted.solving_seconds, counted.steps, counted.events,
                         counted.estimated_error, counted.accurate_until};
    if (run.outcome != RunOutcome::finished) handle.fail(run.outcome);
    if (asked.saves_state)
      result.state.emplace(std::make_shared<state::RunState>(state::capture(model, run, inputs, files)));
  };
  handle.carry_out(simulate, [&] { return TunableModel::deserves_own_compilation(run, settings); });
  result.termination = std::move(run.termination);
}

}  // namespace couplet
