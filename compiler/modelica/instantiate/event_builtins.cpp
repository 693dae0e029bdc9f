// The built-ins of time, events and connections, which only a model can use.

#include <fmt/core.h>

#include <algorithm>

#include "compiler/modelica/instantiate/builtins.h"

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

Typed terminal(const BuiltinCall& call) {
  FlatModel& model = call.evaluator.build.model;
  if (model.terminal == no_id<DiscreteId>)
    model.terminal =
        model.graph[call.evaluator.build.events.add_discrete(Discrete::Kind::input, call.evaluator.origin(call.span))]
            .discrete();
  // As a zero crossing it changes within the event, which gives a `when` its edge.
  return flag(call, model.graph.apply(Op::less, model.graph.constant(0.5), model.graph.discrete(model.terminal)));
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
