#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "compiler/dyad/julia/interpreter.h"

namespace couplet::julia {

/// One call of a function of Julia's `Base` or of a standard library, with what such functions share.
struct BaseCall {
  Interpreter& julia;
  std::string_view name;
  const Arguments& arguments;

  const Value& operator[](std::size_t at) const { return arguments.positional[at]; }
  [[nodiscard]] std::size_t size() const { return arguments.positional.size(); }
  [[nodiscard]] std::span<const Value> from(std::size_t first) const {
    return std::span(arguments.positional).subspan(first);
  }
  [[nodiscard]] SourceSpan span() const { return arguments.span; }
  [[nodiscard]] build::Algebra& algebra() const { return julia.builder.algebra; }
  /// Absent if it is not given.
  [[nodiscard]] Value keyword(std::string_view wanted) const;
  [[noreturn]] void refuse(const Value& argument) const;

  /// Dyad's built-in of that name.
  [[nodiscard]] Value builtin(std::string_view builtin_name, std::span<const Value> operands) const;
  [[nodiscard]] Value builtin(std::string_view builtin_name, const Value& operand) const {
    return builtin(builtin_name, {&operand, 1});
  }
  /// Refuses a struct, for which Julia would look for a method.
  [[nodiscard]] Value operate(Operator op, const Value& left, const Value& right) const;
  [[nodiscard]] Value apply(const Value& function, Values operands) const {
    return julia.apply(function, {span(), std::move(operands)});
  }

  // These refuse a value of another kind.
  [[nodiscard]] const Value& number(const Value& value) const;
  /// A number, or an array of them.
  [[nodiscard]] const Value& numbers(const Value& value) const;
  [[nodiscard]] std::string_view text(const Value& value) const;
  /// What a loop over it would give: the elements of a matrix go column by column.
  [[nodiscard]] Values items(const Value& value) const;

  [[nodiscard]] Value vector(std::span<const Value> elements) const;
  [[nodiscard]] Value tuple(std::span<const Value> elements) const;
  /// The name of the standard function or type that a value is, or nothing.
  [[nodiscard]] std::string_view base_name(const Value& value) const;
};

/// As a number of arguments.
inline constexpr std::size_t many = SIZE_MAX;

struct BaseFunction {
  std::string_view name;  ///< In braces if only the translator uses it.
  std::size_t least_arguments = 1;
  std::size_t most_arguments = 1;
  Value (*run)(const BaseCall& call) = nullptr;
  std::string_view keywords;       ///< Those that it takes, each between spaces.
  bool takes_number_type = false;  ///< As the first argument, which is then dropped: `zeros(Int, 3)`.

  [[nodiscard]] bool calls_its_first_argument() const;
};

/// The families, each a table in a file of its own.
std::span<const BaseFunction> number_functions();
std::span<const BaseFunction> array_functions();
std::span<const BaseFunction> iteration_functions();
std::span<const BaseFunction> text_functions();

/// Null if Couplet does not have it.
const BaseFunction* find_base(std::string_view name);
/// Checks the arguments, and calls.
Value call_base(const BaseFunction& function, const BaseCall& call);
/// `function.(arguments)`
Value broadcast(const BaseCall& call, const Value& function);
/// What the elements of `Float64[...]`, `Vector{Int}` and the like are, given the type or its name.
[[nodiscard]] build::Array::Numbers numbers_of(const Form& type);
[[nodiscard]] build::Array::Numbers numbers_of(std::string_view type);
/// Notes that on a new array, and returns it. Any other value stays as it is.
Value with_numbers(const Value& value, build::Array::Numbers numbers);
/// The operator of that spelling, if Dyad gives it Julia's meaning or an error for all values.
std::optional<Operator> shared_operator(std::string_view spelling);

}  // namespace couplet::julia
