#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "compiler/dyad/julia/reader/package.h"

namespace couplet::julia {

struct Parameter {
  std::string name;  ///< May be empty.
  SourceSpan span;
  const Form* type = nullptr;      ///< If given; likewise the next.
  const Form* fallback = nullptr;  ///< The default value.
  const Form* pattern = nullptr;   ///< If it is a tuple of names.
  bool is_rest = false;            ///< `values...`
};

/// One definition of a function. It points into forms that outlive it.
struct Method {
  const Module* module = nullptr;
  std::string name;
  SourceSpan span;
  std::vector<std::string> captures;  ///< Of a closure: the locals around it that it reads.
  std::vector<Parameter> positional;
  std::vector<Parameter> keywords;
  std::vector<const Form*> type_variables;  ///< Each `T` or `T <: Real`.
  const Form* result_type = nullptr;        ///< If given.
  const Form* body = nullptr;               ///< If it is not the default constructor of a struct.

  [[nodiscard]] bool has_rest() const { return !positional.empty() && positional.back().is_rest; }
  [[nodiscard]] std::size_t least_arguments() const;
  /// The entry of `type_variables` with that name, or null.
  [[nodiscard]] const Form* type_variable(std::string_view wanted) const;
};

// These throw a `Refusal`.

[[nodiscard]] Method method_of(const Form& function, const Module& module);
/// Also reads a field of a struct.
[[nodiscard]] Parameter parameter_of(const Form& written);
/// Refuses a type that would round or wrap a number, as `Float32` and `UInt8` do.
void require_full_precision(const Form& type);

/// Whether Julia may copy an array to give it this type, as for `Vector{Float64}`.
[[nodiscard]] bool converts_arrays(const Form& type);

/// The call or the tuple in the heading of a function.
[[nodiscard]] const Form& heading_of(const Form& function);
/// `Base.Vector{T}` gives `Vector`, and `Pump <: Part` gives `Pump`.
[[nodiscard]] const std::string& type_name(const Form& type);

}  // namespace couplet::julia
