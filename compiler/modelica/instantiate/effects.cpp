// The part of `Evaluator` for the calls that stand alone, and for what they share with events.

#include <fmt/core.h>

#include "compiler/build/routines/open_routine.h"
#include "compiler/modelica/instantiate/builtins.h"
#include "compiler/modelica/instantiate/call_sharing.h"

namespace couplet::modelica {

// It is 1 during initialization, and takes its `next` with all other values of `pre` just after that.
ExprId Evaluator::initial(SourceSpan span) {
  if (context.is_initial) return ExprGraph::one;
  if (initial_ != no_id<ExprId>) return initial_;
  initial_ = build.events.add_discrete(Discrete::Kind::previous, origin(span));
  Discrete& flag = build.model.discretes[graph[initial_].discrete()];
  flag.next = ExprGraph::zero;
  flag.is_initialized = true;
  add_initial_equation(initial_, ExprGraph::one, span);
  return initial_;
}

ExprId Evaluator::guard_at_start() {
  const auto guard_if = [&](ExprId is_initial) {
    return Rewriter(graph).rewrite(algebra.call_condition(), [&](ExprId id, const Node& node) {
      return id == initial_ ? is_initial : !node.has_time || arity(node.op) == 0 ? id : no_id<ExprId>;
    });
  };
  return initial_ != no_id<ExprId> && guard_if(ExprGraph::zero) == ExprGraph::zero ? guard_if(ExprGraph::one)
                                                                                   : no_id<ExprId>;
}

ExprId Evaluator::previous(ExprId id, SourceSpan span) {
  build.model.fires_at_start = true;
  return build.events.previous(id, span);
}

void Evaluator::add_initial_equation(ExprId left, ExprId right, SourceSpan span) {
  components.note_initial_equation(left, right);
  build.start.add_equation({left, right, origin(span)});
}

bool Evaluator::perform(const syntax::Expr& expr, const Scope& scope) {
  const std::string_view name = expr.reference->plain_name();
  if (name == "assert") return check(expr, scope);
  if (name != "terminate" && name != "reinit") {
    call(expr, scope);
    return true;
  }
  if (context.calls > 0) report.fail("misplaced-relation", expr.span, fmt::format("a function cannot call `{}`", name));
  if (name == "terminate") {
    const Temporarily shown(context.is_message, true);
    const BuiltinCall call(*this, expr, scope, "message", 1);
    const std::string text = message(call[0], call.span_of(0));
    if (!context.is_initial)
      add_branch({.origin = origin(expr.span), .terminates = true, .message = text}, ExprGraph::one);
    return true;
  }
  const BuiltinCall call(*this, expr, scope, "x expr", 2);
  const Typed target = call.leaves(0);
  if (!build.events.in_when() && !context.is_initial)
    report.fail("misplaced-relation", expr.span, "`reinit` can only stand in a `when`");
  const auto what = [] { return std::string("what `reinit` sets"); };
  conform(call[1], {Base::real}, call.span_of(1), what);
  const Typed value = call[1];
  require_shape(value, target.shape(), expr.span, what);
  for (std::size_t at = 0; at < target.value.elements().size(); ++at) {
    const ExprId state = algebra.numeric(target.value.elements()[at], call.span_of(0));
    const ExprId next = algebra.expr(value.value.elements()[at]);
    if (context.is_initial) {
      add_initial_equation(state, next, expr.span);
    } else {
      build.events.reinit(state, next, call.span_of(0), origin(expr.span));
    }
  }
  return true;
}

/// Adds a branch that fires when the condition becomes true under the present guards, or is so at the start.
void Evaluator::add_branch(WhenBranch branch, ExprId condition) {
  const SourceSpan span = branch.origin.span;
  const Temporarily running(context.is_initial, false);
  const ExprId holds = graph.apply(Op::logical_and, graph.apply(Op::logical_and, algebra.call_condition(), condition),
                                   graph.apply(Op::logical_not, initial(span)));
  branch.fires = graph.apply(Op::logical_and, holds, graph.apply(Op::logical_not, previous(holds, span)));
  build.model.when_branches.push_back(std::move(branch));
}

bool Evaluator::check(const syntax::Expr& expr, const Scope& scope) {
  const BuiltinCall call(*this, expr, scope, "condition message level", 2);
  const Typed holds = condition(call.written(0), scope);
  const Value level =
      call.has(2) ? components.force(call[2].value, call.span_of(2), "the level of an assertion") : Value::of(2.0);
  const ExprId is_true = algebra.expr(holds.value);
  if (is_true == ExprGraph::one && call.written(1).kind > syntax::Expr::Kind::boolean) return true;
  std::string message;
  {
    // The message is made only if the assertion fails, so nothing in it is checked otherwise.
    const Temporarily shown(context.is_message, true);
    const Temporarily guard(algebra.guard, algebra.guard);
    algebra.assume(is_true, false);
    message = this->message(call[1], call.span_of(1));
  }
  if (level.number != 1) {
    algebra.require(is_true, std::move(message), origin(expr.span));
    return is_true != ExprGraph::zero;
  }
  sharing().note_effect();
  if (build::is_in_routine(build)) return true;
  const ExprId fails = graph.apply(Op::logical_and, algebra.call_condition(), graph.apply(Op::logical_not, is_true));
  if (!graph[fails].is_parameter_expression()) {
    if (!context.is_initial)
      add_branch({.origin = origin(expr.span), .message = message, .warns = true},
                 graph.apply(Op::logical_not, is_true));
  } else if (build.parameters.value_of(fails) == 1) {
    report.warning("assertion-failed", expr.span, std::move(message));
  }
  return true;
}

}  // namespace couplet::modelica
