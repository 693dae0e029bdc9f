#include "include/couplet/co_simulation.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "compiler/driver/explain_run.h"
#include "compiler/structure/explain/model_wording.h"
#include "compiler/support/suggest.h"
#include "runtime/dae/tangent.h"
#include "runtime/simulate/simulation.h"
#include "tools/api/run_settings.h"
#include "tools/export/contents.h"

namespace couplet {
namespace {

runtime::RunSettings open_ended_settings(const TransientSettings& analysis, const CoSimulationSettings& asked) {
  const double start = asked.start.value_or(analysis.start);
  runtime::RunSettings settings = run_settings(
      {.start = start, .stop = std::max(start, analysis.stop), .rtol = asked.rtol, .atol = asked.atol, .points = 2},
      analysis);
  settings.stop = runtime::infinity;
  settings.threads = 1;
  return settings;
}

}  // namespace

class CoSimulation::State {
 public:
  State(ModelHandle& handle, const CoSimulationSettings& asked) : handle_(handle), model_(compile()) {
    const FlatModel& flat = model_.flat();
    for (const VarId id : handle.columns({})) {
      variables.push_back(variable_name(flat, id));
      ids_.emplace(variables.back(), id);
      if (open_inputs_.contains(id)) inputs.push_back(variables.back());
    }
    std::vector<double> start_values = lowered_.model.start_values;
    for (const auto& [name, value] : asked.inputs) start_values[input_slot(name, value)] = value;
    const runtime::RunSettings settings = open_ended_settings(handle.flat().settings, asked);
    guarded([&] { simulation_.emplace(lowered_.model, settings, std::move(start_values), listener_, statistics_); });
  }

  [[nodiscard]] double time() const { return simulation_->time(); }

  [[nodiscard]] std::optional<std::string> termination() const {
    const std::optional<std::uint32_t> branch = simulation_->terminating_branch();
    return branch ? std::optional(model_.flat().when_branches[*branch].message) : std::nullopt;
  }

  void set(const std::string& name, double value) {
    handle_.begin_request();
    const runtime::Slot slot = input_slot(name, value);
    std::erase_if(changes_, [&](const runtime::Simulation::Assignment& change) { return change.slot == slot; });
    // An event restarts the integrator, which an input that stays as it is does not need.
    if (held(slot) != value) changes_.push_back({slot, value});
  }

  double get(const std::string& name) {
    handle_.begin_request();
    const auto id = ids_.find(name);
    if (id == ids_.end()) refuse_name(name, "variable", variables);
    const runtime::Output output = lowered_.outputs[id->second];
    double value = 0;
    guarded([&] {
      apply_changes();
      if (values_ == nullptr) values_ = &simulation_->evaluate(everything_);
      value = output.value_in(values_->data());
      if (!std::isfinite(value)) throw runtime::RunFailure{trace_not_finite(lowered_.model, *values_, output.slot)};
    });
    return value;
  }

  void advance_to(double end) {
    handle_.begin_request();
    if (!(end >= time() && std::isfinite(end))) {
      throw UsageError(fmt::format("a step must go forward from time {}, and not to {}", time(), end));
    }
    bool goes_on = true;
    guarded([&] {
      apply_changes();
      values_ = nullptr;
      simulation_->advance_to(end, [&](double reached) {
        goes_on = !handle_.progress || handle_.progress(reached);
        return goes_on;
      });
    });
    if (!goes_on) handle_.fail(RunOutcome::interrupted);
  }

  std::vector<std::string> inputs;
  std::vector<std::string> variables;

 private:
  CompiledModel compile() {
    require_transient(handle_.flat(), handle_.definition());
    FlatModel flat = handle_.flat().model;
    open_inputs_ = exchange::open_inputs(flat);
    return handle_.compile(std::move(flat));
  }

  template <class Action>
  void guarded(Action action) {
    if (has_failed_) throw UsageError("this run has failed, and cannot go on", "start another");
    try {
      action();
    } catch (const runtime::RunFailure& failure) {
      has_failed_ = true;
      handle_.fail(model_.explain(failure.diagnostic, handle_.diags()));
    }
  }

  [[noreturn]] void refuse_name(const std::string& name, std::string_view wanted,
                                const std::vector<std::string>& choices) const {
    handle_.diags()
        .error("unknown-variable", {}, fmt::format("`{}` is no {} of `{}`", name, wanted, model_.flat().name))
        .help(did_you_mean(name, choices));
    handle_.fail();
  }

  /// Throws unless the value suits the input.
  [[nodiscard]] runtime::Slot input_slot(const std::string& name, double value) const {
    const auto id = ids_.find(name);
    if (id == ids_.end()) refuse_name(name, "top-level input", inputs);
    const auto input = open_inputs_.find(id->second);
    if (input == open_inputs_.end()) {
      throw UsageError(fmt::format("`{}` is computed, and cannot be set during a run", name),
                       "only a top-level input can, if neither an equation nor `set` gives it a value");
    }
    const ValueType type = model_.flat().variables[id->second].type;
    const char* need = !std::isfinite(value)                                      ? "finite"
                       : type == ValueType::boolean && value != 0 && value != 1   ? "0 or 1"
                       : type == ValueType::integer && value != std::floor(value) ? "a whole number"
                                                                                  : nullptr;
    if (need != nullptr) throw UsageError(fmt::format("the input `{}` must be {}, and not {}", name, need, value));
    return lowered_.model.first_discrete() + index_of(input->second);
  }

  /// The value that the simulation has for an input.
  double held(runtime::Slot slot) {
    guarded([&] {
      if (values_ == nullptr) values_ = &simulation_->evaluate(everything_);
    });
    return (*values_)[slot];
  }

  void apply_changes() {
    if (changes_.empty()) return;
    values_ = nullptr;
    simulation_->assign(changes_);
    changes_.clear();
  }

  ModelHandle& handle_;
  std::map<VarId, DiscreteId> open_inputs_;
  CompiledModel model_;
  const LoweredModel& lowered_ = model_.provenance().lowered;
  std::unordered_map<std::string, VarId> ids_;
  runtime::Schedule everything_ = whole_schedule(lowered_.model);
  runtime::Listener listener_{
      [this](const runtime::RunDiagnostic& warning) { explain_run(model_.provenance(), warning, handle_.diags()); },
      [](const runtime::Event&) {}};
  runtime::RunStatistics statistics_;
  std::optional<runtime::Simulation> simulation_;
  std::vector<runtime::Simulation::Assignment> changes_;  ///< Of inputs, and not yet made.
  const std::vector<double>* values_ = nullptr;           ///< Null while they are out of date.
  bool has_failed_ = false;
};

CoSimulation::CoSimulation(Model& model, const CoSimulationSettings& settings) {
  ModelHandle& handle = model.begin_request();
  handle.carry_out([&] { state_ = std::make_unique<State>(handle, settings); });
}
CoSimulation::CoSimulation(CoSimulation&&) noexcept = default;
CoSimulation& CoSimulation::operator=(CoSimulation&&) noexcept = default;
CoSimulation::~CoSimulation() = default;

const std::vector<std::string>& CoSimulation::inputs() const { return state_->inputs; }
const std::vector<std::string>& CoSimulation::variables() const { return state_->variables; }
double CoSimulation::time() const { return state_->time(); }
std::optional<std::string> CoSimulation::termination() const { return state_->termination(); }
void CoSimulation::set(const std::string& input, double value) { state_->set(input, value); }
double CoSimulation::get(const std::string& variable) { return state_->get(variable); }
void CoSimulation::advance_to(double time) { state_->advance_to(time); }

}  // namespace couplet
