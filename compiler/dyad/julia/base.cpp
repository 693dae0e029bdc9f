#include "compiler/dyad/julia/base.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <unordered_map>

#include "compiler/build/builtins/builtin.h"

namespace couplet::julia {

Value BaseCall::keyword(std::string_view wanted) const {
  const auto found = std::ranges::find(arguments.keywords, wanted, &std::pair<std::string_view, Value>::first);
  return found != arguments.keywords.end() ? found->second : Value{};
}

void BaseCall::refuse(const Value& argument) const {
  const std::string subject = name.starts_with('{') ? julia.builder.report.quote(span()) : fmt::format("`{}`", name);
  julia.refuse({span(), fmt::format("{} with {}", subject, describe(argument))});
}

Value BaseCall::builtin(std::string_view builtin_name, std::span<const Value> operands) const {
  return build::apply_builtin(julia.builder, *build::find_builtin(builtin_name), operands, span());
}

Value BaseCall::operate(Operator op, const Value& left, const Value& right) const {
  for (const Value& operand : {left, right}) {
    if (julia.type_of(operand) != nullptr) refuse(operand);
  }
  return algebra().binary(op, left, right, span());
}

const Value& BaseCall::number(const Value& value) const {
  if (!value.is_scalar()) refuse(value);
  return value;  // NOLINT(bugprone-return-const-ref-from-parameter): callers pass their arguments
}

const Value& BaseCall::numbers(const Value& value) const {
  julia.builder.report.spend(value.elements().size(), span());
  if (!std::ranges::all_of(value.elements(), &Value::is_scalar)) refuse(value);
  return value;  // NOLINT(bugprone-return-const-ref-from-parameter): likewise
}

std::string_view BaseCall::text(const Value& value) const {
  if (value.kind != Kind::string) refuse(value);
  julia.builder.report.spend(value.string->value.size(), span());
  return value.string->value;
}

Values BaseCall::items(const Value& value) const {
  if (value.kind != Kind::array && value.kind != Kind::tuple) return {number(value)};
  const std::span<const Value> elements = (value.shape().rank > 1 ? builtin("vec", value) : value).array->elements;
  julia.builder.report.spend(elements.size(), span());
  return {elements.begin(), elements.end()};
}

Value BaseCall::vector(std::span<const Value> elements) const {
  return julia.container(Kind::array, build::Shape::vector(elements.size()), elements, span());
}

Value BaseCall::tuple(std::span<const Value> elements) const {
  return julia.container(Kind::tuple, build::Shape::vector(elements.size()), elements, span());
}

std::string_view BaseCall::base_name(const Value& value) const {
  const RecordType* type = julia.type_of(value);
  return type != nullptr && type->function.base != nullptr ? type->function.base->name : "";
}

bool BaseFunction::calls_its_first_argument() const {
  return is_among(name, {"map", "foreach", "filter", "ntuple", "sum", "prod", "maximum", "minimum", "any", "all",
                         "count", "reduce", "foldl", "mapreduce", "findfirst", "findlast"});
}

const BaseFunction* find_base(std::string_view name) {
  static const auto index = [] {
    std::unordered_map<std::string_view, const BaseFunction*> all;
    for (const auto family : {number_functions(), array_functions(), iteration_functions(), text_functions()}) {
      for (const BaseFunction& function : family) all.emplace(function.name, &function);
    }
    return all;
  }();
  const auto found = index.find(name);
  return found != index.end() ? found->second : nullptr;
}

Value call_base(const BaseFunction& function, const BaseCall& call) {
  if (function.takes_number_type && call.size() > 0 &&
      is_among(call.base_name(call[0]), {"Float64", "Int", "Int64", "Real", "Num"})) {
    Arguments rest = call.arguments;
    rest.positional.erase(rest.positional.begin());
    BaseFunction plain = function;
    plain.takes_number_type = false;
    return with_numbers(call_base(plain, {call.julia, call.name, rest}), numbers_of(call.base_name(call[0])));
  }
  if (call.size() < function.least_arguments || call.size() > function.most_arguments) {
    call.julia.refuse({call.span(), fmt::format("`{}` with {}", function.name, counted(call.size(), "argument"))});
  }
  for (const auto& [keyword, value] : call.arguments.keywords) {
    if (function.keywords.find(fmt::format(" {} ", keyword)) != std::string_view::npos) continue;
    call.julia.refuse({call.span(), fmt::format("`{}` with the keyword `{}`", function.name, keyword)});
  }
  return function.run(call);
}

// The first dimensions of all arrays go together, and one of size 1 stretches. A tuple counts as a vector.
Value broadcast(const BaseCall& call, const Value& function) {
  const auto shape_of = [](const Value& value) {
    return value.kind == Kind::tuple ? value.array->shape : value.shape();
  };
  build::Shape whole;
  Kind kind = Kind::tuple;
  bool is_row = true;
  for (const Value& operand : call.from(0)) {
    const build::Shape own = shape_of(operand);
    for (std::uint32_t axis = 0; axis < own.rank; ++axis) {
      if (axis == whole.rank) whole.extents[whole.rank++] = 1;
      if (whole.extents[axis] == 1) whole.extents[axis] = own.extents[axis];
      if (own.extents[axis] == 1 || own.extents[axis] == whole.extents[axis]) continue;
      call.julia.builder.report.fail("shape-mismatch", call.span(),
                                     fmt::format("the operands differ in shape: {} and {}", whole.text(), own.text()));
    }
    if (operand.kind == Kind::array) kind = Kind::array;
    is_row = is_row && (own.rank == 0 || operand.array->is_row);
  }
  Arguments each = call.arguments;
  each.integers = 0;
  if (whole.rank == 0) return call.julia.apply(function, each);
  const build::Array& results = call.algebra().new_array(whole, call.span());
  for (std::size_t at = 0; at < results.elements.size(); ++at) {
    for (std::size_t k = 0; k < call.size(); ++k) {
      const build::Shape own = shape_of(call[k]);
      std::size_t place = 0;
      std::size_t stride = results.elements.size();
      for (std::uint32_t axis = 0; axis < own.rank; ++axis) {
        stride /= whole.extents[axis];
        place = (place * own.extents[axis]) + (at / stride % own.extents[axis]);
      }
      if (own.rank > 0) each.positional[k] = call[k].array->elements[place];
    }
    results.elements[at] = call.julia.apply(function, each);
    call.algebra().check_graph(call.span());
  }
  const Value result = call.julia.container(kind, whole, results.elements, call.span());
  const_cast<build::Array*>(result.array)->is_row = is_row;
  return result;
}

std::optional<Operator> shared_operator(std::string_view spelling) {
  constexpr auto shared = std::to_array<std::pair<std::string_view, Operator>>({{"+", Operator::add},
                                                                                {"-", Operator::subtract},
                                                                                {"*", Operator::multiply},
                                                                                {"/", Operator::divide},
                                                                                {"^", Operator::power},
                                                                                {"&&", Operator::logical_and},
                                                                                {"||", Operator::logical_or}});
  const auto* found = std::ranges::find(shared, spelling, &std::pair<std::string_view, Operator>::first);
  return found != shared.end() ? std::optional(found->second) : std::nullopt;
}

}  // namespace couplet::julia
