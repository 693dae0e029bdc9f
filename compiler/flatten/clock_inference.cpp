// The part of `Clocks` that finds which clock each equation is on, once all equations are known.

#include <fmt/core.h>

#include <unordered_set>

#include "compiler/flatten/context.h"

namespace couplet::flattening {
namespace {

constexpr std::uint32_t nowhere = UINT32_MAX;

}  // namespace

// All variables of one equation are on one clock. `time` and parameters are on none, so they join nothing.
void Clocks::spread() {
  const FlatModel& model = context_.model;
  const auto first_variable = static_cast<std::uint32_t>(clocks_.size());
  sets_.grow(std::size_t{first_variable} + model.variables.size());
  held_clocks_.resize(model.held.size(), nowhere);
  for (const Register& entry : registers_) {
    if (entry.kind != Register::Kind::hold) held_clocks_[model.graph[entry.leaf].held()] = entry.clock;
  }
  const auto merge = [&](std::uint32_t a, std::uint32_t b) {
    if (a != nowhere && b != nowhere) sets_.join(a, b);
    return std::min(a, b);
  };
  elements_.resize(model.graph.size(), nowhere);
  std::vector<bool> is_done(model.graph.size());
  std::vector<ExprId> stack;
  const auto element_of = [&](ExprId root) {
    visit_operands_first(
        model.graph, root, stack, [&](ExprId id) -> bool { return is_done[index_of(id)]; },
        [&](ExprId id) {
          const Node node = model.graph[id];
          is_done[index_of(id)] = true;
          if (node.op == Op::variable) elements_[id] = first_variable + index_of(node.derivative().variable);
          if (node.op == Op::discrete) elements_[id] = held_clocks_[node.held()];
          for (const ExprId operand : node.operands()) elements_[id] = merge(elements_[id], elements_[operand]);
        });
    return elements_[root];
  };
  for (const Equation& equation : model.equations) merge(element_of(equation.lhs), element_of(equation.rhs));
  for (const auto& [expr, clock] : attachments_) merge(element_of(expr), clock);
}

void Clocks::find_sources() {
  for (std::uint32_t index = 0; index < sources_.size(); ++index) {
    const Source& source = sources_[index];
    const Source& first = sources_[set_sources_.try_emplace(sets_.find(source.clock), index).first->second];
    if (first.tick == source.tick) continue;
    const auto owner = [&](const Source& of) {
      return of.origin.instance == NameTree::root ? context_.model.name : context_.model.names.text(of.origin.instance);
    };
    context_.report
        .error(
            "clock-conflict", clocks_[source.clock].instance->declaration,
            fmt::format("the clocks of `{}` and `{}` differ, but drive the same signals", owner(first), owner(source)))
        .note(clocks_[first.clock].instance->declaration, "the other clock is here")
        .help("use one clock, or cross from one to the other with a `ZeroOrderHold` and a `Sampler`");
  }
}

Clocks::Source* Clocks::source_of(std::uint32_t element) {
  const auto found = element != nowhere ? set_sources_.find(sets_.find(element)) : set_sources_.end();
  return found != set_sources_.end() ? &sources_[found->second] : nullptr;
}

Clocks::Source* Clocks::source_of(const Equation& equation) {
  return source_of(std::min(elements_[equation.lhs], elements_[equation.rhs]));
}

Clocks::Source* Clocks::require_source(std::uint32_t clock, SourceSpan use) {
  Source* source = source_of(clock);
  if (source != nullptr || context_.purpose == Purpose::check) return source;
  const Reporter::Place place = context_.report.place;
  const bool is_model = place.instance == NameTree::root;
  const Temporarily no_instance(context_.report.place, {});
  context_.report.fail(
      "missing-clock", is_model ? use : place.declaration,
      is_model ? "no clock drives this"
               : fmt::format("no clock drives `{}`", context_.model.names.text(place.instance)),
      "connect the `y` of a `DiscreteComponents.PeriodicClock(dt = ...)` to one of its clocked signals");
}

ExprId Clocks::sampled_time(Source& source) {
  if (source.time == no_id<ExprId>) {
    source.time = context_.events.add_held(Held::Kind::discrete, source.origin);
    context_.events.set_next(source.time, source.tick, ExprGraph::time);
    context_.model.initial_equations.push_back({source.time, ExprGraph::time, source.origin});
  }
  return source.time;
}

void Clocks::refuse_mixing(const Node& leaf, const Equation& equation, const Source& source) {
  const FlatModel& model = context_.model;
  const std::string what =
      leaf.op == Op::variable
          ? fmt::format("the derivative of `{}`", model.names.text(model.variables[leaf.derivative().variable].name))
          : "a value that changes between its ticks";
  const std::string owner = model.names.text(equation.origin.instance);
  context_.report
      .error("clock-mixing", equation.origin.span,
             fmt::format("this equation{} is on a clock, but uses {}",
                         owner.empty() ? "" : fmt::format(" of `{}`", owner), what))
      .note(clocks_[source.clock].instance->declaration, "the clock comes from here, through equations and connections")
      .help("signals enter a clock through a `Sampler`, and leave it through a `ZeroOrderHold`");
  throw Abandon{};
}

// On a clock, `time` is that of the last tick.
void Clocks::freeze_equations() {
  FlatModel& model = context_.model;
  Rewriter rewriter(model.graph);
  const Source* last = nullptr;
  for (Equation& equation : model.equations) {
    Source* source = source_of(equation);
    if (source == nullptr) continue;
    if (std::exchange(last, source) != source) rewriter.forget();
    const auto frozen = [&](ExprId id, const Node& node) {
      if (node.invariant()) return id;
      if (arity(node.op) > 0) return no_id<ExprId>;
      if (node.op == Op::time) return sampled_time(*source);
      if (node.op == Op::variable ? node.derivative().order > 0 : held_clocks_[node.held()] == nowhere) {
        refuse_mixing(node, equation, *source);
      }
      return id;
    };
    equation.lhs = rewriter.rewrite(equation.lhs, frozen);
    equation.rhs = rewriter.rewrite(equation.rhs, frozen);
  }
}

void Clocks::wire(const Register& entry, Source& source) {
  Events& events = context_.events;
  ExprGraph& graph = context_.model.graph;
  const SourceSpan span = context_.model.held[graph[entry.leaf].held()].origin.span;
  if (entry.kind == Register::Kind::hold) {
    events.set_next(entry.leaf, source.tick, entry.input);
    return;
  }
  ExprId fires = source.tick;
  if (entry.kind == Register::Kind::delay) {
    // The first tick uses the initial values of the delays.
    if (source.has_ticked == no_id<ExprId>) {
      source.has_ticked = events.add_held(Held::Kind::discrete, source.origin);
      events.set_next(source.has_ticked, source.tick, ExprGraph::one);
      context_.model.initial_equations.push_back({source.has_ticked, ExprGraph::zero, source.origin});
    }
    fires = graph.apply(Op::logical_and, fires, events.previous(source.has_ticked, span));
  }
  events.set_next(entry.leaf, fires, events.previous(entry.input, span));
}

void Clocks::check_initial_values() {
  FlatModel& model = context_.model;
  std::unordered_set<ExprId> given;
  for (const Equation& equation : model.initial_equations) {
    given.insert({equation.lhs, equation.rhs});
    const Node node = model.graph[equation.lhs];
    if (node.op != Op::variable) continue;
    const VarId variable = node.derivative().variable;
    if (source_of(static_cast<std::uint32_t>(clocks_.size()) + index_of(variable)) == nullptr) continue;
    context_.report
        .error("clock-mixing", equation.origin.span,
               fmt::format("`{}` is on a clock, so its equation gives its first value",
                           model.names.text(model.variables[variable].name)))
        .help("give the value before the first tick instead, as in `initial x@(c - 1) = 0`");
  }
  for (const Register& entry : registers_) {
    if (entry.kind != Register::Kind::delay || given.contains(entry.leaf)) continue;
    const Origin origin = model.held[model.graph[entry.leaf].held()].origin;
    model.initial_equations.push_back({entry.leaf, ExprGraph::zero, origin});
    context_.report
        .warning(
            "delay-without-start", origin.span,
            fmt::format("nothing says what {} is at the first tick, so it is 0", context_.report.quote(origin.span)))
        .help("give each earlier value, as in `initial x@(c - 1) = 0`");
  }
}

void Clocks::finish() {
  if (clocks_.empty() || context_.report.has_errors()) return;
  FlatModel& model = context_.model;
  spread();
  find_sources();
  if (!context_.report.attempt([&] { freeze_equations(); })) return;
  check_initial_values();
  for (const Register& entry : registers_) {
    const Origin origin = model.held[model.graph[entry.leaf].held()].origin;
    const Temporarily place(context_.report.place, entry.place);
    const bool has_clock = context_.report.attempt([&] {
      if (Source* source = require_source(entry.clock, origin.span)) wire(entry, *source);
    });
    if (!has_clock) return;
  }
  for (std::uint32_t index = 0; index < clocks_.size(); ++index) {
    const Clock& clock = clocks_[index];
    if (clock.interval_leaf == no_id<ExprId>) continue;
    const Temporarily place(context_.report.place, clock.instance->place());
    context_.report.attempt([&] {
      const Source* source = require_source(index, clock.interval_use);
      if (source == nullptr) return;
      if (source->interval == no_id<ExprId>) {
        context_.report.fail("missing-clock", clock.interval_use,
                             "this needs a periodic clock, but its clock ticks on a condition");
      }
      context_.parameters.bind(model.graph[clock.interval_leaf].parameter(), source->interval, clock.interval_use);
    });
  }
}

}  // namespace couplet::flattening
