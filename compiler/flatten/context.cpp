#include "compiler/flatten/context.h"

#include <fmt/core.h>

#include <cmath>

namespace couplet::flattening {

Context::Context(Workspace& source, Diagnostics& diags, Purpose goal)
    : workspace(source),
      purpose(goal),
      attribute_symbols{source.symbols().intern("initial"), source.symbols().intern("guess"),
                        source.symbols().intern("nominal"), source.symbols().intern("statePriority"),
                        source.symbols().intern("min"),     source.symbols().intern("max")},
      report(diags, source.files(), model.names),
      classes(source, report),
      algebra(model, report, kept, scratch),
      evaluator(*this),
      instances(*this),
      connections(*this),
      parameters(*this),
      start(*this),
      events(*this),
      clocks(*this) {
  report.is_bundled = [&source](SourceSpan span) { return source.is_bundled(span); };
}

void Context::add_equation(const Equation& equation) {
  if (model.equations.size() == limits::equations) {
    report.exceed(equation.origin.span, "the model has", limits::equations, "equations");
  }
  require_finite(equation);
  model.equations.add(equation);
}

void Context::require_finite(const Equation& equation) {
  for (const ExprId side : {equation.lhs, equation.rhs}) {
    const Node node = model.graph[side];
    if (node.op != Op::constant || std::isfinite(node.number())) continue;
    report.fail(
        "not-finite", equation.origin.span,
        fmt::format("one side of this equation is {}", std::isnan(node.number()) ? "not a number (NaN)" : "infinite"));
  }
}

}  // namespace couplet::flattening
