// The part of `Bridge` that converts values.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "compiler/dyad/mixing/bridge.h"

namespace couplet::dyad {

using modelica::Base;
using modelica::Typed;
using modelica::Variability;

/// With an ordinal, one literal of an enumeration.
const Bridge::Wrapped& Bridge::wrapped(const modelica::Type& type, std::uint32_t ordinal, SourceSpan span) {
  const bool is_enumeration = type.base == Base::enumeration;
  const void* key = is_enumeration ? static_cast<const void*>(type.of->enumeration) : type.of->body;
  const auto [entry, is_new] = wrapped_.try_emplace({key, ordinal});
  Wrapped& made = entry->second;
  if (!is_new) return made;
  made.name = type.of->name;
  made.definition = &wrapped_definition_;
  made.original = type;
  made.is_plain = is_enumeration && ordinal == 0;
  if (!is_enumeration) made.fields = modelica_.evaluator.record_type(*type.of, span).fields;
  if (ordinal == 0) return made;
  made.variant = type.of->enumeration->literals[ordinal - 1].text;
  made.name += fmt::format(".{}", made.variant);
  made.enumeration = &wrapped(type, 0, span);
  made.ordinal = ordinal;
  return made;
}

/// `parent` is the proxy of which it is a member, if any.
Value Bridge::to_dyad(const Typed& value, SourceSpan span, const Instance* parent) {
  if (value.type.base < Base::enumeration) return value.value;
  modelica::Evaluator& evaluator = modelica_.evaluator;
  return build_.algebra.map({&value.value, 1}, span, [&](std::span<const Value> scalars) -> Value {
    const Value& part = scalars[0];
    if (part.kind == Kind::absent) return part;
    if (value.type.base == Base::enumeration) {
      if (!part.is_constant())
        return {.kind = Kind::enumeration, .expr = part.expr, .enumeration = &wrapped(value.type, 0, span)};
      return Value::of(
          build_.scratch.make(Record{&wrapped(value.type, static_cast<std::uint32_t>(part.number), span)}));
    }
    if (value.type.base != Base::structured)
      report_.unsupported(span, fmt::format("using {} from Dyad", value.type.text()));
    if (part.kind == Kind::instance &&
        (value.type.of->restriction != modelica::Restriction::record || value.variability > Variability::parameter)) {
      modelica::Instance& original = modelica::instance_of(part);
      Instance* proxy =
          build_.kept.make(Instance{.parent = parent, .declaration = original.declaration, .name = original.name});
      proxy->depth = parent->depth + 1;
      make_proxy(*proxy, original);
      return Value::of(proxy);
    }
    const Typed whole = evaluator.materialized(value.with(part), span);
    const Wrapped& type = wrapped(value.type, 0, span);
    Record& record = *build_.scratch.make(Record{&type, build_.scratch.allocate<Record::Field>(type.fields.size())});
    for (std::size_t at = 0; at < type.fields.size(); ++at)
      record.fields[at].value = to_dyad(evaluator.field(whole, identifier(type.fields[at], span), span), span);
    return Value::of(&record);
  });
}

// Dyad's numbers have no type, so a whole constant and an Integer parameter or variable count as Integer.
Typed Bridge::to_modelica(const Value& value, SourceSpan span) {
  const FlatModel& model = build_.model;
  if (value.kind == Kind::array) {
    std::vector<Typed> parts;
    for (const Value& element : value.elements()) parts.push_back(to_modelica(element, span));
    return modelica_.evaluator.reshaped(modelica_.evaluator.stack(parts, span), value.shape(), span);
  }
  if (value.kind == Kind::string) return {value, {Base::string}};
  const Node node = model.graph[value.expr != no_id<ExprId> ? value.expr : ExprGraph::zero];
  const Variability variability = node.op == Op::constant          ? Variability::constant
                                  : node.is_parameter_expression() ? Variability::parameter
                                                                   : Variability::continuous;
  if (value.kind == Kind::boolean) return {value, {Base::boolean}, variability};
  if (value.kind == Kind::number) {
    const bool is_whole = value.is_constant()        ? value.number == std::floor(value.number)
                          : node.op == Op::parameter ? model.parameters[node.parameter()].type == ValueType::integer
                          : node.op == Op::variable
                              ? model.variables[node.derivative().variable].type == ValueType::integer
                              : false;
    return {value, {is_whole ? Base::integer : Base::real}, variability};
  }
  const build::RecordType* type = value.kind == Kind::record        ? value.record->type
                                  : value.kind == Kind::enumeration ? value.enumeration
                                                                    : nullptr;
  if (type == nullptr || static_cast<const RecordClass*>(type)->definition != &wrapped_definition_)
    report_.fail("type-mismatch", span, fmt::format("Modelica cannot take {}", describe(value)),
                 "give it numbers, Booleans, strings, and Modelica's own records and enumerations");
  Typed result{build_.algebra.as_number(value), static_cast<const Wrapped*>(type)->original, variability};
  if (result.type.base == Base::enumeration) return result;
  const std::span<Record::Field> fields = build_.scratch.allocate<Record::Field>(type->fields.size());
  for (std::size_t at = 0; at < fields.size(); ++at) {
    const Typed field = to_modelica(value.record->fields[at].value, span);
    fields[at].value = field.value;
    result.variability = std::max(result.variability, field.variability);
  }
  return result.with(
      Value::of(build_.scratch.make(Record{&modelica_.evaluator.record_type(*result.type.of, span), fields})));
}

}  // namespace couplet::dyad
