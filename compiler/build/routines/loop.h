#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "compiler/build/model_builder.h"

namespace couplet::build {

/// A shorter search without a tolerance leaves steps that a model may be about, as those of a converter with 16 bits.
inline constexpr std::size_t fewest_converging_passes = 17;

/// A loop whose number of passes is known only during the run.
struct Loop {
  struct Pass {
    ExprId head;   ///< The loop's own condition.
    ExprId go_on;  ///< That holds, and the body has not left the loop.
  };

  std::string_view function;
  Origin origin;
  /// All that the body can reach. A pass reads them, and leaves their next values there. It may also assign the
  /// elements of their arrays. One that is absent may get a value in the loop.
  std::span<Value> variables;
  /// Evaluates the loop's condition and its body once.
  std::function<Pass()> pass;
  /// How a message names a variable.
  std::function<std::string(std::size_t)> name_of;
  bool only_if_it_converges = false;
  bool needs_tolerance = false;  ///< With the above: it is not enough that it narrows a bracket.
};

/// Makes a routine of the loop and calls it under the present guards: the variables and their arrays become its
/// results. Returns false if the loop is wanted `only_if_it_converges` and its text does not show that; the variables
/// are then undefined.
///
/// The body is evaluated a few times, until all that it changes has been found. The rest stays as it is, so a constant
/// can still decide a size.
bool call_loop(ModelBuilder& builder, const Loop& loop);

}  // namespace couplet::build
