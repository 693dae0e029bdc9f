#include "compiler/lower/lower_events.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "compiler/flat/delay_lines.h"

namespace couplet {

using runtime::Slot;

namespace {

/// The result only speeds the solver up, so the search may give up on a long product.
constexpr std::size_t most_factors = 32;

/// The contact whose force is a factor of this limit of friction, and so is its normal force; or `none`.
std::uint32_t pressing_contact(const ExprGraph& graph, ExprId limit, const std::map<ExprId, std::uint32_t>& by_force) {
  std::vector<ExprId> factors{limit};
  for (std::size_t next = 0; next < std::min(factors.size(), most_factors); ++next) {
    if (const auto found = by_force.find(factors[next]); found != by_force.end()) return found->second;
    const Node node = graph[factors[next]];
    const bool clamps = node.op == Op::max && std::ranges::count(node.operands(), ExprGraph::zero) > 0;
    if (clamps || node.op == Op::multiply || node.op == Op::negate || node.op == Op::abs) {
      std::ranges::copy(node.operands(), std::back_inserter(factors));
    }
  }
  return runtime::Contact::none;
}

}  // namespace

std::uint32_t EventLowering::discrete_count(const EventExpressions& events) {
  std::size_t count = events.discretes.size();
  for (const WhenBranch& branch : events.branches) count += 1 + branch.reinits.size();
  return static_cast<std::uint32_t>(count);
}

EventLowering::EventLowering(FlatModel& flat, const EventExpressions& events, RowBuilder& builder,
                             runtime::Model& model)
    : graph_(flat.graph), events_(events), builder_(builder), model_(model) {
  add_contacts();
  for (const Delay& delay : events.delays) add_delay(delay);
  add_branches();
  model.fires_at_start = flat.fires_at_start;
  if (flat.terminal != no_id<DiscreteId>) model.terminal.push_back(discrete(flat.terminal));
  if (flat.homotopy != no_id<DiscreteId>) model.homotopy.push_back(discrete(flat.homotopy));
  for (const DiscreteId id : events.discretes.ids()) {
    const Discrete& item = events.discretes[id];
    if (item.next == no_id<ExprId>) continue;
    auto& updates = item.kind == Discrete::Kind::assigned ? model.discretes : model.previous;
    updates.push_back({discrete(id), place(item.next, item.origin)});
    if (item.start != no_id<ExprId>) model.starts.push_back({discrete(id), place(item.start, item.origin)});
  }
  for (std::size_t k = 0; k < events.assertions.size(); ++k) {
    model.assertions.push_back(place(events.assertions[k], flat.assertions[k].origin));
  }
}

Slot EventLowering::placeholder(Operand operand) {
  operands_.push_back(operand);
  return static_cast<Slot>(operands_.size() - 1);
}

/// An expression that is positive as long as the contact can stay in its present mode.
ExprId EventLowering::margin(std::size_t index) {
  const Contact& contact = events_.contacts[index].contact;
  const ExprId closed = graph_.discrete(contact.closed);
  if (!contact.is_friction) return graph_.select(closed, contact.force, contact.gap);
  const auto advance = [&](const Contact& axis) { return graph_.multiply(graph_.discrete(axis.direction), axis.gap); };
  ExprId sliding = advance(contact);
  ExprId force = graph_.apply(Op::abs, contact.force);
  if (contact.other_axis != 0) {
    const Contact& other = events_.contacts[index + contact.other_axis].contact;
    sliding = graph_.add(sliding, advance(other));
    force = graph_.apply(
        Op::sqrt, graph_.add(graph_.multiply(contact.force, contact.force), graph_.multiply(other.force, other.force)));
  }
  const ExprId holding = graph_.subtract(graph_.multiply(contact.peak, contact.limit), force);
  if (contact.load != Contact::Load::inertia)
    return graph_.select(graph_.discrete(contact.direction), sliding, holding);
  const ExprId still = graph_.negate(graph_.apply(Op::abs, contact.gap));
  return graph_.select(closed, holding, graph_.select(graph_.discrete(contact.stuck), still, sliding));
}

void EventLowering::add_contacts() {
  std::map<ExprId, std::uint32_t> by_force;
  for (std::uint32_t index = 0; index < events_.contacts.size(); ++index) {
    const Contact& contact = events_.contacts[index].contact;
    if (contact.is_friction) continue;
    for (const ExprId force : {contact.force, graph_.negate(contact.force)}) by_force.emplace(force, index);
  }
  for (std::size_t index = 0; index < events_.contacts.size(); ++index) {
    const auto& [contact, rate, acceleration] = events_.contacts[index];
    const auto at = [&, origin = contact.origin](ExprId expression) { return place(expression, origin); };
    const ExprId gap = contact.is_friction ? ExprGraph::zero : contact.gap;
    const ExprId force = contact.is_friction ? graph_.negate(contact.force) : contact.force;
    model_.contacts.push_back({at(gap),
                               at(rate),
                               at(acceleration),
                               at(force),
                               at(contact.restitution),
                               at(contact.limit),
                               at(contact.peak),
                               discrete(contact.closed),
                               discrete(contact.applied),
                               discrete(contact.baumgarte),
                               discrete(contact.direction),
                               discrete(contact.smoothing),
                               discrete(contact.low),
                               discrete(contact.high),
                               discrete(contact.impact),
                               discrete(contact.impulse),
                               discrete(contact.stuck),
                               contact.is_friction,
                               static_cast<runtime::Contact::Load>(contact.load),
                               contact.other_axis,
                               pressing_contact(graph_, contact.limit, by_force)});
    for (const DiscreteId threshold : {contact.low, contact.high}) {
      at(graph_.apply(Op::less, margin(index), graph_.discrete(threshold)));
    }
  }
}

void EventLowering::add_delay(const Delay& delay) {
  const auto at = [&](ExprId expression) { return place(expression, delay.origin); };
  const bool is_fixed = graph_[delay.duration].is_parameter_expression();
  const ExprId limit = delay.longest != no_id<ExprId> ? delay.longest : graph_.constant(HUGE_VAL);
  const ExprId lookback = lookback_of(graph_, delay);
  model_.delays.push_back({at(delay.input), at(delay.duration), at(is_fixed ? delay.duration : limit), at(lookback),
                           discrete(delay.start), discrete(delay.center), discrete(delay.value), discrete(delay.slope),
                           discrete(delay.from), discrete(delay.until), delay.is_stepwise});
  // Where there is no jump, the input of its zero crossing rests at `idle`.
  const auto watch = [&](DiscreteId id, double idle) {
    const ExprId jump = graph_.discrete(id);
    const ExprId is_absent = graph_.apply(Op::less, graph_.apply(Op::no_event, jump));
    at(graph_.apply(Op::less, graph_.select(is_absent, graph_.constant(idle), graph_.subtract(lookback, jump))));
  };
  watch(delay.until, -1);
  if (!is_fixed) watch(delay.from, 1);
}

void EventLowering::add_branches() {
  for (const WhenBranch& branch : events_.branches) {
    model_.branches.push_back(
        {branch.is_conditional ? 0 : place(branch.fires, branch.origin), 0, {}, branch.terminates, branch.warns});
  }
  std::uint32_t next_discrete = events_.discretes.size();
  std::map<ExprId, Cell> latches;
  for (std::size_t k = 0; k < events_.branches.size(); ++k) {
    const WhenBranch& branch = events_.branches[k];
    // It reads the latch of the branch around it, and so is decided only after that one's assignments have settled.
    if (branch.is_conditional) model_.branches[k].edge = place(branch.fires, branch.origin);
    const Cell latch = latches.try_emplace(branch.fires, builder_.discrete_cell(next_discrete++)).first->second;
    builder_.stand_in(branch.fires, latch);
    model_.branches[k].fired = placeholder({latch});
    for (auto [variable, value, origin] : branch.reinits) {
      if (graph_[variable].op == Op::negate) {
        variable = graph_.negate(variable);
        value = graph_.negate(value);
      }
      model_.branches[k].reinits.push_back(
          {place(variable, origin), place(value, origin), placeholder({builder_.discrete_cell(next_discrete++)})});
    }
  }
}

void EventLowering::resolve_placeholders(const std::function<Slot(Operand)>& slot_of) {
  const auto exchange = [&](auto&... slots) { ((slots = slot_of(operands_[slots])), ...); };
  for (Slot& slot : model_.terminal) exchange(slot);
  for (Slot& slot : model_.homotopy) exchange(slot);
  for (auto* updates : {&model_.discretes, &model_.previous, &model_.starts}) {
    for (runtime::Update& update : *updates) exchange(update.target, update.next);
  }
  for (runtime::WhenBranch& branch : model_.branches) {
    exchange(branch.edge, branch.fired);
    for (runtime::Reinit& reinit : branch.reinits) exchange(reinit.variable, reinit.value, reinit.kept);
  }
  for (runtime::Contact& c : model_.contacts) {
    exchange(c.gap, c.rate, c.acceleration, c.force, c.restitution, c.limit, c.peak);
    exchange(c.closed, c.applied, c.baumgarte, c.direction, c.smoothing, c.low, c.high, c.impact, c.impulse, c.stuck);
  }
  for (runtime::Delay& d : model_.delays) {
    exchange(d.input, d.duration, d.longest, d.lookback, d.start, d.center, d.value, d.slope, d.from, d.until);
  }
  for (Slot& assertion : model_.assertions) exchange(assertion);
}

}  // namespace couplet
