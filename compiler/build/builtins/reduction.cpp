#include "compiler/build/builtins/reduction.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "compiler/build/builtins/builtin.h"

namespace couplet::build {
namespace {

template <Operator op>
Value by_operator(ModelBuilder& builder, const Value& left, const Value& right, SourceSpan span) {
  return builder.algebra.binary(op, left, right, span);
}

template <bool is_largest>
Value by_size(ModelBuilder& builder, const Value& left, const Value& right, SourceSpan span) {
  return apply_builtin(builder, *find_builtin(is_largest ? "max" : "min"), std::array{left, right}, span);
}

}  // namespace

const Reduction* find_reduction(std::string_view name) {
  static const auto reductions = std::to_array<Reduction>({
      {"sum", Value::of(0.0), by_operator<Operator::add>},
      {"count", Value::of(0.0), by_operator<Operator::add>},
      {"prod", Value::of(1.0), by_operator<Operator::multiply>},
      {"all", Value::truth(true), by_operator<Operator::logical_and>},
      {"any", Value::truth(false), by_operator<Operator::logical_or>},
      {"maximum", Value::of(-HUGE_VAL), by_size<true>},
      {"minimum", Value::of(HUGE_VAL), by_size<false>},
  });
  const auto* found = std::ranges::find(reductions, name, &Reduction::name);
  return found != reductions.end() ? found : nullptr;
}

}  // namespace couplet::build
