#include "compiler/build/sub_clocks.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace couplet::build {
namespace {

Ratio inverse(Ratio ratio) { return {ratio.denominator, ratio.numerator}; }

__int128_t greatest_divisor(__int128_t a, __int128_t b) {
  while (b != 0) a = std::exchange(b, a % b);
  return a < 0 ? -a : a;
}

}  // namespace

void SubClocks::add_base(const Base& base, ExprId is_running) {
  bases_.push_back(base);
  is_running_ = is_running;
}

// Exact arithmetic

Ratio SubClocks::reduced(__int128_t numerator, __int128_t denominator, SourceSpan span) {
  const __int128_t divisor = greatest_divisor(numerator, denominator);
  numerator /= divisor;
  denominator /= divisor;
  if (std::max({numerator, -numerator, denominator}) > INT64_MAX)
    report_.exceed(span, "the factors of these clocks come to", INT64_MAX, "ticks");
  return {static_cast<std::int64_t>(numerator), static_cast<std::int64_t>(denominator)};
}

Ratio SubClocks::product(Ratio a, Ratio b, SourceSpan span) {
  return reduced(__int128_t{a.numerator} * b.numerator, __int128_t{a.denominator} * b.denominator, span);
}

Ratio SubClocks::sum(Ratio a, Ratio b, SourceSpan span) {
  return reduced((__int128_t{a.numerator} * b.denominator) + (__int128_t{b.numerator} * a.denominator),
                 __int128_t{a.denominator} * b.denominator, span);
}

/// The greatest ratio of which both are whole multiples.
Ratio SubClocks::common_measure(Ratio a, Ratio b, SourceSpan span) {
  return reduced(greatest_divisor(__int128_t{a.numerator} * b.denominator, __int128_t{b.numerator} * a.denominator),
                 __int128_t{a.denominator} * b.denominator, span);
}

// Inference

/// Returns whether the clock had none.
bool SubClocks::set_rate(ClockId clock, const Rate& rate, SourceSpan span) {
  const auto [entry, is_new] = rates_.try_emplace(clock, rate);
  if (rate.shift.numerator < 0)
    report_.fail("clock-conflict", span, "this clock would tick before the clock that it comes from has started");
  if (entry->second.period == rate.period && entry->second.shift == rate.shift) return is_new;
  const auto text = [&](const Rate& of) {
    return fmt::format("every {:g} from {:g} on", of.period.number(), of.shift.number());
  };
  report_
      .error("clock-conflict", span,
             fmt::format("this gives signals a clock that ticks {}, but they also have one that ticks {} (in {})",
                         text(rate), text(entry->second),
                         rate.base->kind == Base::Kind::rational ? "seconds" : "ticks of the base clock"))
      .note(entry->second.base->origin.span, "the other clock comes from here")
      .help("cross from one to the other with `subSample`, `superSample` or `shiftSample`");
  report_.abandon();
}

void SubClocks::propagate(graph::DisjointSets& sets) {
  std::multimap<ClockId, const Link*> links;
  for (const Link& link : links_) {
    if (link.kind == Link::Kind::any || (link.kind <= Link::Kind::faster && link.amount.numerator == 0)) continue;
    links.emplace(sets.find(link.from), &link);
    links.emplace(sets.find(link.to), &link);
  }
  std::vector<ClockId> reached;
  reached.reserve(rates_.size());
  for (const auto& [clock, rate] : rates_) reached.push_back(clock);
  for (std::size_t next = 0; next < reached.size(); ++next) {
    for (auto [at, end] = links.equal_range(reached[next]); at != end; ++at) {
      const Link& link = *at->second;
      const SourceSpan span = link.origin.span;
      const bool is_forward = sets.find(link.from) == reached[next];
      Rate rate = rates_.at(reached[next]);
      if (link.kind <= Link::Kind::faster) {
        const bool is_slower = (link.kind == Link::Kind::slower) == is_forward;
        rate.period = product(rate.period, is_slower ? link.amount : inverse(link.amount), span);
      } else {
        const Ratio sign{(link.kind == Link::Kind::later) == is_forward ? 1 : -1};
        rate.shift = sum(rate.shift, product(product(rate.period, link.amount, span), sign, span), span);
      }
      const ClockId other = sets.find(is_forward ? link.to : link.from);
      if (set_rate(other, rate, span)) reached.push_back(other);
    }
  }
}

void SubClocks::check_inferred_factor(const Link& link, graph::DisjointSets& sets) {
  const auto from = rates_.find(sets.find(link.from));
  const auto to = rates_.find(sets.find(link.to));
  if (link.kind > Link::Kind::faster || from == rates_.end() || to == rates_.end()) return;
  Ratio factor = product(to->second.period, inverse(from->second.period), link.origin.span);
  if (link.kind == Link::Kind::faster) factor = inverse(factor);
  if (factor.denominator == 1 && from->second.shift == to->second.shift) return;
  report_.fail("clock-conflict", link.origin.span,
               factor.denominator != 1
                   ? fmt::format("the factor between these clocks must be whole, but is {:g}", factor.number())
                   : "the clocks before and after this must have their first ticks together");
}

/// A clock that is given no method takes that of the clocks next to it.
std::map<ClockId, ClockSolver> SubClocks::infer_solvers(graph::DisjointSets& sets) {
  std::map<ClockId, ClockSolver> methods;
  const auto give = [&](ClockId clock, ClockSolver method, SourceSpan span) {
    if (methods.try_emplace(clock, method).first->second != method)
      report_.fail("clock-conflict", span, "this gives signals a `solverMethod`, but they also have another");
  };
  for (const Solver& solver : solvers_) give(sets.find(solver.clock), solver.method, solver.span);
  const std::map<ClockId, ClockSolver> stated = methods;
  graph::DisjointSets groups = sets;
  for (const Link& link : links_) {
    if (!stated.contains(sets.find(link.from)) && !stated.contains(sets.find(link.to))) groups.join(link.from, link.to);
  }
  for (const Link& link : links_) {
    for (const auto& [own, other] : {std::pair{link.from, link.to}, {link.to, link.from}}) {
      const auto found = stated.find(sets.find(other));
      if (found != stated.end() && !stated.contains(sets.find(own)))
        give(groups.find(own), found->second, link.origin.span);
    }
  }
  for (const auto& [clock, rate] : rates_) methods.try_emplace(clock, methods[groups.find(clock)]);
  return methods;
}

// Ticks

ExprId SubClocks::start_time(const Origin& origin) {
  if (start_time_ == no_id<ExprId>) {
    start_time_ = events_.add_discrete(Discrete::Kind::assigned, origin);
    model_.initial_equations.push_back({start_time_, ExprGraph::time, origin});
  }
  return start_time_;
}

ExprId SubClocks::pulse_tick(const Base& base, Ratio period) {
  ExprGraph& graph = model_.graph;
  const SourceSpan span = base.origin.span;
  const ExprId interval =
      graph.multiply(graph.constant(period.number()), base.kind == Base::Kind::rational ? ExprGraph::one : base.value);
  const auto once_running = [&](ExprId condition) { return graph.apply(Op::logical_and, condition, is_running_); };
  if (base.kind == Base::Kind::event) return base.value;
  if (base.kind != Base::Kind::varying) return once_running(events_.periodic(start_time(base.origin), interval, span));
  const ExprId due = events_.add_discrete(Discrete::Kind::assigned, base.origin);
  model_.initial_equations.push_back({due, ExprGraph::time, base.origin});
  const ExprId tick = once_running(graph.apply(Op::less_equal, events_.previous(due, span), ExprGraph::time));
  events_.set_next(due, tick, graph.add(events_.previous(due, span), interval));
  const ExprId is_positive = events_.no_event(graph.apply(Op::less, ExprGraph::zero, interval));
  model_.assertions.push_back({graph.apply(Op::logical_or, graph.apply(Op::logical_not, tick), is_positive),
                               "the interval of a clock must be positive", base.origin, Assertion::Kind::in_when});
  return tick;
}

ExprId SubClocks::tick_of(const Rate& rate, Pulse& pulse) {
  ExprGraph& graph = model_.graph;
  const Origin& origin = rate.base->origin;
  if (pulse.tick == no_id<ExprId>) {
    pulse.tick = pulse_tick(*rate.base, pulse.period);
    // Discrete values change only in a round in which a branch fires.
    model_.when_branches.push_back({.fires = pulse.tick, .origin = origin, .is_clock = true});
  }
  const auto in_pulses = [&](Ratio span) {
    return graph.constant(product(span, inverse(pulse.period), origin.span).number());
  };
  const ExprId factor = in_pulses(rate.period);
  if (factor == ExprGraph::one && rate.shift.numerator == 0) return pulse.tick;
  if (pulse.count == no_id<ExprId>) {
    const ExprId counter = events_.add_discrete(Discrete::Kind::assigned, origin);
    model_.initial_equations.push_back({counter, ExprGraph::zero, origin});
    pulse.count = events_.previous(counter, origin.span);
    events_.set_next(counter, pulse.tick, graph.add(pulse.count, ExprGraph::one));
  }
  const ExprId since = graph.subtract(pulse.count, in_pulses(rate.shift));
  const ExprId whole = graph.multiply(graph.apply(Op::floor, graph.divide(since, factor)), factor);
  const ExprId is_turn = graph.apply(Op::logical_and, graph.apply(Op::less_equal, ExprGraph::zero, since),
                                     graph.apply(Op::equal, whole, since));
  return graph.apply(Op::logical_and, pulse.tick, events_.no_event(is_turn));
}

std::vector<SubClocks::Timing> SubClocks::resolve(graph::DisjointSets& sets,
                                                  const std::function<bool(ClockId)>& is_used) {
  graph::DisjointSets families = sets;
  for (const Link& link : links_) families.join(link.from, link.to);
  std::map<ClockId, const Base*> first_bases;
  for (const Base& base : bases_) {
    const Base& first = *first_bases.try_emplace(families.find(base.clock), &base).first->second;
    if (first.kind != base.kind || first.value != base.value) {
      report_.error("clock-conflict", base.origin.span, "this clock and another drive the same signals")
          .note(first.origin.span, "the other clock is here")
          .help(
              "only clocks of whole numbers, such as `Clock(1, 10)`, can be related; cross between others with "
              "`sample(hold(...))`");
      report_.abandon();
    }
    const Ratio period = base.kind == Base::Kind::rational ? product(base.period, {1}, base.origin.span) : Ratio{1};
    set_rate(sets.find(base.clock), {period, {}, &base}, base.origin.span);
  }
  propagate(sets);
  for (const Link& link : links_) check_inferred_factor(link, sets);
  std::map<ClockId, ClockSolver> methods = infer_solvers(sets);

  std::map<ClockId, Pulse> pulses;
  for (const auto& [clock, rate] : rates_) {
    const SourceSpan span = rate.base->origin.span;
    if (!is_used(clock)) continue;
    Ratio& period = pulses[families.find(clock)].period;
    period = common_measure(common_measure(period, rate.period, span), rate.shift, span);
    if (rate.base->kind >= Base::Kind::varying) period = common_measure(period, {1}, span);
    if (rate.base->kind == Base::Kind::event && period.denominator != 1)
      report_.fail("clock-conflict", span, "this clock ticks on an event, so no clock can tick between its ticks");
  }
  std::vector<Timing> timings;
  for (const auto& [clock, rate] : rates_) {
    if (!is_used(clock)) continue;
    const Base& base = *rate.base;
    const bool is_periodic = base.kind <= Base::Kind::periodic;
    const ExprId unit = base.kind == Base::Kind::rational ? ExprGraph::one
                        : is_periodic                     ? base.value
                                                          : base.first_interval;
    timings.push_back({clock, base.origin, tick_of(rate, pulses.at(families.find(clock))),
                       model_.graph.multiply(model_.graph.constant(rate.period.number()), unit), is_periodic,
                       base.kind == Base::Kind::event || rate.shift.numerator != 0, methods[clock]});
  }
  return timings;
}

}  // namespace couplet::build
