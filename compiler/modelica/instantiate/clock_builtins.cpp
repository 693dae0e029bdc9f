// The built-ins of clocks, from chapter 16 of the specification.

#include <fmt/core.h>

#include <algorithm>

#include "compiler/modelica/instantiate/builtins.h"
#include "compiler/support/suggest.h"

namespace couplet::modelica {
namespace {

using build::ClockId;
using build::SubClocks;

/// In the order of `ClockSolver`.
constexpr auto solver_methods =
    std::to_array<std::string_view>({"", "External", "ExplicitEuler", "ExplicitMidPoint2", "ExplicitRungeKutta4",
                                     "ImplicitEuler", "ImplicitTrapezoid"});

ClockId new_clock(const BuiltinCall& call) {
  call.require_model();
  call.evaluator.build.model.fires_at_start = true;
  return call.evaluator.build.clocks.add(call.evaluator.report.place, {});
}

Typed clock_value(const BuiltinCall& call, ClockId clock) {
  Evaluator& evaluator = call.evaluator;
  return {evaluator.algebra.value_of(evaluator.build.clocks.marker(clock, call.span)),
          Type::named(evaluator.classes.clock()), Variability::discrete};
}

Typed clocked(Typed value) {
  value.variability = Variability::discrete;
  return value;
}

std::int64_t counter(const BuiltinCall& call, std::size_t at, std::int64_t fallback, std::int64_t least) {
  if (!call.has(at)) return fallback;
  const double number = call.integer(at);
  if (number < static_cast<double>(least) || number >= 0x1p63)
    call.evaluator.report.fail("bad-interval", call.span_of(at),
                               fmt::format("this must be from {} to below 2^63, but is {}", least, number));
  return static_cast<std::int64_t>(number);
}

/// Gives each variable of an array its `start`, and anything else 0.
class Starts {
 public:
  explicit Starts(Evaluator& evaluator) : evaluator_(evaluator) {}

  ExprId operator()(ExprId leaf) {
    const VarId variable = plain_variable(evaluator_.graph, leaf);
    Element* element = evaluator_.components.element_of(variable);
    if (element == nullptr) return ExprGraph::zero;
    if (std::exchange(element_, element) != element) values_ = evaluator_.components.start_value(*element);
    const VarId first = evaluator_.algebra.variable_in(element->value.elements()[0]);
    return evaluator_.algebra.expr(values_.elements()[index_of(variable) - index_of(first)]);
  }

 private:
  Evaluator& evaluator_;
  const Element* element_ = nullptr;
  Value values_;
};

Typed with_solver(const BuiltinCall& call, const Typed& clock) {
  Evaluator& evaluator = call.evaluator;
  const std::string_view name = call.has(1) ? evaluator.algebra.string(call[1].value, call.span_of(1)).value : "";
  const auto* method = std::ranges::find(solver_methods, name);
  if (method == solver_methods.end())
    evaluator.report.fail("wrong-arguments", call.span_of(1), fmt::format("there is no solver method `{}`", name),
                          did_you_mean(name, solver_methods));
  if (!name.empty())
    evaluator.build.clocks.sub_clocks.set_solver(clock_of(evaluator, clock, call.span_of(0)),
                                                 static_cast<build::ClockSolver>(method - solver_methods.begin()),
                                                 call.span);
  return clock;
}

Typed make_clock(const BuiltinCall& call) {
  using enum SubClocks::Base::Kind;
  Evaluator& evaluator = call.evaluator;
  ExprGraph& graph = evaluator.graph;
  build::Clocks& clocks = evaluator.build.clocks;
  const Typed first = call.has(0) ? call.leaves(0) : Typed::integer(0);
  if (evaluator.classes.is_clock(first.type.of)) return with_solver(call, first);
  if (first.type.base > Base::boolean || !first.value.is_scalar())
    evaluator.algebra.mismatch(first.value, "an interval, a condition or a clock", call.span_of(0));
  SubClocks::Base base{periodic, new_clock(call), evaluator.origin(call.span), {}, evaluator.algebra.expr(first.value)};
  if (first.type.base == Base::real && call.has(1))
    evaluator.report.fail("wrong-arguments", call.span_of(1), "only a clock of an Integer has a resolution");
  const Temporarily running(evaluator.context.is_initial, false);
  const ExprId is_running = graph.apply(Op::logical_not, evaluator.initial(call.span));
  if (first.type.base == Base::boolean) {
    // A condition that holds from the start gives a tick there, unless it is a variable whose `pre` holds too.
    const bool is_variable = call.written(0).kind == syntax::Expr::Kind::reference;
    const ExprId counts =
        is_variable ? graph.apply(Op::logical_or, is_running, evaluator.previous(base.value, call.span)) : is_running;
    base.kind = event;
    base.value = evaluator.build.events.edge(
        evaluator.algebra.value_of(graph.apply(Op::logical_and, base.value, counts), Kind::boolean), call.span_of(0));
    base.first_interval = call.has(1) ? evaluator.algebra.numeric(call.number(1).value, call.span) : ExprGraph::zero;
  } else if (!Components::is_invariant(first)) {
    clocks.attach(first.value, base.clock);
    base.kind = varying;
    const ExprId start = Starts(evaluator)(base.value);
    const ExprId resolution = graph.constant(static_cast<double>(counter(call, 1, 1, 1)));
    base.first_interval = graph.divide(start, resolution);
    // The specification takes the new value of a counter, but the old one of a Real.
    base.value = first.type.base == Base::real ? clocks.previous(base.value, start, call.span)
                                               : graph.divide(base.value, resolution);
  } else if (first.type.base == Base::integer) {
    base.kind = rational;
    base.value = ExprGraph::zero;
    base.period = {counter(call, 0, 0, 0), counter(call, 1, 1, 1)};
    if (base.period.numerator == 0) return clock_value(call, base.clock);
  }
  clocks.sub_clocks.add_base(base, is_running);
  return clock_value(call, base.clock);
}

/// Passes each number through a register, which has its `start` before the first tick.
Typed registered(const BuiltinCall& call, const Typed& input,
                 ExprId (build::Clocks::*add)(ExprId, ExprId, SourceSpan)) {
  if (Components::is_invariant(input)) return input;
  call.evaluator.build.model.fires_at_start = true;
  Starts starts(call.evaluator);
  return clocked(call.each_number(input, [&](ExprId id) {
    const bool is_fixed = call.evaluator.graph[id].is_parameter_expression();
    return is_fixed ? id : (call.evaluator.build.clocks.*add)(id, starts(id), call.span);
  }));
}

Typed previous_tick(const BuiltinCall& call) {
  const Typed now = call.leaves(0);
  if (now.type.base == Base::string && !Components::is_invariant(now))
    call.evaluator.report.unsupported(call.span, "`previous` of a String");
  return registered(call, now, &build::Clocks::previous);
}

Typed held(const BuiltinCall& call) { return registered(call, call.leaves(0), &build::Clocks::hold); }

template <SubClocks::Link::Kind kind>
Typed conversion(const BuiltinCall& call) {
  Evaluator& evaluator = call.evaluator;
  build::Clocks& clocks = evaluator.build.clocks;
  const Typed input = call[0];
  const ClockId from = new_clock(call);
  const ClockId to = new_clock(call);
  clocks.sub_clocks.add_link(
      {kind, from, to, {counter(call, 1, 0, 0), counter(call, 2, 1, 1)}, evaluator.origin(call.span)});
  if (evaluator.classes.is_clock(input.type.of)) {
    clocks.join(from, clock_of(evaluator, input, call.span_of(0)));
    return clock_value(call, to);
  }
  return clocked(call.each_number(input, [&](ExprId id) {
    const ExprId leaf = clocks.converted(id, from, to, call.span);
    if (input.type.base != Base::real) clocks.keep_stepwise(leaf);
    return leaf;
  }));
}

/// The clock of the argument, if there is one, and of the equation.
ClockId asked_clock(const BuiltinCall& call) {
  const ClockId clock = new_clock(call);
  if (call.has(0)) call.evaluator.build.clocks.attach(call.leaves(0).value, clock);
  return clock;
}

Typed tick_interval(const BuiltinCall& call) {
  return clocked({call.evaluator.algebra.value_of(call.evaluator.build.clocks.elapsed(asked_clock(call), call.span))});
}

Typed first_tick(const BuiltinCall& call) {
  const ExprId leaf = call.evaluator.build.clocks.is_first_tick(asked_clock(call), call.span);
  return clocked({call.evaluator.algebra.value_of(leaf, Kind::boolean), {Base::boolean}});
}

constexpr auto clock_table = std::to_array<Builtin>({
    {"Clock", "intervalCounter|interval|condition|c resolution|startInterval|solverMethod", 0, make_clock},
    {"previous", "u", 1, previous_tick},
    {"hold", "u", 1, held},
    {"subSample", "u factor", 1, conversion<SubClocks::Link::Kind::slower>},
    {"superSample", "u factor", 1, conversion<SubClocks::Link::Kind::faster>},
    {"shiftSample", "u shiftCounter resolution", 2, conversion<SubClocks::Link::Kind::later>},
    {"backSample", "u backCounter resolution", 2, conversion<SubClocks::Link::Kind::earlier>},
    {"noClock", "u", 1, conversion<SubClocks::Link::Kind::any>},
    {"interval", "u", 0, tick_interval},
    {"firstTick", "u", 0, first_tick},
});

}  // namespace

ClockId clock_of(Evaluator& evaluator, const Typed& clock, SourceSpan span) {
  if (!clock.value.is_scalar()) evaluator.algebra.mismatch(clock.value, "one clock", span);
  const ClockId id = evaluator.build.clocks.add(evaluator.report.place, {});
  evaluator.build.clocks.attach(clock.value, id);
  return id;
}

// Until the first tick it has the value of its input at the start, for which the equations that read it make sense.
Typed sampled_on_clock(const BuiltinCall& call, const Typed* clock) {
  build::Clocks& clocks = call.evaluator.build.clocks;
  const ClockId id = new_clock(call);
  if (clock != nullptr) clocks.join(id, clock_of(call.evaluator, *clock, call.span_of(1)));
  const Typed input = call.leaves(0);
  return clocked(call.each_number(input, [&](ExprId value) {
    const ExprId leaf = clocks.sample(value, id, value, call.span);
    if (input.variability < Variability::continuous) clocks.keep_stepwise(leaf);
    return leaf;
  }));
}

std::span<const Builtin> clock_builtins() { return clock_table; }

}  // namespace couplet::modelica
