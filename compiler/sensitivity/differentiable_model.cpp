#include "compiler/sensitivity/differentiable_model.h"

#include <algorithm>

#include "compiler/driver/explain_run.h"
#include "compiler/driver/tunable_model.h"
#include "compiler/jit/jit.h"
#include "compiler/sensitivity/explain_refusal.h"
#include "compiler/sensitivity/expose_parameters.h"
#include "compiler/symbolic/evaluate.h"

namespace couplet {
namespace {

/// The structural passes would drop the terms of a parameter that is 0, so they are shown this. It is small enough to
/// pass for 0 in most conditions, and too large to look like rounding.
constexpr double stand_in_for_zero = 1e-3;

/// Kernels with their own machine code.
struct OwnKernels {
  OwnKernels(KernelSource from, std::vector<runtime::Kernel> plain)
      : source(std::move(from)), kernels(std::move(plain)) {}

  KernelSource source;
  std::vector<runtime::Kernel> kernels;
  MachineCode code{source, kernels};
};

std::optional<TunableModel> compile_generic(const FlatModel& flat, std::span<const ParamId> parameters,
                                            Diagnostics& diags) {
  std::vector<double> centers;
  for (const ParamId id : parameters) {
    centers.push_back(flat.parameter_values[id] != 0 ? flat.parameter_values[id] : stand_in_for_zero);
  }
  // The more is hidden, the more of the model becomes implicit.
  for (const Hidden hidden : {Hidden::none, Hidden::zeros, Hidden::all}) {
    FlatModel exposed = flat;
    expose_parameters(exposed, parameters, hidden);
    Diagnostics trial = diags;
    auto model =
        TunableModel::compile_near(std::move(exposed), parameters, centers, TunableModel::Premises::decisions, trial);
    if (!model) continue;
    diags = std::move(trial);
    return model;
  }
  return std::nullopt;
}

/// Two gears in parallel turn only if their ratios are equal, and a mass of 0 has no state.
bool have_same_freedom(const CompiledModel& first, const CompiledModel& second) {
  return first.provenance().reduced.state_count() == second.provenance().reduced.state_count();
}

}  // namespace

struct DifferentiableModel::Parts {
  TunableModel tunable;
  FlatModel flat;  ///< The compiled one with the parameters' own bindings, and with the seeds in its graph.
  std::vector<SeedExpression> seeds;
  std::optional<OwnKernels> kernels;
  std::optional<OwnKernels> other_sides;
};

std::optional<DifferentiableModel> DifferentiableModel::compile(const FlatModel& flat,
                                                                std::span<const ParamId> parameters, Corners corners,
                                                                Diagnostics& diags) {
  std::optional<TunableModel> tunable = compile_generic(flat, parameters, diags);
  if (!tunable || corners == Corners::refuse) {
    Diagnostics repeated;
    const std::optional<CompiledModel> exact = CompiledModel::compile(flat, tunable ? repeated : diags);
    if (!exact && !tunable) return std::nullopt;
    if (!exact || !tunable || !have_same_freedom(*exact, tunable->compiled())) {
      diags
          .error("no-sensitivity", flat.definition,
                 "the sensitivities do not exist: with nearby values of the parameters, the model has other degrees of "
                 "freedom")
          .help(
              "try the parameters one by one; a redundant constraint holds for one value only, and a mass of 0 has no "
              "state");
      return std::nullopt;
    }
  }
  const std::shared_ptr<Parts> parts(new Parts{*tunable, tunable->compiled().flat()});
  for (const ParamId id : parameters) parts->flat.parameters[id].binding = flat.parameters[id].binding;
  const LoweredModel& lowered = parts->tunable.compiled().provenance().lowered;
  parts->seeds = derive_start_values(parts->flat, parameters, lowered.start_value_sources, corners);
  KernelSource source = lowered.kernels;
  add_parameter_partials(source, lowered.model, parts->seeds);
  parts->kernels.emplace(source, lowered.model.program.kernels);
  if (corners == Corners::refuse) {
    take_other_sides(source);
    parts->other_sides.emplace(std::move(source), lowered.model.program.kernels);
  }
  return DifferentiableModel(parts);
}

const CompiledModel& DifferentiableModel::compiled() const { return parts_->tunable.compiled(); }

bool DifferentiableModel::serves(std::span<const double> values) const { return parts_->tunable.serves(values); }

runtime::SensitivityReport DifferentiableModel::simulate(std::span<const double> values, std::span<const double> sizes,
                                                         const runtime::RunSettings& settings,
                                                         std::span<const VarId> columns,
                                                         const runtime::SensitivityObserver& observer) const {
  const TracedParameters& traced = parts_->tunable.parameters();
  const LoweredModel& lowered = compiled().provenance().lowered;
  std::vector<double> cells = traced.program.cells;
  std::ranges::copy(values, cells.begin());
  traced.program.run(cells);
  runtime::Model model = lowered.model;
  traced.program.apply(cells, model);
  model.program.kernels = parts_->kernels->kernels;

  Store<ParamId, double> parameter_values = parts_->flat.parameter_values;
  for (const ParamId id : parameter_values.ids()) {
    if (traced.cells[id] != UINT32_MAX) parameter_values[id] = cells[traced.cells[id]];
  }
  ParameterEvaluator evaluate(parts_->flat.graph, parameter_values);
  std::vector<runtime::Seed> seeds;
  seeds.reserve(parts_->seeds.size());
  for (const auto [slot, parameter, derivative] : parts_->seeds)
    seeds.push_back({slot, parameter, evaluate(derivative)});

  std::vector<runtime::Output> outputs;
  for (const VarId column : columns) outputs.push_back(lowered.outputs[column]);
  const auto other_sides = parts_->other_sides ? parts_->other_sides->kernels : std::span<const runtime::Kernel>();
  const auto began = std::chrono::steady_clock::now();
  runtime::SensitivityReport report =
      runtime::simulate_sensitivities({model, other_sides, seeds, sizes, outputs, settings}, observer);
  parts_->kernels->code.count_running_time(runtime::seconds_since(began));
  return report;
}

RunOutcome DifferentiableModel::explain(const runtime::SensitivityReport& report, Diagnostics& diags) const {
  if (report.failure) return compiled().explain(*report.failure, diags);
  if (!report.refusal) return report.interrupted ? RunOutcome::interrupted : RunOutcome::finished;
  explain_refusal(compiled().provenance(), parts_->tunable.free(), *report.refusal, diags);
  return RunOutcome::wrong_model;
}

void DifferentiableModel::explain(const runtime::RunDiagnostic& warning, Diagnostics& diags) const {
  explain_run(compiled().provenance(), warning, diags);
}

}  // namespace couplet
