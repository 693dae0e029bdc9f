#include "compiler/modelica/instantiate/executor.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/build/routines/loop.h"
#include "compiler/build/routines/value_parts.h"
#include "compiler/modelica/syntax/walk.h"

namespace couplet::modelica {

using ClauseKind = syntax::Clause::Kind;

void Executor::run(syntax::List<syntax::Clause> statements, const Scope& scope) {
  const Temporarily restore(algebra_.guard, outside_);
  execute(statements, scope);
  join(returned_, report_.place.call);
}

void Executor::run_if(ExprId condition, syntax::List<syntax::Clause> statements, const Scope& scope) {
  const std::vector<Local> before = snapshot();
  run(statements, scope);
  if (!statements.empty()) merge(before, graph_.apply(Op::logical_not, condition), statements[0].span);
}

// Ways

void Executor::set_reach(ExprId reach) {
  reach_ = reach;
  algebra_.guard = outside_;
  if (reach != ExprGraph::one) algebra_.assume(reach);
}

std::vector<Local> Executor::snapshot() {
  report_.spend(locals_.size(), report_.place.call);
  for (Local& local : locals_) local.is_own = false;
  return locals_;
}

void Executor::merge(const std::vector<Local>& other, ExprId is_other, SourceSpan span) {
  // A negated condition is turned back, so that the choice reads as it was written.
  const bool is_negated = graph_[is_other].op == Op::logical_not;
  const Value condition = truth(is_negated ? graph_[is_other].fields[0] : is_other);
  for (std::size_t at = 0; at < locals_.size(); ++at) {
    Value& own = locals_[at].value;
    const Value& theirs = other[at].value;
    if (!build::are_identical(own, theirs))
      own = evaluator_.select(condition, is_negated ? own : theirs, is_negated ? theirs : own, span);
    locals_[at].is_own = false;
  }
}

void Executor::join(const Way& other, SourceSpan span) {
  if (other.reach == ExprGraph::zero) return;
  merge(other.locals, is_reached() ? other.reach : ExprGraph::one, span);
  set_reach(graph_.apply(Op::logical_or, other.reach, reach_));
}

/// Ends the present way by adding it to those that have jumped to the same place.
void Executor::jump_to(Way& target, SourceSpan span) {
  join(target, span);
  target = {std::exchange(reach_, ExprGraph::zero), snapshot()};
}

// Statements

void Executor::execute(syntax::List<syntax::Clause> statements, const Scope& scope) {
  for (const syntax::Clause& statement : statements) {
    if (is_reached()) evaluator_.deeper(statement.span, [&] { return execute(statement, scope), Typed{}; });
  }
}

void Executor::execute(const syntax::Clause& statement, const Scope& scope) {
  const SourceSpan span = statement.span;
  switch (statement.kind) {
    case ClauseKind::assignment: assign_statement(statement, scope); break;
    case ClauseKind::call:
      if (!evaluator_.perform(*statement.right, scope) && is_function_) reach_ = ExprGraph::zero;
      break;
    case ClauseKind::if_: choose(statement.branches, scope, span); break;
    case ClauseKind::for_: run_loop(span, [&] { run_for(statement, 0, scope); }); break;
    case ClauseKind::while_: run_loop(span, [&] { run_while(statement, scope); }); break;
    case ClauseKind::when:
      if (!execute_when || reach_ != ExprGraph::one)
        report_.fail("misplaced-relation", span,
                     "a `when` cannot stand in a function, in an initial algorithm, or under another `when` or a "
                     "condition that varies");
      execute_when(statement, scope);
      break;
    case ClauseKind::break_:
      if (broken_ == nullptr) report_.fail("misplaced-relation", span, "`break` can only stand in a loop");
      jump_to(*broken_, span);
      break;
    default:
      if (!is_function_) report_.fail("misplaced-relation", span, "`return` can only stand in a function");
      jump_to(returned_, span);
  }
}

void Executor::choose(syntax::List<syntax::Clause::Branch> branches, const Scope& scope, SourceSpan span) {
  ExprId condition = ExprGraph::zero;
  for (; !branches.empty(); branches = branches.subspan(1)) {
    const syntax::Expr* written = branches[0].condition;
    condition = written != nullptr ? algebra_.expr(evaluator_.condition(*written, scope).value) : ExprGraph::one;
    if (condition != ExprGraph::zero) break;
  }
  if (branches.empty()) return;
  if (condition == ExprGraph::one) {
    execute(branches[0].body, scope);
    return;
  }
  const ExprId reach_before = reach_;
  const build::Guard* const guard_before = algebra_.guard;
  const auto enter = [&](bool holds) {
    algebra_.guard = guard_before;
    algebra_.assume(condition, holds);
    return reach_ = graph_.apply(Op::logical_and, reach_before,
                                 holds ? condition : graph_.apply(Op::logical_not, condition));
  };
  std::vector<Local> other = snapshot();
  const ExprId first_entered = enter(true);
  execute(branches[0].body, scope);
  const ExprId first_left = reach_;
  std::ranges::swap_ranges(locals_, other);
  const ExprId rest_entered = enter(false);
  evaluator_.deeper(span, [&] { return choose(branches.subspan(1), scope, span), Typed{}; });
  const bool is_whole = first_left == first_entered && reach_ == rest_entered;
  if (first_left != ExprGraph::zero) merge(other, is_reached() ? condition : ExprGraph::one, span);
  set_reach(graph_.apply(Op::logical_or, first_left, reach_));
  // Where both branches come to their ends, the condition to go on is again the plain one from before.
  if (!is_whole) return;
  reach_ = reach_before;
  algebra_.guard = guard_before;
}

// Loops

void Executor::run_loop(SourceSpan span, const std::function<void()>& passes) {
  const ExprId reach_before = reach_;
  const build::Guard* const guard_before = algebra_.guard;
  const ExprId returned_before = returned_.reach;
  Way broken;
  const Temporarily inside(broken_, &broken);
  const Temporarily repeated(evaluator_.context.is_repeated, true);
  passes();
  join(broken, span);
  if (returned_.reach != returned_before || !is_reached()) return;
  reach_ = reach_before;
  algebra_.guard = guard_before;
}

void Executor::run_while(const syntax::Clause& loop, const Scope& scope) {
  const syntax::Expr& written = *loop.branches[0].condition;
  const Temporarily no_events(evaluator_.context.is_event_free, true);
  const auto head = [&](const Value&) { return algebra_.expr(evaluator_.condition(written, scope).value); };
  const auto body = [&] { execute(loop.branches[0].body, scope); };
  const ExprId reach_before = reach_;
  for (std::size_t passes = 0; is_reached(); ++passes) {
    const std::size_t checks = evaluator_.build.model.assertions.size();
    const ExprId condition = head({});
    if (condition == ExprGraph::zero) return;
    if (condition != ExprGraph::one || reach_ != reach_before) {
      build::drop_checks(evaluator_.build.model, checks);
      repeat(written.span, head, body);
      return;
    }
    if (passes == limits::loop_passes) report_.exceed(written.span, "this loop makes", limits::loop_passes, "passes");
    body();
  }
}

void Executor::run_for(const syntax::Clause& loop, std::size_t level, const Scope& scope) {
  const syntax::List<syntax::Clause> body = loop.branches[0].body;
  if (level == loop.iterators.size()) {
    execute(body, scope);
    return;
  }
  const syntax::Iterator& iterator = loop.iterators[level];
  Index index{iterator.index.symbol, {}, scope.indices};
  const auto pass = [&] { run_for(loop, level + 1, {scope.frame, &index}); };
  if (const syntax::Expr* range = iterator.range; range != nullptr && range->kind == syntax::Expr::Kind::range) {
    std::vector<Typed> bounds;
    for (const syntax::Expr* bound : range->operands) bounds.push_back(evaluator_.evaluate(*bound, scope));
    const auto varies = [&](const Typed& bound) {
      return bound.value.is_scalar() && !evaluator_.components.is_fixed(bound.value);
    };
    const bool is_run_time = std::ranges::any_of(bounds, varies);
    const auto is_number = [](const Typed& bound) { return bound.type.is_number() && bound.value.is_scalar(); };
    if (is_run_time || (is_function_ && loop.iterators.size() == 1 && std::ranges::all_of(bounds, is_number))) {
      const Typed step = bounds.size() == 3 ? bounds[1] : Typed::integer(1);
      const Temporarily no_events(evaluator_.context.is_event_free, true);
      const auto apply = [&](Operator op, const Typed& a, const Typed& b) {
        return evaluator_.binary(op, a, b, range->span);
      };
      const Typed steps = apply(Operator::divide, apply(Operator::subtract, bounds.back(), bounds[0]), step);
      const auto head = [&](const Value& passes) {
        const Typed count{passes, {Base::integer}, steps.variability};
        index.value = apply(Operator::add, bounds[0], apply(Operator::multiply, count, step));
        return algebra_.expr(
            apply(Operator::less_equal, count, apply(Operator::add, steps, {Value::of(range_slack)})).value);
      };
      if ((is_run_time || may_be_search(body, steps)) && repeat(range->span, head, pass, !is_run_time)) return;
    }
  }
  const Typed values = evaluator_.sequence(iterator, scope, body);
  for (const Value& value : values.value.elements()) {
    if (!is_reached()) return;
    report_.spend(1, loop.span);
    index.value = values.with(value);
    pass();
  }
}

/// Unrolled, a bisection would be a choice among constants, whose derivative is 0. In a routine a subscript may choose
/// among all elements, and an inner loop would multiply that work.
bool Executor::may_be_search(syntax::List<syntax::Clause> body, const Typed& steps) {
  if (steps.value.is_constant() && steps.value.number + 1 < build::fewest_converging_passes) return false;
  bool has_choice = false;
  bool has_loop = false;
  bool has_subscript = false;
  syntax::walk(
      body,
      [&](const syntax::Clause& clause) {
        has_choice |= clause.kind == ClauseKind::if_;
        has_loop |= clause.kind == ClauseKind::for_ || clause.kind == ClauseKind::while_;
      },
      [&](const syntax::Expr& expr) {
        has_choice |= expr.kind == syntax::Expr::Kind::conditional;
        has_subscript |= expr.reference != nullptr && !expr.reference->parts[0].subscripts.empty();
        return true;
      });
  return has_choice && !(has_loop && has_subscript) && std::ranges::any_of(locals_, [&](const Local& local) {
           return !std::ranges::all_of(build::numbers_in(local.value),
                                       [&](const Value& number) { return evaluator_.components.is_fixed(number); });
         });
}

/// Makes the remaining passes a routine. Its variables are the count of passes, whether it has returned, and the
/// locals.
bool Executor::repeat(SourceSpan span, const Head& head, const std::function<void()>& body, bool only_if_it_converges) {
  constexpr std::size_t first_local = 2;
  std::vector<Value> variables{Value::of(0.0), Value::truth(false)};
  for (const Local& local : snapshot()) variables.push_back(local.value);
  const auto give_locals = [&] {
    for (std::size_t at = 0; at < locals_.size(); ++at) {
      locals_[at].value = variables[first_local + at];
      locals_[at].is_own = false;
    }
  };
  const auto pass = [&]() -> build::Loop::Pass {
    Way broken;
    const Temporarily inside(broken_, &broken);
    const Temporarily guard(outside_, algebra_.guard);
    const Temporarily reach(reach_, ExprGraph::one);
    const Temporarily returned(returned_, {});
    give_locals();
    const ExprId holds = head(variables[0]);
    const Way skipped{graph_.apply(Op::logical_not, holds), snapshot()};
    set_reach(holds);
    if (is_reached()) body();
    const ExprId go_on = reach_;
    for (const Way* way : std::initializer_list<const Way*>{&broken, &returned_, &skipped}) join(*way, span);
    variables[0] = algebra_.binary(Operator::add, variables[0], Value::of(1.0), span);
    variables[1] = truth(returned_.reach);
    for (std::size_t at = 0; at < locals_.size(); ++at) variables[first_local + at] = locals_[at].value;
    return {holds, go_on};
  };
  const Instance* function = evaluator_.context.activation->instance;
  const auto name_of = [&](std::size_t at) {
    return function != nullptr && at >= first_local
               ? fmt::format("`{}`", function->components[at - first_local]->name().text)
               : "a variable";
  };
  const build::Loop loop{function != nullptr ? function->type->name : "algorithm",
                         evaluator_.origin(span),
                         variables,
                         pass,
                         name_of,
                         only_if_it_converges};
  if (only_if_it_converges) {
    const std::vector<Local> before = locals_;
    const build::ArraySnapshot arrays(variables);
    bool is_made = false;
    if (!report_.try_quietly([&] { is_made = call_loop(evaluator_.build, loop); }) || !is_made) {
      std::ranges::copy(before, locals_.begin());
      arrays.restore();
      return false;
    }
  } else {
    call_loop(evaluator_.build, loop);
  }
  give_locals();
  const ExprId has_returned = algebra_.expr(variables[1]);
  if (has_returned == ExprGraph::zero) return true;
  const ExprId reach_before = reach_;
  const std::vector<Local> after = snapshot();
  set_reach(graph_.apply(Op::logical_and, reach_before, has_returned));
  jump_to(returned_, span);
  std::ranges::copy(after, locals_.begin());
  set_reach(graph_.apply(Op::logical_and, reach_before, graph_.apply(Op::logical_not, has_returned)));
  return true;
}

}  // namespace couplet::modelica
