// The part of `Evaluator` that reads what a name means.

#include <fmt/core.h>

#include <algorithm>

#include "compiler/modelica/instantiate/evaluator.h"
#include "compiler/support/suggest.h"

namespace couplet::modelica {
namespace {

const Index* find_index(const syntax::Reference& reference, const Scope& scope) {
  const Index* index = reference.is_global ? nullptr : scope.indices;
  while (index != nullptr && index->symbol != reference.parts[0].name.symbol) index = index->previous;
  return index;
}

}  // namespace

Local* Evaluator::local_of(const Element& element) const {
  for (Activation* at = context.activation; at != nullptr && element.frame != nullptr; at = at->around) {
    if (at->instance == element.frame->instance && !element.is_class()) return &at->locals[element.slot];
    if (const auto found = at->places.find(&element); found != at->places.end()) return &at->locals[found->second];
  }
  return nullptr;
}

Class* Evaluator::as_class(const syntax::Expr& expr, const Scope& scope) {
  if (expr.kind != syntax::Expr::Kind::reference || find_index(*expr.reference, scope) != nullptr) return nullptr;
  const syntax::Reference& name = *expr.reference;
  Element* element = classes.lookup(name.parts[0].name, scope.frame, name.is_global).element;
  for (const syntax::Reference::Part& part : name.parts.subspan(1)) {
    if (element == nullptr || !element->is_class() || classes.visible(*element).type->body == nullptr) return nullptr;
    element = ClassTree::find(classes.prototype(*classes.visible(*element).type, expr.span).top(), part.name.symbol);
  }
  return element != nullptr && element->is_class() ? classes.visible(*element).type : nullptr;
}

Typed Evaluator::reference(const syntax::Reference& reference, const Scope& scope) {
  const Designated found = designate(reference, scope);
  if (std::ranges::count(found.value.value.elements(), Kind::absent, &Value::kind) == 0) return found.value;
  Diagnostic& error =
      report.error("absent-member", reference.span, fmt::format("{} does not exist", report.quote(reference.span)));
  if (found.element != nullptr && found.element->written->condition != nullptr)
    error.note(found.element->written->condition->span, "this condition is false");
  report.abandon();
}

Evaluator::Designated Evaluator::designate(const syntax::Reference& reference, const Scope& scope) {
  const syntax::Reference::Part& first = reference.parts[0];
  if (const Index* index = find_index(reference, scope))
    return follow({subscripted(index->value, first.subscripts, scope, first.name.span)}, reference, 1, scope);
  auto [element, is_enclosing] = classes.lookup(first.name, scope.frame, reference.is_global);
  if (element == nullptr) return {built_in_name(reference, scope)};
  std::size_t at = 0;
  for (; element->is_class(); ++at) {
    Class& type = *classes.visible(*element).type;
    if (at + 1 == reference.parts.size()) {
      if (type.base == Base::function) return {closure_of(type)};
      report.fail("wrong-kind", reference.span,
                  fmt::format("`{}` is the name of a {}, not a value", type.name, keyword(type.restriction)));
    }
    const syntax::Identifier& name = reference.parts[at + 1].name;
    if (type.base == Base::enumeration) return follow({literal_of(type, name)}, reference, at + 2, scope);
    element = &classes.member(classes.prototype(type, name.span), name);
  }
  if (at == 0 && is_enclosing && local_of(*element) == nullptr &&
      classes.visible(*element).prefixes.variability != Variability::constant) {
    report.fail("not-invariant", first.name.span,
                fmt::format("`{}` belongs to a class around this one, so it must be a constant", first.name.text),
                "pass it in by a modifier, or as an input");
  }
  const SourceSpan so_far{reference.span.begin, reference.parts[at].name.span.end};
  return follow(read_element(*element, reference.parts[at].subscripts, scope, so_far), reference, at + 1, scope);
}

Typed Evaluator::built_in_name(const syntax::Reference& reference, const Scope& scope) {
  if (reference.plain_name() != "time") classes.fail_at_unknown(reference.parts[0].name, scope.frame);
  const Restriction kind = scope.frame != nullptr ? scope.frame->definition->restriction : Restriction::model;
  if (kind == Restriction::function || kind == Restriction::record || kind == Restriction::connector)
    report.fail("unknown-name", reference.span, fmt::format("a {} cannot read `time`", keyword(kind)),
                "pass it in from a model");
  return {{Kind::number, ExprGraph::time}, {Base::real}, Variability::continuous};
}

Typed Evaluator::literal_of(Class& type, const syntax::Identifier& name) {
  const syntax::List<syntax::Identifier> literals = type.enumeration->literals;
  const auto found = std::ranges::find(literals, name.symbol, &syntax::Identifier::symbol);
  if (found != literals.end()) return {Value::of(static_cast<double>(found - literals.begin() + 1)), Type::named(type)};
  Suggestion suggestion(name.text);
  for (const syntax::Identifier& literal : literals) suggestion.consider(literal.text);
  report.fail("unknown-member", name.span, fmt::format("`{}` has no literal `{}`", type.name, name.text),
              suggestion.advice());
}

Evaluator::Designated Evaluator::follow(Designated so_far, const syntax::Reference& reference, std::size_t next,
                                        const Scope& scope) {
  for (; next < reference.parts.size() && so_far.value.value.kind != Kind::absent; ++next)
    so_far = member(so_far.value, reference.parts[next], scope);
  return so_far;
}

Evaluator::Designated Evaluator::read_element(Element& element, syntax::List<const syntax::Expr*> written,
                                              const Scope& scope, SourceSpan name) {
  if (element.written->condition != nullptr && !components.exists(element)) return {{}, &element};
  Element& meant = classes.visible(element);
  Local* local = local_of(meant);
  if (local == nullptr) return {subscripted(components.value(meant, name), written, scope, name), &meant};
  ready_local(meant, *local);
  if (written.empty()) local->is_own = false;
  // Only the result of a function has a variability, which its arguments decide.
  const Variability variability = context.calls > 0 ? Variability::constant
                                  : local->type.base != Base::real
                                      ? std::min(meant.prefixes.variability, Variability::discrete)
                                      : meant.prefixes.variability;
  return {subscripted({local->value, local->type, variability}, written, scope, name), &meant};
}

Element& Evaluator::member_element(Instance& instance, const syntax::Identifier& name) {
  if (!instance.type->is_expandable || !instance.is_in_model) return classes.member(instance, name);
  if (const auto added = added_members.find({&instance, name.symbol}); added != added_members.end())
    return *added->second;
  Element& declared = classes.resolve(classes.member(instance, name));
  if (cardinalities && declared.valuation != Progress::ready && declared.prefixes.variability > Variability::parameter)
    report.fail(
        "absent-member", name.span,
        fmt::format("`{}` is not present in this expandable connector, since nothing is connected to it", name.text));
  return declared;
}

Evaluator::Designated Evaluator::member(const Typed& owner, const syntax::Reference::Part& part, const Scope& scope) {
  const syntax::Identifier& name = part.name;
  const auto is_absent = [](const Value& each) { return each.kind == Kind::absent; };
  if (!owner.value.elements().empty() && std::ranges::all_of(owner.value.elements(), is_absent)) return {};
  if (owner.type.base != Base::structured)
    report.fail("unknown-member", name.span, fmt::format("{} has no member `{}`", owner.type.text(), name.text));
  if (owner.value.kind == Kind::instance) {
    Element& element = member_element(instance_of(owner.value), name);
    if (!element.is_class()) return read_element(element, part.subscripts, scope, name.span);
    report.fail("wrong-kind", name.span,
                fmt::format("`{}` is a class, so it cannot be read through a component", name.text));
  }
  if (owner.value.kind == Kind::array && !owner.value.elements().empty()) {
    std::vector<Value> values;
    Designated last;
    Variability variability = Variability::constant;
    for (const Value& each : owner.value.elements()) {
      const Designated own = member(owner.with(each), part, scope);
      if (values.empty() || own.value.value.kind != Kind::absent) last = own;
      variability = std::max(variability, own.value.variability);
      values.push_back(own.value.value);
    }
    return {{algebra.stack(values, owner.shape(), name.span), last.value.type, variability}, last.element};
  }
  Element& declared = classes.resolve(classes.member(classes.prototype(*owner.type.of, name.span), name));
  const Type type = Type::named(*declared.type);
  if (owner.value.kind == Kind::array) return {{owner.value, type, Variability::constant}, &declared};
  const Typed value{algebra.field(*owner.value.record, name.text, name.span), type, owner.variability};
  return {subscripted(value, part.subscripts, scope, name.span), &declared};
}

Typed Evaluator::field(const Typed& owner, const syntax::Identifier& name, SourceSpan span) {
  return member(owner, {{name.symbol, name.text, span}}, {}).value;
}

const build::RecordType& Evaluator::record_type(Class& type, SourceSpan span) {
  if (type.body->record_type != nullptr) return *type.body->record_type;
  std::vector<std::string_view> fields;
  for (const Element* element : classes.prototype(*type.body, span).components) fields.push_back(element->name().text);
  // Records with the same fields are of one type, whichever package they come from.
  const auto entry =
      record_types_.try_emplace(fields, build::RecordType{.name = std::string(type.name), .fields = fields}).first;
  return *(type.body->record_type = &entry->second);
}

Typed Evaluator::materialized(const Typed& value, SourceSpan span) {
  if (value.type.base != Base::structured || value.value.elements().empty() ||
      value.value.elements()[0].kind != Kind::instance)
    return value;
  Typed result{{}, value.type};
  result.value = algebra.map({&value.value, 1}, span, [&](std::span<const Value> scalars) {
    Instance& instance = instance_of(scalars[0]);
    if (instance.type->restriction != Restriction::record && !instance.type->is_connector())
      report.fail("type-mismatch", span,
                  fmt::format("{} is a {}, not a value", report.quote(span), keyword(instance.type->restriction)),
                  "name one of its variables");
    const std::span<build::Record::Field> fields =
        build.scratch.allocate<build::Record::Field>(instance.components.size());
    for (std::size_t at = 0; at < fields.size(); ++at) {
      const Typed own =
          deeper(span, [&] { return materialized(read_element(*instance.components[at], {}, {}, span).value, span); });
      fields[at].value = own.value;
      result.variability = std::max(result.variability, own.variability);
    }
    return Value::of(build.scratch.make(build::Record{&record_type(*instance.type, span), fields}));
  });
  return result;
}

// Subscripts

std::vector<Value> Evaluator::subscripts(syntax::List<const syntax::Expr*> written, const Shape& shape,
                                         const Scope& scope, Variability& variability) {
  std::vector<Value> values(std::max<std::size_t>(shape.rank, written.size()));
  for (std::size_t axis = 0; axis < written.size(); ++axis) {
    const syntax::Expr& expr = *written[axis];
    if (expr.kind == syntax::Expr::Kind::colon) continue;
    const Typed last = Typed::integer(axis < shape.rank ? shape.extents[axis] : 0);
    const Typed index = evaluate(expr, {scope.frame, scope.indices, &last});
    if (index.type.base == Base::real ? !index.value.elements().empty() : !index.type.is_scalar_data())
      report.fail("type-mismatch", expr.span, fmt::format("a subscript cannot be {}", index.type.text()));
    variability = std::max(variability, index.variability);
    values[axis] = algebra.map({&index.value, 1}, expr.span, [&](std::span<const Value> scalars) {
      const Value known =
          components.is_fixed(scalars[0]) ? components.force(scalars[0], expr.span, "a subscript") : scalars[0];
      return known.kind == Kind::boolean ? algebra.binary(Operator::add, known, Value::of(1.0), expr.span) : known;
    });
  }
  return values;
}

Typed Evaluator::subscripted(const Typed& array, syntax::List<const syntax::Expr*> written, const Scope& scope,
                             SourceSpan name) {
  if (written.empty()) return array;
  const SourceSpan span{name.begin, written.back()->span.end + 1};
  const Shape shape = array.shape();
  Typed result = array;
  std::vector<Value> indices = subscripts(written, shape, scope, result.variability);
  // Under a condition that is not constant, this is a fault only if the run comes here.
  for (std::size_t axis = 0; axis < shape.rank && algebra.guard != nullptr; ++axis) {
    Value& index = indices[axis];
    if (!index.is_constant() || (index.number >= 1 && index.number <= shape.extents[axis])) continue;
    algebra.require(
        ExprGraph::zero,
        fmt::format("the subscript {} is out of range: {} is {}", index.number, report.quote(name), shape.text()),
        origin(span), "index-out-of-range");
    if (shape.size() == 0 && written.size() == shape.rank && array.type.is_number()) return result.with(Value::of(0.0));
    index = Value::of(1.0);
  }
  return result.with(algebra.subscript(array.value, indices, name, span));
}

std::optional<std::uint32_t> Evaluator::extent_of(const syntax::Expr& array, std::size_t axis, const Scope& scope) {
  const auto of = [&](const Shape& shape) {
    return axis < shape.rank ? std::optional(shape.extents[axis]) : std::nullopt;
  };
  if (array.kind != syntax::Expr::Kind::reference) return of(evaluate(array, scope).shape());
  const syntax::Reference& name = *array.reference;
  const syntax::Reference::Part& last = name.parts.back();
  Element* element = nullptr;
  if (last.subscripts.empty() && find_index(name, scope) == nullptr) {
    element = classes.lookup(name.parts[0].name, scope.frame, name.is_global).element;
    if (element != nullptr && name.parts.size() > 1) {
      const Value owner = element->is_class()
                              ? Value{}
                              : designate({name.parts.first(name.parts.size() - 1), name.span}, scope).value.value;
      element = owner.kind == Kind::instance ? &member_element(instance_of(owner), last.name) : nullptr;
    }
  }
  if (element == nullptr || element->is_class()) return of(reference(name, scope).shape());
  element = &classes.visible(*element);
  if (Local* local = local_of(*element)) {
    const bool is_stated = local->progress == Progress::under_way && axis < element->dimensions.size() &&
                           element->dimensions[axis].extent->kind != syntax::Expr::Kind::colon;
    if (is_stated) return extent(*element->dimensions[axis].extent, {element->dimensions[axis].scope});
    return of(ready_local(*element, *local).value.shape());
  }
  if (axis >= element->dimensions.size()) return element->sizing == Progress::ready ? of(element->shape) : std::nullopt;
  return components.extent(*element, axis);
}

}  // namespace couplet::modelica
