#include "compiler/build/equations.h"

#include <fmt/core.h>

#include <cmath>

namespace couplet::build {

void require_finite(const FlatModel& model, Reporter& report, const Equation& equation) {
  for (const ExprId side : {equation.lhs, equation.rhs}) {
    const Node node = model.graph[side];
    if (node.op != Op::constant || std::isfinite(node.number())) continue;
    report.fail(
        "not-finite", equation.origin.span,
        fmt::format("one side of this equation is {}", std::isnan(node.number()) ? "not a number (NaN)" : "infinite"));
  }
}

void add_equation(FlatModel& model, Reporter& report, const Equation& equation) {
  if (model.equations.size() == limits::equations) {
    report.exceed(equation.origin.span, "the model has", limits::equations, "equations");
  }
  require_finite(model, report, equation);
  model.equations.add(equation);
}

}  // namespace couplet::build
