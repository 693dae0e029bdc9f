// The built-ins of events and clocks.

#include "compiler/flatten/builtins.h"
#include "compiler/flatten/context.h"

namespace couplet::flattening {
namespace {

/// Applies `function` to each element of the first argument, with the matching one of the argument `second`, or 0.
/// A Boolean stays a Boolean.
template <class Function>
Value each(const Invocation& call, std::size_t second, Function function) {
  Algebra& algebra = call.context.algebra;
  const std::array operands{call.arguments[0],
                            second < call.arguments.size() ? call.arguments[second] : Value::of(0.0)};
  return algebra.map(operands, call.span, [&](std::span<const Value> scalars) {
    const ExprId first = algebra.numeric(scalars[0], call.span);
    return algebra.value_of(function(first, algebra.numeric(scalars[1], call.span)), scalars[0].kind);
  });
}

Value no_event(const Invocation& call) {
  return each(call, 1, [&](ExprId id, ExprId) { return call.context.events.no_event(id); });
}

Value previous(const Invocation& call) {
  return each(call, 1, [&](ExprId id, ExprId) { return call.context.events.written_previous(id, call.span); });
}

Value sample(const Invocation& call) {
  Context& context = call.context;
  if (call.arguments.size() == 3 || call.arguments[1].kind == Kind::clock) {
    return each(call, 2, [&](ExprId id, ExprId initial) {
      return context.clocks.sample(id, call.arguments[1], initial, call.span);
    });
  }
  const ExprId start = context.algebra.numeric(call.arguments[0], call.span);
  const ExprId interval = context.algebra.numeric(call.arguments[1], call.span);
  return context.algebra.value_of(context.events.sample(start, interval, call.span), Kind::boolean);
}

Value hold(const Invocation& call) {
  return each(call, 1, [&](ExprId id, ExprId initial) { return call.context.clocks.hold(id, initial, call.span); });
}

Value interval(const Invocation& call) {
  return call.context.algebra.value_of(call.context.clocks.interval(call.arguments[0], call.span));
}

constexpr auto table = std::to_array<Builtin>({
    {"noevent", 1, 1, nullptr, no_event},
    {"pre", 1, 1, nullptr, previous},
    {"sample", 2, 3, nullptr, sample},
    {"hold", 1, 2, nullptr, hold},
    {"interval", 1, 1, nullptr, interval},
});

}  // namespace

std::span<const Builtin> event_builtins() { return table; }

}  // namespace couplet::flattening
