#include "compiler/flatten/events.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "compiler/flatten/context.h"

namespace couplet::flattening {
namespace {

constexpr ExprId zero = ExprGraph::zero;
/// Added to the state priority of a variable that a `reinit` sets, so that it stays a state wherever it can.
constexpr std::int32_t reinit_priority = 1000;
/// In intervals: a start this little past a tick still has that tick.
constexpr double tick_slack = 1e-9;

}  // namespace

Events::Events(Context& context) : context_(context), graph_(context.model.graph), unwatcher_(graph_) {}

std::string Events::name_of(VarId variable) const {
  return context_.model.names.text(context_.model.variables[variable].name);
}

ExprId Events::no_event(ExprId id) { return without_events(graph_, unwatcher_, id); }

ExprId Events::add_held(Held::Kind kind, const Origin& origin) {
  if (context_.model.held.size() == limits::equations) {
    context_.report.exceed(origin.span, "the model has", limits::equations, "values that events change");
  }
  const HeldId id = context_.model.held.add({.kind = kind, .origin = origin});
  const ExprId leaf = graph_.held(id);
  if (kind == Held::Kind::discrete) context_.model.held[id].next = leaf;
  return leaf;
}

void Events::set_next(ExprId held, ExprId fires, ExprId value) {
  const HeldId id = graph_[held].held();
  const ExprId before = previous(held, context_.model.held[id].origin.span);
  context_.model.held[id].next = graph_.select(fires, no_event(value), before);
}

ExprId Events::previous(ExprId id, SourceSpan span) {
  const Node node = graph_[id];
  if (node.invariant()) return id;
  if (const auto known = previous_.find(id); known != previous_.end()) return known->second;
  const ExprId leaf = add_held(Held::Kind::previous, {span, context_.report.place.instance});
  Held& held = context_.model.held[graph_[leaf].held()];
  held.next = id;
  if (node.op == Op::variable && node.derivative().order == 0) held.variable = node.derivative().variable;
  return previous_[id] = leaf;
}

ExprId Events::written_previous(ExprId id, SourceSpan span) {
  if (!in_when() && !graph_[id].invariant()) bare_previous_.emplace_back(id, span);
  return previous(id, span);
}

// The number of the last tick is watched, and the sample is true until its `pre` has caught up with it.
ExprId Events::sample(ExprId start, ExprId interval, SourceSpan span) {
  for (const ExprId argument : {start, interval}) {
    if (graph_[argument].invariant()) continue;
    context_.report.fail(
        "not-invariant", span,
        fmt::format("the start and the interval of a sample must hold for the whole run, but depend on {}",
                    context_.algebra.dependency(argument)));
  }
  const auto [entry, is_new] = samples_.try_emplace({start, interval});
  if (!is_new) return entry->second;
  intervals_.emplace_back(interval, Origin{span, context_.report.place.instance});
  const ExprId elapsed = graph_.divide(graph_.subtract(ExprGraph::time, start), interval);
  // The count rests at -1 until the first tick, so that no event comes before it.
  const ExprId is_early = graph_.apply(Op::less, elapsed, zero);
  const ExprId count = graph_.apply(Op::floor, graph_.select(is_early, graph_.constant(-0.5), elapsed));
  const ExprId first = graph_.negate(graph_.apply(Op::floor, graph_.subtract(graph_.constant(tick_slack), elapsed)));
  const ExprId done = add_held(Held::Kind::previous, {span, context_.report.place.instance});
  Held& held = context_.model.held[graph_[done].held()];
  held.next = count;
  held.start = no_event(graph_.subtract(first, ExprGraph::one));
  const ExprId quiet_count = graph_.apply(Op::no_event, count);
  const ExprId is_due = graph_.apply(Op::less, graph_.apply(Op::no_event, done), quiet_count);
  return entry->second = graph_.apply(Op::logical_and, is_due, graph_.apply(Op::less_equal, zero, quiet_count));
}

ExprId Events::edge(const Value& condition, SourceSpan span) {
  ExprId any = zero;
  for (const Value& element : condition.elements()) {
    context_.algebra.require_boolean(element, span);
    const ExprId now = context_.algebra.expr(element);
    conditions_.emplace_back(now, span);
    const ExprId was_false = graph_.apply(Op::logical_not, previous(now, span));
    any = graph_.apply(Op::logical_or, any, graph_.apply(Op::logical_and, now, was_false));
  }
  return any;
}

// when

void Events::open_branch(ExprId edge, const Origin& origin) {
  if (context_.model.when_branches.size() == limits::equations) {
    context_.report.exceed(origin.span, "the model has", limits::equations, "branches of `when`");
  }
  const ExprId fires = graph_.apply(Op::logical_and, edge, graph_.apply(Op::logical_not, when_->earlier));
  when_->earlier = graph_.apply(Op::logical_or, when_->earlier, edge);
  context_.model.when_branches.push_back({fires, origin});
}

ExprId Events::fires() const { return context_.model.when_branches.back().fires; }

VarId Events::target_variable(ExprId target, SourceSpan span, std::string_view role) {
  const Node node = graph_[target];
  if (node.op == Op::variable && node.derivative().order == 0) return node.derivative().variable;
  context_.report.fail(
      "not-a-variable", span, fmt::format("{} must be a variable, and {} is none", role, context_.report.quote(span)),
      node.op == Op::variable ? "write the `der` equation outside the `when`, and let a discrete variable switch it"
                              : "");
}

void Events::assign(ExprId target, ExprId value, SourceSpan target_span, const Origin& origin) {
  const VarId variable = target_variable(target, target_span, "the left side of an equation in a `when`");
  const Assigner self{whens_, context_.model.when_branches.size(), origin.span};
  const auto [entry, is_first] = assigners_.try_emplace(variable, self);
  Assigner& other = entry->second;
  if (!is_first && (other.when != self.when || other.branch == self.branch)) {
    const bool is_same_when = other.when == self.when;
    context_.report
        .error("assigned-twice", origin.span,
               fmt::format("`{}` is assigned {}", name_of(variable),
                           is_same_when ? "twice in one branch" : "by two `when` blocks"))
        .note(other.span, "it is also assigned here")
        .help(is_same_when ? "" : "join the two with `elsewhen`, which also says which comes first");
    throw Abandon{};
  }
  other = self;
  when_->assignments.push_back({variable, fires(), no_event(value), origin});
}

void Events::reinit(ExprId target, ExprId value, SourceSpan target_span, const Origin& origin) {
  const VarId variable = target_variable(target, target_span, "what `reinit` sets");
  const std::size_t branch = context_.model.when_branches.size();
  if (std::exchange(last_reinits_[variable], branch) == branch) {
    context_.report.fail("assigned-twice", origin.span,
                         fmt::format("`{}` has two `reinit`s in one branch", name_of(variable)));
  }
  context_.model.when_branches.back().reinits.push_back({target, no_event(value), origin});
}

void Events::terminate(std::string message) {
  context_.model.when_branches.back().terminates = true;
  context_.model.when_branches.back().message = std::move(message);
}

void Events::close_when() {
  const OpenWhen when = std::move(*when_);
  when_.reset();
  ++whens_;
  std::unordered_map<VarId, HeldId> helds;
  for (const Assignment& assignment : when.assignments) {
    if (helds.contains(assignment.variable)) continue;
    const ExprId variable = graph_.variable(assignment.variable);
    const ExprId leaf = add_held(Held::Kind::discrete, assignment.origin);
    const ExprId before = previous(variable, assignment.origin.span);
    Held& held = context_.model.held[helds[assignment.variable] = graph_[leaf].held()];
    held.variable = assignment.variable;
    held.next = before;
    context_.add_equation({variable, leaf, assignment.origin});
  }
  for (const Assignment& assignment : when.assignments | std::views::reverse) {
    ExprId& next = context_.model.held[helds.at(assignment.variable)].next;
    next = graph_.select(assignment.fires, assignment.value, next);
  }
}

// The end

void Events::check_intervals() {
  for (const auto& [interval, origin] : intervals_) {
    const Temporarily place(context_.report.place, {origin.instance});
    const double value = context_.parameters.value_of(interval);
    if (value <= 0)
      context_.report.error("bad-interval", origin.span,
                            fmt::format("the interval of a sample must be positive, but is {}", value));
  }
}

void Events::finish() {
  check_intervals();
  check_contacts();
  if (!context_.report.has_errors()) finish_conditions();
  FlatModel& model = context_.model;
  for (const WhenBranch& branch : model.when_branches) {
    for (const WhenBranch::Reinit& reinit : branch.reinits) {
      const VarId variable = graph_[reinit.variable].derivative().variable;
      if (last_reinits_.erase(variable) > 0) model.variables[variable].state_priority += reinit_priority;
      if (!assigners_.contains(variable)) continue;
      context_.report
          .error(
              "assigned-twice", reinit.origin.span,
              fmt::format("`{}` is assigned by a `when`, so it is no state that `reinit` could set", name_of(variable)))
          .note(assigners_.at(variable).span, "it is assigned here");
    }
  }
  if (!context_.report.complete() || context_.instances.root().type->definition->node->is_partial) return;
  for (const VarId id : declared_discrete_) {
    if (model.variables[id].type != ValueType::real || assigners_.contains(id)) continue;
    context_.report
        .error("unassigned-discrete", model.variables[id].declaration,
               fmt::format("`{}` is discrete, but no `when` assigns it", name_of(id)))
        .help("assign it in a `when`, or remove the word `discrete`");
  }
}

}  // namespace couplet::flattening
