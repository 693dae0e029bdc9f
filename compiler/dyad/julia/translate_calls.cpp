// The part of `Translator` for calls, tuples and macros.

#include <fmt/core.h>

#include <limits>

#include "compiler/dyad/julia/base.h"
#include "compiler/dyad/julia/translator.h"
#include "compiler/dyad/library/file_system.h"
#include "compiler/support/temporarily.h"

namespace couplet::julia {

const syntax::Expr* Translator::call(const Form& form) {
  const std::span<const Form> arguments = std::span(form.parts).subspan(1);
  const bool has_parameters = form[0].head == Head::curly;
  const Form& callee = has_parameters ? form[0][0] : form[0];
  Operation step{form.text == "." || adds_dots_ ? Operation::Kind::broadcast : Operation::Kind::call, global(callee)};
  Exprs operands;
  if (has_parameters) {
    require_full_precision(form[0]);
    if (is_among(callee.text, {"SMatrix", "MMatrix"}) && form[0].parts.size() > 2) {
      const Expr* elements = with_arguments({.meaning = {.base = find_base("SVector")}}, {}, arguments, form.span);
      return base("copy", {base("reshape", {elements, expression(form[0][1]), expression(form[0][2])}, form.span)},
                  form.span);
    }
  }
  if (!step.meaning.is_known()) {
    if (callee.is(Head::name, "pkgdir") && !arguments.empty() &&
        (arguments[0].is(Head::macro, "@__MODULE__") ||
         arguments[0].is(Head::name, method_.module->package->library.name))) {
      return with_arguments({.meaning = {.base = find_base("joinpath")}},
                            {text(library::real_path(method_.module->package->library.root), form.span)},
                            arguments.subspan(1), form.span);
    }
    if (callee.is(Head::name, "isa") && arguments.size() == 2) {
      return operation({.kind = Operation::Kind::is_a, .type = &arguments[1], .method = &method_},
                       {expression(arguments[0])}, form.span);
    }
    operands.push_back(expression(callee));
  }
  const bool makes_array = has_parameters && step.meaning.base != nullptr;
  const Expr* result = with_arguments(std::move(step), std::move(operands), arguments, form.span);
  return makes_array ? labelled(result, form[0]) : result;
}

/// Adds the arguments to the operands that the operation has already.
const syntax::Expr* Translator::with_arguments(Operation step, Exprs operands, std::span<const Form> arguments,
                                               SourceSpan span) {
  const Binding* own = step.meaning.binding;
  const BaseFunction* standard = own != nullptr && own->extends_foreign ? find_base(own->name) : step.meaning.base;
  step.operands.resize(operands.size());
  std::size_t position = 0;
  const auto add = [&](const Form& argument, bool is_keyword) {
    const bool is_named = argument.is(Head::assignment, "=") && !argument.is_parenthesized;
    if (is_named || is_keyword) {
      const Form& name = is_named ? argument[0] : argument;
      if (name.head != Head::name && name.head != Head::field) throw Refusal{argument.span, "this kind of keyword"};
      step.operands.push_back({name.text});
      operands.push_back(expression(is_named ? argument[1] : argument));
      return;
    }
    const bool is_splat = argument.is(Head::unary, "...");
    step.operands.push_back({"", is_splat});
    constexpr std::size_t bits = std::numeric_limits<IntegerMask>::digits;
    if (is_splat) position = bits;
    if (position < bits && is_integer(argument)) step.integers |= IntegerMask{1} << position;
    ++position;
    if (standard != nullptr && argument.head == Head::function && standard->calls_its_first_argument()) {
      operands.push_back(closure(argument, true));
    } else if (standard != nullptr && argument.head == Head::generator) {
      const bool is_reduced = step.kind == Operation::Kind::call && &argument == arguments.data();
      operands.push_back(comprehension(argument, is_reduced ? build::find_reduction(standard->name) : nullptr));
    } else if (is_splat && argument[0].head == Head::generator) {
      operands.push_back(comprehension(argument[0]));
    } else {
      operands.push_back(expression(is_splat ? argument[0] : argument));
    }
  };
  for (const Form& argument : arguments) {
    if (argument.head != Head::keywords) {
      add(argument, false);
      continue;
    }
    for (const Form& keyword : argument.parts) add(keyword, true);
  }
  return operation(std::move(step), operands, span);
}

const syntax::Expr* Translator::tuple(const Form& form) {
  const bool is_named = !form.parts.empty() && (form[0].head == Head::keywords || form[0].is(Head::assignment, "="));
  return with_arguments(
      is_named ? Operation{Operation::Kind::named_tuple} : Operation{.meaning = {.base = find_base("tuple")}}, {},
      form.parts, form.span);
}

const syntax::Expr* Translator::macro(const Form& form) {
  if (form.text == "@." && form.parts.size() == 1) {
    const Temporarily dotted(adds_dots_, true);
    return expression(form[0]);
  }
  if (!is_among(form.text, {"@__DIR__", "@__FILE__"}) || !form.parts.empty()) {
    throw Refusal{form.span, fmt::format("the macro `{}`", form.text)};
  }
  const std::string& file = into_.workspace.files().locate(form.span.begin)->file->path;
  return text(library::real_path(form.text == "@__DIR__" ? library::parent_path(file) : file), form.span);
}

}  // namespace couplet::julia
