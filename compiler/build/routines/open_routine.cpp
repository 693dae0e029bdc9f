#include "compiler/build/routines/open_routine.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <unordered_set>

namespace couplet::build {
namespace {

using runtime::Routine;

bool runs_while_compiling(std::span<const double> table) {
  return !runtime::is_self(table) && !calls_outer_function(runtime::routine_of(table)) &&
         !calls_c(runtime::routine_of(table));
}

}  // namespace

bool is_in_routine(const ModelBuilder& builder) {
  const Guard* outermost = builder.algebra.outermost_guard();
  return outermost != nullptr && builder.model.graph[outermost->condition].op == Op::local;
}

bool reads_local(const ExprGraph& graph, ExprId expression) {
  std::unordered_set<ExprId> seen;
  std::vector<ExprId> stack;
  bool found = false;
  visit_operands_first(
      graph, expression, stack, [&](ExprId id) { return !graph[id].has_time || seen.contains(id); },
      [&](ExprId id) {
        seen.insert(id);
        found |= graph[id].op == Op::local;
      });
  return found;
}

// The body's guard is an input too. So its checks and its calls depend on an input, and cannot move outside.
OpenRoutine::OpenRoutine(ModelBuilder& builder)
    : builder_(builder),
      graph_(builder.model.graph),
      outside_(builder.algebra.guard),
      first_assertion_(builder.model.assertions.size()) {
  while (inputs_.size() < Routine::first_argument) inputs_.push_back(graph_.local());
  builder.algebra.guard = nullptr;
  builder.algebra.assume(inputs_[Routine::guard]);
}

OpenRoutine::~OpenRoutine() {
  builder_.algebra.guard = outside_;
  std::vector<Assertion>& assertions = builder_.model.assertions;
  const auto own = std::ranges::remove_if(assertions | std::views::drop(first_assertion_),
                                          [&](const Assertion& assertion) { return is_inner(assertion.condition); });
  assertions.erase(own.begin(), own.end());
}

Value OpenRoutine::add_input(const Value& number) {
  return builder_.algebra.like(number, inputs_.emplace_back(graph_.local()));
}

bool OpenRoutine::is_inner(ExprId expression) {
  // An operand's id is below its user's, and the inputs of any routine around this one are older than its own.
  const auto is_outer = [&](ExprId id) { return id < inputs_[0] || !graph_[id].has_time; };
  visit_operands_first(
      graph_, expression, stack_, [&](ExprId id) { return is_outer(id) || is_inner_.contains(id); },
      [&](ExprId id) {
        const Node node = graph_[id];
        const bool has_inner = std::ranges::any_of(node.operands(), [&](ExprId at) { return is_inner_[at] != 0; });
        is_inner_.set(id, node.op == Op::local || has_inner ? 1 : 0);
      });
  return is_inner_[expression] != 0;
}

ExprId OpenRoutine::status(ExprId otherwise, std::vector<Check>& checks) {
  for (const Assertion& assertion :
       builder_.model.assertions | std::views::drop(first_assertion_) | std::views::reverse) {
    if (!is_inner(assertion.condition)) continue;
    const auto is_same = [&](const Check& check) {
      return check.origin.span == assertion.origin.span && check.message == assertion.message;
    };
    const auto place = static_cast<std::size_t>(std::ranges::find_if(checks, is_same) - checks.begin());
    if (place == checks.size()) checks.push_back({assertion.message, assertion.origin});
    const ExprId code = graph_.constant(Routine::gave_up + static_cast<double>(place));
    otherwise = graph_.select(assertion.condition, otherwise, code);
  }
  return simplified(otherwise);
}

ExprId OpenRoutine::simplified(ExprId expression) {
  return simplifier_.rewrite(expression, [&](ExprId id, const Node& node) {
    if (id == inputs_[Routine::guard]) return ExprGraph::one;
    const bool is_guard_of_call = node.op == Op::argument && node.fields[0] == ExprGraph::zero;
    return is_guard_of_call || node.op == Op::local || !is_inner(id) ? id : no_id<ExprId>;
  });
}

void OpenRoutine::capture(std::span<const ExprId> results, std::vector<ExprId>& captured) {
  std::unordered_set<ExprId> seen(captured.begin(), captured.end());
  for (std::vector<ExprId> pending(results.begin(), results.end()); !pending.empty();) {
    const ExprId id = pending.back();
    pending.pop_back();
    const Node node = graph_[id];
    if (node.op == Op::constant || node.op == Op::table || !seen.insert(id).second) continue;
    if (!is_inner(id)) {
      captured.push_back(id);
      continue;
    }
    for (const ExprId operand : node.operands()) pending.push_back(operand);
  }
}

void OpenRoutine::record(Routine& routine, std::span<const ExprId> results, std::span<const ExprId> captured,
                         SourceSpan span) {
  std::vector<ExprId> inputs = inputs_;
  inputs.insert(inputs.end(), captured.begin(), captured.end());
  if (std::max(inputs.size(), results.size()) > limits::call_arguments) {
    builder_.report.exceed(span, "this reads or changes, during the run,", limits::call_arguments, "numbers");
  }
  record_body(graph_, inputs, results, routine);
  routine.value_count = static_cast<std::uint32_t>(results.size());
  builder_.report.spend(routine.steps.size(), span);
}

RoutineCall::RoutineCall(ModelBuilder& builder, ExprId table, std::span<const ExprId> arguments,
                         std::span<const Check> checks, ExprId forced)
    : builder_(builder), graph_(builder.model.graph), table_(table) {
  ExprId guard = builder.algebra.call_condition();
  // An effect cannot be undone, so it must not follow a condition that the `when` is about to change.
  if (builder.events.in_when() && !is_in_routine(builder) &&
      has_impure_part(runtime::routine_of(graph_.entries(table))))
    guard = builder.events.with_new_values(guard);
  heading_ = {guard, ExprGraph::zero, forced};
  list_ = argument_list(graph_, arguments, argument_list(graph_, heading_));
  const auto is_constant = [&](ExprId argument) { return graph_.is_constant(argument); };
  if (std::ranges::all_of(arguments, is_constant) && runs_while_compiling(graph_.entries(table))) {
    constants_ = {1, 0, 0};
    for (const ExprId argument : arguments) constants_.push_back(graph_[argument].number());
  }
  // The path of a call within a routine is part of that routine's own.
  if (constants_.empty() && !is_in_routine(builder) && !graph_[list_].is_parameter_expression())
    arguments_.assign(arguments.begin(), arguments.end());
  const ExprId status = graph_.apply(Op::no_event, rounded(raw_result(list_, 0)));
  for (std::size_t k = 0; k < checks.size(); ++k) {
    const ExprId fails = graph_.apply(Op::equal, status, graph_.constant(Routine::gave_up + static_cast<double>(k)));
    builder.algebra.require(graph_.apply(Op::logical_not, fails), checks[k].message, checks[k].origin);
  }
}

ExprId RoutineCall::raw_result(ExprId list, std::size_t result) {
  if (constants_.empty()) return call_result(graph_, list, table_, result);
  const std::size_t before = runtime::operations_done();
  const double value = runtime::call_routine(graph_.entries(table_), constants_, result);
  builder_.report.spend((runtime::operations_done() - before) / limits::operations_in_a_step,
                        builder_.report.place.call);
  return graph_.signed_constant(value);
}

/// The same whole number, as a zero crossing whose input rests midway between its thresholds.
ExprId RoutineCall::rounded(ExprId result) {
  if (graph_[result].is_parameter_expression()) return result;
  return graph_.apply(Op::floor, graph_.add(result, graph_.constant(0.5)));
}

/// Each result of a loop that may converge has a path of its own, since some may have converged and others not.
ExprId RoutineCall::anchored_list(std::size_t result) {
  const std::size_t path = Routine::path + (runtime::routine_of(graph_.entries(table_)).converges ? result : 0);
  heading_[Routine::anchor] = rounded(call_result(graph_, list_, table_, path));
  ExprId& list = anchored_lists_[path];
  if (list == ExprGraph::zero) list = argument_list(graph_, arguments_, argument_list(graph_, heading_));
  return list;
}

Value RoutineCall::result(std::size_t place, const Value& number, Result how) {
  // A whole result may change and change back within a step, which only the path shows. That of C is not known.
  const bool follows_path =
      !arguments_.empty() &&
      (how == Result::piecewise || (how == Result::whole && !calls_c(runtime::routine_of(graph_.entries(table_)))));
  if (number.kind != Kind::number) how = Result::whole;
  ExprId value = raw_result(follows_path ? anchored_list(1 + place) : list_, 1 + place);
  if (how == Result::whole) value = rounded(value);
  if (how == Result::count) value = graph_.apply(Op::floor, graph_.apply(Op::no_event, value));
  if (number.kind == Kind::boolean) value = graph_.apply(Op::less, ExprGraph::zero, graph_.apply(Op::no_event, value));
  return builder_.algebra.like(number, value);
}

}  // namespace couplet::build
