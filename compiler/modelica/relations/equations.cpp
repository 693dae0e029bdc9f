// The part of `Relations` for equations.

#include <fmt/core.h>

#include <algorithm>

#include "compiler/modelica/instantiate/builtins.h"
#include "compiler/modelica/relations/relations.h"

namespace couplet::modelica {

// Initial equations come first, since they may state parameters that the others can then use as expressions.
void Relations::add_all() {
  add_sections(true);
  add_sections(false);
  // Reading a variable of an expandable connector adds none any more, so the list is complete.
  for (Element* variable : std::vector(components_.variables())) {
    const Temporarily place(report_.place, Components::place_of(variable->owner()));
    report_.attempt([&] {
      const build::Pool::Frame frame(build_.scratch);
      add_binding(*variable);
      add_start(*variable);
      add_attributes(*variable);
    });
  }
  tie_clocks();
  finish_discretes();
}

void Relations::add_sections(bool are_initial) {
  for (const Instance* instance : std::vector(components_.instances())) {
    const Temporarily place(report_.place, Components::place_of(*instance));
    for (const bool are_algorithms : {true, false}) {
      for (Frame* frame : instance->frames) {
        for (const syntax::Section& section : frame->definition->sections) {
          if (frame->is_repeated || section.is_initial != are_initial || section.is_algorithm != are_algorithms)
            continue;
          const auto step = [&] { are_algorithms ? add_algorithm(section, *frame) : add(section.clauses, {frame}); };
          report_.attempt([&] { are_initial ? at_start(step) : step(); });
        }
      }
    }
  }
}

void Relations::at_start(const std::function<void()>& step) {
  const Temporarily initial(evaluator_.context.is_initial, true);
  const std::size_t checks = build_.model.assertions.size();
  step();
  build_.start.take_checks(checks);
}

void Relations::add(syntax::List<syntax::Clause> clauses, const Scope& scope) {
  const bool is_outermost = branch_ == nullptr && !build_.events.in_when();
  for (const syntax::Clause& clause : clauses) {
    if (!is_outermost) {
      add(clause, scope);
      continue;
    }
    const build::Pool::Frame frame(build_.scratch);
    report_.attempt([&] {
      const auto problem = report_.try_resolving([&] { add(clause, scope); });
      if (problem && build_.purpose == build::Purpose::check) report_.abandon();
      if (problem) report_.fail_unresolved(*problem);
    });
    if (build_.events.in_when()) build_.events.close_when();
  }
}

void Relations::add(const syntax::Clause& clause, const Scope& scope) {
  switch (clause.kind) {
    case syntax::Clause::Kind::equality:
      as_one({&clause, 1}, nullptr, scope, [&] { add_equality(clause, scope); });
      break;
    case syntax::Clause::Kind::for_:
      evaluator_.iterate(clause.iterators, scope, clause.branches[0].body, nullptr,
                         [&](const Scope& inner) { add(clause.branches[0].body, inner); });
      break;
    case syntax::Clause::Kind::if_: add_if(clause, scope); break;
    case syntax::Clause::Kind::when: add_when(clause, scope); break;
    default:
      if (!clause.has_connect) {
        evaluator_.perform(*clause.right, scope);
      } else if (evaluator_.context.is_initial) {
        report_.fail("misplaced-relation", clause.span, "a connection cannot be an initial equation");
      }
  }
}

// Equalities

/// A String is known before the run, so its equation only gives it its value.
bool Relations::defines_string(const syntax::Clause& clause, const Scope& scope) {
  if (clause.left->kind != syntax::Expr::Kind::reference || clause.left->reference->plain_name().empty()) return false;
  Element* element = evaluator_.classes.lookup(clause.left->reference->parts[0].name, scope.frame).element;
  if (element == nullptr || element->is_class() || evaluator_.classes.resolve(*element).type->base != Base::string)
    return false;
  if (branch_ != nullptr || build_.events.in_when())
    report_.unsupported(clause.span, "a String that changes during the run");
  const auto what = [&] { return report_.quote(clause.left->span); };
  const Typed value = evaluator_.conform(evaluator_.evaluate(*clause.right, scope), {Base::string}, clause.span, what);
  evaluator_.require_shape(value, components_.shape(*element), clause.span, what);
  components_.define_string(*element, value.value, clause.span);
  return true;
}

void Relations::add_equality(const syntax::Clause& clause, const Scope& scope) {
  if (clause.left->kind != syntax::Expr::Kind::tuple) {
    if (defines_string(clause, scope)) return;
    const Typed left = evaluator_.evaluate(*clause.left, scope);
    equate(left, evaluator_.evaluate(*clause.right, scope), clause.left->span, clause.span);
    return;
  }
  if (clause.right->kind != syntax::Expr::Kind::call)
    report_.fail("type-mismatch", clause.right->span, "only a call can give several results");
  const std::vector<Typed> results = evaluator_.call(*clause.right, scope);
  const syntax::List<const syntax::Expr*> targets = clause.left->operands;
  if (results.size() < targets.size())
    report_.fail("wrong-arguments", clause.left->span,
                 fmt::format("this takes {}, but the call has {}", counted(targets.size(), "result"), results.size()));
  for (std::size_t at = 0; at < targets.size(); ++at) {
    if (targets[at] != nullptr)
      equate(evaluator_.evaluate(*targets[at], scope), results[at], targets[at]->span, clause.span);
  }
}

void Relations::equate(const Typed& left, const Typed& right, SourceSpan left_span, SourceSpan span) {
  if (left.value.elements().empty() && right.value.elements().empty()) return;
  if (left.shape() != right.shape())
    report_.fail(
        "shape-mismatch", span,
        fmt::format("one side of this equation is {} and the other {}", left.shape().text(), right.shape().text()));
  const Type type = evaluator_.common_type(left.type, right.type, span);
  for (std::size_t at = 0; at < left.value.elements().size(); ++at) {
    const Value& a = left.value.elements()[at];
    const Value& b = right.value.elements()[at];
    if (type.is_scalar_data()) {
      const ExprId first = algebra_.expr(a);
      commit({build::ScalarRelation::Kind::equation, first, algebra_.expr(b), left_span, evaluator_.origin(span)});
      continue;
    }
    if (type.base != Base::structured)
      report_.unsupported(span, fmt::format("this equation between values that are {}", type.text()));
    for (Element* field : evaluator_.classes.prototype(*left.type.of, span).components) {
      if (evaluator_.classes.resolve(*field).prefixes.variability <= Variability::parameter) continue;
      const Typed first = evaluator_.field(left.with(a), field->name(), span);
      equate(first, evaluator_.field(right.with(b), field->name(), span), left_span, span);
    }
  }
}

void Relations::commit(const build::ScalarRelation& relation) {
  const auto& [kind, left, right, left_span, origin] = relation;
  if (branch_ != nullptr) {
    branch_->push_back(relation);
  } else if (evaluator_.context.is_initial) {
    evaluator_.add_initial_equation(left, right, origin.span);
  } else if (build_.events.in_when()) {
    build_.events.assign(left, right, left_span, origin);
    assigned_in_when_.insert(plain_variable(evaluator_.graph, left));
  } else {
    build_.add_equation({left, right, origin});
    sides_.insert(sides_.end(), {left, right});
    if (!clock_) return;
    for (const ExprId side : {left, right}) build_.clocks.attach(algebra_.value_of(side), *clock_);
  }
}

// `if` and `when`

void Relations::add_if(const syntax::Clause& clause, const Scope& scope) {
  const Temporarily restore(algebra_.guard, algebra_.guard);
  std::vector<build::IfBranch> open;
  const auto add_branch = [&](ExprId condition, SourceSpan span, syntax::List<syntax::Clause> body) {
    const Temporarily inside(algebra_.guard, algebra_.guard);
    if (condition != ExprGraph::one) algebra_.assume(condition);
    const Temporarily collecting(branch_, &open.emplace_back(build::IfBranch{condition, span}).relations);
    add(body, scope);
  };
  syntax::List<syntax::Clause> last;
  for (const auto& [written, body] : clause.branches) {
    Value holds = written != nullptr ? evaluator_.condition(*written, scope).value : Value::truth(true);
    if (components_.is_fixed(holds)) holds = components_.force(holds, clause.span, "this condition");
    if (holds.is_constant() && holds.number != 0) {
      last = body;
      break;
    }
    if (holds.is_constant()) continue;
    add_branch(holds.expr, written->span, body);
    algebra_.assume(holds.expr, false);
  }
  if (open.empty()) {
    add(last, scope);
    return;
  }
  add_branch(ExprGraph::one, clause.span, last);
  for (const build::ScalarRelation& merged : merge_branches(build_.model, report_, algebra_, build_.events, open))
    commit(merged);
}

Relations::Trigger Relations::trigger_of(const syntax::Expr& condition, const Scope& scope) {
  const auto is_initial = [](const syntax::Expr* expr) {
    return expr->kind == syntax::Expr::Kind::call && expr->reference->plain_name() == "initial";
  };
  const syntax::Expr* whole = &condition;
  Trigger trigger{ExprGraph::zero, false};
  const bool is_list = condition.kind == syntax::Expr::Kind::array && condition.iterators.empty();
  for (const syntax::Expr* part : is_list ? condition.operands : std::span(&whole, 1)) {
    trigger.is_initial |= is_initial(part);
    if (is_initial(part) || evaluator_.context.is_initial) continue;
    const Typed value = evaluator_.evaluate(*part, scope);
    if (!is_list && evaluator_.classes.is_clock(value.type.of))
      return {.clock = clock_of(evaluator_, value, part->span)};
    if (value.shape().rank > 1) algebra_.mismatch(value.value, "a Boolean or a vector of them", part->span);
    for (const Value& element : value.value.elements()) {
      algebra_.require_boolean(element, part->span);
      if (!components_.is_fixed(element))
        trigger.edge = evaluator_.graph.apply(Op::logical_or, trigger.edge, build_.events.edge(element, part->span));
    }
  }
  build_.model.fires_at_start = true;
  return trigger;
}

void Relations::add_when(const syntax::Clause& clause, const Scope& scope) {
  if (build_.events.in_when() || branch_ != nullptr || evaluator_.context.is_initial)
    report_.fail("misplaced-relation", clause.span,
                 "a `when` cannot stand among initial equations, or under another `when` or a condition that varies");
  std::vector<Trigger> triggers;
  for (const syntax::Clause::Branch& branch : clause.branches) triggers.push_back(trigger_of(*branch.condition, scope));
  if (std::ranges::any_of(triggers, [](const Trigger& trigger) { return trigger.clock.has_value(); })) {
    if (triggers.size() > 1 || clock_)
      report_.fail("misplaced-relation", clause.span, "a `when` on a clock has no `elsewhen`, and stands in no other");
    const Temporarily on_clock(clock_, triggers[0].clock);
    add(clause.branches[0].body, scope);
    return;
  }
  const std::size_t first_discrete = build_.model.discretes.size();
  build_.events.open_when();
  for (std::size_t at = 0; at < triggers.size(); ++at) {
    build_.events.open_branch(triggers[at].edge, evaluator_.origin(clause.branches[at].condition->span));
    add(clause.branches[at].body, scope);
  }
  build_.events.close_when();
  const auto initial = std::ranges::find(triggers, true, &Trigger::is_initial);
  if (initial == triggers.end()) return;
  for (const Discrete& discrete : std::span(build_.model.discretes).subspan(first_discrete)) {
    if (discrete.kind == Discrete::Kind::assigned) assigned_at_start_.insert(discrete.variable);
  }
  at_start([&] { add(clause.branches[initial - triggers.begin()].body, scope); });
}

}  // namespace couplet::modelica
