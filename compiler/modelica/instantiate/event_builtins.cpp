// The built-ins of time, events, initialization and connections.

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "compiler/modelica/instantiate/builtins.h"
#include "compiler/symbolic/traverse.h"

namespace couplet::modelica {
namespace {

Typed derivative(const BuiltinCall& call) {
  Typed value = call.leaves(0);
  if (value.type.base != Base::real &&
      (value.type.base != Base::integer || call.written(0).kind == syntax::Expr::Kind::reference))
    call.evaluator.report.fail("type-mismatch", call.span_of(0),
                               fmt::format("`der` takes a Real, but is given {}", value.type.text()));
  value = call.each_number(value, [&](ExprId id) { return call.evaluator.graph.time_derivative(id); });
  return {value.value, {Base::real}, value.variability};
}

Typed previous_value(const BuiltinCall& call) {
  Evaluator& evaluator = call.evaluator;
  const Typed now = call.leaves(0);
  if (now.variability <= Variability::parameter) return now;
  if (now.type.base == Base::string) evaluator.report.unsupported(call.span, "`pre` of a String");
  const bool is_in_event = evaluator.build.events.in_when() || evaluator.context.is_initial;
  Typed before = call.each_number(now, [&](ExprId id) {
    const VarId variable = plain_variable(evaluator.graph, id);
    if (!is_in_event && variable != no_id<VarId>) evaluator.bare_previous.emplace_back(variable, call.span);
    return evaluator.previous(id, call.span);
  });
  before.variability = Variability::discrete;
  return before;
}

Typed edge(const BuiltinCall& call) {
  Evaluator& evaluator = call.evaluator;
  const Typed was_false = evaluator.unary(Operator::logical_not, previous_value(call), call.span);
  return evaluator.binary(Operator::logical_and, call[0], was_false, call.span);
}

Typed change(const BuiltinCall& call) {
  Evaluator& evaluator = call.evaluator;
  const Typed before = previous_value(call);
  const Value value =
      evaluator.algebra.map(std::array{call[0].value, before.value}, call.span, [&](std::span<const Value> pair) {
        return evaluator.binary(Operator::not_equal, before.with(pair[0]), before.with(pair[1]), call.span).value;
      });
  return {value, {Base::boolean}, before.variability};
}

Typed flag(const BuiltinCall& call, ExprId id) {
  call.require_model();
  return {call.evaluator.algebra.value_of(id, Kind::boolean), {Base::boolean}, Variability::discrete};
}

/// The model's one discrete value for a purpose, which the run sets.
ExprId set_by_run(const BuiltinCall& call, DiscreteId& id) {
  ExprGraph& graph = call.evaluator.graph;
  if (id == no_id<DiscreteId>)
    id = graph[call.evaluator.build.events.add_discrete(Discrete::Kind::input, call.evaluator.origin(call.span))]
             .discrete();
  return graph.discrete(id);
}

Typed terminal(const BuiltinCall& call) {
  FlatModel& model = call.evaluator.build.model;
  // As a zero crossing it changes within the event, which gives a `when` its edge.
  return flag(call, model.graph.apply(Op::less, model.graph.constant(0.5), set_by_run(call, model.terminal)));
}

std::set<ExprId> variables_in(const ExprGraph& graph, ExprId root) {
  std::set<ExprId> variables;
  ScratchMap<char> seen;
  std::vector<ExprId> stack;
  visit_operands_first(
      graph, root, stack, [&](ExprId id) { return !graph[id].has_variable || seen.contains(id); },
      [&](ExprId id) {
        seen.set(id, 1);
        if (graph[id].op == Op::variable) variables.insert(id);
      });
  return variables;
}

/// A simplified form with variables of its own is passed over, as the specification allows: an equation might be solved
/// for one of them, and would be singular in the run.
Typed homotopy(const BuiltinCall& call) {
  Evaluator& evaluator = call.evaluator;
  ExprGraph& graph = evaluator.graph;
  const Typed actual = call.number(0);
  if (evaluator.context.calls > 0 || Components::is_invariant(actual)) return actual;
  const Typed simplified = call.number(1);
  const Value value =
      evaluator.algebra.map(std::array{actual.value, simplified.value}, call.span, [&](std::span<const Value> pair) {
        const ExprId end = evaluator.algebra.expr(pair[0]);
        const ExprId begin = evaluator.algebra.expr(pair[1]);
        if (begin == end || !std::ranges::includes(variables_in(graph, end), variables_in(graph, begin)))
          return pair[0];
        const ExprId weight = set_by_run(call, evaluator.build.model.homotopy);
        const ExprId quiet = graph.apply(Op::no_event, weight);
        const ExprId blend = graph.add(end, graph.multiply(weight, graph.subtract(begin, end)));
        const ExprId on_the_way = graph.select(graph.apply(Op::less, quiet, ExprGraph::one), blend, begin);
        return evaluator.algebra.value_of(graph.select(graph.apply(Op::less, ExprGraph::zero, quiet), on_the_way, end),
                                          Kind::number);
      });
  return {value, {Base::real}, actual.variability};
}

ExprId invariant(const BuiltinCall& call, std::size_t at, const Typed& value) {
  if (!Components::is_invariant(value) || !value.type.is_number())
    call.evaluator.report.fail("not-invariant", call.span_of(at),
                               fmt::format("this argument of `{}` must be a parameter expression", call.name()));
  return call.evaluator.algebra.numeric(value.value, call.span_of(at));
}

ExprId invariant(const BuiltinCall& call, std::size_t at) { return invariant(call, at, call.number(at)); }

Typed sample(const BuiltinCall& call) {
  Evaluator& evaluator = call.evaluator;
  const Typed second = call.has(1) ? call[1] : Typed{};
  if (!call.has(1) || evaluator.classes.is_clock(second.type.of))
    return sampled_on_clock(call, call.has(1) ? &second : nullptr);
  const ExprId start = invariant(call, 0);
  const ExprId is_due = evaluator.build.events.periodic(start, invariant(call, 1, second), call.span);
  evaluator.build.model.fires_at_start = true;
  return flag(call, evaluator.graph.apply(Op::logical_and, is_due,
                                          evaluator.graph.apply(Op::logical_not, evaluator.initial(call.span))));
}

Typed delayed(const BuiltinCall& call) {
  call.require_model();
  Evaluator& evaluator = call.evaluator;
  const Typed input = call.number(0);
  const ExprId duration =
      call.has(2) ? evaluator.algebra.numeric(call.number(1).value, call.span_of(1)) : invariant(call, 1);
  const ExprId longest = call.has(2) ? invariant(call, 2) : no_id<ExprId>;
  const Value value = evaluator.algebra.map({&input.value, 1}, call.span, [&](std::span<const Value> scalar) {
    return evaluator.build.delays.delayed(scalar[0], duration, longest, call.span);
  });
  return {value, {Base::real}, Variability::continuous};
}

Typed without_events(const BuiltinCall& call) {
  const Temporarily quiet(call.evaluator.context.is_event_free, true);
  return call[0];
}

Typed cardinality(const BuiltinCall& call) {
  Evaluator& evaluator = call.evaluator;
  const bool is_name = call.written(0).kind == syntax::Expr::Kind::reference;
  const Evaluator::Designated found =
      is_name ? evaluator.designate(*call.written(0).reference, call.scope) : Evaluator::Designated{};
  if (found.value.value.kind == Kind::absent && found.element != nullptr) return Typed::integer(0);
  if (found.element == nullptr || !found.element->type->is_connector() || found.value.value.kind == Kind::array)
    evaluator.report.fail("not-a-connector", call.span_of(0), "`cardinality` takes one connector");
  if (!evaluator.cardinalities)
    evaluator.report.unsupported(call.span, "`cardinality` in a parameter, a size or the condition of a connection");
  return {Value::of(static_cast<double>((*evaluator.cardinalities)[connector_key(found.value.value)])),
          {Base::integer},
          Variability::parameter};
}

template <bool is_actual>
Typed stream_value(const BuiltinCall& call) {
  Evaluator& evaluator = call.evaluator;
  ExprGraph& graph = evaluator.graph;
  const Typed streams = call.leaves(0);
  return call.each_number(streams, [&](ExprId id) {
    const Element* stream = evaluator.components.element_of(plain_variable(graph, id));
    if (stream == nullptr || stream->prefixes.flow != Flow::stream)
      evaluator.report.fail("type-mismatch", call.span_of(0), fmt::format("`{}` takes a stream variable", call.name()));
    const ExprId arriving = evaluator.build.streams.instream(evaluator.algebra.value_of(id), call.span);
    if (!is_actual) return arriving;
    while (!stream->owner().type->is_connector() && stream->owner().element != nullptr)
      stream = stream->owner().element;
    const auto flow = std::ranges::find(stream->owner().components, Flow::flow,
                                        [](const Element* field) { return field->prefixes.flow; });
    const bool has_flow = flow != stream->owner().components.end();
    const Value rate =
        has_flow ? evaluator.components.value(evaluator.classes.resolve(**flow), call.span).value : Value{};
    if (rate.kind != Kind::number)
      evaluator.report.fail("stream-without-flow", call.span_of(0), "this stream needs exactly one scalar flow");
    return graph.select(graph.apply(Op::less, ExprGraph::zero, evaluator.watched(rate, Variability::continuous)),
                        arriving, id);
  });
}

constexpr auto event_table = std::to_array<Builtin>({
    {"der", "expr", 1, derivative},
    {"pre", "y", 1, previous_value},
    {"edge", "b", 1, edge},
    {"change", "v", 1, change},
    {"initial", "", 0, [](const BuiltinCall& call) { return flag(call, call.evaluator.initial(call.span)); }},
    {"terminal", "", 0, terminal},
    {"homotopy", "actual simplified", 2, homotopy},
    {"sample", "start|u interval|clock", 1, sample},
    {"delay", "expr delayTime delayMax", 2, delayed},
    {"noEvent", "expr", 1, without_events},
    {"cardinality", "c", 1, cardinality},
    {"inStream", "v", 1, stream_value<false>},
    {"actualStream", "v", 1, stream_value<true>},
    {"rooted", "A", 1,
     [](const BuiltinCall& call) { return call.evaluator.ask_connection_graph(call.expr, call.scope); }},
});

}  // namespace

std::span<const Builtin> event_builtins() { return event_table; }

}  // namespace couplet::modelica
