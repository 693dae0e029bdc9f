#include "compiler/modelica/instantiate/builtins.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/build/routines/value_parts.h"

namespace couplet::modelica {
namespace {

constexpr auto later_builtins = std::to_array<std::string_view>(
    {"transition", "initialState", "activeState", "ticksInState", "timeInState", "spatialDistribution"});

}  // namespace

BuiltinCall::BuiltinCall(Evaluator& owner, const syntax::Expr& written, const Scope& where, std::string_view inputs,
                         std::size_t required)
    : evaluator(owner),
      expr(written),
      scope(where),
      span(written.span),
      arguments_(written.operands.begin(), written.operands.end()) {
  Reporter& report = owner.report;
  const std::size_t most = inputs.ends_with("...") ? SIZE_MAX
                           : inputs.empty()        ? 0
                                                   : 1 + std::ranges::count(inputs, ' ');
  if (arguments_.size() > most)
    report.fail(
        "wrong-arguments", span,
        fmt::format("`{}` takes at most {}, but is given {}", name(), counted(most, "argument"), arguments_.size()));
  for (const auto& [given, value] : written.named) {
    std::string names = fmt::format(" {} ", inputs);
    std::ranges::replace(names, '|', ' ');
    const std::size_t found = names.find(fmt::format(" {} ", given.text));
    if (found == std::string::npos)
      report.fail("wrong-arguments", given.span, fmt::format("`{}` has no input `{}`", name(), given.text));
    const auto at = static_cast<std::size_t>(std::ranges::count(inputs.substr(0, found), ' '));
    if (has(at)) report.fail("wrong-arguments", given.span, fmt::format("`{}` is given twice", given.text));
    arguments_.resize(std::max(arguments_.size(), at + 1));
    arguments_[at] = value;
  }
  for (std::size_t at = 0; at < required; ++at) {
    if (!has(at))
      report.fail("wrong-arguments", span, fmt::format("`{}` needs {}", name(), counted(required, "argument")));
  }
}

Typed BuiltinCall::number(std::size_t at) const {
  Typed value = (*this)[at];
  if (!value.type.is_number())
    evaluator.report.fail("type-mismatch", span_of(at),
                          fmt::format("`{}` takes numbers, but is given {}", name(), value.type.text()));
  return value;
}

Typed BuiltinCall::leaves(std::size_t at) const {
  require_model();
  const Temporarily outside(evaluator.context.activation, static_cast<Activation*>(nullptr));
  return (*this)[at];
}

Typed BuiltinCall::each_number(const Typed& value, const std::function<ExprId(ExprId)>& replace) const {
  return value.with(build::map_numbers(evaluator.build, value.value, span, [&](const Value& number) {
    return evaluator.algebra.like(number, replace(evaluator.algebra.expr(number)));
  }));
}

void BuiltinCall::require_model() const {
  if (scope.frame != nullptr && scope.frame->definition->restriction == Restriction::function)
    evaluator.report.fail("misplaced-relation", span, fmt::format("a function cannot use `{}`", name()));
}

const Builtin* find_builtin(std::string_view name) {
  for (const std::span<const Builtin> family :
       {event_builtins(), scalar_builtins(), array_builtins(), string_builtins(), clock_builtins()}) {
    const auto found = std::ranges::find(family, name, &Builtin::name);
    if (found != family.end()) return &*found;
  }
  return nullptr;
}

Typed call_builtin(Evaluator& evaluator, const syntax::Expr& expr, const Scope& scope) {
  const syntax::Reference& name = *expr.reference;
  if (name.parts.size() == 2 && name.parts[0].name.text == "Connections" && evaluator.ask_connection_graph)
    return evaluator.ask_connection_graph(expr, scope);
  const Builtin* builtin = find_builtin(name.plain_name());
  if (builtin == nullptr) {
    if (std::ranges::count(later_builtins, name.plain_name()) > 0)
      evaluator.report.unsupported(name.span, fmt::format("`{}`", name.plain_name()));
    evaluator.classes.fail_at_unknown(name.parts[0].name, scope.frame);
  }
  if (!expr.iterators.empty() && !builtin->inputs.starts_with("terms"))
    evaluator.report.fail("syntax", expr.span, "only `sum`, `product`, `min` and `max` take iterators",
                          "put the argument in braces");
  return builtin->call({evaluator, expr, scope, builtin->inputs, builtin->required});
}

}  // namespace couplet::modelica
