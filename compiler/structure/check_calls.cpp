#include "compiler/structure/check_calls.h"

#include <fmt/core.h>

#include "compiler/structure/explain/model_wording.h"
#include "compiler/symbolic/calls.h"

namespace couplet {
namespace {

using runtime::Routine;

/// Finds a call whose routine passes a test. It looks at each node once, however often it is asked.
class CallFinder {
 public:
  CallFinder(const ExprGraph& graph, bool (*test)(const Routine&)) : graph_(graph), test_(test) {}

  const Routine* find(ExprId root) {
    const Routine* found = nullptr;
    visit_operands_first(
        graph_, root, stack_, [&](ExprId id) { return found != nullptr || is_seen_.contains(id); },
        [&](ExprId id) {
          is_seen_.set(id, 1);
          const Node node = graph_[id];
          if (node.op == Op::call && test_(routine_of(graph_, node))) found = &routine_of(graph_, node);
        });
    return found;
  }

 private:
  const ExprGraph& graph_;
  bool (*test_)(const Routine&);
  NodeMap<char> is_seen_;
  std::vector<ExprId> stack_;
};

void explain_differences(const Routine& routine, SourceSpan place, Diagnostics& diags) {
  const Routine* cause = &routine;
  any_routine(routine, [&](const Routine& part) {
    const bool is_cause = (part.is_search || part.kind == Routine::Kind::external) && part.for_derivatives.empty();
    if (is_cause) cause = &part;
    return is_cause;
  });
  const bool is_external = cause->kind == Routine::Kind::external;
  diags
      .error("no-derivative", place,
             fmt::format("the model needs a derivative of `{}` here, and {}", cause->name,
                         is_external ? "none is declared" : "that of its search cannot be found"))
      .help(is_external ? "add `derivative = ...` to the function, or choose states that need no such derivative"
                        : "write the search as a loop that compares a function of the midpoint, or write its equation");
}

}  // namespace

bool check_calls(const FlatModel& model, ReducedSystem& system, Diagnostics& diags) {
  // Each call has an assertion on its status.
  if (model.assertions.empty() || find_call(model.graph, [](const Routine&) { return true; }) == nullptr) return true;
  CallFinder impure(model.graph, runtime::has_impure_part);
  for (const Equation& equation : model.equations) {
    for (const ExprId side : {equation.lhs, equation.rhs}) {
      const Routine* routine = impure.find(side);
      if (routine == nullptr) continue;
      diags
          .error("impure-call", place_of(model, equation.origin),
                 fmt::format("`{}` is impure, so an equation that holds at all times cannot call it", routine->name))
          .help("call it in a `when`, in an `initial` equation, or for a parameter");
      return false;
    }
  }

  CallFinder inexact(model.graph, [](const Routine& routine) { return routine.kind == Routine::Kind::differences; });
  bool is_exact = true;
  const auto check = [&](ExprId expression, const Origin& origin) {
    const Routine* routine = is_exact ? inexact.find(expression) : nullptr;
    if (routine == nullptr) return;
    explain_differences(*routine, place_of(model, origin), diags);
    is_exact = false;
  };
  for (const Assignment& assignment : system.assignments)
    check(assignment.value, model.equations[assignment.source].origin);
  for (const Residual& constraint : system.constraints)
    check(constraint.expression, model.equations[constraint.source].origin);
  for (const auto& [lhs, rhs, source] : system.initial_conditions) {
    for (const ExprId side : {lhs, rhs}) check(side, model.initial_equations[source].origin);
  }
  system.events.for_each_expression([&](ExprId expression) { check(expression, {model.definition, NameTree::root}); });
  return is_exact;
}

}  // namespace couplet
