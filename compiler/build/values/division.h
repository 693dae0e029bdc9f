#pragma once

#include "compiler/symbolic/expr_graph.h"

namespace couplet::build {

// Division with a whole quotient. The results are Julia's: those of exact arithmetic on the two doubles, so 1.7 holds
// 0.1 only 16 times. Each is written with `floor`, so that its steps are events and it is smooth between them.

/// `fld`
ExprId floored_quotient(ExprGraph& graph, ExprId dividend, ExprId divisor);
/// `cld`
ExprId ceiled_quotient(ExprGraph& graph, ExprId dividend, ExprId divisor);
/// `div`: rounded towards zero.
ExprId truncated_quotient(ExprGraph& graph, ExprId dividend, ExprId divisor);
/// `mod`: what `fld` leaves. It has the sign of the divisor.
ExprId modulo(ExprGraph& graph, ExprId dividend, ExprId divisor);
/// `rem` and `%`: what `div` leaves. It has the sign of the dividend.
ExprId remainder(ExprGraph& graph, ExprId dividend, ExprId divisor);

/// `value`, but where that is 0, with the sign of `signed_value`.
ExprId with_sign_of_zero(ExprGraph& graph, ExprId value, ExprId signed_value);

}  // namespace couplet::build
