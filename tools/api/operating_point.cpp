#include "tools/api/operating_point.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "compiler/flat/delay_lines.h"
#include "compiler/flat/outside_signals.h"
#include "compiler/structure/explain/model_wording.h"
#include "compiler/symbolic/evaluate.h"
#include "runtime/analyses/instability.h"
#include "runtime/analyses/sampled_paths.h"
#include "runtime/analyses/steady_state.h"
#include "runtime/dae/tangent.h"
#include "runtime/runs/simulate.h"
#include "runtime/simulate/simulation.h"
#include "tools/api/run_settings.h"

namespace couplet {
namespace {

using runtime::RunDiagnostic;

constexpr double steady_tolerance = 1e-8;

void read_point(ModelHandle& handle, const CompiledModel& model, const std::vector<double>& values,
                std::span<const VarId> columns, Point& point) {
  const LoweredModel& lowered = model.provenance().lowered;
  point.names = variable_names(model.flat(), columns);
  for (const VarId id : columns) {
    const double value = value_at(values, lowered.outputs[id]);
    point.values.push_back(value);
    if (std::isfinite(point.values.back())) continue;
    handle.fail(model.explain(trace_not_finite(lowered.model, values, lowered.outputs[id].slot), handle.diags()));
  }
}

[[noreturn]] void report_no_rest(ModelHandle& handle, const CompiledModel& model, const runtime::SteadySearch& search) {
  std::vector<SlotName> names;
  std::vector<std::string> changes;
  for (const auto [slot, change] : search.unsettled) {
    SlotName name = name_of_slot(model.provenance(), slot);
    if (name.text.empty()) continue;
    changes.push_back(fmt::format("`{}` by {:.3g}", name.text, change));
    names.push_back(std::move(name));
  }
  const std::string run = search.failure    ? std::string("a run fails")
                          : changes.empty() ? fmt::format("a run of {:.3g} s does not come to one", search.duration)
                                            : fmt::format("the last {:.3g} s of a run of {:.3g} s still change {}",
                                                          search.last_window, search.duration, listed(changes, 4));
  Diagnostic& error = handle.diags().error(
      "no-steady-state", names.empty() || search.failure ? model.flat().definition : names[0].declaration,
      fmt::format("found no steady state of `{}`: Newton's method does not converge, and {}", model.flat().name, run));
  error.help(
      "only angles may go on changing, and what --moving names, such as a distance or a meter's sum; if the rest can "
      "stand still, start nearer to that point");
  if (search.failure) model.explain(*search.failure, handle.diags());
  handle.fail(Error::Kind::solver_gave_up);
}

[[noreturn]] void report_no_trim(ModelHandle& handle, const FlatModel& model, const TrimSignals& trim) {
  handle.diags()
      .error("no-steady-state", model.definition,
             fmt::format("found no steady state of `{}` with {}", model.name, trim.phrase(model)))
      .help(
          "a limit may be in the way, or a state may need --moving; if not, start nearer with --set on what is freed");
  handle.fail(Error::Kind::solver_gave_up);
}

void note_motion(ModelHandle& handle, const CompiledModel& model, const runtime::SteadySearch& search) {
  std::vector<std::string> rates;
  for (const auto [slot, rate] : search.moving) {
    const SlotName name = name_of_slot(model.provenance(), slot);
    rates.push_back(fmt::format("`{}` by {:.6g}", name.text, name.negated ? -rate : rate));
  }
  if (rates.empty()) return;
  handle.diags().note("steady-moving", model.flat().definition,
                      fmt::format("this steady state moves on: each second changes {}", listed(rates)));
}

void refuse_unclocked_sampling(ModelHandle& handle, const runtime::RunSettings& settings) {
  FlatModel running = handle.flat().model;
  close_inputs(running);
  const CompiledModel model = handle.compile(std::move(running));
  const FlatModel& flat = model.flat();
  const runtime::Model& lowered = model.provenance().lowered.model;
  const runtime::DiscreteParts parts = find_unclocked_sampling(lowered, settings);
  if (parts.sampled.empty() && parts.resetting.empty()) return;
  const Origin& origin =
      parts.sampled.empty()
          ? flat.when_branches[parts.resetting[0]].reinits[0].origin
          : flat.discretes[static_cast<DiscreteId>(parts.sampled[0] - lowered.first_discrete())].origin;
  Diagnostic& error =
      handle.diags().error("sampled-part", place_of(flat, origin),
                           fmt::format("{} samples by a condition on the time, which stands still in a steady state",
                                       equation_phrase(flat, origin)));
  note_imported(error, flat, origin);
  error.help("write the condition as `sample(start, interval)`, or use a periodic clock");
  handle.fail();
}

/// Names the first delay that is not 0, if there is one. Returns whether there is.
bool report_delay(ModelHandle& handle, const FlatModel& model, Severity severity, std::string_view consequence,
                  std::string_view advice) {
  ParameterEvaluator evaluate(model.graph, model.parameter_values);
  const auto found = std::ranges::find_if(model.delays, [&](const Delay& delay) {
    return !model.graph[delay.duration].is_parameter_expression() || evaluate(delay.duration) != 0;
  });
  if (found == model.delays.end()) return false;
  const SourceSpan place = place_of(model, found->origin);
  const std::string message = fmt::format("{} has a delay, so {}", equation_phrase(model, found->origin), consequence);
  Diagnostic& diagnostic = severity == Severity::error ? handle.diags().error("has-delay", place, message)
                                                       : handle.diags().note("has-delay", place, message);
  note_imported(diagnostic, model, found->origin);
  diagnostic.help(std::string(advice));
  return true;
}

void warn_if_unstable(ModelHandle& handle, const CompiledModel& model, runtime::SteadySearch search) {
  const Provenance provenance = model.provenance();
  if (search.is_degenerate || provenance.reduced.state_count() > runtime::most_states_for_stability) return;
  const std::optional<double> rate = growth_rate(provenance.lowered.model, std::move(search.values), search.slow_poles);
  if (!rate) return;
  handle.diags()
      .warning("steady-unstable", model.flat().definition,
               fmt::format("this steady state of `{}` is unstable: a small disturbance doubles every {:.3g} s",
                           model.flat().name, std::numbers::ln2 / *rate))
      .help("if you expect another one, start nearer to it; `couplet linearize --steady` lists the poles");
}

/// Tolerances at which the unknowns at `time` pass the check of accuracy, or else the tightest that were tried.
runtime::RunSettings checked(const runtime::Model& model, runtime::RunSettings settings, double time,
                             const runtime::Listener& listener, const std::function<bool(double)>& progress) {
  if (!settings.is_checked || time <= settings.start) return settings;
  std::vector<runtime::Output> unknowns(model.unknown_count);
  for (runtime::Slot slot = 0; slot < unknowns.size(); ++slot) unknowns[slot] = {slot, false};
  const auto pass_on = [&](const RunDiagnostic& warning) {
    if (warning.kind == RunDiagnostic::Kind::accuracy_limited) listener.warning(warning);
  };
  settings.output_grid.points = 2;
  const double tightening =
      simulate(model, settings, unknowns, {[](double, std::span<const double>) {}, progress}, {pass_on}).tightening;
  settings.rtol *= tightening;
  settings.atol *= tightening;
  return settings;
}

}  // namespace

SlotName name_of_slot(const Provenance& provenance, runtime::Slot slot) {
  const auto& [flat, reduced, lowered] = provenance;
  const runtime::Model& model = lowered.model;
  if (model.is_discrete(slot) && slot - model.first_discrete() < flat.discretes.size()) {
    const VarId variable = flat.discretes[static_cast<DiscreteId>(slot - model.first_discrete())].variable;
    if (variable == no_id<VarId>) return {};
    return {variable_name(flat, variable), false, flat.variables[variable].declaration};
  }
  if (slot >= model.first_parameter() || lowered.slot_unknowns[slot] == runtime::no_slot) return {};
  auto [text, variable] = unknown_name(flat, reduced.unknowns, lowered.slot_unknowns[slot]);
  return {std::move(text), reduced.values[variable].negated, flat.variables[variable].declaration};
}

runtime::RunSettings point_settings(ModelHandle& handle, const Settings& asked, bool is_steady) {
  const TransientAnalysis& analysis = handle.flat();
  TransientSettings given = analysis.settings;
  given.saveat = 0;
  if (is_steady && analysis.request.kind != AnalysisRequest::Kind::steady_state) {
    given.reltol = std::min(given.reltol, steady_tolerance);
    given.abstol = std::min(given.abstol, steady_tolerance);
  }
  const double start = asked.start.value_or(given.start);
  const double stop = asked.stop.value_or(start) > start ? *asked.stop : start + std::max(1.0, 1e-6 * std::abs(start));
  if (stop != asked.stop) given.inputs.until += stop - start;  // no run goes to a stop that is made up
  return run_settings({.start = start, .stop = stop, .rtol = asked.rtol, .atol = asked.atol}, given);
}

void refuse_delays(ModelHandle& handle, const FlatModel& model, std::string_view consequence, std::string_view advice) {
  if (report_delay(handle, model, Severity::error, consequence, advice)) handle.fail();
}

void prepare_for_steady(ModelHandle& handle, FlatModel& model, const runtime::RunSettings& settings, bool is_chosen) {
  remove_delays(model);
  const double time = settings.start;
  const std::optional<Origin> reader = freeze_time(model, time);
  if (reader && !model.when_branches.empty()) refuse_unclocked_sampling(handle, settings);
  if (!reader || is_chosen) return;
  handle.diags()
      .warning("steady-reads-time", reader->span,
               fmt::format("{} depends on the time: the steady state is that for its value at time {}",
                           equation_phrase(model, *reader), time))
      .help("choose the time with --at");
}

std::vector<double> point_of_run(ModelHandle& handle, const CompiledModel& model, const runtime::RunSettings& settings,
                                 double time) {
  const Provenance provenance = model.provenance();
  const runtime::Model& lowered = provenance.lowered.model;
  const runtime::Listener listener{
      [&](const RunDiagnostic& diagnostic) { explain_run(provenance, diagnostic, handle.diags()); },
      [](const runtime::Event&) {}};
  const auto progress = [&](double reached) {
    handle.report_progress(reached);
    return true;
  };
  runtime::RunStatistics statistics;
  try {
    runtime::Simulation simulation(lowered, checked(lowered, settings, time, listener, progress), lowered.start_values,
                                   listener, statistics);
    simulation.advance_to(time, progress);
    if (simulation.time() < time) {
      handle.refuse("ended-early",
                    fmt::format("the model ends its run at time {:.9g}, before {}", simulation.time(), time));
    }
    return simulation.evaluate(whole_schedule(lowered));
  } catch (const runtime::RunFailure& failure) {
    handle.fail(model.explain(failure.diagnostic, handle.diags()));
  }
}

runtime::SteadySearch point_at_rest(ModelHandle& handle, const CompiledModel& model,
                                    const runtime::RunSettings& settings, const TrimSignals& trim,
                                    std::optional<double> duration, SteadyState& account) {
  const Provenance provenance = model.provenance();
  std::vector<RunDiagnostic> warnings;
  const runtime::Listener listener{[&](const RunDiagnostic& diagnostic) { warnings.push_back(diagnostic); },
                                   [](const runtime::Event&) {}};
  runtime::SteadySearch search;
  try {
    search = find_steady_state(provenance.lowered.model, settings, trim.conditions(model), duration, listener,
                               [&](double time) { handle.report_progress(time); });
  } catch (const runtime::RunFailure& failure) {
    handle.fail(model.explain(failure.diagnostic, handle.diags()));
  }
  account.run_time = search.duration;
  account.is_isolated = search.free_state == runtime::no_slot && !search.is_degenerate;
  // Warnings about the initial values matter only if the steady state depends on them.
  if (search.values.empty() || !account.is_isolated) {
    for (const RunDiagnostic& warning : warnings) explain_run(provenance, warning, handle.diags());
  }
  if (search.values.empty() && !trim.held.empty()) report_no_trim(handle, model.flat(), trim);
  if (search.values.empty()) report_no_rest(handle, model, search);
  note_motion(handle, model, search);
  if (!trim.held.empty()) search.slow_poles = {};  // they are those of the model with its values held
  if (!account.is_isolated && trim.sets_start != no_id<VarId>) {
    handle.refuse("bad-trim",
                  fmt::format("`{}` cannot be freed: it sets an initial value, on which the steady state depends",
                              variable_name(model.flat(), trim.sets_start)),
                  "give that initial value a number, or a parameter of its own");
  }
  if (!account.is_isolated && !trim.held.empty()) {
    const SlotName name = name_of_slot(provenance, search.free_state);
    handle.diags()
        .warning("steady-not-unique", name.text.empty() ? model.flat().definition : name.declaration,
                 fmt::format("other steady states also have {}{}: this one lies next to the start",
                             trim.phrase(model.flat()),
                             name.text.empty() ? "" : fmt::format(", with other values of `{}`", name.text)))
        .help("check that what is held decides what is freed");
  } else if (!account.is_isolated && !search.is_reached) {
    const SlotName name = name_of_slot(provenance, search.free_state);
    handle.diags()
        .warning("steady-not-unique", name.declaration,
                 fmt::format("there are steady states with other values of `{}`, and a run of {:.3g} s comes to none: "
                             "this one lies next to the start",
                             name.text, search.duration))
        .help("tie it down, or add the damping that would decide where it stays");
  }
  return search;
}

Point find_initial_point(ModelHandle& handle, const Settings& asked) {
  const std::vector<VarId> columns = handle.columns(asked.variables);
  const runtime::RunSettings settings = point_settings(handle, asked, false);
  FlatModel flat = handle.flat().model;
  close_inputs(flat);
  const CompiledModel model = handle.compile(std::move(flat));
  Point point{settings.start};
  read_point(handle, model, point_of_run(handle, model, settings, settings.start), columns, point);
  return point;
}

SteadyState find_steady_point(ModelHandle& handle, const SteadySettings& asked) {
  std::vector<VarId> columns = handle.columns(asked.variables);
  const runtime::RunSettings settings =
      point_settings(handle, {.start = asked.time, .rtol = asked.rtol, .atol = asked.atol}, true);
  if (asked.duration && !(settings.start + *asked.duration > settings.start)) {
    throw UsageError(fmt::format("the duration must be above 0, and not {}", *asked.duration));
  }
  FlatModel flat = handle.flat().model;
  close_inputs(flat);
  prepare_for_steady(handle, flat, settings, asked.time.has_value());
  const TrimSignals trim = add_trim(handle, flat, asked.trim);
  for (const TrimSignals::Freed& freed : trim.freed) {
    if (std::ranges::count(columns, freed.variable) == 0) columns.push_back(freed.variable);
  }
  const CompiledModel model = handle.compile(std::move(flat));
  SteadyState state{{settings.start}};
  runtime::SteadySearch search = point_at_rest(handle, model, settings, trim, asked.duration, state);
  read_point(handle, model, search.values, columns, state);
  const FlatModel& written = handle.flat().model;
  constexpr std::string_view advice = "use `couplet simulate` to see where the model comes to rest";
  if (!state.is_isolated) refuse_delays(handle, written, "what is on its way decides among the steady states", advice);
  if (!report_delay(handle, written, Severity::note, "the stability of this state is not examined", advice))
    warn_if_unstable(handle, model, std::move(search));
  return state;
}

}  // namespace couplet
