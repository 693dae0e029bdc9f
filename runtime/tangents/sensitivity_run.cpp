#include "runtime/tangents/sensitivity_run.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "runtime/initial/homotopy.h"
#include "runtime/model/call_rows.h"
#include "runtime/simulate/recorder.h"
#include "runtime/simulate/simulation.h"
#include "runtime/tangents/sensitivity_follower.h"

namespace couplet::runtime {
namespace {

/// What can be told before the run.
std::optional<Refusal> find_unsupported(const SensitivityRequest& request) {
  const Model& model = request.model;
  const double start = request.settings.start;
  if (!model.delays.empty()) return Refusal{Refusal::Kind::delay, start};
  for (std::uint32_t index = 0; index < model.contacts.size(); ++index) {
    if (model.contacts[index].load == Contact::Load::inertia) continue;
    return Refusal{Refusal::Kind::massless_friction, start, {}, {{EquationRef::Kind::contact, index}}};
  }
  if (has_call(model.program, model.start_values, calls_c)) return Refusal{Refusal::Kind::external_call, start};

  std::vector<std::optional<std::size_t>> movers(model.start_values.size());
  for (const Seed& seed : request.seeds) movers[seed.slot] = seed.parameter;
  for (const Slot table : model.tables) {
    for (Slot entry = table + 1; entry <= table + static_cast<Slot>(model.start_values[table]); ++entry) {
      if (movers[entry]) return Refusal{Refusal::Kind::hidden_parameter, start, movers[entry]};
    }
  }
  for (Row row = 0; row < model.program.size(); ++row) {
    const Kernel& kernel = model.program.kernel(row);
    if (!kernel.is_call()) continue;
    for (const Slot slot : model.program.slots(row).subspan(1 + kernel.varying)) {
      if (movers[slot])
        return Refusal{Refusal::Kind::hidden_parameter, start, movers[slot], {{EquationRef::Kind::row, row}}};
    }
  }
  return std::nullopt;
}

void report_rows(const SensitivityRequest& request, const SensitivityObserver& observer, SensitivityReport& report) {
  const Model& model = request.model;
  const RunSettings& settings = request.settings;
  std::optional<SensitivityFollower> follower;
  if (!request.sizes.empty()) follower.emplace(request);
  const Listener listener{[&](const RunDiagnostic& warning) {
                            if (follower) follower->note(warning);
                            if (observer.warning) observer.warning(warning);
                          },
                          [&](const Event& event) {
                            if (follower) follower->note(event);
                          }};
  // The rows are taken below. With a recording, the simulation knows that it goes on to the stop.
  const Recording recording{.output_point = [](double, std::span<const double>) {}};
  RunStatistics statistics;
  Simulation simulation(model, settings, model.start_values, listener, statistics, &recording, nullptr,
                        follower ? &*follower : nullptr);
  // The derivatives are taken where all constraints hold.
  std::vector<Slot> slots = slots_of(request.columns, &Output::slot);
  if (follower) std::ranges::copy(slots_of(model.constraints), std::back_inserter(slots));
  const Schedule schedule = model.schedule(slots);
  const std::function<bool(double)> progress = [&](double time) {
    report.time = time;
    report.interrupted = observer.progress && !observer.progress(time);
    return !report.interrupted;
  };
  std::vector<double> row(request.columns.size());
  std::vector<double> derivatives;
  for (std::size_t index = 0; index < output_point_count(settings) && !report.terminating_branch; ++index) {
    simulation.advance_to(output_time(settings, index), progress);
    if (report.interrupted) return;
    report.time = simulation.time();
    report.terminating_branch = simulation.terminating_branch();
    const std::vector<double>& values = simulation.evaluate(schedule);
    for (std::size_t k = 0; k < row.size(); ++k) {
      row[k] = request.columns[k].value_in(values.data());
      if (!std::isfinite(row[k])) throw RunFailure{trace_not_finite(model, values, request.columns[k].slot)};
    }
    if (follower) follower->read_row(derivatives);
    observer.row(report.time, row, derivatives);
  }
}

}  // namespace

SensitivityReport simulate_sensitivities(const SensitivityRequest& request, const SensitivityObserver& observer) {
  SensitivityReport report{.time = request.settings.start};
  if (!request.sizes.empty()) report.refusal = find_unsupported(request);
  if (report.refusal) return report;
  try {
    report_rows(request, observer, report);
  } catch (RunFailure& failure) {
    report.failure = std::move(failure.diagnostic);
  } catch (Refusal& refusal) {
    report.refusal = std::move(refusal);
  }
  return report;
}

double value_at_initialization(const Model& model, Output variable, double start) {
  constexpr Tolerance tight{1e-12, 1e-12};
  RunData data(model.program, model.start_values);
  if (has_calls(model.program)) data.calls = std::make_shared<CallContext>(model.program, data.values);
  data.start = start;
  data.origin = Time{start};
  data.set_time(model, 0);
  std::ignore = initialize_by_homotopy(model, data, tight);
  model.schedule({&variable.slot, 1}, Crossings::live).evaluate(data.values.data());
  return variable.value_in(data.values.data());
}

}  // namespace couplet::runtime
