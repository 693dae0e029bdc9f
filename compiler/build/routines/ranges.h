#pragma once

#include "compiler/build/model_builder.h"

namespace couplet::build {

/// `first:step:last`, of scalars that need not be constants.
struct Range {
  /// It keeps the end of `0:0.1:0.3`, which rounding puts just out of reach.
  static constexpr double slack = 1e-14;
  /// Whole numbers up to this are exact, and so are their products with a decimal fraction once rounded.
  static constexpr double exact_integers = 1e15;

  Value first, step, last;
};

/// Has the run check that the step is not 0.
void require_step(ModelBuilder& builder, const Range& range, SourceSpan span);
/// That the range has an element so many steps after its first.
[[nodiscard]] ExprId has_element(ModelBuilder& builder, const Range& range, const Value& steps, SourceSpan span);
/// That element. As in Julia, a first element and a step that are decimal fractions give the nearest number: the fourth
/// of `0:0.1:n` is 0.3. That needs both to hold for the whole run.
[[nodiscard]] Value element_of(ModelBuilder& builder, const Range& range, const Value& steps, SourceSpan span);

}  // namespace couplet::build
