// The part of `Interpreter` that parses definitions, and makes the values that only Julia has.

#include <fmt/core.h>

#include <algorithm>

#include "compiler/dyad/julia/interpreter.h"

namespace couplet::julia {
namespace {

/// The body of a method that gives the value of one of the names that a top-level statement assigns.
Form body_of_constant(Form statement, const std::string& name) {
  if (statement.head == Head::declaration) statement = Form(std::move(statement.parts[0]));
  if (!statement.is(Head::assignment, "=")) throw Refusal{statement.span, "this kind of definition"};
  const SourceSpan span = statement.span;
  if (statement[0].head == Head::name) return std::move(statement.parts[1]);
  return {Head::block, span, "", {std::move(statement), {Head::name, span, name}}};
}

const Form* supertype_in(const Form& heading) { return heading.head == Head::comparison ? &heading[2] : nullptr; }

}  // namespace

Interpreter::Entity& Interpreter::entity_of(const Binding& binding) {
  if (const auto known = entities_.find(&binding); known != entities_.end()) return known->second;
  if (binding.obstacle) refuse(*binding.obstacle);
  Entity entity;
  try {
    const Tokens declaration = binding.declaration ? binding.declaration->tokens : Tokens{};
    if (binding.is(Item::Kind::constant)) {
      const Form& body = entity.forms.emplace_back(body_of_constant(parse(declaration), binding.name));
      entity.methods.push_back(
          {.module = binding.owner, .name = binding.name, .span = declaration[0].span, .body = &body});
    } else if (binding.is(Item::Kind::structure)) {
      parse_structure(binding, entity);
    } else if (binding.is(Item::Kind::abstract_type) && declaration.size() > 3) {
      Tokens heading = declaration.subspan(2, declaration.size() - 3);
      if (heading.back().is(";")) heading = heading.first(heading.size() - 1);
      entity.supertype = supertype_in(entity.forms.emplace_back(parse(heading)));
    }
    for (const Item& method : binding.methods) {
      entity.methods.push_back(method_of(entity.forms.emplace_back(parse(method.tokens)), *binding.owner));
    }
  } catch (const Refusal& refusal) {
    refuse(refusal);
  }
  return entities_.emplace(&binding, std::move(entity)).first->second;
}

void Interpreter::parse_structure(const Binding& binding, Entity& entity) {
  const Form& form = entity.forms.emplace_back(parse(binding.declaration->tokens));
  if (form.head != Head::structure) throw Refusal{form.span, "this kind of definition"};
  entity.supertype = supertype_in(form[0]);
  Method positional{.module = binding.owner, .name = binding.name, .span = form[0].span};
  Method named = positional;
  Form call{Head::call, form[0].span, "", {{Head::name, form[0].span, binding.name}}};
  std::vector<std::string> names;
  for (const Form& line : form[1].parts) {
    if (line.head == Head::text || line.head == Head::string) continue;
    if (line.head == Head::function) throw Refusal{line.span, "an inner constructor"};
    Parameter field = parameter_of(line.head == Head::declaration ? line[0] : line);
    if (field.name.empty() || field.is_rest) throw Refusal{line.span, "this kind of field"};
    if (field.type != nullptr) require_full_precision(*field.type);
    names.push_back(field.name);
    call.parts.push_back({Head::name, field.span, field.name});
    named.keywords.push_back({field.name, field.span, nullptr, std::exchange(field.fallback, nullptr)});
    positional.positional.push_back(std::move(field));
  }
  RecordType& type = new_type(binding.name, names);
  type.structure = &binding;
  entity.type = &type;
  entity.methods.push_back(std::move(positional));
  if (!binding.declaration->has_defaults || names.empty()) return;
  named.body = &entity.forms.emplace_back(std::move(call));
  entity.methods.push_back(std::move(named));
}

RecordType& Interpreter::new_type(std::string name, const std::vector<std::string>& fields) {
  RecordType& type = types_.emplace_back();
  type.name = std::move(name);
  type.definition = &no_definition_;
  for (const std::string& field : fields)
    type.fields.push_back(workspace.symbols().text(workspace.symbols().intern(field)));
  return type;
}

const RecordType* Interpreter::type_of(const Value& value) const {
  if (value.kind != Kind::record) return nullptr;
  const auto* type = static_cast<const dyad::RecordClass*>(value.record->type);
  return type->definition == &no_definition_ ? static_cast<const RecordType*>(type) : nullptr;
}

std::size_t Interpreter::depth_of(const Value& value, SourceSpan span) {
  std::size_t below = 0;
  if (value.kind == Kind::record) {
    builder.report.spend(value.record->fields.size(), span);
    for (const build::Record::Field& field : value.record->fields) below = std::max(below, depth_of(field.value, span));
  } else if (value.kind == Kind::array || value.kind == Kind::tuple) {
    builder.report.spend(value.array->elements.size(), span);
    for (const Value& element : value.array->elements) below = std::max(below, depth_of(element, span));
  } else {
    return 0;
  }
  if (below == limits::instance_depth)
    builder.report.exceed(span, "arrays, tuples and structs are nested", limits::instance_depth, "deep");
  return below + 1;
}

Value Interpreter::record(const RecordType& type, std::span<const Value> fields, SourceSpan span) {
  build::Record& made =
      *builder.scratch.make(build::Record{&type, builder.scratch.allocate<build::Record::Field>(fields.size())});
  for (std::size_t at = 0; at < fields.size(); ++at) made.fields[at].value = fields[at];
  made.depth = static_cast<std::uint32_t>(depth_of(Value::of(&made), span));
  return Value::of(&made);
}

Value Interpreter::container(Kind kind, const build::Shape& shape, std::span<const Value> elements, SourceSpan span) {
  const build::Array& array = builder.algebra.new_array(shape, span);
  std::ranges::copy(elements, array.elements.begin());
  const Value made{.kind = kind, .array = &array};
  depth_of(made, span);
  return made;
}

Value Interpreter::function_value(Meaning meaning, std::span<const Value> captures) {
  const RecordType*& type = function_types_[meaning];
  if (type == nullptr) {
    RecordType& made =
        new_type("Function", meaning.closure != nullptr ? meaning.closure->captures : std::vector<std::string>{});
    made.function = meaning;
    type = &made;
  }
  return record(*type, captures, meaning.closure != nullptr ? meaning.closure->span : SourceSpan{});
}

Value Interpreter::string(std::string_view text, SourceSpan span, TextType type) {
  builder.report.spend(sizeof(StringLiteral) + text.size(), span);
  const std::span<char> kept = builder.kept.allocate<char>(text.size());
  std::ranges::copy(text, kept.begin());
  const StringLiteral* made = builder.kept.make(StringLiteral{{kept.data(), kept.size()}, span});
  if (type != TextType::string) text_types_.emplace(made, type);
  return {.kind = Kind::string, .string = made};
}

TextType Interpreter::text_type(const Value& text) const {
  const auto found = text_types_.find(text.string);
  return found != text_types_.end() ? found->second : TextType::string;
}

}  // namespace couplet::julia
