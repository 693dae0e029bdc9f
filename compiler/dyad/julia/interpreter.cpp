// The part of `Interpreter` that finds helpers, calls them and carries out their operations.

#include "compiler/dyad/julia/interpreter.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/dyad/julia/base.h"
#include "compiler/support/limits.h"

namespace couplet::julia {

Interpreter::Interpreter(Workspace& libraries, build::ModelBuilder& model, Host host)
    : workspace(libraries), builder(model), host_(std::move(host)), translation_{libraries} {
  nothing = Value::of(builder.kept.make(build::Record{.type = &new_type("Nothing", {}), .is_kept = true}));
}

const Binding* Interpreter::find(syntax::List<syntax::Identifier> parts, const Namespace& from,
                                 std::size_t& parts_used) {
  const Library* named = parts.size() > 1 ? workspace.library(parts[0].text) : nullptr;
  const Library& library = named != nullptr ? *named : *from.library;
  if (library.name.empty()) return nullptr;
  const Package& package = packages_.try_emplace(&library, workspace, library).first->second;
  const std::string first = canonical(parts[0].text);
  const Binding* found = nullptr;
  for (const Module* module = &package.module_of(named != nullptr ? Namespace{} : from);
       module != nullptr && found == nullptr; module = module->parent) {
    found = package.find(*module, first);
  }
  for (parts_used = 1; found != nullptr && found->module != nullptr; ++parts_used) {
    if (parts_used == parts.size()) return nullptr;
    found = package.find(*found->module, canonical(parts[parts_used].text));
  }
  return found;
}

std::string Interpreter::describe_damage(const Library& library) const {
  const auto package = packages_.find(&library);
  if (package == packages_.end() || !package->second.damage) return {};
  const auto& [span, construct] = *package->second.damage;
  return fmt::format(". Some of the library's own Julia code is unread, because of {}{}{}", construct,
                     span.known() ? ": " : "", workspace.files().describe(span));
}

void Interpreter::refuse(const Refusal& refusal) {
  const std::string call = workspace.files().describe(builder.report.place.call);
  builder.report.fail_unresolved(
      {refusal.span,
       fmt::format("the Julia helper `{}` needs what Couplet cannot run: {}", outermost_, refusal.construct),
       fmt::format("{}{}change the helper, or write a `function` in a .dyad file to take its place", call,
                   call.empty() ? "" : " calls it; "),
       "unsupported-julia"});
}

Value Interpreter::call_from_model(const Value& function, std::string_view name, const Arguments& arguments) {
  const Temporarily naming(outermost_, name);
  return for_model(apply(function, arguments), arguments.span);
}

Value Interpreter::constant_for_model(const Binding& helper, SourceSpan span) {
  const Temporarily<std::string_view> naming(outermost_, helper.name);
  return for_model(constant(helper, span), span);
}

Value Interpreter::for_model(const Value& value, SourceSpan span) {
  const auto is_array = [](const Value& element) { return element.kind == Kind::array; };
  if (value.kind != Kind::array || std::ranges::none_of(value.elements(), is_array)) return value;
  Values parts;
  for (const Value& element : value.elements()) parts.push_back(for_model(element, span));
  return builder.algebra.stack(parts, value.shape(), span);
}

Value Interpreter::operate(const syntax::Call& call, std::span<const Value> operands, SourceSpan span) {
  const Operation& step = translation_.operations.at(call.callee.parts.data());
  switch (step.kind) {
    case Operation::Kind::refusal: refuse(step.refusal);
    case Operation::Kind::value:
      if (const Binding* binding = step.meaning.binding;
          binding != nullptr && (binding->obstacle || binding->is(Item::Kind::constant))) {
        return constant(*binding, span);
      }
      return function_value(step.meaning, operands);
    case Operation::Kind::is_a: {
      const Fit fit = match(operands[0], step.type, *step.method).fit;
      if (fit == Fit::maybe) refuse({span, "`isa` with a type that it does not tell apart from others"});
      return Value::truth(fit == Fit::yes);
    }
    case Operation::Kind::conversion: return converted(operands[0], step.type, span);
    case Operation::Kind::labelling: return with_numbers(operands[0], numbers_of(*step.type));
    default: break;
  }
  const bool has_callee = step.kind != Operation::Kind::named_tuple && !step.meaning.is_known();
  Arguments arguments{.span = span, .integers = step.integers};
  for (std::size_t at = has_callee ? 1 : 0; at < operands.size(); ++at) {
    const Operation::Operand* role = at < step.operands.size() ? &step.operands[at] : nullptr;
    if (role != nullptr && !role->keyword.empty()) {
      arguments.keywords.emplace_back(role->keyword, operands[at]);
    } else if (role != nullptr && role->is_splat) {
      std::ranges::copy(BaseCall{*this, "...", arguments}.items(operands[at]),
                        std::back_inserter(arguments.positional));
    } else {
      arguments.positional.push_back(operands[at]);
    }
  }
  if (step.kind == Operation::Kind::call)
    return has_callee ? apply(operands[0], arguments) : this->call(step.meaning, {}, arguments);
  if (step.kind == Operation::Kind::broadcast) {
    return broadcast({*this, "broadcast", arguments}, has_callee ? operands[0] : function_value(step.meaning));
  }
  if (!arguments.positional.empty()) refuse({span, "a tuple that names only some of its values"});
  std::vector<std::string> names;
  Values fields;
  for (const auto& [name, value] : arguments.keywords) {
    names.emplace_back(name);
    fields.push_back(value);
  }
  const RecordType*& type = named_tuples_[names];
  if (type == nullptr) type = &new_type("NamedTuple", names);
  return record(*type, fields, span);
}

Value Interpreter::apply(const Value& function, const Arguments& arguments) {
  if (function.kind == Kind::function && arguments.keywords.empty())
    return host_.call(function, arguments.positional, arguments.span);
  const RecordType* type = type_of(function);
  if (type == nullptr || !type->function.is_known())
    refuse({arguments.span, fmt::format("a call of {}", describe(function))});
  Values captures;
  for (const build::Record::Field& field : function.record->fields) captures.push_back(field.value);
  return call(type->function, captures, arguments);
}

Value Interpreter::call(const Meaning& meaning, std::span<const Value> captures, const Arguments& arguments) {
  // A call takes about as long as this many plain expressions.
  constexpr std::size_t steps_of_a_call = 8;
  builder.report.spend(steps_of_a_call + arguments.positional.size(), arguments.span);
  if (open_calls_ == limits::inlined_nesting)
    builder.report.exceed(arguments.span, "calls are nested", limits::inlined_nesting, "deep");
  const Temporarily deeper(open_calls_, open_calls_ + 1);
  if (meaning.base != nullptr) return call_base(*meaning.base, {*this, meaning.base->name, arguments});
  if (meaning.closure != nullptr) return run(*meaning.closure, captures, arguments);
  const Binding& binding = *meaning.binding;
  if (binding.is(Item::Kind::constant)) return apply(constant(binding, arguments.span), arguments);
  const Method* method = dispatch(binding, arguments);
  if (method == nullptr) return call({.base = find_base(binding.name)}, {}, arguments);
  if (method->body != nullptr) return run(*method, {}, arguments);
  if (!arguments.keywords.empty()) fail_no_method(binding.name, arguments);
  Values fields = arguments.positional;
  for (std::size_t at = 0; at < fields.size(); ++at)
    fields[at] = converted(fields[at], method->positional[at].type, arguments.span);
  return record(*entity_of(binding).type, fields, arguments.span);
}

Value Interpreter::run(const Method& method, std::span<const Value> captures, const Arguments& arguments) {
  const std::span<const Value> given = arguments.positional;
  const std::size_t single = method.positional.size() - (method.has_rest() ? 1 : 0);
  if (given.size() < method.least_arguments() || (given.size() > single && !method.has_rest()))
    fail_no_method(method.name, arguments);
  Values values(captures.begin(), captures.end());
  for (std::size_t at = 0; at < single; ++at) values.push_back(at < given.size() ? given[at] : Value{});
  if (method.has_rest())
    values.push_back(BaseCall{*this, method.name, arguments}.tuple(given.subspan(std::min(single, given.size()))));
  const std::size_t first_keyword = values.size();
  values.resize(first_keyword + method.keywords.size());
  for (const auto& [name, value] : arguments.keywords) {
    const auto keyword = std::ranges::find(method.keywords, canonical(name), &Parameter::name);
    if (keyword == method.keywords.end()) fail_no_method(method.name, arguments);
    values[first_keyword + (keyword - method.keywords.begin())] = value;
  }
  Definition& definition = definitions_[{&method, arguments.integers}];
  if (definition.node == nullptr) {
    // Translating a byte takes about as long as this many plain expressions.
    constexpr std::size_t steps_of_a_byte = 16;
    builder.report.spend(steps_of_a_byte * workspace.files().text(method.body->span).size(), arguments.span);
    try {
      definition = {&translate(method, arguments.integers, translation_), &no_folder_};
    } catch (const Refusal& refusal) {
      refuse(refusal);
    }
  }
  return converted_result(host_.run(definition, values, arguments.span), method.result_type, values, arguments.span);
}

Value Interpreter::constant(const Binding& binding, SourceSpan span) {
  Entity& entity = entity_of(binding);
  if (entity.value) return *entity.value;
  // Julia works it out once, whatever conditions hold where it is first needed.
  const Temporarily<const build::Guard*> unconditional(builder.algebra.guard, nullptr);
  const Value value = run(entity.methods.front(), {}, {span});
  const std::function<bool(const Value&)> is_fixed = [&](const Value& part) {
    if (part.kind == Kind::tuple) return std::ranges::all_of(part.array->elements, is_fixed);
    if (part.kind != Kind::record) return part.kind != Kind::array;
    const Binding* structure = type_of(part) != nullptr ? type_of(part)->structure : nullptr;
    return (structure == nullptr || !structure->declaration->tokens[0].is("mutable")) &&
           std::ranges::all_of(part.record->fields, is_fixed, &build::Record::Field::value);
  };
  if (binding.mutation && !is_fixed(value)) refuse(*binding.mutation);
  return *(entity.value = builder.algebra.keep(value));
}

}  // namespace couplet::julia
