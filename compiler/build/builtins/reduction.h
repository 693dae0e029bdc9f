#pragma once

#include <string_view>

#include "compiler/build/model_builder.h"

namespace couplet::build {

/// A function such as `sum`, whose result stays the same if some of its terms are first reduced on their own.
struct Reduction {
  std::string_view name;
  Value neutral;  ///< Its result for no terms.
  Value (*combine)(ModelBuilder& builder, const Value& left, const Value& right, SourceSpan span);
};

/// Null for any other function.
[[nodiscard]] const Reduction* find_reduction(std::string_view name);

}  // namespace couplet::build
