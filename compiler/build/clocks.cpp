#include "compiler/build/clocks.h"

#include <span>

namespace couplet::build {

ClockId Clocks::add(const Reporter::Place& place, std::string_view name) {
  clocks_.push_back({place, name});
  sets_.grow(clocks_.size());
  return static_cast<ClockId>(clocks_.size() - 1);
}

ClockId Clocks::require_clock(const Value& value, SourceSpan span) {
  if (value.kind != Kind::clock) algebra_.mismatch(value, "a clock", span);
  return value.clock;
}

void Clocks::attach(const Value& value, ClockId clock) {
  for (const Value& element : value.elements()) {
    const Value number = algebra_.as_number(element);
    if (number.is_scalar() && !number.is_constant()) attachments_.emplace_back(number.expr, clock);
  }
}

void Clocks::take_checks(std::size_t first, ExprId side) {
  for (std::size_t at = first; at < model_.assertions.size(); ++at) {
    if (model_.assertions[at].kind == Assertion::Kind::continuous) checks_.emplace_back(at, side);
  }
}

void Clocks::tick_periodically(ClockId clock, ExprId offset, ExprId interval, const Origin& origin) {
  tick_on(clock, algebra_.value_of(events_.sample(offset, interval, origin.span), Kind::boolean), origin);
  sources_.back().interval = interval;
}

void Clocks::tick_on(ClockId clock, const Value& condition, const Origin& origin) {
  const ExprId tick = events_.edge(condition, origin.span);
  sources_.push_back({clock, tick, no_id<ExprId>, origin});
  // Discrete values change only in a round in which a branch fires.
  model_.when_branches.push_back({.fires = tick, .origin = origin, .is_clock = true});
}

ExprId Clocks::add_register(Register::Kind kind, ClockId clock, ExprId input, SourceSpan span) {
  const ExprId leaf = events_.add_discrete(Discrete::Kind::assigned, {span, report_.place.instance});
  registers_.push_back({kind, clock, leaf, input, report_.place});
  if (kind == Register::Kind::delay || kind == Register::Kind::hold) attachments_.emplace_back(input, clock);
  return leaf;
}

ExprId Clocks::delayed_once(ExprId value, ClockId clock, SourceSpan span) {
  if (const auto known = delays_.find({value, clock}); known != delays_.end()) return known->second;
  return delays_[{value, clock}] = add_register(Register::Kind::delay, clock, value, span);
}

Value Clocks::delayed(const Value& value, ClockId clock, std::size_t ticks, SourceSpan span) {
  attach(value, clock);
  return algebra_.map({&value, 1}, span, [&](std::span<const Value> scalars) {
    ExprId id = algebra_.numeric(algebra_.as_number(scalars[0]), span);
    if (model_.graph[id].is_parameter_expression()) return scalars[0];
    report_.spend(ticks, span);
    for (std::size_t left = ticks; left > 0; --left) {
      id = delayed_once(id, clock, span);
      if (enum_of(scalars[0]) != nullptr) enum_delays_.insert(id);
    }
    return algebra_.like(scalars[0], id);
  });
}

ExprId Clocks::sample(ExprId value, ClockId clock, ExprId initial, SourceSpan span) {
  const ExprId leaf = add_register(Register::Kind::sample, clock, value, span);
  start_.add_equation({leaf, initial, {span, report_.place.instance}});
  return leaf;
}

ExprId Clocks::latest(ExprId value, ClockId clock, ExprId initial, SourceSpan span) {
  const ExprId leaf = add_register(Register::Kind::latest, clock, hold(value, initial, span), span);
  start_.add_equation({leaf, initial, {span, report_.place.instance}});
  return leaf;
}

ExprId Clocks::hold(ExprId value, ExprId initial, SourceSpan span) {
  const ExprId leaf = add_register(Register::Kind::hold, add({}, {}), value, span);
  start_.add_equation({leaf, initial, {span, report_.place.instance}});
  return leaf;
}

ExprId Clocks::marker(ClockId clock, SourceSpan span) {
  const ExprId leaf = add_register(Register::Kind::marker, clock, ExprGraph::zero, span);
  start_.add_equation({leaf, ExprGraph::one, {span, report_.place.instance}});
  return leaf;
}

ExprId Clocks::converted(ExprId value, ClockId from, ClockId to, SourceSpan span) {
  attachments_.emplace_back(value, from);
  const ExprId leaf = add_register(Register::Kind::latest, to, value, span);
  start_.add_equation({leaf, value, {span, report_.place.instance}});
  return leaf;
}

ExprId Clocks::previous(ExprId value, ExprId initial, SourceSpan span) {
  const auto [entry, is_new] = delays_.try_emplace({value, UINT32_MAX});
  if (!is_new) return entry->second;
  entry->second = add_register(Register::Kind::delay, add(report_.place, {}), value, span);
  start_.add_equation({entry->second, initial, {span, report_.place.instance}});
  return entry->second;
}

ExprId Clocks::interval(ClockId id, SourceSpan span) {
  Clock& clock = clocks_[id];
  if (clock.interval_leaf == no_id<ExprId>) {
    // A parameter, bound once it is known which clock this is.
    NameTree& names = model_.names;
    const NameId owner = clock.place.instance;
    const NameId name = names.add(names.add(owner, names.add_label(clock.name)), names.add_label("interval"));
    clock.interval_leaf = parameters_.add({name, span}, owner);
    clock.interval_use = span;
  }
  return clock.interval_leaf;
}

}  // namespace couplet::build
