// The part of `Evaluator` that builds structs and the variants of enums.

#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <string>

#include "compiler/dyad/instantiate/evaluator.h"
#include "compiler/support/suggest.h"

namespace couplet::dyad {
namespace {

using syntax::DefinitionKind;

/// What making a struct takes, as a multiple of the time for one plain expression.
constexpr std::size_t steps_of_a_struct = 24;

}  // namespace

const syntax::Variant& Evaluator::variant_of(const Definition& enumeration, const syntax::Identifier& name) {
  for (const syntax::Variant& variant : enumeration.node->variants) {
    if (variant.name.symbol == name.symbol) return variant;
  }
  Suggestion suggestion(name.text);
  constexpr std::size_t longest_list = 200;  // characters
  std::string names;
  for (const syntax::Variant& variant : enumeration.node->variants) {
    suggestion.consider(variant.name.text);
    if (names.size() < longest_list)
      names += fmt::format("{}`{}`", names.empty() ? "it has " : ", ", variant.name.text);
  }
  report_.fail("unknown-member", name.span,
               fmt::format("the enum `{}` has no variant `{}`", enumeration.node->name.text, name.text),
               suggestion.best().empty() ? names : suggestion.advice());
}

Record& Evaluator::new_record(const RecordClass& type) {
  Record& record = *build_.scratch.make(Record{&type});
  record.fields = build_.scratch.allocate<Record::Field>(class_of(record).declarations.size());
  return record;
}

Value Evaluator::construct(const Callee& callee, const syntax::Reference& name,
                           syntax::List<syntax::Argument> arguments, SourceSpan span, const Scope& scope) {
  const Type& type = classes_.type_of(*callee.definition, span);
  if (type.kind != TypeKind::record) {
    report_.fail("wrong-kind", span,
                 fmt::format("the {} `{}` cannot be called in an expression",
                             syntax::keyword(callee.definition->node->kind), callee.definition->node->name.text));
  }
  const Definition& definition = *type.definition;
  const syntax::Variant* variant = nullptr;
  if (definition.node->kind == DefinitionKind::enumeration) {
    if (callee.parts_used == name.parts.size()) {
      report_.fail("wrong-kind", span, fmt::format("the enum `{}` needs a variant", definition.node->name.text),
                   fmt::format("write `{}.{}()`, for example", definition.node->name.text,
                               definition.node->variants[0].name.text));
    }
    variant = &variant_of(definition, name.parts[callee.parts_used].name);
  }
  Record& record = new_record(classes_.record_class(definition, variant));
  match_arguments(arguments, class_of(record).declarations, definition, record.fields, scope);
  const std::span<Layer> layers = build_.scratch.allocate<Layer>(type.modifiers.size());
  for (std::size_t at = 0; at < layers.size(); ++at) layers[at] = {type.modifiers[at]};
  const auto entered = enter_call(span);
  set_fields(record, layers);
  return finish_record(record, span);
}

void Evaluator::set_fields(Record& record, Layers layers) {
  const syntax::List<syntax::Declaration> fields = class_of(record).declarations;
  for (const Layer& layer : layers) {
    for (const Modifier& child : layer.modifier->children) {
      const std::size_t at = position_of(child.name, fields, *class_of(record).definition);
      if (child.binding.value == nullptr || !child.subscripts.empty()) {
        report_.unsupported(child.span, "setting a part of a struct's field");
      }
      if (record.fields[at].value.kind != Kind::absent) continue;
      const Type& type = classes_.type_of(*fields[at].type, *class_of(record).definition->scope);
      record.fields[at].value =
          evaluate_as(*child.binding.value, layer.scope(), type, [&] { return fmt::format("`{}`", child.name.text); });
    }
  }
}

Value Evaluator::finish_record(Record& record, SourceSpan span) {
  report_.spend(steps_of_a_struct + record.fields.size(), span);
  fill_defaults(class_of(record).declarations, *class_of(record).definition, record.fields, nullptr, span);
  for (const Record::Field& field : record.fields) {
    for (const Value& element : field.value.elements()) {
      if (element.kind != Kind::record) continue;
      record.depth = std::max(record.depth, element.record->depth + 1);
      record.inner += 1 + element.record->inner;
    }
  }
  // Fields can share a struct, which costs nothing here, but a copy or a comparison visits it for each.
  if (record.inner > limits::inner_calls) report_.exceed(span, "this holds", limits::inner_calls, "structs");
  if (record.depth > limits::instance_depth) {
    report_.exceed(span, "structs are nested", limits::instance_depth, "deep");
  }
  return Value::of(&record);
}

Value Evaluator::modify_record(const Value& base, const Type& type, Layers layers, SourceSpan span) {
  const Record* given = base.kind == Kind::record ? base.record : nullptr;
  Record& record = new_record(given != nullptr ? class_of(*given) : classes_.record_class(*type.definition, nullptr));
  set_fields(record, layers);
  // Defaults are worked out anew, so that they follow the fields that changed.
  for (std::size_t at = 0; given != nullptr && at < record.fields.size(); ++at) {
    if (record.fields[at].value.kind == Kind::absent && !given->fields[at].is_default)
      record.fields[at] = given->fields[at];
  }
  return finish_record(record, span);
}

}  // namespace couplet::dyad
