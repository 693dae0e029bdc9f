// The part of `Clocks` that finds which clock each equation is on, once all equations are known.

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "compiler/build/clocks.h"

namespace couplet::build {
namespace {

constexpr std::uint32_t nowhere = UINT32_MAX;

/// A discrete value that starts as `first`, and takes `next` at each tick.
ExprId add_ticking_value(FlatModel& model, Events& events, ExprId tick, ExprId first, ExprId next,
                         const Origin& origin) {
  const ExprId leaf = events.add_discrete(Discrete::Kind::assigned, origin);
  events.set_next(leaf, tick, next);
  model.initial_equations.push_back({leaf, first, origin});
  return leaf;
}

}  // namespace

std::uint32_t Clocks::element_of_leaf(const Node& node) const {
  if (node.op == Op::variable) return static_cast<std::uint32_t>(clocks_.size()) + index_of(node.derivative().variable);
  return node.op == Op::discrete ? discrete_clocks_[node.discrete()] : nowhere;
}

// All variables of one equation are on one clock. `time` and parameters are on none, so they join nothing.
void Clocks::infer() {
  sets_.grow(clocks_.size() + model_.variables.size());
  discrete_clocks_.resize(model_.discretes.size(), nowhere);
  for (const Register& entry : registers_) {
    if (entry.kind != Register::Kind::hold) discrete_clocks_[model_.graph[entry.leaf].discrete()] = entry.clock;
  }
  const auto merge = [&](std::uint32_t a, std::uint32_t b) {
    if (a != nowhere && b != nowhere) sets_.join(a, b);
    return std::min(a, b);
  };
  elements_.resize(model_.graph.size(), nowhere);
  std::vector<bool> is_done(model_.graph.size());
  std::vector<ExprId> stack;
  const auto element_of = [&](ExprId root) {
    visit_operands_first(
        model_.graph, root, stack, [&](ExprId id) -> bool { return is_done[index_of(id)]; },
        [&](ExprId id) {
          const Node node = model_.graph[id];
          is_done[index_of(id)] = true;
          elements_[id] = element_of_leaf(node);
          for (const ExprId operand : node.operands()) elements_[id] = merge(elements_[id], elements_[operand]);
        });
    return elements_[root];
  };
  for (const Equation& equation : model_.equations) merge(element_of(equation.lhs), element_of(equation.rhs));
  for (const auto& [expr, clock] : attachments_) merge(element_of(expr), clock);
  for (const std::vector<ExprId>& parts : ties_) {
    std::uint32_t element = nowhere;
    for (const ExprId part : parts) element = merge(element, element_of(part));
  }
}

// A clock that only passes on to others needs no ticks of its own.
void Clocks::add_sub_clocks() {
  std::set<std::uint32_t> used;
  for (const Register& entry : registers_) {
    if (entry.kind != Register::Kind::marker) used.insert(sets_.find(entry.clock));
  }
  for (const VarId id : model_.variables.ids()) {
    const std::uint32_t set = sets_.find(static_cast<std::uint32_t>(clocks_.size()) + index_of(id));
    if (set < clocks_.size() && model_.variables[id].role != VariableRole::internal) used.insert(set);
  }
  timings_ = sub_clocks.resolve(sets_, [&](ClockId clock) { return used.contains(clock); });
  for (const SubClocks::Timing& timing : timings_) {
    sources_.push_back({.clock = timing.clock,
                        .tick = timing.tick,
                        .interval = timing.is_periodic ? timing.first_interval : no_id<ExprId>,
                        .origin = timing.origin,
                        .timing = &timing});
  }
  discrete_clocks_.resize(model_.discretes.size(), nowhere);
  std::erase_if(registers_, [&](const Register& entry) {
    return entry.kind == Register::Kind::marker && !used.contains(sets_.find(entry.clock));
  });
  for (std::size_t at = 0; at < model_.assertions.size() && !timings_.empty(); ++at) {
    if (model_.assertions[at].kind == Assertion::Kind::continuous) checks_.emplace_back(at, ExprGraph::zero);
  }
}

void Clocks::find_sources() {
  for (std::uint32_t index = 0; index < sources_.size(); ++index) {
    const Source& source = sources_[index];
    const Source& first = sources_[set_sources_.try_emplace(sets_.find(source.clock), index).first->second];
    if (first.tick == source.tick) continue;
    const auto owner = [&](const Source& of) {
      return of.origin.instance == NameTree::root ? model_.name : model_.names.text(of.origin.instance);
    };
    report_
        .error(
            "clock-conflict", clocks_[source.clock].place.declaration,
            fmt::format("the clocks of `{}` and `{}` differ, but drive the same signals", owner(first), owner(source)))
        .note(clocks_[first.clock].place.declaration, "the other clock is here")
        .help("use one clock, or cross from one to the other with a `ZeroOrderHold` and a `Sampler`");
  }
}

Clocks::Source* Clocks::source_of(std::uint32_t element) {
  const auto found = element != nowhere ? set_sources_.find(sets_.find(element)) : set_sources_.end();
  return found != set_sources_.end() ? &sources_[found->second] : nullptr;
}

Clocks::Source* Clocks::require_source(ClockId clock, SourceSpan use) {
  Source* source = source_of(clock);
  if (source != nullptr || purpose_ == Purpose::check) return source;
  const Reporter::Place place = report_.place;
  const bool is_model = place.instance == NameTree::root;
  const Temporarily no_instance(report_.place, {});
  report_.fail(
      "missing-clock", is_model ? use : place.declaration,
      is_model ? "no clock drives this" : fmt::format("no clock drives `{}`", model_.names.text(place.instance)),
      model_.fires_at_start
          ? "give one of its signals a clock, as in `sample(u, Clock(0.1))`, and each conversion a factor"
          : "connect the `y` of a `DiscreteComponents.PeriodicClock(dt = ...)` to one of its clocked signals");
}

ExprId Clocks::sampled_time(Source& source) {
  if (source.time == no_id<ExprId>)
    source.time = add_ticking_value(model_, events_, source.tick, ExprGraph::time, ExprGraph::time, source.origin);
  return source.time;
}

/// A discrete value that no event changes, such as a parameter that initialization finds, suits any clock.
bool Clocks::is_off_clock(const Node& leaf) const {
  if (leaf.op == Op::variable) return leaf.derivative().order > 0;
  if (index_of(leaf.discrete()) >= discrete_clocks_.size()) return false;  // made for the clock
  if (leaf.discrete() == model_.homotopy) return false;
  const Discrete& discrete = model_.discretes[leaf.discrete()];
  const bool is_constant = discrete.variable != no_id<VarId> && discrete.kind == Discrete::Kind::assigned &&
                           discrete.next == model_.graph.discrete(leaf.discrete());
  return !is_constant && discrete_clocks_[leaf.discrete()] == nowhere;
}

void Clocks::refuse_mixing(const Node& leaf, const Equation& equation, const Source& source) {
  const std::string what =
      leaf.op == Op::variable
          ? fmt::format("the derivative of `{}`", model_.names.text(model_.variables[leaf.derivative().variable].name))
          : "a value that changes between its ticks";
  const std::string owner = model_.names.text(equation.origin.instance);
  report_
      .error("clock-mixing", equation.origin.span,
             fmt::format("this equation{} is on a clock, but uses {}",
                         owner.empty() ? "" : fmt::format(" of `{}`", owner), what))
      .note(clocks_[source.clock].place.declaration, "the clock comes from here, through equations and connections")
      .help(
          source.timing == nullptr ? "signals enter a clock through a `Sampler`, and leave it through a `ZeroOrderHold`"
          : leaf.op == Op::variable
              ? "signals enter a clock through `sample` and leave it through `hold`; to solve this on the clock, give "
                "that a `solverMethod`"
              : "signals enter a clock through `sample`, and leave it through `hold`");
  report_.abandon();
}

// On a clock, `time` is that of the last tick.
void Clocks::sample_time_in_equations() {
  Rewriter rewriter(model_.graph);
  const Source* last = nullptr;
  for (const EqId at : equation_sources_.ids()) {
    Equation& equation = model_.equations[at];
    Source* source = equation_sources_[at];
    if (source == nullptr) continue;
    if (std::exchange(last, source) != source) rewriter.forget();
    const auto frozen = [&](ExprId id, const Node& node) {
      if (node.is_parameter_expression()) return id;
      if (arity(node.op) > 0) return no_id<ExprId>;
      if (node.op == Op::time) return sampled_time(*source);
      if (is_off_clock(node)) refuse_mixing(node, equation, *source);
      return id;
    };
    equation.lhs = rewriter.rewrite(equation.lhs, frozen);
    equation.rhs = rewriter.rewrite(equation.rhs, frozen);
    if (source->timing == nullptr) continue;
    for (ExprId* side : {&equation.lhs, &equation.rhs}) *side = events_.no_event(*side);
  }
}

// A check is on the clock of all that it reads or, if that is only the time, on that of its equation. One that reads
// the argument of a `sample` is on none, and stays as it is.
void Clocks::check_only_at_ticks() {
  ExprGraph& graph = model_.graph;
  constexpr std::uint32_t unclocked = nowhere - 1;
  NodeMap<std::uint32_t> sources;  // for each node, an index into `sources_`, or `nowhere` if any clock would do
  std::vector<ExprId> stack;
  const auto visit = [&](ExprId id) {
    const Node node = graph[id];
    std::uint32_t index = nowhere;
    if (node.op == Op::variable || node.op == Op::discrete) {
      const Source* source = source_of(element_of_leaf(node));
      index = source != nullptr ? static_cast<std::uint32_t>(source - sources_.data()) : unclocked;
    }
    for (const ExprId operand : node.operands()) {
      if (sources[operand] != nowhere)
        index = index == nowhere || index == sources[operand] ? sources[operand] : unclocked;
    }
    sources.set(id, index);
  };
  for (const auto& [at, side] : checks_) {
    Assertion& check = model_.assertions[at];
    if (graph[check.condition].is_parameter_expression() || check.kind != Assertion::Kind::continuous) continue;
    for (const ExprId root : {check.condition, side})
      visit_operands_first(graph, root, stack, [&](ExprId id) { return sources.contains(id); }, visit);
    const std::uint32_t index = sources[sources[check.condition] != nowhere ? check.condition : side];
    if (index >= unclocked) continue;
    const ExprId is_idle = graph.apply(Op::logical_not, sources_[index].tick);
    check.condition = graph.apply(Op::logical_or, is_idle, events_.no_event(check.condition));
    check.kind = Assertion::Kind::in_when;
  }
}

ExprId Clocks::has_ticked(Source& source) {
  if (source.has_ticked == no_id<ExprId>)
    source.has_ticked = add_ticking_value(model_, events_, source.tick, ExprGraph::zero, ExprGraph::one, source.origin);
  return source.has_ticked;
}

void Clocks::define_register(const Register& entry, Source& source) {
  ExprGraph& graph = model_.graph;
  const Origin origin = model_.discretes[graph[entry.leaf].discrete()].origin;
  const SourceSpan span = origin.span;
  if (entry.kind == Register::Kind::marker) return;
  if (entry.kind == Register::Kind::hold || entry.kind == Register::Kind::latest) {
    events_.set_next(entry.leaf, source.tick, entry.input);
    return;
  }
  if (entry.kind == Register::Kind::first_tick) {
    model_.initial_equations.push_back({entry.leaf, ExprGraph::one, origin});
    events_.set_next(entry.leaf, source.tick, graph.apply(Op::logical_not, events_.previous(has_ticked(source), span)));
    return;
  }
  if (entry.kind == Register::Kind::elapsed) {
    const ExprId first = source.timing != nullptr ? source.timing->first_interval : source.interval;
    model_.initial_equations.push_back({entry.leaf, first != no_id<ExprId> ? first : ExprGraph::zero, origin});
    if (source.interval != no_id<ExprId>) return;
    events_.set_next(entry.leaf, graph.apply(Op::logical_and, source.tick, events_.previous(has_ticked(source), span)),
                     graph.subtract(ExprGraph::time, events_.previous(sampled_time(source), span)));
    return;
  }
  ExprId fires = source.tick;
  if (entry.kind == Register::Kind::delay) {
    // The first tick uses the initial values of the delays.
    const ExprId is_later = events_.previous(has_ticked(source), span);
    if (entry.first != no_id<ExprId>) {
      events_.set_next(entry.leaf, fires, graph.select(is_later, events_.previous(entry.input, span), entry.first));
      return;
    }
    fires = graph.apply(Op::logical_and, fires, is_later);
  }
  events_.set_next(entry.leaf, fires, events_.previous(entry.input, span));
}

// `initial x@(c - 1) = u` means the `u` of the first tick, which a sampler has not yet read at the start.
void Clocks::defer_to_first_tick(Register& entry, ExprId value) {
  const Source* source = source_of(entry.clock);
  if (source == nullptr || source->timing != nullptr) return;
  bool reads_clocked = false;
  bool reads_other = false;
  std::unordered_set<ExprId> seen;
  std::vector<ExprId> stack;
  visit_operands_first(
      model_.graph, value, stack,
      [&](ExprId id) -> bool { return model_.graph[id].is_parameter_expression() || seen.contains(id); },
      [&](ExprId id) {
        seen.insert(id);
        const Node node = model_.graph[id];
        if (arity(node.op) == 0) (source_of(element_of_leaf(node)) == source ? reads_clocked : reads_other) = true;
      });
  if (!reads_clocked) return;
  entry.first = value;
  entry.is_first_clocked = !reads_other;
}

// The value of a delay at the first tick may depend on itself, as in `initial x@(c - 1) = x`. Event iteration would
// only creep towards it. So until the second tick the equations hold that value in place of the delay, and are solved
// for it.
void Clocks::solve_first_ticks() {
  ExprGraph& graph = model_.graph;
  std::unordered_map<const Source*, ExprId> has_ticked_twice;
  std::unordered_map<ExprId, ExprId> replacements;
  for (const Register& entry : registers_) {
    if (!entry.is_first_clocked) continue;
    const Source& source = *source_of(entry.clock);
    const auto [flag, is_new] = has_ticked_twice.try_emplace(&source);
    if (is_new) {
      flag->second = add_ticking_value(model_, events_, source.tick, ExprGraph::zero,
                                       events_.previous(source.has_ticked, source.origin.span), source.origin);
    }
    replacements[entry.leaf] = graph.select(flag->second, entry.leaf, entry.first);
  }
  if (replacements.empty()) return;
  Rewriter rewriter(graph);
  const auto replaced = [&](ExprId id, const Node& node) {
    if (const auto found = replacements.find(id); found != replacements.end()) return found->second;
    return node.is_parameter_expression() || arity(node.op) == 0 ? id : no_id<ExprId>;
  };
  for (Equation& equation : model_.equations) {
    equation.lhs = rewriter.rewrite(equation.lhs, replaced);
    equation.rhs = rewriter.rewrite(equation.rhs, replaced);
  }
}

void Clocks::check_initial_values() {
  std::unordered_map<ExprId, ExprId> given;  // the sides of the initial equations, a left one with its value
  for (const Equation& equation : model_.initial_equations) {
    given.insert_or_assign(equation.lhs, equation.rhs);
    given.emplace(equation.rhs, no_id<ExprId>);
    const Node node = model_.graph[equation.lhs];
    if (node.op != Op::variable) continue;
    const VarId variable = node.derivative().variable;
    if (const Source* source = source_of(element_of_leaf(node)); source == nullptr || source->timing != nullptr)
      continue;
    report_
        .error("clock-mixing", equation.origin.span,
               fmt::format("`{}` is on a clock, so its equation gives its first value",
                           model_.names.text(model_.variables[variable].name)))
        .help("give the value before the first tick instead, as in `initial x@(c - 1) = 0`");
  }
  for (Register& entry : registers_) {
    if (entry.kind != Register::Kind::delay) continue;
    if (const auto found = given.find(entry.leaf); found != given.end()) {
      if (found->second != no_id<ExprId>) defer_to_first_tick(entry, found->second);
      continue;
    }
    const Origin origin = model_.discretes[model_.graph[entry.leaf].discrete()].origin;
    const bool is_enum = enum_delays_.contains(entry.leaf);
    model_.initial_equations.push_back({entry.leaf, is_enum ? ExprGraph::one : ExprGraph::zero, origin});
    report_
        .warning("delay-without-start", origin.span,
                 fmt::format("nothing says what {} is at the first tick, so it is {}", report_.quote(origin.span),
                             is_enum ? "the first variant" : "0"))
        .help("give each earlier value, as in `initial x@(c - 1) = 0`");
  }
}

void Clocks::finish() {
  if (clocks_.empty() || report_.has_errors()) return;
  infer();
  if (!report_.attempt([&] { add_sub_clocks(); })) return;
  find_sources();
  for (const Equation& equation : model_.equations)
    equation_sources_.add(source_of(std::min(elements_[equation.lhs], elements_[equation.rhs])));
  for (const VarId id : model_.variables.ids())
    model_.variables[id].is_clocked = source_of(static_cast<std::uint32_t>(clocks_.size()) + index_of(id)) != nullptr;
  check_only_at_ticks();
  check_initial_values();
  if (!report_.attempt([&] { finish_partitions(); })) return;
  if (!report_.attempt([&] { sample_time_in_equations(); })) return;
  for (const Register& entry : registers_) {
    const Origin origin = model_.discretes[model_.graph[entry.leaf].discrete()].origin;
    const Temporarily place(report_.place, entry.place);
    const bool has_clock = report_.attempt([&] {
      if (Source* source = require_source(entry.clock, origin.span)) define_register(entry, *source);
    });
    if (!has_clock) return;
  }
  solve_first_ticks();
  for (std::uint32_t index = 0; index < clocks_.size(); ++index) {
    const Clock& clock = clocks_[index];
    if (clock.interval_leaf == no_id<ExprId>) continue;
    const Temporarily place(report_.place, clock.place);
    report_.attempt([&] {
      const Source* source = require_source(index, clock.interval_use);
      if (source == nullptr) return;
      if (source->interval == no_id<ExprId>) {
        report_.fail("missing-clock", clock.interval_use,
                     "this needs a periodic clock, but its clock ticks on a condition");
      }
      parameters_.bind(model_.graph[clock.interval_leaf].parameter(), source->interval, clock.interval_use);
    });
  }
}

}  // namespace couplet::build
