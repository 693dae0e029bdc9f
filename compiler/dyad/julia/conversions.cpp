// The part of `Interpreter` that gives an array the declared type of a local, a field or a result.
//
// Julia keeps the same array if it has that type already, and otherwise makes a copy. Where the type of the elements is
// not known, neither array may change from then on.

#include <algorithm>

#include "compiler/dyad/julia/base.h"

namespace couplet::julia {
namespace {

bool holds_array(const Value& value, const build::Array* array) {
  if (value.kind == Kind::record) {
    return std::ranges::any_of(value.record->fields,
                               [&](const build::Record::Field& field) { return holds_array(field.value, array); });
  }
  if (value.kind != Kind::array && value.kind != Kind::tuple) return false;
  return value.array == array ||
         std::ranges::any_of(value.array->elements, [&](const Value& element) { return holds_array(element, array); });
}

}  // namespace

build::Array::Numbers numbers_of(std::string_view type) {
  using enum build::Array::Numbers;
  return type == "Float64" ? floats : is_among(type, {"Int", "Int64"}) ? integers : unknown;
}

build::Array::Numbers numbers_of(const Form& type) {
  if (type.head != Head::curly) return numbers_of(type.text);
  // The sizes of a static array come first, and the rank of an `Array` last.
  const auto found = std::ranges::find_if(type.parts, [](const Form& part) {
    return part.head == Head::name && numbers_of(part.text) != build::Array::Numbers::unknown;
  });
  return found != type.parts.end() ? numbers_of(found->text) : build::Array::Numbers::unknown;
}

Value with_numbers(const Value& value, build::Array::Numbers numbers) {
  if (value.kind == Kind::array && !value.array->is_kept) value.array->numbers = numbers;
  return value;
}

Value Interpreter::converted(const Value& value, const Form* type, SourceSpan span) {
  if (type == nullptr || value.kind != Kind::array || !converts_arrays(*type)) return value;
  using enum build::Array::Numbers;
  const build::Array::Numbers wanted = numbers_of(*type);
  const build::Array::Numbers own = value.array->numbers;
  const bool is_static = is_among(type_name(*type), {"SVector", "SMatrix"});
  if (is_static || (wanted != unknown && own != unknown && wanted != own))
    return with_numbers(container(Kind::array, value.shape(), value.elements(), span), wanted);
  // A type variable or a bound, as in `Vector{T}` or `Vector{<:Real}`, takes the array as it is.
  const Form& element = type->parts[1];
  const bool is_fixed = wanted != unknown || is_among(element.text, {"Real", "Number", "Any", "Num", "Bool"});
  if ((is_fixed && (own == unknown || own != wanted)) || is_among(type_name(*type), {"MVector", "MMatrix"}))
    value.array->is_frozen = true;
  return value;
}

Value Interpreter::converted_result(const Value& result, const Form* type, std::span<const Value> given,
                                    SourceSpan span) {
  if (type == nullptr || result.kind != Kind::array || !converts_arrays(*type)) return result;
  const bool is_shared = result.array->is_kept || std::ranges::any_of(given, [&](const Value& value) {
                           return holds_array(value, result.array);
                         });
  return is_shared ? converted(result, type, span) : with_numbers(result, numbers_of(*type));
}

}  // namespace couplet::julia
