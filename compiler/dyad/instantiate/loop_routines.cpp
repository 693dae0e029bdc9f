// The part of `Evaluator` that makes a routine of a loop, or of a reduction such as `sum(x[k] for k in 1:n)`.

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "compiler/build/builtins/reduction.h"
#include "compiler/build/routines/loop.h"
#include "compiler/build/routines/ranges.h"
#include "compiler/build/routines/value_parts.h"
#include "compiler/dyad/instantiate/executor.h"

namespace couplet::dyad {

/// All that a loop can reach, as one list: the count of its passes, what a `return` leaves, the value of each local and
/// whether it has one, and the arguments.
class Evaluator::Executor::Variables {
 public:
  explicit Variables(Executor& executor) : executor_(executor) {
    all.resize(first_local + (2 * executor.locals_.size()));
    passes() = Value::of(0.0);
    has_returned() = Value::truth(false);
    take_locals();
    for (const Local* argument = executor.arguments_; argument != nullptr; argument = argument->previous)
      all.push_back(argument->value);
  }

  Value& passes() { return all[0]; }
  Value& has_returned() { return all[1]; }
  Value& result() { return all[2]; }

  void take_locals() {
    auto next = all.begin() + first_local;
    for (const Local& name : executor_.locals_) {
      *next++ = name.value;
      *next++ = executor_.truth(name.value.kind != Kind::absent ? name.is_set : ExprGraph::zero);
    }
  }
  void give_locals() const {
    auto next = all.begin() + first_local;
    for (Local& name : executor_.locals_) {
      name.value = *next++;
      name.is_set = executor_.algebra_.expr(*next++);
    }
  }

  [[nodiscard]] std::string name_of(std::size_t place) const {
    if (place < first_local) return "the result";
    return fmt::format(
        "`{}`", executor_.evaluator_.workspace_.symbols().text(executor_.locals_[(place - first_local) / 2].symbol));
  }

  /// The results of a pass exclude each other. Each is copied, since a choice between arrays would freeze them.
  void take_results() {
    ExprId any = ExprGraph::zero;
    for (const auto& [reach, value, span] : executor_.results_) {
      const Value copy = map_numbers(executor_.evaluator_.build_, value, span, std::identity{});
      result() = result().kind == Kind::absent
                     ? copy
                     : executor_.algebra_.choose(executor_.truth(reach), copy, result(), span);
      any = executor_.graph_.apply(Op::logical_or, any, reach);
    }
    has_returned() = executor_.truth(any);
  }

  std::vector<Value> all;

 private:
  static constexpr std::size_t first_local = 3;

  Executor& executor_;
};

bool Evaluator::Executor::repeat(const Repetition& loop, Wanted wanted) {
  Variables variables(*this);
  bool may_come_out = false;  // by its condition or a `break`
  const auto pass = [&]() -> build::Loop::Pass {
    OpenLoop jumps;
    const Temporarily inside(loop_, &jumps);
    const Temporarily guard(outside_, algebra_.guard);
    const Temporarily reach(reach_, ExprGraph::one);
    const Temporarily results(results_, {});
    variables.give_locals();
    const Local hidden = loop.index != nullptr ? *loop.index : Local{};
    const ExprId head = loop.head(variables.passes());
    const Way skipped{graph_.apply(Op::logical_not, head), {locals_.begin(), locals_.end()}};
    set_reach(head);
    if (is_reached()) loop.body();
    const ExprId go_on = reach_;
    if (loop.is_inner_generator && jumps.broken.reach != ExprGraph::zero)
      report_.unsupported(loop.span, "a `break` in a loop with several ranges, if a later one depends on the run");
    may_come_out = jumps.broken.reach != ExprGraph::zero || skipped.reach != ExprGraph::zero;
    join(jumps.broken, jumps.broken.reach, loop.span);
    join(skipped, skipped.reach, loop.span);
    if (loop.index != nullptr) {
      *loop.index = hidden;
      variables.passes() = algebra_.binary(Operator::add, variables.passes(), Value::of(1.0), loop.span);
    }
    variables.take_locals();
    variables.take_results();
    return {head, go_on};
  };
  const build::Loop routine{function_.name.text,
                            origin(loop.span),
                            variables.all,
                            pass,
                            [&](std::size_t place) { return variables.name_of(place); },
                            wanted <= Wanted::if_it_converges,
                            wanted == Wanted::if_it_has_a_tolerance};

  // With made-up arguments, what is a variable here may be a constant in every call.
  if (wanted == Wanted::always && !evaluator_.has_made_up_arguments()) {
    call_loop(evaluator_.build_, routine);
  } else {
    const std::vector<Local> before(locals_.begin(), locals_.end());
    const build::ArraySnapshot arrays(variables.all);
    bool is_made = false;
    if (!report_.try_quietly([&] { is_made = call_loop(evaluator_.build_, routine); }) || !is_made) {
      if (wanted == Wanted::always) report_.abandon();
      std::ranges::copy(before, locals_.begin());
      arrays.restore();
      return false;
    }
  }
  variables.give_locals();
  if (variables.result().kind == Kind::absent) return true;
  const ExprId has_returned = may_come_out ? algebra_.expr(variables.has_returned()) : ExprGraph::one;
  const ExprId returns = graph_.apply(Op::logical_and, reach_, has_returned);
  if (returns != ExprGraph::zero) results_.push_back({returns, variables.result(), loop.span});
  set_reach(graph_.apply(Op::logical_and, reach_, graph_.apply(Op::logical_not, has_returned)));
  return true;
}

bool Evaluator::is_decided_by_run(const build::Range& range) {
  const std::array parts{range.first, range.step, range.last};
  return std::ranges::all_of(parts, &Value::is_scalar) && !std::ranges::all_of(parts, &Value::is_constant);
}

Value Evaluator::reduced_argument(const syntax::Expr& argument, std::string_view function, const Scope& scope) {
  const auto* list = argument.as<syntax::Comprehension>();
  const build::Reduction* reduction = list != nullptr ? build::find_reduction(function) : nullptr;
  if (reduction == nullptr) return evaluate(argument, scope);
  const auto deeper = descend(argument.span);
  return comprehension(*list, argument.span, scope, reduction);
}

Value Evaluator::reduce_in_routine(const syntax::Comprehension& list, const build::Range& range,
                                   const build::Reduction& reduction, const Scope& scope) {
  const SourceSpan span = list.generators[0].range->span;
  require_step(build_, range, span);
  // A sum takes its shape from its terms. The other variables are what a call in an element could change.
  std::vector<Value> variables{Value::of(0.0), reduction.name == "sum" ? Value{} : reduction.neutral};
  for (const Local* local = scope.locals; local != nullptr; local = local->previous) variables.push_back(local->value);
  Value& passes = variables[0];
  Value& total = variables[1];
  const auto pass = [&]() -> build::Loop::Pass {
    const ExprId head = has_element(build_, range, passes, span);
    const Local index{list.generators[0].index.symbol, element_of(build_, range, passes, span), scope.locals};
    const Scope inner{scope.names, scope.instance, &index};
    const Value before = total;
    {
      const Temporarily restore(algebra_.guard, algebra_.guard);
      algebra_.assume(head);
      const syntax::Comprehension rest{list.element, list.generators.subspan(1)};
      std::vector<Value> terms;
      add_elements(rest, span, inner, &reduction, terms);
      for (const Value& boxed : terms) {
        const Value& term = is_in_helper(scope) ? boxed.array->elements[0] : boxed;
        total = total.kind == Kind::absent ? term : reduction.combine(build_, total, term, span);
      }
    }
    if (before.kind != Kind::absent)
      total = algebra_.choose(algebra_.value_of(head, Kind::boolean), total, before, span);
    passes = algebra_.binary(Operator::add, passes, Value::of(1.0), span);
    return {head, head};
  };
  const build::Loop loop{reduction.name, {span, report_.place.instance}, variables, pass, [](std::size_t) {
                           return std::string("the result");
                         }};
  // With made-up arguments, what is a variable here may be a constant in every call.
  if (!has_made_up_arguments()) {
    call_loop(build_, loop);
  } else if (!report_.try_quietly([&] { call_loop(build_, loop); })) {
    report_.abandon();
  }
  if (total.kind == Kind::absent) total = reduction.neutral;
  if (!is_in_helper(scope)) return total;
  // A Julia helper keeps each element in a tuple.
  const Array& box = algebra_.new_array(Shape::vector(1), span);
  box.elements[0] = total;
  return {.kind = Kind::tuple, .array = &box};
}

}  // namespace couplet::dyad
