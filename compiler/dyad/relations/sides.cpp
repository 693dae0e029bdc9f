#include "compiler/dyad/relations/sides.h"

#include <fmt/core.h>

namespace couplet::dyad {

void require_one_shape(Reporter& report, const Value& left, const Value& right, SourceSpan span) {
  if (left.shape() == right.shape() || (left.elements().empty() && right.elements().empty())) return;
  report.fail(
      "shape-mismatch", span,
      fmt::format("the left side is {}, but the right side is {}", describe(left), describe(right)),
      left.is_scalar() || right.is_scalar() ? "pick one element, or make an array with `fill(value, size)`" : "");
}

ExprId scalar_side(ModelBuilder& builder, const Value& value, const Value& other, SourceSpan span) {
  if (value.is_scalar()) return builder.algebra.signed_expr(value);
  if (enum_of(value) != nullptr) {
    if (enum_of(value) == enum_of(other)) return builder.algebra.expr(builder.algebra.as_number(value));
    builder.report.fail("type-mismatch", span,
                        fmt::format("{} is {}, but the other side is {}", builder.report.quote(span), describe(value),
                                    describe(other)));
  }
  const bool is_connector = value.kind == Kind::instance && instance_of(value).type->is_connector();
  builder.report.fail(
      "type-mismatch", span,
      fmt::format("an equation relates numbers, but {} is {}", builder.report.quote(span), describe(value)),
      is_connector ? "name one of its variables, or use `connect`" : "");
}

}  // namespace couplet::dyad
