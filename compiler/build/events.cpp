#include "compiler/build/events.h"

#include <fmt/core.h>

#include <cstdint>
#include <ranges>

#include "compiler/build/equations.h"

namespace couplet::build {
namespace {

constexpr ExprId zero = ExprGraph::zero;
/// Added to the state priority of a variable that a `reinit` sets, so that it stays a state wherever it can.
constexpr std::int32_t reinit_priority = 1000;
/// A run that starts this fraction of an interval after a tick, through rounding, still has that tick.
constexpr double tick_slack = 1e-9;

}  // namespace

Events::Events(FlatModel& model, Reporter& report, Algebra& algebra, Parameters& parameters, Purpose purpose)
    : model_(model),
      report_(report),
      algebra_(algebra),
      parameters_(parameters),
      purpose_(purpose),
      graph_(model.graph) {}

std::string Events::name_of(VarId variable) const { return model_.names.text(model_.variables[variable].name); }

ExprId Events::add_discrete(Discrete::Kind kind, const Origin& origin) {
  if (model_.discretes.size() == limits::equations) {
    report_.exceed(origin.span, "the model has", limits::equations, "values that events change");
  }
  const DiscreteId id = model_.discretes.add({.kind = kind, .origin = origin});
  const ExprId leaf = graph_.discrete(id);
  if (kind == Discrete::Kind::assigned) model_.discretes[id].next = leaf;
  return leaf;
}

void Events::set_next(ExprId leaf, ExprId fires, ExprId value) {
  const DiscreteId id = graph_[leaf].discrete();
  const ExprId before = previous(leaf, model_.discretes[id].origin.span);
  model_.discretes[id].next = graph_.select(fires, no_event(value), before);
}

ExprId Events::previous(ExprId id, SourceSpan span) {
  if (graph_[id].is_parameter_expression()) return id;
  if (const auto known = previous_.find(id); known != previous_.end()) return known->second;
  const ExprId leaf = add_discrete(Discrete::Kind::previous, {span, report_.place.instance});
  Discrete& discrete = model_.discretes[graph_[leaf].discrete()];
  discrete.next = id;
  discrete.variable = plain_variable(graph_, id);
  return previous_[id] = leaf;
}

ExprId Events::written_previous(ExprId id, SourceSpan span) {
  if (!in_when() && !graph_[id].is_parameter_expression()) bare_previous_.emplace_back(id, span);
  return previous(id, span);
}

ExprId Events::sample(ExprId start, ExprId interval, SourceSpan span) {
  for (const ExprId argument : {start, interval}) {
    if (graph_[argument].is_parameter_expression()) continue;
    report_.fail("not-invariant", span,
                 fmt::format("the start and the interval of a sample must hold for the whole run, but depend on {}",
                             algebra_.dependency(argument)));
  }
  return periodic(start, interval, span);
}

// The number of the latest tick is a `floor`, so its steps are events. The sample is true until `pre` of it catches up.
ExprId Events::periodic(ExprId start, ExprId interval, SourceSpan span) {
  const auto [entry, is_new] = samples_.try_emplace({start, interval});
  if (!is_new) return entry->second;
  if (graph_[interval].is_parameter_expression())
    intervals_.emplace_back(interval, Origin{span, report_.place.instance});
  const ExprId elapsed = graph_.divide(graph_.subtract(ExprGraph::time, start), interval);
  // The count rests at -1 until the first tick, so that no event comes before it.
  const ExprId is_early = graph_.apply(Op::less, elapsed, zero);
  const ExprId count = graph_.apply(Op::floor, graph_.select(is_early, graph_.constant(-0.5), elapsed));
  const ExprId first = graph_.negate(graph_.apply(Op::floor, graph_.subtract(graph_.constant(tick_slack), elapsed)));
  const ExprId done = add_discrete(Discrete::Kind::previous, {span, report_.place.instance});
  Discrete& discrete = model_.discretes[graph_[done].discrete()];
  discrete.next = count;
  discrete.start = no_event(graph_.subtract(first, ExprGraph::one));
  const ExprId quiet_count = graph_.apply(Op::no_event, count);
  const ExprId is_due = graph_.apply(Op::less, graph_.apply(Op::no_event, done), quiet_count);
  return entry->second = graph_.apply(Op::logical_and, is_due, graph_.apply(Op::less_equal, zero, quiet_count));
}

ExprId Events::edge(const Value& condition, SourceSpan span) {
  ExprId any = zero;
  for (const Value& element : condition.elements()) {
    algebra_.require_boolean(element, span);
    const ExprId now = algebra_.expr(element);
    conditions_.emplace_back(now, span);
    const ExprId was_false = graph_.apply(Op::logical_not, previous(now, span));
    any = graph_.apply(Op::logical_or, any, graph_.apply(Op::logical_and, now, was_false));
  }
  return any;
}

// The relation `when`

void Events::open_branch(ExprId edge, const Origin& origin) {
  if (model_.when_branches.size() == limits::equations) {
    report_.exceed(origin.span, "the model has", limits::equations, "branches of `when`");
  }
  const ExprId fires = graph_.apply(Op::logical_and, edge, graph_.apply(Op::logical_not, when_->earlier));
  when_->earlier = graph_.apply(Op::logical_or, when_->earlier, edge);
  when_->branch = model_.when_branches.size();
  model_.when_branches.push_back({fires, origin});
  when_->guard = {.condition = fires, .is_when = true};
  algebra_.guard = &when_->guard;
}

ExprId Events::fires() const { return when_->guard.condition; }

VarId Events::target_variable(ExprId target, SourceSpan span, std::string_view role) {
  const Node node = graph_[target];
  if (node.op == Op::variable && node.derivative().order == 0) return node.derivative().variable;
  report_.fail("not-a-variable", span, fmt::format("{} must be a variable, and {} is none", role, report_.quote(span)),
               node.op == Op::variable
                   ? "write the `der` equation outside the `when`, and let a discrete variable switch it"
                   : "");
}

ExprId Events::with_new_values(ExprId id) {
  for (const Assignment& assignment : when_->assignments | std::views::reverse) {
    if (assignment.fires != fires()) continue;
    id = Rewriter(graph_).rewrite(id, [&](ExprId at, const Node& node) {
      if (at == graph_.variable(assignment.variable)) return assignment.value;
      return !node.has_variable || node.op == Op::variable || at == assignment.fires ? at : no_id<ExprId>;
    });
  }
  return id;
}

void Events::assign(ExprId target, ExprId value, SourceSpan target_span, const Origin& origin) {
  const VarId variable = target_variable(target, target_span, "the left side of an equation in a `when`");
  const Assigner self{whens_, when_->branch, origin.span};
  const auto [entry, is_first] = assigners_.try_emplace(variable, self);
  Assigner& other = entry->second;
  if (!is_first && (other.when != self.when || other.branch == self.branch)) {
    const bool is_same_when = other.when == self.when;
    report_
        .error("assigned-twice", origin.span,
               fmt::format("`{}` is assigned {}", name_of(variable),
                           is_same_when ? "twice in one branch" : "by two `when` blocks"))
        .note(other.span, "it is also assigned here")
        .help(is_same_when ? "" : "join the two with `elsewhen`, which also says which comes first");
    report_.abandon();
  }
  other = self;
  when_->assignments.push_back({variable, fires(), no_event(value), origin});
}

void Events::reinit(ExprId target, ExprId value, SourceSpan target_span, const Origin& origin) {
  // A subscript that the run decides is a choice among the variables.
  if (const Node choice = graph_[target]; choice.op == Op::select) {
    report_.spend(1, target_span);
    for (const bool holds : {true, false}) {
      const Temporarily restore(algebra_.guard, algebra_.guard);
      algebra_.assume(choice.fields[0], holds);
      reinit(choice.fields[holds ? 1 : 2], value, target_span, origin);
    }
    return;
  }
  const VarId variable = target_variable(target, target_span, "what `reinit` sets");
  const std::size_t branch = guarded_branch(origin);
  if (std::exchange(last_reinits_[variable], branch + 1) == branch + 1) {
    report_.fail("assigned-twice", origin.span, fmt::format("`{}` has two `reinit`s in one branch", name_of(variable)));
  }
  model_.when_branches[branch].reinits.push_back({target, no_event(value), origin});
}

/// Inside an `if` block a relation acts more seldom than the rest of its `when`, and so needs a branch of its own.
std::size_t Events::guarded_branch(const Origin& origin) {
  const ExprId condition = algebra_.guard_condition();
  if (condition == ExprGraph::one) return when_->branch;
  const ExprId acts = graph_.apply(Op::logical_and, fires(), no_event(condition));
  if (model_.when_branches.back().fires != acts)
    model_.when_branches.push_back({.fires = acts, .origin = origin, .is_conditional = true});
  return model_.when_branches.size() - 1;
}

void Events::terminate(std::string message, const Origin& origin) {
  WhenBranch& branch = model_.when_branches[guarded_branch(origin)];
  branch.terminates = true;
  branch.message = std::move(message);
}

void Events::close_when() {
  const OpenWhen when = std::move(*when_);
  when_.reset();
  algebra_.guard = nullptr;
  ++whens_;
  std::unordered_map<VarId, DiscreteId> discretes;
  for (const Assignment& assignment : when.assignments) {
    if (discretes.contains(assignment.variable)) continue;
    const ExprId variable = graph_.variable(assignment.variable);
    const ExprId leaf = add_discrete(Discrete::Kind::assigned, assignment.origin);
    const ExprId before = previous(variable, assignment.origin.span);
    Discrete& discrete = model_.discretes[discretes[assignment.variable] = graph_[leaf].discrete()];
    discrete.variable = assignment.variable;
    discrete.next = before;
    add_equation(model_, report_, {variable, leaf, assignment.origin});
  }
  for (const Assignment& assignment : when.assignments | std::views::reverse) {
    ExprId& next = model_.discretes[discretes.at(assignment.variable)].next;
    next = graph_.select(assignment.fires, assignment.value, next);
  }
}

// Checks that need the whole model

void Events::check_intervals() {
  for (const auto& [interval, origin] : intervals_) {
    const Temporarily place(report_.place, {origin.instance});
    const double value = parameters_.value_of(interval);
    model_.checked_orders.push_back({ExprGraph::zero, interval});
    if (value <= 0)
      report_.error("bad-interval", origin.span,
                    fmt::format("the interval of a sample must be positive, but is {}", value));
  }
}

void Events::finish(bool is_partial) {
  check_intervals();

  if (!report_.has_errors()) finish_conditions(is_partial);
  for (const WhenBranch& branch : model_.when_branches) {
    for (const WhenBranch::Reinit& reinit : branch.reinits) {
      const VarId variable = graph_[reinit.variable].derivative().variable;
      if (last_reinits_.erase(variable) > 0) model_.variables[variable].state_priority += reinit_priority;
      if (!assigners_.contains(variable)) continue;
      report_
          .error(
              "assigned-twice", reinit.origin.span,
              fmt::format("`{}` is assigned by a `when`, so it is no state that `reinit` could set", name_of(variable)))
          .note(assigners_.at(variable).span, "it is assigned here");
    }
  }
  if (!report_.complete() || is_partial) return;
  for (const VarId id : declared_discrete_) {
    if (model_.variables[id].type != ValueType::real || assigners_.contains(id)) continue;
    report_
        .error("unassigned-discrete", model_.variables[id].declaration,
               fmt::format("`{}` is discrete, but no `when` assigns it", name_of(id)))
        .help("assign it in a `when`, or remove the word `discrete`");
  }
}

}  // namespace couplet::build
