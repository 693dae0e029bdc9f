#include "compiler/modelica/instantiate/declared_rates.h"

#include <algorithm>

#include "compiler/build/given_rates.h"
#include "compiler/build/routines/open_routine.h"

namespace couplet::modelica {
namespace {

/// It ends a circle of annotations.
constexpr std::size_t most_declared_rates = 4;

const syntax::Modification* derivative_rule(const Class& function) {
  const syntax::Modification* rule = find_argument(function.body->definition->annotation, "derivative");
  return rule != nullptr && rule->value != nullptr && rule->value->kind == syntax::Expr::Kind::reference ? rule
                                                                                                         : nullptr;
}

bool leaves_out(const syntax::Modification& rule, const Element& input) {
  return std::ranges::any_of(rule.arguments, [&](const syntax::Argument& option) {
    const syntax::Expr* named = option.modification != nullptr ? option.modification->value : nullptr;
    return option.name.text == "noDerivative" && named != nullptr && named->kind == syntax::Expr::Kind::reference &&
           named->reference->plain_name() == input.name().text;
  });
}

}  // namespace

Value with_declared_rates(Evaluator& evaluator, Class& function, std::span<Element* const> inputs,
                          std::span<const Typed* const> given, const Value& result, SourceSpan span) {
  const syntax::Modification* rule = derivative_rule(function);
  if (rule == nullptr || result.kind != Kind::number || inputs.size() < 2 || evaluator.context.calls > 1 ||
      evaluator.context.is_initial || evaluator.algebra.guard != nullptr || build::is_in_routine(evaluator.build))
    return result;
  Arguments arguments;
  std::size_t kept = 0;
  for (std::size_t at = 0; at < inputs.size(); ++at) {
    if (given[at] == nullptr) return result;
    arguments.positional.push_back(*given[at]);
    if (!leaves_out(*rule, *inputs[at]) &&
        (++kept > 1 || given[at]->value.kind != Kind::number || given[at]->value.expr != ExprGraph::time))
      return result;
  }
  if (kept == 0) return result;
  std::vector<ExprId> rates{evaluator.algebra.expr(result)};
  for (Class* last = &function; rule != nullptr && rates.size() <= most_declared_rates; rule = derivative_rule(*last)) {
    Instance& prototype = evaluator.classes.prototype(*last, span);
    last = &evaluator.classes.class_named(*rule->value->reference, &prototype.top());
    arguments.positional.push_back({Value::of(rates.size() == 1 ? 1.0 : 0.0)});
    const std::vector<Typed> results = evaluator.invoke(*last, arguments, span);
    if (results.empty() || last->body == nullptr) return result;
    rates.push_back(evaluator.algebra.numeric(results[0].value, span));
  }
  return evaluator.algebra.value_of(build::with_given_rates(evaluator.build, rates, evaluator.origin(span)));
}

}  // namespace couplet::modelica
