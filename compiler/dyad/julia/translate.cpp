// The part of `Translator` that finds what names mean.

#include <fmt/core.h>

#include <ranges>

#include "compiler/dyad/julia/base.h"
#include "compiler/dyad/julia/translator.h"

namespace couplet::julia {
namespace {

/// The modules whose functions, where Couplet has them, are the ones that it has.
bool is_standard(std::string_view module) {
  return is_among(module, {"Base", "Math", "MathConstants", "LinearAlgebra", "Statistics", "DelimitedFiles",
                           "StaticArrays", "SpecialFunctions", "NaNMath", "IfElse", "Symbolics", "ModelingToolkit"});
}

/// Methods that any module adds to one of Julia's functions count in all modules.
Meaning standard_function(const Module& module, std::string_view name) {
  const BaseFunction* standard = find_base(name);
  const Binding* extension = standard != nullptr ? module.package->extension(name) : nullptr;
  return extension != nullptr ? Meaning{extension} : Meaning{.base = standard};
}

/// Visits the names that a statement assigns, when the target is `target`.
template <class Visit>
void visit_targets(const Form& target, Visit& visit) {
  if (target.head == Head::name) {
    visit(target);
  } else if (target.head == Head::typed || target.head == Head::assignment) {
    visit_targets(target[0], visit);
  } else if (target.head == Head::tuple || target.head == Head::keywords) {
    for (const Form& part : target.parts) visit_targets(part, visit);
  }
}

/// Visits each name that the form assigns, with whether that is in an inner scope, and whether it says `local`.
template <class Visit>
void visit_assigned(const Form& form, bool is_inner, Visit& visit) {
  if (form.is(Head::declaration, "global")) throw Refusal{form.span, "`global`"};
  auto assigns = [&](const Form& name) { visit(name, is_inner, form.head == Head::declaration); };
  if ((form.head == Head::assignment && !form.text.starts_with('.')) ||
      (form.head == Head::declaration && form[0].head != Head::assignment) || form.is(Head::declaration, "local")) {
    visit_targets(form[0], assigns);
  }
  if (form.head == Head::function && heading_of(form).head == Head::call) visit_targets(heading_of(form)[0], assigns);
  const bool opens_scope = form.head == Head::for_ || form.head == Head::while_ || form.head == Head::let ||
                           form.head == Head::function || form.head == Head::generator;
  const bool has_keywords = form.head == Head::call || form.head == Head::keywords || form.head == Head::tuple ||
                            form.head == Head::iterations || form.head == Head::declaration;
  for (const Form& part : form.parts) {
    const bool is_keyword = has_keywords && part.head == Head::assignment;
    if (form.head == Head::let && &part == form.parts.data()) continue;
    visit_assigned(is_keyword ? part[1] : part, is_inner || opens_scope, visit);
  }
}

void collect_names(const Form& form, std::set<std::string>& names) {
  if (form.head == Head::name) names.insert(form.text);
  for (const Form& part : form.parts) collect_names(part, names);
}

bool is_integer_type(const Form* type) { return type != nullptr && is_among(type->text, {"Int", "Int64", "Integer"}); }

}  // namespace

const syntax::Definition& translate(const Method& method, IntegerMask integers, Translation& into) {
  return Translator(method, into).definition(integers);
}

const syntax::Definition& Translator::definition(IntegerMask integers) {
  const Scope outermost(*this);
  const syntax::Type* any = into_.arena.make(
      syntax::Type{method_.span, {{into_.arena.make(identifier("Native", method_.span)), 1}, method_.span}});
  std::vector<syntax::Declaration> parameters;
  const auto add = [&](const Parameter& parameter, bool is_whole) {
    const Expr* fallback = parameter.fallback != nullptr ? expression(*parameter.fallback) : nullptr;
    Variable& variable = declare(parameter.name, parameter.span);
    variable.assignments = 1;
    variable.is_integer = !parameter.is_rest && (is_whole || is_integer_type(parameter.type));
    parameters.push_back({.kind = syntax::DeclarationKind::field,
                          .span = parameter.span,
                          .name = variable.name,
                          .type = any,
                          .binding = {fallback}});
    const Expr* value = read(variable, parameter.span);
    if (parameter.pattern != nullptr) declare_pattern(*parameter.pattern, value);
    if (parameter.type != nullptr) declare_type_variables(parameter, value);
  };
  for (const std::string& name : method_.captures) {
    add({name, method_.span}, false);
    find(name)->alias = read(*find(name), method_.span);
  }
  for (const Parameter& parameter : method_.positional) {
    add(parameter, (integers & 1U) != 0);
    integers >>= 1U;
  }
  for (const Parameter& parameter : method_.keywords) add(parameter, false);
  if (method_.result_type != nullptr) require_full_precision(*method_.result_type);
  declare_locals(*method_.body);
  const syntax::List<syntax::Statement> body = block(*method_.body, {.is_result = true});
  return *into_.arena.make(syntax::Definition{.kind = syntax::DefinitionKind::function,
                                              .span = {method_.span.begin, method_.body->span.end},
                                              .name = identifier(method_.name, method_.span),
                                              .parameters = keep(parameters),
                                              .body = body,
                                              .locals = keep(std::vector(locals_.begin(), locals_.end()))});
}

syntax::Identifier Translator::identifier(std::string_view text, SourceSpan span) {
  const Symbol symbol = into_.workspace.symbols().intern(text);
  return {symbol, span, into_.workspace.symbols().text(symbol)};
}

Translator::Variable& Translator::declare(const std::string& name, SourceSpan span) {
  syntax::Identifier own = identifier(name.empty() ? "_" : name, span);
  const std::size_t earlier = declared_[std::string(own.text)]++;
  if (earlier > 0) own.symbol = identifier(fmt::format("{}#{}", own.text, earlier), span).symbol;
  return scopes_.back()[name] = {own};
}

Translator::Variable* Translator::find(std::string_view name) {
  for (auto& scope : scopes_ | std::views::reverse) {
    if (const auto found = scope.find(name); found != scope.end()) return &found->second;
  }
  return nullptr;
}

const syntax::Expr* Translator::read(const Variable& variable, SourceSpan span) {
  if (variable.alias != nullptr) return variable.alias;
  const syntax::Reference::Part part{{variable.name.symbol, span, variable.name.text}};
  return make(span, syntax::Reference{{into_.arena.make(part), 1}});
}

void Translator::declare_pattern(const Form& pattern, const Expr* value) {
  if (pattern.head == Head::name) {
    declare(pattern.text, pattern.span).alias = value;
    return;
  }
  if (pattern.head != Head::tuple) throw Refusal{pattern.span, "this way to take a value apart"};
  for (std::size_t at = 0; at < pattern.parts.size(); ++at) {
    declare_pattern(pattern[at],
                    base("getindex", {value, number(static_cast<double>(at + 1), pattern.span)}, pattern.span));
  }
}

void Translator::declare_index(const Form& index) {
  auto add = [&](const Form& name) { declare(name.text, name.span).assignments = 1; };
  visit_targets(index, add);
}

/// `T` in `x::T` and `v::Vector{T}`, and `N` in `v::SVector{N}`.
void Translator::declare_type_variables(const Parameter& parameter, const Expr* value) {
  const auto bind = [&](const Form& written, std::string_view function) {
    if (written.head != Head::name || method_.type_variable(written.text) == nullptr) return;
    declare(written.text, written.span).alias = base(function, {value}, written.span);
  };
  const Form& type = *parameter.type;
  bind(type, "typeof");
  if (type.head != Head::curly || type.parts.size() < 2) return;
  if (type_name(type) == "Type") bind(type[1], "identity");
  if (is_among(type_name(type), {"SVector", "NTuple"})) {
    bind(type[1], "length");
    bind(type.parts.back(), type.parts.size() > 2 ? "eltype" : "length");
  } else if (is_among(type_name(type),
                      {"Vector", "Matrix", "Array", "AbstractVector", "AbstractMatrix", "AbstractArray"})) {
    bind(type[1], "eltype");
  }
}

/// A name that a scope assigns is its own throughout, unless a scope around it has that name already.
void Translator::declare_locals(const Form& body) {
  auto add = [&](const Form& name, bool is_inner, bool is_local) {
    if (!is_inner && (is_local ? !scopes_.back().contains(name.text) : find(name.text) == nullptr))
      declare(name.text, name.span);
  };
  visit_assigned(body, false, add);
  auto count = [&](const Form& name, bool, bool) {
    if (const auto own = scopes_.back().find(name.text); own != scopes_.back().end()) ++own->second.assignments;
  };
  visit_assigned(body, false, count);
}

/// What a name or a dotted name means if it is no local. A field of a value means nothing here.
Meaning Translator::global(const Form& name) {
  const Module& module = *method_.module;
  if (name.head == Head::field) {
    const Binding* owner = global(name[0]).binding;
    if (owner != nullptr && owner->module != nullptr) return {module.package->find(*owner->module, name.text)};
    const bool is_module = owner == nullptr && is_standard(name[0].text) && find(name[0].text) == nullptr;
    return is_module ? standard_function(module, name.text) : Meaning{};
  }
  if (name.head != Head::name || find(name.text) != nullptr) return {};
  if (const Binding* own = module.package->find(module, name.text)) return {own};
  if (const auto path = module.imports.find(name.text); path != module.imports.end()) {
    return is_standard(path->second.front()) ? standard_function(module, path->second.back()) : Meaning{};
  }
  if (const Meaning standard = standard_function(module, name.text); standard.is_known()) return standard;
  // The generated code, which is not read, holds the imports of a folder's module.
  for (const Module* outer = module.parent; outer != nullptr; outer = outer->parent) {
    if (const Binding* found = module.package->find(*outer, name.text)) return {found};
  }
  return {};
}

// Julia's closures share the locals that they read. These copy them, which is the same if those never change again.
const syntax::Expr* Translator::closure(const Form& function, bool is_used_at_once) {
  Method& inner = into_.closures.emplace_back(method_of(function, *method_.module));
  std::set<std::string> names;
  collect_names(function, names);
  for (const std::vector<Parameter>* list : {&inner.positional, &inner.keywords}) {
    for (const Parameter& parameter : *list) {
      // A default may still read the local that its parameter hides.
      if (parameter.fallback == nullptr) names.erase(parameter.name);
    }
  }
  if (heading_of(function).head == Head::call) {
    std::set<std::string> in_body;
    collect_names(*inner.body, in_body);
    if (in_body.contains(inner.name)) throw Refusal{function.span, "an inner function that calls itself"};
    names.erase(inner.name);
  }
  Exprs values;
  for (const std::string& name : names) {
    const Variable* variable = find(name);
    if (variable == nullptr) continue;
    if (variable->assignments > 1 && !is_used_at_once) {
      throw Refusal{function.span, fmt::format("a closure over `{}`, which is assigned more than once", name)};
    }
    inner.captures.push_back(name);
    values.push_back(read(*variable, function.span));
  }
  return operation({Operation::Kind::value, {.closure = &inner}}, values, function.span);
}

/// Whether Julia would compute it or its elements with integers, which wrap around. Where that is not sure, it is
/// false.
bool Translator::is_integer(const Form& form) {
  switch (form.head) {
    case Head::number: return form.text.find_first_not_of("0123456789_") == std::string::npos;
    case Head::name: return find(form.text) != nullptr && find(form.text)->is_integer.value_or(false);
    case Head::unary: return form.text == "-" && is_integer(form[0]);
    case Head::range:
    case Head::vector: return std::ranges::all_of(form.parts, [&](const Form& part) { return is_integer(part); });
    case Head::chain:
      for (std::size_t at = 0; at < form.parts.size(); ++at) {
        if (at % 2 == 0 ? !is_integer(form[at]) : !is_among(form[at].text, {"+", "-", "*", "^", "%", "÷"}))
          return false;
      }
      return true;
    case Head::call:
      if (form.text == "." || form.parts.size() < 2) return false;
      if (is_among(form[0].text, {"length", "Int", "Int64"}) || is_integer_type(&form[1])) return true;
      return (form[0].text == method_.name || is_among(form[0].text, {"div", "mod", "rem", "abs", "min", "max"})) &&
             std::ranges::all_of(form.parts | std::views::drop(1), [&](const Form& part) { return is_integer(part); });
    default: return false;
  }
}

const syntax::Expr* Translator::operation(Operation step, const Exprs& operands, SourceSpan span) {
  const syntax::Reference::Part* callee = into_.arena.make(syntax::Reference::Part{identifier("@", span)});
  into_.operations.emplace(callee, std::move(step));
  std::vector<syntax::Argument> arguments;
  for (const Expr* operand : operands) arguments.push_back({{}, operand});
  return make(span, syntax::Call{{{callee, 1}}, span, keep(arguments)});
}

const syntax::Expr* Translator::base(std::string_view name, const Exprs& operands, SourceSpan span) {
  const BaseFunction* function = find_base(name);
  if (function == nullptr) throw Refusal{span, fmt::format("`{}`", name)};
  return operation({Operation::Kind::call, {.base = function}}, operands, span);
}

const Binding* Translator::overload(const Form& op) { return global({Head::name, op.span, op.text}).binding; }

const syntax::Expr* Translator::labelled(const Expr* array, const Form& type) {
  return operation({.kind = Operation::Kind::labelling, .type = &type}, {array}, array->span);
}

const syntax::Expr* Translator::text(std::string_view value, SourceSpan span) {
  const syntax::List<char> kept = into_.arena.copy(syntax::List<char>(value));
  return make(span, syntax::String{{kept.data(), kept.size()}, span});
}

}  // namespace couplet::julia
