#include "compiler/modelica/classes/restrictions.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace couplet::modelica {
namespace {

using syntax::keyword;

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, word) > 0;
}

void check_names(const syntax::Class& definition, Reporter& report) {
  const auto check_reserved = [&](const syntax::Identifier& name) {
    if (is_one_of(name.text, {"Real", "Integer", "Boolean", "String"}))
      report.fail("duplicate-name", name.span, fmt::format("`{}` is the name of a predefined type", name.text));
  };
  check_reserved(definition.name);
  const auto refuse_twin = [&](const syntax::Identifier& name) {
    report.fail("duplicate-member", name.span,
                fmt::format("`{}` has two members called `{}`", definition.name.text, name.text));
  };
  const auto twin = std::ranges::adjacent_find(definition.index, {}, &syntax::Class::Entry::symbol);
  if (twin != definition.index.end()) refuse_twin(definition.elements[(twin + 1)->element].name);
  for (const syntax::Element& element : definition.elements) {
    if (element.path.empty()) check_reserved(element.name);
  }
  std::vector<syntax::Identifier> names(definition.literals.begin(), definition.literals.end());
  for (const syntax::Identifier& literal : names) {
    if (is_one_of(literal.text, {"quantity", "min", "max", "start", "fixed"}))
      report.fail("duplicate-member", literal.span,
                  fmt::format("`{}` is an attribute of every enumeration", literal.text));
  }
  for (const syntax::Import& import : definition.imports) {
    if (import.name.symbol != no_id<Symbol>) names.push_back(import.name);
  }
  std::ranges::stable_sort(names, {}, &syntax::Identifier::symbol);
  const auto repeated = std::ranges::adjacent_find(names, {}, &syntax::Identifier::symbol);
  if (repeated != names.end()) refuse_twin(*(repeated + 1));
}

/// What is wrong with an element in a class of that kind; empty if nothing is.
std::string_view forbidden_element(const syntax::Class& owner, const syntax::Element& element) {
  const syntax::Prefixes& prefixes = element.prefixes;
  const bool is_component = element.kind == syntax::Element::Kind::component;
  const Restriction kind = owner.restriction;
  const bool is_data = kind == Restriction::record || kind == Restriction::connector;
  if (is_data && element.is_protected) return "a protected element";
  if ((is_data || kind == Restriction::function) && (element.is_inner || element.is_outer))
    return "an inner or outer element";
  if (kind == Restriction::record && (prefixes.direction != Direction::none || prefixes.flow != Flow::none))
    return "an input, an output, a flow or a stream";
  if (kind != Restriction::connector && prefixes.flow == Flow::stream) return "a stream";
  if (owner.is_expandable && prefixes.flow == Flow::flow) return "a flow, since it is expandable";
  if (kind == Restriction::package && is_component && prefixes.variability != Variability::constant &&
      !element.is_redeclare)
    return "a component that is not constant";
  const bool is_function = element.definition != nullptr && element.definition->restriction == Restriction::function;
  if (kind == Restriction::operator_ && !is_function && element.kind != syntax::Element::Kind::extends &&
      element.path.empty())
    return "anything but functions";
  return {};
}

}  // namespace

void check_definition(const syntax::Class& definition, Reporter& report) {
  check_names(definition, report);
  const Restriction kind = definition.restriction;
  const auto refuse = [&](SourceSpan span, std::string_view what) {
    report.fail("wrong-kind", span,
                fmt::format("the {} `{}` cannot have {}", keyword(kind), definition.name.text, what));
  };
  for (const syntax::Element& element : definition.elements) {
    if (const std::string_view what = forbidden_element(definition, element); !what.empty()) refuse(element.span, what);
  }
  const bool may_have_all = kind == Restriction::class_ || kind == Restriction::model || kind == Restriction::block;
  for (const syntax::Section& section : definition.sections) {
    if (may_have_all || (kind == Restriction::function && section.is_algorithm && !section.is_initial)) continue;
    refuse(section.span, fmt::format("an {}{} section", section.is_initial ? "initial " : "",
                                     section.is_algorithm ? "algorithm" : "equation"));
  }
  if (kind == Restriction::function && definition.sections.size() + (definition.external != nullptr ? 1 : 0) > 1)
    refuse(definition.sections.back().span, "more than one body");
  if (kind != Restriction::function && definition.external != nullptr)
    refuse(definition.external->span, "an external clause");
}

void check_base(const syntax::Class& derived, const Class& base, SourceSpan span, Reporter& report) {
  using enum Restriction;
  const Restriction own = derived.restriction;
  const Restriction other = base.restriction;
  const bool is_allowed = own == other || own == class_ || other == class_ || (own == operator_ && other == package) ||
                          (own == connector && (other == type || other == record)) ||
                          ((own == block || own == model) && other == record) || (own == model && other == block);
  if (!is_allowed) {
    report.fail("wrong-kind", span,
                fmt::format("the {} `{}` cannot extend the {} `{}`", keyword(own), derived.name.text, keyword(other),
                            base.name));
  }
  const bool is_operator_record = other == record && base.body->definition->is_operator;
  if (is_operator_record && derived.form != syntax::Class::Form::short_)
    report.fail("wrong-kind", span,
                fmt::format("only a short class definition can extend the operator record `{}`", base.name));
}

void check_predefined_base(const Instance& instance, Reporter& report) {
  const Restriction kind = instance.type->body->restriction;
  const bool may_have_one = kind == Restriction::type || kind == Restriction::connector || kind == Restriction::class_;
  if (may_have_one && instance.components.empty()) return;
  report.fail("wrong-kind", instance.type->body->definition->name.span,
              fmt::format("`{}` extends `{}`, so it must be a type or a connector with no components",
                          instance.type->name, instance.predefined_base->name));
}

void check_component(const Element& element, Reporter& report) {
  const syntax::Element& declaration = *element.declaration;
  const syntax::Prefixes& own = element.prefixes;
  const Instance& owner = element.owner();
  const Class& type = *element.type;
  const auto refuse = [&](const std::string& reason) {
    report.fail("wrong-kind", declaration.span, fmt::format("`{}` {}", declaration.name.text, reason));
  };
  const Restriction kind = type.restriction;
  const bool is_in_function = owner.type->restriction == Restriction::function;
  const bool is_model = kind == Restriction::model || kind == Restriction::block;
  if (kind == Restriction::package || kind == Restriction::operator_ ||
      (kind == Restriction::function && !is_in_function))
    refuse(fmt::format("cannot be an instance of the {} `{}`", keyword(kind), type.name));
  const bool has_prefix =
      own.variability != Variability::continuous || own.direction != Direction::none || own.flow != Flow::none;
  if (is_model && has_prefix)
    refuse(fmt::format("is a {}, so it can have no prefix such as `parameter` or `input`", keyword(kind)));
  if (is_model && (is_in_function || owner.type->is_connector() || owner.type->restriction == Restriction::record))
    refuse(fmt::format("is a {}, which a {} cannot hold", keyword(kind), keyword(owner.type->restriction)));
  if (type.is_connector() && type.base == Base::structured && own.variability <= Variability::parameter)
    refuse("is a connector, so it cannot be a parameter or a constant");
  if (is_in_function && element.is_protected() == (own.direction != Direction::none) &&
      !element.written->is_redeclare &&
      (element.is_protected() ? declaration.prefixes.direction != Direction::none
                              : own.variability != Variability::constant))
    refuse(element.is_protected() ? "is protected, so it cannot be an input or an output"
                                  : "must be an input or an output, or be protected");
  const Flow flow = own.flow != Flow::none ? own.flow : owner.prefixes.flow;
  if (flow != Flow::none && type.base != Base::real && type.base != Base::structured)
    refuse("is a flow or a stream, so it must be Real");
  if (own.flow != Flow::none && owner.prefixes.flow != Flow::none) refuse("is a flow or a stream inside another");
  if (own.direction != Direction::none && owner.prefixes.direction != Direction::none)
    refuse("is an input or an output inside another");
}

void check_redeclaration(const syntax::Element& old, const syntax::Element& next, bool is_final, Reporter& report) {
  const auto refuse = [&](std::string_view code, std::string_view reason) {
    report.error(code, next.name.span, fmt::format("`{}` cannot be redeclared: {}", next.name.text, reason))
        .note(old.name.span, "it is declared here");
    report.abandon();
  };
  if (is_final) refuse("final-modified", "it is final");
  if (old.kind != next.kind) refuse("bad-redeclaration", "a class and a component cannot replace each other");
  const bool keeps_type =
      old.type != nullptr && old.type->parts.back().name.symbol == next.type->parts.back().name.symbol;
  if (!old.is_replaceable && !keeps_type) refuse("bad-redeclaration", "it is not replaceable");
}

}  // namespace couplet::modelica
