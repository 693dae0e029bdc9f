#pragma once

#include <cstdint>
#include <string_view>

namespace couplet {

/// The operators that models are written with, on scalars and on arrays.
enum class Operator : std::uint8_t {
  logical_or,
  logical_and,
  less,
  less_equal,
  greater,
  greater_equal,
  equal,
  not_equal,
  add,
  subtract,
  elementwise_add,
  elementwise_subtract,
  multiply,
  divide,
  remainder,
  elementwise_multiply,
  elementwise_divide,
  power,
  elementwise_power,
  negate,
  plus,
  logical_not,  ///< `!` and `not`
};

[[nodiscard]] std::string_view spelling(Operator op);

}  // namespace couplet
