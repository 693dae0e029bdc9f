// The part of `ClassTree` that tells whether one class can stand for another.

#include <fmt/core.h>

#include <algorithm>

#include "compiler/modelica/classes/class_tree.h"

namespace couplet::modelica {

std::string type_text(Base base, const Class* type) {
  constexpr std::array<std::string_view, 4> names{"Real", "Integer", "Boolean", "String"};
  if (base < Base::enumeration) return std::string(names[static_cast<std::size_t>(base)]);
  return type == nullptr ? "an enumeration" : fmt::format("`{}`", type->name);
}

bool have_same_literals(const syntax::Class& a, const syntax::Class& b) {
  return std::ranges::equal(a.literals, b.literals, {}, &syntax::Identifier::symbol, &syntax::Identifier::symbol);
}

// It compares the names of the members. Their types show when they are used.
std::string ClassTree::why_no_subtype(Class& given, Class& wanted, SourceSpan use) {
  const bool are_other_literals = wanted.base == Base::enumeration && given.base == Base::enumeration &&
                                  !wanted.enumeration->literals.empty() &&
                                  !have_same_literals(*given.enumeration, *wanted.enumeration);
  if (given.base != wanted.base || are_other_literals)
    return fmt::format("{} is not {}", type_text(given.base, &given), type_text(wanted.base, &wanted));
  if (given.base < Base::function || given.body->definition == wanted.body->definition) return {};
  const Frame& offered = prototype(*given.body, use).top();
  for (const Frame* frame : prototype(*wanted.body, use).frames) {
    for (const Element& element : frame->elements) {
      if (element.written->kind == syntax::Element::Kind::extends || element.is_protected()) continue;
      if (find(offered, element.name().symbol) == nullptr)
        return fmt::format("`{}` lacks the member `{}` of `{}`", given.body->name, element.name().text,
                           wanted.body->name);
    }
  }
  return {};
}

void ClassTree::check_constraints() {
  while (!constraints_.empty()) {
    const Constraint constraint = constraints_.back();
    constraints_.pop_back();
    report_.attempt([&] {
      const syntax::Element& constraining = *constraint.constraining;
      const syntax::Class* definition = constraining.definition;
      const syntax::Reference* name = constraining.constraint != nullptr ? constraining.constraint
                                      : definition == nullptr            ? constraining.type
                                      : definition->base != nullptr      ? definition->base->type
                                                                         : nullptr;
      if (name == nullptr && definition != nullptr && definition->form == syntax::Class::Form::extends) return;
      Class& wanted = name != nullptr ? class_named(*name, constraint.scope)
                                      : new_class(constraining, constraint.scope, {}, nullptr);
      if (name == nullptr) find_predefined_base(wanted);
      const SourceSpan span = constraint.given->span;
      std::string reason = why_no_subtype(*constraint.given_type, wanted, span);
      if (reason.empty() && constraining.constraint != nullptr && definition == nullptr &&
          wanted.dimensions.size() != constraint.given_type->dimensions.size())
        reason = "their numbers of dimensions differ";
      if (reason.empty()) return;
      report_
          .error("bad-redeclaration", span,
                 fmt::format("`{}` does not fit its constraining type: {}", constraining.name.text, reason))
          .note(name != nullptr ? name->span : constraining.span, "this is the constraining type");
    });
  }
}

}  // namespace couplet::modelica
