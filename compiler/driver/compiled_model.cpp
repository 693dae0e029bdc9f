#include "compiler/driver/compiled_model.h"

#include <algorithm>
#include <chrono>

#include "compiler/driver/explain_run.h"
#include "compiler/jit/jit.h"
#include "compiler/structure/reduce.h"
#include "runtime/runs/simulate.h"

namespace couplet {

namespace {

/// Reading the clock at each step would slow a small model.
constexpr unsigned steps_per_timing = 16;

RunEvent describe(const Provenance& provenance, const runtime::Event& event) {
  using Kind = runtime::Event::Kind;
  if (event.kind == Kind::when) {
    const WhenBranch& branch = provenance.flat.when_branches[event.index];
    return {event.time, branch.is_clock ? "tick" : "when", branch.origin};
  }
  if (event.kind == Kind::switched || event.kind == Kind::slide || event.kind == Kind::slide_end) {
    const char* kind = event.kind == Kind::switched ? "switch" : event.kind == Kind::slide ? "slide" : "slide-end";
    return {event.time, kind, provenance.lowered.row_origins[event.index]};
  }
  const Contact& contact = provenance.flat.contacts[event.index];
  if (event.kind == Kind::impact) return {event.time, "impact", contact.origin, event.impulse};
  if (event.kind == Kind::impulse) return {event.time, "impulse", contact.origin, event.impulse};
  if (event.kind == Kind::rest) return {event.time, contact.is_friction ? "stick" : "rest", contact.origin};
  return {event.time, contact.is_friction ? "slip" : "lift-off", contact.origin};
}

bool is_fault_of_model(runtime::RunDiagnostic::Kind kind) {
  using Kind = runtime::RunDiagnostic::Kind;
  return kind == Kind::contradiction || kind == Kind::penetration || kind == Kind::contact_powerless ||
         kind == Kind::contact_pulls || kind == Kind::bad_restitution || kind == Kind::reinit_failed;
}

}  // namespace

struct CompiledModel::Parts {
  FlatModel flat;
  ReducedSystem reduced;
  LoweredModel lowered;
  CompileStatistics statistics;
  std::shared_ptr<MachineCode> code = std::make_shared<MachineCode>(lowered.kernels, lowered.model.program.kernels);
  std::shared_ptr<const Parts> original;  ///< Of a copy: the parts that `code` refers to.
};

CompiledModel::CompiledModel(std::shared_ptr<const Parts> parts) : parts_(std::move(parts)) {}

CompiledModel CompiledModel::with_numbers(const std::function<void(FlatModel&, runtime::Model&)>& retune) const {
  auto copy = std::make_shared<Parts>(*parts_);
  if (!copy->original) copy->original = parts_;
  retune(copy->flat, copy->lowered.model);
  return CompiledModel(std::move(copy));
}

const FlatModel& CompiledModel::flat() const { return parts_->flat; }
const CompileStatistics& CompiledModel::statistics() const { return parts_->statistics; }
Provenance CompiledModel::provenance() const { return {parts_->flat, parts_->reduced, parts_->lowered}; }

RunOutcome CompiledModel::explain(const runtime::RunDiagnostic& failure, Diagnostics& diagnostics) const {
  explain_run(provenance(), failure, diagnostics);
  if (failure.kind == runtime::RunDiagnostic::Kind::assertion) {
    const std::vector<runtime::Slot>& slots = parts_->lowered.model.assertions;
    const auto index = std::ranges::find(slots, failure.variables[0].slot) - slots.begin();
    const Assertion::Kind kind = parts_->flat.assertions[index].kind;
    if (kind == Assertion::Kind::type || kind == Assertion::Kind::redundant) return RunOutcome::wrong_model;
  }
  return is_fault_of_model(failure.kind) ? RunOutcome::wrong_model : RunOutcome::solver_gave_up;
}

std::optional<CompiledModel> CompiledModel::compile(FlatModel flat, Diagnostics& diagnostics,
                                                    std::vector<ExprId>* decisions) {
  CompileStatistics statistics;
  auto began = std::chrono::steady_clock::now();
  const auto finish_stage = [&](std::string_view name) {
    statistics.stages.push_back({name, runtime::seconds_since(began)});
    began = std::chrono::steady_clock::now();
  };
  ParameterEvaluator evaluate(flat.graph, flat.parameter_values);
  evaluate.decisions = decisions;
  std::optional<ReducedSystem> reduced = reduce(flat, evaluate, diagnostics);
  if (!reduced) return std::nullopt;
  evaluate.decisions = nullptr;
  finish_stage("structure");
  LoweredModel lowered = lower(flat, *reduced, evaluate);
  finish_stage("lower");
  statistics.sizes = {{"equations", flat.equations.size()},
                      {"states", reduced->state_count()},
                      {"solver unknowns", lowered.model.unknown_count},
                      {"rows", lowered.model.program.size()},
                      {"kernels", lowered.kernels.shapes.size()},
                      {"switches", lowered.model.crossings.size()}};
  std::unique_ptr<Parts> parts(new Parts{std::move(flat), std::move(*reduced), std::move(lowered)});
  finish_stage("jit");
  parts->statistics = std::move(statistics);
  return CompiledModel(std::move(parts));
}

RunResult CompiledModel::simulate(const runtime::RunSettings& settings, std::span<const VarId> columns,
                                  const runtime::RunObserver& observer, Diagnostics& diagnostics,
                                  const std::function<void(const RunEvent&)>& on_event, const runtime::Model* retuned,
                                  const runtime::Continuation* continuation) const {
  std::vector<runtime::Output> outputs;
  outputs.reserve(columns.size());
  for (const VarId column : columns) outputs.push_back(parts_->lowered.outputs[column]);
  const Provenance provenance = this->provenance();
  const runtime::Model& model = retuned != nullptr ? *retuned : parts_->lowered.model;
  runtime::Listener listener{
      [&](const runtime::RunDiagnostic& diagnostic) { explain_run(provenance, diagnostic, diagnostics); }, {}};
  if (on_event) listener.event = [&](const runtime::Event& event) { on_event(describe(provenance, event)); };
  auto counted_until = std::chrono::steady_clock::now();
  const auto progress = [&, steps = 0U](double time) mutable {
    if (++steps % steps_per_timing == 0) {
      parts_->code->count_running_time(runtime::seconds_since(counted_until));
      counted_until = std::chrono::steady_clock::now();
    }
    return !observer.progress || observer.progress(time);
  };
  const runtime::RunReport report =
      runtime::simulate(model, settings, outputs, {observer.output_point, progress, observer.extremes}, listener,
                        continuation != nullptr ? *continuation : runtime::Continuation());
  RunOutcome outcome = report.interrupted ? RunOutcome::interrupted : RunOutcome::finished;
  if (report.failure) outcome = explain(*report.failure, diagnostics);
  std::optional<std::string> termination;
  if (report.terminating_branch) termination = parts_->flat.when_branches[*report.terminating_branch].message;
  return {outcome, report.time, std::move(termination), report.statistics, report.checkpoint};
}

bool check_structure(FlatModel flat, Diagnostics& diagnostics) {
  ParameterEvaluator evaluate(flat.graph, flat.parameter_values);
  return reduce(flat, evaluate, diagnostics).has_value();
}

std::optional<std::string> reduced_text(FlatModel flat, Diagnostics& diagnostics) {
  ParameterEvaluator evaluate(flat.graph, flat.parameter_values);
  const std::optional<ReducedSystem> reduced = reduce(flat, evaluate, diagnostics);
  if (!reduced) return std::nullopt;
  return reduced_text(flat, *reduced);
}

std::optional<std::string> llvm_text(FlatModel flat, Diagnostics& diagnostics) {
  ParameterEvaluator evaluate(flat.graph, flat.parameter_values);
  const std::optional<ReducedSystem> reduced = reduce(flat, evaluate, diagnostics);
  if (!reduced) return std::nullopt;
  return kernel_text(lower(flat, *reduced, evaluate).kernels);
}

}  // namespace couplet
