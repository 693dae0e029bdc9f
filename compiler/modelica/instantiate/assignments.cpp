// The part of `Executor` that assigns.

#include <fmt/core.h>

#include <algorithm>

#include "compiler/modelica/instantiate/executor.h"

namespace couplet::modelica {

void Executor::assign_statement(const syntax::Clause& statement, const Scope& scope) {
  const syntax::Expr& target = *statement.left;
  if (target.kind != syntax::Expr::Kind::tuple) {
    // A long loop needs no more memory than one pass, as long as it only assigns numbers.
    build::Pool::Frame frame(evaluator_.build.scratch);
    const Typed value = evaluator_.evaluate(*statement.right, scope);
    const std::size_t copies = copies_;
    assign(target, value, scope);
    if (!value.value.is_scalar() || copies_ != copies) frame.keep();
    return;
  }
  if (statement.right->kind != syntax::Expr::Kind::call)
    report_.fail("type-mismatch", statement.right->span, "only a call can give several results");
  const std::vector<Typed> results = evaluator_.call(*statement.right, scope);
  if (results.size() < target.operands.size())
    report_.fail(
        "wrong-arguments", target.span,
        fmt::format("this takes {}, but the call has {}", counted(target.operands.size(), "result"), results.size()));
  for (std::size_t at = 0; at < target.operands.size(); ++at) {
    if (target.operands[at] != nullptr) assign(*target.operands[at], results[at], scope);
  }
}

void Executor::assign(const syntax::Expr& target, const Typed& value, const Scope& scope) {
  const auto refuse = [&](std::string_view reason) {
    report_.fail("cannot-assign", target.span,
                 fmt::format("{} cannot be assigned: {}", report_.quote(target.span), reason));
  };
  if (target.kind != syntax::Expr::Kind::reference) refuse("it is no variable");
  const syntax::Reference& name = *target.reference;
  for (const Index* index = scope.indices; index != nullptr; index = index->previous) {
    if (index->symbol == name.parts[0].name.symbol) refuse("it is the index of a loop");
  }
  ClassTree& classes = evaluator_.classes;
  Element* element = classes.lookup(name.parts[0].name, scope.frame, name.is_global).element;
  if (element == nullptr) classes.fail_at_unknown(name.parts[0].name, scope.frame);
  for (std::size_t at = 0;; ++at) {
    element = &classes.visible(*element);
    if (Local* local = evaluator_.local_of(*element)) {
      if (is_function_ && element->prefixes.direction == Direction::input) refuse("it is an input");
      if (is_function_ && element->prefixes.variability == Variability::constant) refuse("it is a constant");
      const bool is_partly = at + 1 < name.parts.size() || !name.parts[at].subscripts.empty();
      local->value = updated({local->value, local->type}, local->is_own, *element, name.parts.subspan(at), value, scope,
                             target.span);
      local->is_own = is_partly;
      return;
    }
    if (is_function_ || element->is_class() || element->type->base != Base::structured)
      refuse("it is no variable of this algorithm");
    const Value instances = evaluator_.designate({name.parts.first(at + 1), name.span}, scope).value.value;
    if (at + 1 == name.parts.size()) {
      evaluator_.require_shape(value, instances.shape(), target.span, [&] { return report_.quote(target.span); });
      assign_fields(instances, value, target.span);
      return;
    }
    if (instances.kind != Kind::instance)
      report_.unsupported(target.span, "assigning through a whole array of components");
    element = &classes.member(instance_of(instances), name.parts[at + 1].name);
  }
}

/// For records of the model, whose fields are the locals.
void Executor::assign_fields(const Value& instances, const Typed& value, SourceSpan span) {
  for (std::size_t at = 0; at < instances.elements().size(); ++at) {
    for (Element* field : instance_of(instances.elements()[at]).components) {
      const Typed part = evaluator_.field(value.with(value.value.elements()[at]), field->name(), span);
      const syntax::Reference::Part whole{field->name()};
      if (Local* local = evaluator_.local_of(*field)) {
        local->value = updated({local->value, local->type}, false, *field, {&whole, 1}, part, {}, span);
        local->is_own = false;
      } else if (field->type->base == Base::structured) {
        assign_fields(field->value, part, span);
      }
    }
  }
}

/// `whole` with `value` at the end of the path, whose first part names `whole` itself.
Value Executor::updated(const Typed& whole, bool is_own, const Element& element,
                        syntax::List<syntax::Reference::Part> path, const Typed& value, const Scope& scope,
                        SourceSpan span) {
  const auto what = [&] { return report_.quote(span); };
  const syntax::Reference::Part& first = path[0];
  if (first.subscripts.empty() && path.size() == 1) {
    const auto is_flexible = [](const Dimension& at) { return at.extent->kind == syntax::Expr::Kind::colon; };
    const bool may_resize = is_function_ && std::ranges::any_of(element.dimensions, is_flexible) &&
                            value.shape().rank == whole.shape().rank;
    if (!may_resize) evaluator_.require_shape(value, whole.shape(), span, what);
    return evaluator_.conform(value, Type::named(*element.type), span, what).value;
  }
  if (first.subscripts.empty()) {
    if (whole.value.kind == Kind::array) report_.unsupported(span, "assigning a field of a whole array of records");
    const Typed old = evaluator_.field(whole, path[1].name, path[1].name.span);
    const Element& field = evaluator_.classes.member(evaluator_.classes.prototype(*whole.type.of, span), path[1].name);
    build::Record& copy = *evaluator_.build.scratch.make(build::Record{whole.value.record->type});
    copy.fields = evaluator_.build.scratch.allocate<build::Record::Field>(whole.value.record->fields.size());
    std::ranges::copy(whole.value.record->fields, copy.fields.begin());
    const auto place = std::ranges::find(copy.type->fields, path[1].name.text) - copy.type->fields.begin();
    copy.fields[place].value = updated(old, false, field, path.subspan(1), value, scope, span);
    ++copies_;
    return Value::of(&copy);
  }

  if (whole.value.kind != Kind::array) algebra_.mismatch(whole.value, "an array", first.name.span);
  Variability ignored{};
  const std::vector<Value> indices = evaluator_.subscripts(first.subscripts, whole.shape(), scope, ignored);
  const Value array = is_own ? whole.value : evaluator_.reshaped(whole, whole.shape(), span).value;
  copies_ += is_own ? 0 : 1;
  Typed stored = value;
  if (path.size() > 1) {
    std::vector<syntax::Reference::Part> rest(path.begin(), path.end());
    rest[0].subscripts = {};
    stored = whole.with(updated(whole.with(algebra_.subscript(array, indices, first.name.span, span)), false, element,
                                rest, value, scope, span));
  }
  evaluator_.conform(stored, whole.type, span, what);
  if (whole.type.is_scalar_data()) {
    // The locals of each way are merged later, so the store itself is unconditional.
    auto& target = const_cast<build::Array&>(*array.array);
    target.guard = algebra_.guard;
    target.is_frozen = false;
    algebra_.store(array, indices, stored.value, first.name.span, span);
    return array;
  }
  const build::Array& all = algebra_.new_array(whole.shape(), span);
  for (std::size_t at = 0; at < all.elements.size(); ++at) all.elements[at] = Value::of(static_cast<double>(at));
  const Value places = evaluator_.components.force(algebra_.subscript(Value::of(&all), indices, first.name.span, span),
                                                   span, "this subscript");
  evaluator_.require_shape(stored, places.shape(), span, what);
  for (std::size_t at = 0; at < places.elements().size(); ++at)
    array.array->elements[static_cast<std::size_t>(places.elements()[at].number)] = stored.value.elements()[at];
  return array;
}

}  // namespace couplet::modelica
