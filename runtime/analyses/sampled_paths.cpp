#include "runtime/analyses/sampled_paths.h"

#include <algorithm>
#include <utility>

#include "runtime/analyses/clocks.h"
#include "runtime/graph/matching.h"
#include "runtime/simulate/simulation.h"

namespace couplet::runtime {
namespace {

using graph::Adjacency;

/// Edges from each slot to those that it follows, or the other way round.
using Edges = std::vector<std::vector<Slot>>;

Edges reversed(const Edges& edges) {
  Edges result(edges.size());
  for (Slot from = 0; from < edges.size(); ++from) {
    for (const Slot to : edges[from]) result[to].push_back(from);
  }
  return result;
}

struct Reach {
  /// Breadth first.
  Reach(const Edges& edges, std::span<const Slot> starts) : has(edges.size()) {
    const auto visit = [&](Slot slot) {
      if (!has[slot]) order.push_back(slot);
      has[slot] = true;
    };
    std::ranges::for_each(starts, visit);
    for (std::size_t next = 0; next < order.size();) std::ranges::for_each(edges[order[next++]], visit);
  }

  std::vector<bool> has;
  std::vector<Slot> order;
};

/// The rows and then the constraints, each with the slots in it. A row has its target first.
Adjacency equations_of(const Model& model, const RunData& data, std::span<const Slot> openings) {
  const auto is_opening = [&](Slot slot) { return std::ranges::find(openings, slot) != openings.end(); };
  Adjacency equations;
  for (Row row = 0; row < model.program.size(); ++row) {
    const std::span<const Slot> inputs = model.program.inputs(row);
    const bool goes_by_slopes = std::ranges::any_of(inputs, is_opening);
    equations.add(model.program.target(row));
    for (std::size_t k = 0; k < inputs.size(); ++k) {
      if (!goes_by_slopes || data.partials[model.program.first_partial(row) + k] != 0) equations.add(inputs[k]);
    }
    equations.end_row();
  }
  for (const auto [left, right] : model.constraints) {
    equations.add(left);
    equations.add(right);
    equations.end_row();
  }
  return equations;
}

/// What each slot follows between events. Any complete matching gives the same paths (Dulmage and Mendelsohn 1958).
Edges continuous_sources(const Model& model, Dynamics& dynamics, const Adjacency& equations, std::size_t slot_count) {
  std::vector<bool> is_unknown(slot_count);
  for (const Newton::Unknown& unknown : dynamics.implicit_part().unknowns()) is_unknown[unknown.slot] = true;
  graph::Matching matching(equations.size(), slot_count);
  for (Row row = 0; row < model.program.size(); ++row) {
    matching.pair(row, model.program.target(row));
    is_unknown[model.program.target(row)] = !model.program.kernel(row).is_crossing;
  }
  matching.complete(equations, [&](graph::Index, graph::Index edge) { return is_unknown[equations.columns[edge]]; });
  Edges sources(slot_count);
  for (graph::Index equation = 0; equation < equations.size(); ++equation) {
    const Slot solved = matching.column_of(equation);
    if (solved != graph::none) sources[solved].assign(equations[equation].begin(), equations[equation].end());
  }
  return sources;
}

/// The crossings that change again and again by the time alone.
std::vector<Slot> recurring_crossings(const Model& model, const SignalEnds& ends, const Edges& followers) {
  std::vector<Slot> signals = ends.inputs;
  std::vector<Slot> timers{model.time_slot()};
  std::vector<Slot> everything = ends.inputs;
  for (const State state : ends.states) everything.push_back(state.value);
  const Reach varying(followers, everything);
  for (const State state : ends.states) (varying.has[state.rate] ? signals : timers).push_back(state.value);
  // What an event can move: a time that is due, or a timer.
  std::vector<Slot> rearmed;
  rearmed.reserve(model.discretes.size() + model.previous.size());
  for (const Update& update : model.discretes) rearmed.push_back(update.target);
  for (const Update& update : model.previous) rearmed.push_back(update.target);
  for (const WhenBranch& branch : model.branches) {
    for (const Reinit& reinit : branch.reinits) rearmed.push_back(reinit.variable);
  }
  const Reach driven(followers, signals);
  const Reach timed(followers, timers);
  const Reach by_time(followers, std::span(timers).first(1));
  const Reach by_events(followers, rearmed);
  std::vector<Slot> found;
  for (const ZeroCrossing& crossing : model.crossings) {
    const bool recurs = crossing.kind == ZeroCrossing::Kind::floor || by_events.has[crossing.input] ||
                        (by_time.has[crossing.input] && !crossing.affine_in_time);
    if (recurs && timed.has[crossing.input] && !driven.has[crossing.input]) found.push_back(crossing.result);
  }
  return found;
}

}  // namespace

DiscreteParts find_discrete_parts(const Model& model, const RunData& data, Dynamics& dynamics, const SignalEnds& ends) {
  if (model.branches.empty()) return {};
  Edges sources = continuous_sources(model, dynamics, equations_of(model, data, ends.openings), data.values.size());
  DiscreteParts parts;
  const Reach read_now(sources, ends.effects);
  for (const Update& update : model.discretes) {
    if (read_now.has[update.target]) parts.read.push_back(update.target);
  }

  Edges triggered = reversed(sources);
  std::vector<Slot> ticks = recurring_crossings(model, ends, triggered);
  std::erase_if(ticks, [&](Slot slot) { return std::ranges::count(ends.ignored_ticks, slot) > 0; });
  ticks.insert(ticks.end(), ends.conditional_ticks.begin(), ends.conditional_ticks.end());
  // A tick may also pass through a discrete value that another branch waits for, as in a divider.
  for (const auto [discrete, next] : model.discretes) triggered[next].push_back(discrete);
  for (const WhenBranch& branch : model.branches) triggered[branch.edge].push_back(branch.fired);
  const Reach ticking(triggered, ticks);

  std::vector<bool> is_sampled(sources.size());
  for (const auto [discrete, next] : model.previous) sources[discrete].push_back(next);
  for (const auto [discrete, next] : model.discretes) {
    sources[discrete].push_back(next);
    is_sampled[discrete] = ticking.has[discrete];
  }
  std::vector<Slot> causes = ends.inputs;
  for (const State state : ends.states) causes.push_back(state.value);
  const Reach read(sources, ends.effects);
  for (const Slot slot : Reach(reversed(sources), causes).order) {
    if (is_sampled[slot] && read.has[slot]) parts.sampled.push_back(slot);
  }
  for (std::uint32_t index = 0; index < model.branches.size(); ++index) {
    const WhenBranch& branch = model.branches[index];
    const auto is_read = [&](const Reinit& reinit) { return read.has[reinit.variable]; };
    if (ticking.has[branch.fired] && std::ranges::any_of(branch.reinits, is_read)) parts.resetting.push_back(index);
  }
  return parts;
}

DiscreteParts find_unclocked_sampling(const Model& model, const RunSettings& settings) {
  try {
    RunStatistics uncounted;
    const Listener silent{[](const RunDiagnostic&) {}, [](const Event&) {}};
    Simulation simulation(model, settings, model.start_values, silent, uncounted);
    RunData data(model.program, simulation.evaluate(whole_schedule(model)));
    Dynamics dynamics(model, data, {settings.rtol, settings.atol});
    SignalEnds ends{states_of(model, dynamics)};
    for (const State state : ends.states) ends.effects.push_back(state.rate);
    for (const Clock& clock : clocks_of(model)) ends.ignored_ticks.push_back(clock.count);
    return find_discrete_parts(model, data, dynamics, ends);
  } catch (const RunFailure&) {
    return {};
  }
}

}  // namespace couplet::runtime
