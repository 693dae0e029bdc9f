#include "compiler/build/routines/recursion.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/build/routines/value_parts.h"

namespace couplet::build {
namespace {

using runtime::Routine;

/// Besides one for each argument, a body needs three or four evaluations.
constexpr std::size_t spare_evaluations = 10;

}  // namespace

Recursion::Recursion(ModelBuilder& builder, std::string_view function, const Origin& origin, const Value& likely,
                     bool is_whole)
    : builder_(builder), function_(function), origin_(origin), likely_(likely), is_whole_(is_whole) {
  checks_.push_back(
      {fmt::format("`{}` calls itself more than {} deep, or does not end", function, Routine::deepest_recursion),
       origin});
}

bool Recursion::has_form_of(const Value& result) const {
  const auto is_boolean = [](const Value& number) { return number.kind == Kind::boolean; };
  return are_alike(result, result_) &&
         std::ranges::equal(numbers_in(result), numbers_in(result_), {}, is_boolean, is_boolean);
}

Value Recursion::result_of(RoutineCall& call, RoutineCall::Result how) {
  std::size_t place = 0;
  const Value result = map_numbers(builder_, result_, origin_.span,
                                   [&](const Value& number) { return call.result(place++, number, how); });
  freeze(result);  // it may be one of the arguments
  return result;
}

/// Returns whether it has found nothing new.
bool Recursion::evaluate_body(const Body& body) {
  Algebra& algebra = builder_.algebra;
  open_.reset();
  open_.emplace(builder_);
  inputs_.clear();
  updates_.clear();
  conditions_.clear();
  const auto add_input = [&](const Value& number) {
    const Value input = open_->add_input(number);
    inputs_.push_back({input.expr, algebra.signed_expr(algebra.as_number(number)), input.expr});
    return input;
  };
  std::vector<Value> own(starts_.begin(), starts_.end());
  for (std::size_t k = 0; k < own.size(); ++k) {
    if (changes_[k]) own[k] = map_numbers(builder_, own[k], origin_.span, add_input);
    freeze(own[k]);  // arguments are passed by value
  }
  const std::pair passed_on{captured_.size(), checks_.size()};
  const Value result = body(own);
  const bool had_form = has_form_of(result);
  result_ = result;
  if (std::exchange(has_new_change_, false) || !had_form) return false;
  results_ = {open_->status(ExprGraph::zero, checks_)};
  for (const Value& number : numbers_in(result))
    results_.push_back(open_->simplified(algebra.signed_expr(algebra.as_number(number))));
  open_->capture(results_, captured_);
  return passed_on == std::pair{captured_.size(), checks_.size()};
}

Value Recursion::call(std::span<const Value> arguments, const Body& body) {
  ExprGraph& graph = builder_.model.graph;
  starts_ = arguments;
  changes_.resize(arguments.size());
  const ArraySnapshot arrays(arguments);
  const OnExit close([&] {
    open_.reset();
    arrays.restore();
  });
  for (std::size_t evaluations = 0; !evaluate_body(body); ++evaluations) {
    if (evaluations > arguments.size() + spare_evaluations)
      builder_.report.unsupported(origin_.span, "a recursion of the run whose result changes its form");
  }
  ExprId go_on = ExprGraph::zero;
  for (const ExprId condition : conditions_) {
    if (open_->simplified(condition) == ExprGraph::one) return {};
    go_on = graph.apply(Op::logical_or, go_on, open_->simplified(condition));
  }
  for (Iteration::Update& update : updates_) update.next = open_->simplified(update.next);
  const Iteration iteration(builder_.model, *open_, updates_, go_on);
  Routine routine{.name = std::string(function_)};
  const std::optional<Iteration::Search> search = iteration.search(std::span(results_).subspan(1));
  routine.converges = iteration.converges(search);
  routine.is_search = search && routine.converges;
  // With several calls of itself, each further level could multiply the work.
  if (routine.converges && !routine.is_search && conditions_.size() == 1) {
    ForcedPasses forced(graph, *open_, iteration.convergence_tests());
    for (ExprId& result : results_) result = forced(result);
  }
  open_->record(routine, results_, captured_, origin_.span);
  open_.reset();
  std::vector<ExprId> numbers(inputs_.size());
  std::ranges::transform(inputs_, numbers.begin(), &Iteration::Update::start);
  numbers.insert(numbers.end(), captured_.begin(), captured_.end());
  RoutineCall call(builder_, graph.table_for(routine), numbers, checks_);
  using enum RoutineCall::Result;
  return result_of(call, routine.converges ? (is_whole_ ? count : smooth) : (is_whole_ ? whole : piecewise));
}

Value Recursion::call_self(std::span<const Value> arguments, SourceSpan span) {
  Algebra& algebra = builder_.algebra;
  std::vector<ExprId> numbers;
  for (std::size_t k = 0; k < arguments.size(); ++k) {
    if (!are_alike(arguments[k], starts_[k])) {
      builder_.report.fail("not-structural", span,
                           fmt::format("only numbers can change in a recursion that is not unrolled, but "
                                       "argument {} of `{}` is first {} and then {}",
                                       k + 1, function_, describe(starts_[k]), describe(arguments[k])));
    }
    if (!changes_[k] && !are_identical(arguments[k], starts_[k])) changes_[k] = has_new_change_ = true;
    if (!changes_[k]) continue;
    for (const Value& number : numbers_in(arguments[k]))
      numbers.push_back(algebra.signed_expr(algebra.as_number(number)));
  }
  for (std::size_t k = 0; k < inputs_.size() && !has_new_change_; ++k)
    updates_.push_back({inputs_[k].input, inputs_[k].start, numbers[k]});
  conditions_.push_back(algebra.guard_condition());
  numbers.insert(numbers.end(), captured_.begin(), captured_.end());
  note_result(likely_);
  ExprGraph& graph = builder_.model.graph;
  const ExprId forced = graph.apply(Op::max, graph.subtract(open_->forced(), ExprGraph::one), ExprGraph::zero);
  RoutineCall call(builder_, self_table(graph), numbers, checks_, forced);
  return result_of(call, RoutineCall::Result::smooth);
}

}  // namespace couplet::build
