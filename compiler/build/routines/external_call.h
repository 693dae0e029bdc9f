#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "compiler/build/routines/open_routine.h"

namespace couplet::build {

/// A function in C, as a front end has read its declaration.
struct ExternalFunction {
  std::string name;
  runtime::ExternalCode code;  ///< Its arguments have only their types, and it has no texts.
  bool is_impure = false;
};

/// A call of such a function. An object is a record: first a number that tells it from all others, and then the
/// arguments of its constructor. So it is made anew by each run, with that run's parameters. A text that the run
/// puts together is a tuple of its `runtime::TextPiece`s and their numbers.
struct ExternalCall {
  const ExternalFunction& function;
  std::span<const Value> arguments;
  Value result;  ///< Only its form counts.
  Origin origin;
  std::function<const ExternalFunction&(const Record&)> constructor_of;
  /// If given: the rate of the result, for the arguments and then the rate of each that is Real.
  std::function<Value(std::span<const Value>)> derivative;
  ExprId after = ExprGraph::zero;  ///< In a `when`, an impure call waits for this result of another.
};

/// A number for an object or for the place of an impure call, which no other in the process has.
[[nodiscard]] Value new_identity();

/// Makes the call under the present guards.
Value call_external(ModelBuilder& builder, const ExternalCall& call);

}  // namespace couplet::build
