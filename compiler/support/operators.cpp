#include "compiler/support/operators.h"

namespace couplet {

std::string_view spelling(Operator op) {
  switch (op) {
    case Operator::logical_or: return "or";
    case Operator::logical_and: return "and";
    case Operator::less: return "<";
    case Operator::less_equal: return "<=";
    case Operator::greater: return ">";
    case Operator::greater_equal: return ">=";
    case Operator::equal: return "==";
    case Operator::not_equal: return "!=";
    case Operator::add:
    case Operator::plus: return "+";
    case Operator::subtract:
    case Operator::negate: return "-";
    case Operator::elementwise_add: return ".+";
    case Operator::elementwise_subtract: return ".-";
    case Operator::multiply: return "*";
    case Operator::divide: return "/";
    case Operator::remainder: return "%";
    case Operator::elementwise_multiply: return ".*";
    case Operator::elementwise_divide: return "./";
    case Operator::power: return "^";
    case Operator::elementwise_power: return ".^";
    case Operator::logical_not: return "!";
  }
  return {};
}

}  // namespace couplet
