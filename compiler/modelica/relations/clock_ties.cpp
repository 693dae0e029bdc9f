// The part of `Relations` that puts all variables of one written equation on one clock. The specification goes by the
// text, so it does not matter that an array has come apart, or that a parameter has made a term vanish.

#include <algorithm>
#include <array>

#include "compiler/build/routines/value_parts.h"
#include "compiler/modelica/relations/relations.h"
#include "compiler/modelica/syntax/walk.h"

namespace couplet::modelica {
namespace {

/// Their arguments are on another clock, or only their structure counts.
constexpr auto clock_boundaries =
    std::to_array<std::string_view>({"Clock", "sample", "hold", "subSample", "superSample", "shiftSample", "backSample",
                                     "noClock", "size", "ndims", "cardinality"});

bool is_clock_boundary(const syntax::Expr& expr) {
  return expr.kind == syntax::Expr::Kind::call &&
         std::ranges::count(clock_boundaries, expr.reference->parts.back().name.text) > 0;
}

}  // namespace

void Relations::as_one(syntax::List<syntax::Clause> text, const syntax::Expr* value, const Scope& scope,
                       const std::function<void()>& step) {
  const std::size_t first = sides_.size();
  step();
  if (sides_.size() > first)
    written_.push_back({first, sides_.size(), scope.indices == nullptr ? text : text.first(0), value, scope.frame});
}

void Relations::tie_clocks() {
  if (!build_.clocks.any()) return;
  for (const Written& written : written_) {
    std::vector<ExprId> parts(sides_.begin() + written.first_side, sides_.begin() + written.end_side);
    bool has_indices = false;
    const auto add_names = [&](const syntax::Expr& expr) {
      if (has_indices || is_clock_boundary(expr) || !expr.iterators.empty()) return false;
      if (expr.kind != syntax::Expr::Kind::reference) return true;
      // An arm that is not taken may name what does not exist.
      std::ignore = report_.try_quietly([&] {
        const build::Pool::Frame memory(build_.scratch);
        for (const Value& number : build::numbers_in(evaluator_.evaluate(expr, {written.frame}).value)) {
          if (!number.is_constant()) parts.push_back(number.expr);
        }
      });
      return false;
    };
    syntax::walk(written.value, add_names);
    syntax::walk(
        written.text, [&](const syntax::Clause& clause) { has_indices |= !clause.iterators.empty(); }, add_names);
    build_.clocks.tie(std::move(parts));
  }
}

}  // namespace couplet::modelica
