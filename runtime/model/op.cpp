#include "runtime/model/op.h"

#include <array>
#include <cmath>

namespace couplet {

std::string_view spelling(Op op) {
  static constexpr std::array<std::string_view, static_cast<std::size_t>(Op::blend) + 1> names{
      "constant", "parameter", "variable", "time",   "held",   "table", "-",     "noevent", "not",   "floor",
      "abs",      "sqrt",      "cbrt",     "exp",    "expm1",  "log",   "log1p", "sin",     "cos",   "tan",
      "asin",     "acos",      "atan",     "sinh",   "cosh",   "tanh",  "asinh", "acosh",   "atanh", "+",
      "-",        "*",         "/",        "^",      "atan2",  "min",   "max",   "<",       "<=",    "==",
      "and",      "or",        "search",   "lookup", "ifelse", "blend"};
  return names[static_cast<std::size_t>(op)];
}

double compute(Op op, double a, double b, double c) {
  const auto number = [](bool truth) { return truth ? 1.0 : 0.0; };
  switch (op) {
    case Op::negate: return -a;
    case Op::no_event: return a;
    case Op::logical_not: return number(a == 0);
    case Op::floor: return std::floor(a);
    case Op::abs: return std::abs(a);
    case Op::sqrt: return std::sqrt(a);
    case Op::cbrt: return std::cbrt(a);
    case Op::exp: return std::exp(a);
    case Op::expm1: return std::expm1(a);
    case Op::log: return std::log(a);
    case Op::log1p: return std::log1p(a);
    case Op::sin: return std::sin(a);
    case Op::cos: return std::cos(a);
    case Op::tan: return std::tan(a);
    case Op::asin: return std::asin(a);
    case Op::acos: return std::acos(a);
    case Op::atan: return std::atan(a);
    case Op::sinh: return std::sinh(a);
    case Op::cosh: return std::cosh(a);
    case Op::tanh: return std::tanh(a);
    case Op::asinh: return std::asinh(a);
    case Op::acosh: return std::acosh(a);
    case Op::atanh: return std::atanh(a);
    case Op::add: return a + b;
    case Op::subtract: return a - b;
    case Op::multiply: return a * b;
    case Op::divide: return a / b;
    case Op::power: return std::pow(a, b);
    case Op::atan2: return std::atan2(a, b);
    // Unlike fmin and fmax, these pass a NaN on.
    case Op::min: return a < b || std::isnan(a) ? a : b;
    case Op::max: return b < a || std::isnan(a) ? a : b;
    case Op::less: return number(a < b);
    case Op::less_equal: return number(a <= b);
    case Op::equal: return number(a == b);
    case Op::logical_and: return number(a != 0 && b != 0);
    case Op::logical_or: return number(a != 0 || b != 0);
    case Op::select: return a != 0 ? b : c;
    case Op::blend: {
      // A branch that has no value on this side of the switch, such as a root, gives way to the other.
      const double mixed = c + a * (b - c);
      return a != 0 && a != 1 && !std::isnan(mixed) ? mixed : a > 0.5 ? b : c;
    }
    case Op::constant:
    case Op::parameter:
    case Op::variable:
    case Op::time:
    case Op::held:
    case Op::table:
    case Op::search:
    case Op::lookup: break;
  }
  return std::nan("");
}

}  // namespace couplet
