#include "tools/api/linear_analysis.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "compiler/flat/delay_lines.h"
#include "compiler/structure/explain/model_wording.h"
#include "runtime/analyses/linearize.h"
#include "runtime/control/state_space.h"
#include "tools/api/linear_signals.h"
#include "tools/api/operating_point.h"
#include "tools/api/usage_error.h"

namespace couplet {
namespace {

using runtime::NoLinearModel;
using runtime::Output;
using runtime::Slot;

constexpr std::size_t most_named_parts = 4;

/// Linearizes a model that `tap_signals` has prepared, and gives the matrices and any failure the model's own names.
class LinearAnalysis {
 public:
  LinearAnalysis(ModelHandle& handle, const CompiledModel& compiled, const LinearSignals& signals,
                 const LinearSettings& asked)
      : handle_(handle), compiled_(compiled), signals_(signals), asked_(asked) {
    for (const auto& state : signals.states) request_.states.push_back({place(state), reading(state.rate)});
    for (const auto& output : signals.outputs) request_.outputs.push_back(place(output));
    for (const auto& input : signals.inputs) {
      request_.inputs.push_back(
          {slot(input.value), slot(input.slope), slot(input.bend), lowered_.outputs[input.variable].slot});
      request_.is_clocked.push_back(compiled.flat().variables[input.variable].is_clocked);
    }
    request_.has_dummy_state = lowered_.slot_unknowns[0] == runtime::no_slot;
    for (const auto& opening : signals.openings) request_.openings.push_back(slot(opening.is_open));
    for (std::uint32_t branch = 0; branch < model_.branches.size(); ++branch) {
      if (compiled.flat().when_branches[branch].is_clock) request_.clocks.push_back(branch);
    }
  }

  LinearModel run(std::vector<double> point, double time) {
    point[slot(signals_.time)] = point[model_.time_slot()];
    for (const auto& opening : signals_.openings) {
      point[slot(opening.last_value)] = value_at(point, lowered_.outputs[opening.output]);
      point[slot(opening.is_open)] = 1;
    }
    try {
      found_ = linearize_at(std::move(point));
    } catch (const NoLinearModel& fault) {
      explain(fault);
    } catch (const runtime::RunFailure& failure) {
      handle_.fail(compiled_.explain(failure.diagnostic, handle_.diags()));
    }
    if (!asked_.loops.empty() && !found_.unsynchronized.empty()) refuse_loop(signals_.inputs[found_.unsynchronized[0]]);
    result_.time = time;
    result_.sample_time = found_.period;
    name_signals();
    if (result_.outputs.empty()) use_states_as_outputs();
    absorb_input_rates();
    warn();
    return std::move(result_);
  }

 private:
  runtime::Linearization linearize_at(std::vector<double> point) {
    if (!asked_.discrete) {
      try {
        return runtime::linearize(model_, point, request_);
      } catch (const NoLinearModel& fault) {
        const bool samples =
            fault.reason == NoLinearModel::Reason::sampled || fault.reason == NoLinearModel::Reason::reset;
        if (!samples || asked_.loops.empty() || asked_.sample_time || !asked_.states.empty()) throw;
      }
    }
    is_sampled_ = true;
    if (const std::size_t states = compiled_.provenance().reduced.state_count();
        states > runtime::most_control_states) {
      handle_.refuse("limit", fmt::format("`{}` has {} states, and a model in discrete time may have {}",
                                          compiled_.flat().name, states, runtime::most_control_states));
    }
    return linearize_sampled(model_, std::move(point), request_);
  }

  [[nodiscard]] Slot slot(DiscreteId id) const { return discrete_slot(model_, id); }
  [[nodiscard]] Output reading(DiscreteId id) const { return {reading_slot(model_, id), false}; }
  [[nodiscard]] Output place(const LinearSignals::Quantity& quantity) const {
    return quantity.what.order == 0 ? lowered_.outputs[quantity.what.variable] : reading(quantity.derivative);
  }

  /// Prefers the name by which the user chose the slot as an output or a state.
  [[nodiscard]] SlotName name_of(Slot at) const {
    SlotName name = name_of_slot(compiled_.provenance(), at);
    for (const auto& output : signals_.outputs) {
      if (place(output).slot == at) name.text = output.name;
    }
    for (const auto& state : signals_.states) {
      if (reading(state.rate).slot == at) name.text = "der(" + state.name + ")";
    }
    if (name.text.empty()) name.text = "a term";
    if (!name.declaration.known()) name.declaration = compiled_.flat().definition;
    return name;
  }

  [[nodiscard]] std::string names_of(std::span<const Slot> slots) const {
    std::vector<std::string> names;
    for (const Slot at : slots) names.push_back(name_of(at).text);
    return quoted(names);
  }

  [[noreturn]] void refuse(std::string_view code, SourceSpan span, std::string message, std::string advice) const {
    handle_.diags().error(code, span, std::move(message)).help(std::move(advice));
    handle_.fail();
  }

  [[noreturn]] void refuse_state(const NoLinearModel& fault) const {
    const LinearSignals::Quantity& state = signals_.states[fault.index];
    std::vector<std::string> others;
    others.reserve(fault.others.size());
    for (const std::uint32_t other : fault.others) others.push_back(signals_.states[other].name);
    const std::string reason = others.empty() ? "no small change of the states moves it at this point"
                                              : "at this point it follows from " + quoted(others);
    refuse("bad-states", compiled_.flat().variables[state.what.variable].declaration,
           fmt::format("`{}` cannot be a state: {}", state.name, reason),
           "without --state, the result lists a valid choice");
  }

  [[nodiscard]] const Discrete& discrete_in(Slot at) const {
    return compiled_.flat().discretes[static_cast<DiscreteId>(at - model_.first_discrete())];
  }

  /// The names of discrete values, each once. A clocked value without a variable is named by its component.
  [[nodiscard]] std::vector<std::string> discrete_names(std::span<const Slot> slots) const {
    const FlatModel& flat = compiled_.flat();
    std::vector<std::string> names;
    for (const Slot at : slots) {
      const Discrete& discrete = discrete_in(at);
      std::string name = discrete.variable != no_id<VarId>
                             ? '`' + variable_name(flat, discrete.variable) + '`'
                             : "the clocked part of " + instance_phrase(flat, discrete.origin.instance);
      if (names.size() <= most_named_parts && std::ranges::count(names, name) == 0) names.push_back(std::move(name));
    }
    if (names.size() > most_named_parts) names.back() = "more";
    return names;
  }

  [[noreturn]] void refuse_sampling(const Origin& origin, const std::string& reason) const {
    Diagnostic& error = handle_.diags().error(
        "sampled-part", place_of(compiled_.flat(), origin),
        reason + (is_sampled_ ? ", in a way that no model from one tick of a periodic clock to the next can express"
                              : ", which A, B, C and D in continuous time cannot express"));
    note_imported(error, compiled_.flat(), origin);
    error.help(std::string(is_sampled_ ? "write its condition as `sample(start, interval)`"
                                       : "--discrete gives the model from one tick to the next") +
               "; or cut that part out with --open at an analysis point, and choose inputs and outputs on the "
               "continuous side");
    handle_.fail();
  }

  [[noreturn]] void refuse_loop(const LinearSignals::Input& point) const {
    refuse(
        "sampled-part", place_of(compiled_.flat(), point.variable),
        fmt::format("the sampled loop cannot be broken at `{}`: that signal both changes and acts within the period of "
                    "{:.6g} s",
                    point.name, found_.period),
        "choose a point at a sampler or a hold of the slowest clock; for an inner loop, cut the outer one with --open");
  }

  [[noreturn]] void explain(const NoLinearModel& fault) const {
    using Reason = NoLinearModel::Reason;
    if (fault.reason == Reason::sampled) {
      refuse_sampling(
          discrete_in(fault.others[0]).origin,
          "a signal of the linear model is sampled on its way through " + listed(discrete_names(fault.others)));
    }
    if (fault.reason == Reason::reset) {
      const Origin& origin = compiled_.flat().when_branches[fault.index].reinits[0].origin;
      refuse_sampling(origin, instance_phrase(compiled_.flat(), origin.instance) + " sets a state at each tick");
    }
    if (fault.reason == Reason::no_period) {
      refuse("no-period", compiled_.flat().definition,
             fault.index == 0 ? fmt::format("`{}` has no periodic clock to give it a period", compiled_.flat().name)
                              : "the clocks have no common period of at most 2000 ticks",
             fault.index == 0 ? "--sample-time T gives the discrete-time model of a continuous plant"
                              : "make each interval a multiple of the shortest");
    }
    if (fault.reason == Reason::too_large)
      handle_.refuse("limit", fmt::format("a model in discrete time may have {} sampled values", fault.index));
    if (fault.reason == Reason::no_side) {
      refuse("not-differentiable", compiled_.flat().definition,
             "this point is on a corner, and the equations have no solution beside it",
             "linearize at another point, as with --at or --steady");
    }
    if (fault.reason == Reason::dependent_state) refuse_state(fault);
    if (fault.reason == Reason::too_few_states) {
      refuse("bad-states", compiled_.flat().definition,
             fmt::format("the chosen states are too few: `{}` has {}, and not {}", compiled_.flat().name,
                         signals_.states.size() + fault.others.size(), signals_.states.size()),
             fmt::format("adding {} would complete them", names_of(fault.others)));
    }
    if (fault.reason == Reason::input_rate) {
      const SlotName name = name_of(fault.others[0]);
      refuse("input-derivative", name.declaration,
             fmt::format("`{}` depends on a derivative of the input `{}`, which A, B, C and D cannot express",
                         name.text, signals_.inputs[fault.index].name),
             "let the input act through a filter, or make its derivative the input");
    }
    const SlotName name = name_of(fault.index);
    refuse("not-differentiable", name.declaration,
           fault.reason == Reason::singular
               ? fmt::format("the equations do not determine `{}` near this point", name.text)
               : fmt::format("`{}` has no finite slope at this point", name.text),
           "linearize at another point, as with --at or --steady, or round off the root or the division");
  }

  /// A sampled value is named by the variable that it has kept since the last tick, or else by its component.
  void name_sampled_state(Slot at) {
    const auto input = std::ranges::find(request_.inputs, at, &runtime::LinearRequest::Input::value);
    if (input != request_.inputs.end()) {
      const LinearSignals::Input& signal = signals_.inputs[input - request_.inputs.begin()];
      result_.states.push_back("pre(" + signal.name + ")");
      result_.state_values.push_back(value_at(found_.values, lowered_.outputs[signal.variable]));
      return;
    }
    const FlatModel& flat = compiled_.flat();
    const Discrete* discrete = &discrete_in(at);
    if (discrete->kind == Discrete::Kind::previous && flat.graph[discrete->next].op == Op::discrete)
      discrete = &flat.discretes[flat.graph[discrete->next].discrete()];
    const std::string owner = flat.names.text(discrete->origin.instance);
    const std::string name = discrete->variable != no_id<VarId> ? variable_name(flat, discrete->variable)
                                                                : owner + (owner.empty() ? "memory" : ".memory");
    std::string unique = name;
    for (int count = 2; std::ranges::count(result_.states, unique) > 0; ++count)
      unique = fmt::format("{}#{}", name, count);
    result_.states.push_back(std::move(unique));
    result_.state_values.push_back(found_.values[at]);
  }

  void name_signals() {
    result_.model = compiled_.flat().name;
    result_.a = std::move(found_.a);
    result_.b = std::move(found_.b);
    result_.c = std::move(found_.c);
    result_.d = std::move(found_.d);
    for (const auto& state : signals_.states) {
      result_.states.push_back(state.name);
      result_.state_values.push_back(value_at(found_.values, place(state)));
    }
    for (const Slot at : found_.own_states) {
      if (model_.is_discrete(at)) {
        name_sampled_state(at);
        continue;
      }
      const SlotName name = name_of_slot(compiled_.provenance(), at);
      if (name.negated) negate_state(result_.states.size());
      result_.states.push_back(name.text);
      result_.state_values.push_back(value_at(found_.values, {at, name.negated}));
    }
    for (const auto& input : signals_.inputs) {
      result_.inputs.push_back(input.name);
      result_.input_values.push_back(value_at(found_.values, lowered_.outputs[input.variable]));
    }
    for (const auto& output : signals_.outputs) {
      result_.outputs.push_back(output.name);
      result_.output_values.push_back(value_at(found_.values, place(output)));
    }
  }

  void negate_state(std::size_t state) {
    for (Matrix* matrix : {&result_.a, &result_.b, &found_.e}) {
      for (double& entry : (*matrix)[state]) entry = -entry;
    }
    for (Matrix* matrix : {&result_.a, &result_.c}) {
      for (std::vector<double>& row : *matrix) row[state] = -row[state];
    }
  }

  void use_states_as_outputs() {
    result_.outputs = result_.states;
    result_.output_values = result_.state_values;
    for (std::size_t k = 0; k < result_.states.size(); ++k) {
      result_.c.emplace_back(result_.states.size())[k] = 1;
      result_.d.emplace_back(result_.inputs.size());
    }
  }

  // With der(x) = A x + B u + E der(u), the state z = x - E u has der(z) = A z + (B + A E) u and y = C z + (D + C E) u.
  void absorb_input_rates() {
    for (std::size_t state = 0; state < result_.states.size(); ++state) {
      for (std::size_t input = 0; input < result_.inputs.size(); ++input) {
        const double share = found_.e[state][input];
        if (share == 0) continue;
        if (!signals_.states.empty()) {
          refuse("input-derivative", compiled_.flat().variables[signals_.states[state].what.variable].declaration,
                 fmt::format("`{}` cannot be a state: it jumps when the input `{}` does", result_.states[state],
                             result_.inputs[input]),
                 "without --state, the input's share is taken out of such a state");
        }
        for (std::size_t row = 0; row < result_.a.size(); ++row) result_.b[row][input] += result_.a[row][state] * share;
        for (std::size_t row = 0; row < result_.c.size(); ++row) result_.d[row][input] += result_.c[row][state] * share;
        result_.states[state] +=
            fmt::format(" {} {:.9g} * {}", share > 0 ? '-' : '+', std::abs(share), result_.inputs[input]);
        result_.state_values[state] -= share * result_.input_values[input];
      }
    }
  }

  void warn() const {
    if (!found_.kinks.empty()) {
      handle_.diags()
          .warning("one-sided", name_of(found_.kinks[0]).declaration,
                   fmt::format("this point is on a corner or a step of {}: the matrices hold on one side only",
                               names_of(found_.kinks)))
          .help("look for an `abs`, a limit or a condition that is right at its threshold");
    }
    if (!found_.discrete_signals.empty()) {
      handle_.diags()
          .warning("discrete-held", place_of(compiled_.flat(), discrete_in(found_.discrete_signals[0]).origin),
                   fmt::format("the matrices take {} as constant", listed(discrete_names(found_.discrete_signals))))
          .help("they hold until an event changes a discrete value; --at chooses another time");
    }
  }

  ModelHandle& handle_;
  const CompiledModel& compiled_;
  const LoweredModel& lowered_ = compiled_.provenance().lowered;
  const runtime::Model& model_ = lowered_.model;
  const LinearSignals& signals_;
  const LinearSettings& asked_;
  runtime::LinearRequest request_;
  bool is_sampled_ = false;
  runtime::Linearization found_;
  LinearModel result_;
};

void require_consistent(const LinearSettings& asked) {
  if (!asked.loops.empty() && !(asked.inputs.empty() && asked.outputs.empty()))
    throw UsageError("a loop has its points for inputs and outputs, and takes no others");
  if (asked.discrete && asked.sample_time)
    throw UsageError(
        "--discrete takes its period from the model's clocks, and --sample-time is for a continuous plant");
  if (asked.discrete && !asked.states.empty()) throw UsageError("the states of a sampled model cannot be chosen");
  if (asked.sample_time && !(*asked.sample_time > 0 && std::isfinite(*asked.sample_time)))
    throw UsageError(fmt::format("the sample time must be above 0, and not {}", *asked.sample_time));
}

void negate_output(LinearModel& system, std::size_t output) {
  for (Matrix* matrix : {&system.c, &system.d}) {
    for (double& entry : (*matrix)[output]) entry = 0 - entry;
  }
}

/// A `ClosedLoopAnalysis` may leave the controller's minus sign to the analysis, or the whole controller.
void complete_loop(ModelHandle& handle, LinearModel& loop) {
  const AnalysisRequest& request = handle.flat().request;
  std::vector<std::size_t> controls;
  std::vector<std::size_t> measurements;
  for (std::size_t point = 0; point < loop.inputs.size(); ++point) {
    const auto names_it = [&](const std::string& pattern) { return is_signal_named(loop.inputs[point], pattern); };
    (std::ranges::any_of(request.inputs, names_it) ? controls : measurements).push_back(point);
  }
  if (request.number("pos_feedback", 1) == 0) {
    for (const std::size_t control : controls) negate_output(loop, control);
  }
  const runtime::StateSpace controller = between(runtime::state_space(loop), measurements, controls);
  const Matrix direct = pruned(controller, runtime::most_linear_states, "a linear model").table;
  if (controls.size() != measurements.size() || direct.size() > controls.size() || runtime::row_norm(direct) > 0)
    return;
  for (std::size_t k = 0; k < controls.size(); ++k) loop.d[controls[k]][measurements[k]] = 1;
  handle.diags()
      .warning(
          "no-loop", handle.flat().model.definition,
          fmt::format("no controller leads from {} to {} at this point, so a negative feedback of 1 takes its place",
                      quoted(request.outputs), quoted(request.inputs)))
      .help("if there is one, it may be at a limit: `couplet margins` takes this analysis with --steady or --at");
}

void note_trim(ModelHandle& handle, const CompiledModel& model, const TrimSignals& trim,
               const std::vector<double>& point) {
  std::vector<std::string> values;
  values.reserve(trim.freed.size());
  for (const TrimSignals::Freed& freed : trim.freed) {
    values.push_back(fmt::format("`{}` = {:.9g}", variable_name(model.flat(), freed.variable),
                                 value_at(point, model.provenance().lowered.outputs[freed.variable])));
  }
  if (!values.empty()) handle.diags().note("trimmed", model.flat().definition, "the trim gives " + listed(values));
}

}  // namespace

LinearModel find_linear_model(ModelHandle& handle, LinearSettings asked) {
  require_consistent(asked);
  const AnalysisRequest& request = handle.flat().request;
  const bool is_own_loop = request.kind == AnalysisRequest::Kind::closed_loop && asked.loops.empty() &&
                           asked.inputs.empty() && asked.outputs.empty();
  if (is_own_loop) {
    asked.loops = request.inputs;
    asked.loops.insert(asked.loops.end(), request.outputs.begin(), request.outputs.end());
  }
  if (asked.loops.empty() && asked.inputs.empty()) asked.inputs = request.inputs;
  if (asked.loops.empty() && asked.outputs.empty()) asked.outputs = request.outputs;
  if (asked.openings.empty()) asked.openings = request.loop_openings;
  const bool is_steady = is_at_rest(handle, asked);
  const std::optional<double> start = is_steady && asked.time ? asked.time : asked.start;
  const runtime::RunSettings settings =
      point_settings(handle, {.start = start, .stop = asked.time, .rtol = asked.rtol, .atol = asked.atol}, is_steady);
  const double time = asked.time.value_or(settings.start);
  if (!(time >= settings.start)) {
    throw UsageError(fmt::format("--at {} lies before the start time, {}", time, settings.start),
                     "give an earlier --start");
  }

  FlatModel flat = handle.flat().model;
  refuse_delays(handle, flat, "the model has no linear form with finitely many states",
                "put a `BlockComponents.Nonlinear.PadeDelay` in its place, or set the delay to 0");
  remove_delays(flat);
  if (is_steady) prepare_for_steady(handle, flat, settings, start.has_value());
  const LinearSignals signals = tap_signals(handle, flat, asked);
  const TrimSignals trim = is_steady ? add_trim(handle, flat, asked.trim) : TrimSignals{};
  const CompiledModel model = handle.compile(std::move(flat));
  if (const std::size_t states = model.provenance().reduced.state_count(); states > runtime::most_linear_states) {
    handle.refuse("limit", fmt::format("`{}` has {} states, and a linear model may have {}", model.flat().name, states,
                                       runtime::most_linear_states));
  }
  SteadyState account;
  std::vector<double> point = is_steady ? point_at_rest(handle, model, settings, trim, {}, account).values
                                        : point_of_run(handle, model, settings, time);
  note_trim(handle, model, trim, point);
  LinearModel system = LinearAnalysis(handle, model, signals, asked).run(std::move(point), time);
  for (std::size_t output = 0; !asked.loops.empty() && output < system.outputs.size(); ++output)
    negate_output(system, output);
  if (is_own_loop) complete_loop(handle, system);
  return asked.sample_time ? discretized(system, *asked.sample_time) : system;
}

bool is_at_rest(ModelHandle& handle, const LinearSettings& asked) {
  return asked.steady || has_conditions(asked.trim) ||
         handle.flat().request.kind == AnalysisRequest::Kind::steady_state;
}

}  // namespace couplet
