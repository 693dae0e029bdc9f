#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "compiler/build/model_builder.h"

namespace couplet::build {

struct Builtin;

/// One call of a built-in function, with its arguments evaluated.
struct Invocation {
  ModelBuilder& builder;
  const Builtin& builtin;
  std::span<const Value> arguments;
  SourceSpan span;

  [[nodiscard]] Algebra& algebra() const { return builder.algebra; }
  [[nodiscard]] Reporter& report() const { return builder.report; }
};

struct Builtin {
  static constexpr std::uint32_t any_number = UINT32_MAX;

  std::string_view name;
  std::uint32_t least_arguments = 1;
  std::uint32_t most_arguments = 1;
  /// A function of scalars, which is applied to arrays element by element. It builds its result from the graph's
  /// operations, which gives it derivatives and events.
  ExprId (*on_scalars)(ExprGraph& graph, std::span<const ExprId> arguments) = nullptr;
  /// Any other function.
  Value (*on_values)(const Invocation& call) = nullptr;
  bool reads_sign_of_zero = false;  ///< So a constant -0 must not be taken for 0.
};

/// The families of built-ins, each a table in a file of its own.
std::span<const Builtin> scalar_builtins();
std::span<const Builtin> array_builtins();
std::span<const Builtin> event_builtins();
std::span<const Builtin> connection_builtins();
std::span<const Builtin> table_builtins();

/// Whether it is a scalar or an array built-in. Their results follow from their arguments alone, and they add nothing
/// but expressions to the model, so a front end may reuse a result.
bool is_pure(const Builtin& builtin);

/// Null if there is none of that name.
const Builtin* find_builtin(std::string_view name);
std::vector<std::string_view> builtin_names();

/// Checks the number of arguments, and calls.
Value apply_builtin(ModelBuilder& builder, const Builtin& builtin, std::span<const Value> arguments, SourceSpan span);

}  // namespace couplet::build
