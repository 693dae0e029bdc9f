#include "compiler/dyad/julia/method.h"

#include <fmt/core.h>

#include <algorithm>

namespace couplet::julia {

std::size_t Method::least_arguments() const {
  return std::ranges::count_if(positional,
                               [](const Parameter& each) { return each.fallback == nullptr && !each.is_rest; });
}

const Form* Method::type_variable(std::string_view wanted) const {
  const auto found = std::ranges::find_if(type_variables, [&](const Form* each) { return type_name(*each) == wanted; });
  return found != type_variables.end() ? *found : nullptr;
}

const Form& heading_of(const Form& function) {
  const Form* heading = function.parts.data();
  while (heading->head == Head::where || heading->head == Head::typed) heading = heading->parts.data();
  return *heading;
}

const std::string& type_name(const Form& type) {
  return type.head == Head::curly || type.head == Head::comparison ? type_name(type[0]) : type.text;
}

Parameter parameter_of(const Form& written) {
  Parameter parameter{.span = written.span};
  const Form* form = &written;
  if (form->is(Head::assignment, "=")) {
    parameter.fallback = &form->parts[1];
    form = form->parts.data();
  }
  if (form->is(Head::unary, "...")) {
    parameter.is_rest = true;
    form = form->parts.data();
  }
  if (form->head == Head::where) form = form->parts.data();
  if (form->head == Head::typed) {
    parameter.type = &form->parts[1];
    form = form->parts.data();
    if (type_name(*parameter.type) == "Vararg") throw Refusal{written.span, "`Vararg`"};
  }
  if (form->head == Head::tuple) {
    parameter.pattern = form;
  } else if (form->head == Head::name) {
    parameter.name = form->text;
  } else {
    throw Refusal{written.span, "this kind of argument or field"};
  }
  return parameter;
}

Method method_of(const Form& function, const Module& module) {
  if (function.head != Head::function) throw Refusal{function.span, "this kind of definition"};
  Method method{.module = &module, .name = "function", .span = function[0].span, .body = &function[1]};
  const Form& heading = heading_of(function);
  for (const Form* around = function.parts.data(); around != &heading; around = around->parts.data()) {
    for (const Form& part : std::span(around->parts).subspan(1)) {
      if (around->head == Head::typed) {
        method.result_type = &part;
      } else {
        method.type_variables.push_back(&part);
      }
    }
  }
  const bool is_named = heading.head == Head::call;
  if (is_named ? heading[0].head != Head::name && heading[0].head != Head::field : heading.head != Head::tuple) {
    throw Refusal{heading.span, "this kind of definition"};
  }
  if (is_named) method.name = heading[0].text;
  for (const Form& part : std::span(heading.parts).subspan(is_named ? 1 : 0)) {
    if (method.has_rest() && part.head != Head::keywords) throw Refusal{part.span, "an argument after `...`"};
    if (part.head != Head::keywords) {
      method.positional.push_back(parameter_of(part));
      continue;
    }
    for (const Form& keyword : part.parts) {
      if (method.keywords.emplace_back(parameter_of(keyword)).is_rest)
        throw Refusal{keyword.span, "`...` among keywords"};
    }
  }
  return method;
}

bool converts_arrays(const Form& type) {
  return type.head == Head::curly && type.parts.size() > 1 &&
         is_among(type_name(type), {"Vector", "Matrix", "Array", "AbstractVector", "AbstractMatrix", "AbstractArray",
                                    "SVector", "SMatrix", "MVector", "MMatrix"});
}

void require_full_precision(const Form& type) {
  const std::string& name = type.text;
  if (name.starts_with("UInt") || name.starts_with("Complex") ||
      is_among(name, {"Float16", "Float32", "BigFloat", "Int8", "Int16", "Int32", "Int128", "BigInt", "Rational",
                      "SA_F32"})) {
    throw Refusal{type.span, fmt::format("the type `{}`", name)};
  }
  for (const Form& part : type.parts) require_full_precision(part);
}

}  // namespace couplet::julia
