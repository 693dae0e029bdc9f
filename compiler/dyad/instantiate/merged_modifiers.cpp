#include "compiler/dyad/instantiate/merged_modifiers.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <string_view>
#include <utility>

#include "compiler/support/suggest.h"

namespace couplet::dyad {
namespace {

using syntax::DeclarationKind;

constexpr std::array<std::string_view, 9> attribute_names{"initial", "guess", "nominal",  "statePriority", "units",
                                                          "min",     "max",   "quantity", "displayUnits"};

std::string_view phrase(Attribute attribute) {
  constexpr std::array<std::string_view, 7> phrases{"value",          "initial value", "guess",  "nominal value",
                                                    "state priority", "minimum",       "maximum"};
  return phrases[static_cast<std::size_t>(attribute)];
}

/// Whether neither goes before the other: they stand side by side, and are equally specific. Those that are written
/// alike have been merged already, but `r[2]` and `r[n]` show only now that they mean one element.
bool are_rivals(const Layer& a, const Layer& b) {
  return a.modifier->subscripted_parts > 0 && a.modifier->subscripted_parts == b.modifier->subscripted_parts &&
         a.modifier->list == b.modifier->list && a.instance == b.instance;
}

}  // namespace

std::string MergedModifiers::name() const { return instances_.name_of(instance_, member_); }

MergedModifiers::Choice MergedModifiers::offer(const Layer& layer, Attribute attribute, bool& is_final) const {
  const Modifier& modifier = *layer.modifier;
  const syntax::Expr* direct = attribute == Attribute::value     ? modifier.binding.value
                               : attribute == Attribute::initial ? modifier.binding.initial
                               : attribute == Attribute::guess   ? modifier.binding.guess
                                                                 : nullptr;
  is_final = modifier.is_final && (direct != nullptr || attribute == Attribute::value);
  if (direct != nullptr) return {&layer, direct, modifier.span};
  if (attribute == Attribute::value) return {};
  const Modifier* child = modifier.child(instances_.symbol_of(attribute));
  if (child == nullptr || child->binding.value == nullptr) return {};
  is_final = child->is_final;
  return {&layer, child->binding.value, child->span};
}

void MergedModifiers::refuse_change(SourceSpan change, const Layer& final_layer, Attribute attribute) const {
  report_
      .error("final-modified", change,
             fmt::format("the {} of `{}` is final, so it cannot be changed", phrase(attribute), name()))
      .note(final_layer.modifier->span, "it is made final here");
  report_.abandon();
}

MergedModifiers::Winners MergedModifiers::choose(Attribute attribute, const Shape* shape) const {
  Winners winners;
  auto& [whole, parts] = winners;
  for (const Layer& layer : layers_) {
    bool is_final = false;
    const Choice offered = offer(layer, attribute, is_final);
    const bool is_part = !layer.modifier->subscripts.empty();
    if (offered.layer == nullptr && !is_final) continue;
    // An element that is hidden need not exist, since the size may have been changed along with the whole value.
    const bool is_hidden = whole.layer != nullptr && !is_final && !are_rivals(*whole.layer, layer);
    if (is_hidden || (is_part && shape == nullptr)) continue;

    const std::uint32_t element = is_part ? element_of(layer, *shape) : 0;
    const auto check_against = [&](const Choice& earlier) {
      if (earlier.layer == nullptr) return;
      if (is_final) refuse_change(earlier.span, layer, attribute);
      if (!are_rivals(*earlier.layer, layer)) return;
      const auto [first, second] =
          std::minmax({earlier.span, offered.span}, [](SourceSpan a, SourceSpan b) { return a.begin < b.begin; });
      report_
          .error("duplicate-modification", second,
                 fmt::format("{}`{}` is set twice", is_part ? "an element of " : "", name()))
          .note(first, "it is first set here");
      report_.abandon();
    };
    check_against(whole);
    if (!is_part) {
      for (const auto& [at, part] : parts) check_against(part);
      whole = offered;
    } else if (parts.contains(element)) {
      check_against(parts.at(element));
    } else if (offered.layer != nullptr) {
      parts.emplace(element, offered);
    }
  }
  return winners;
}

Value MergedModifiers::read(const Choice& choice, Attribute attribute) const {
  static const Type real;
  const Type& type = attribute <= Attribute::initial ? *member_.type : real;
  const Value value = instances_.evaluator().evaluate_as(*choice.expr, choice.layer->scope(), type, [&] {
    return attribute == Attribute::value ? fmt::format("`{}`", name())
                                         : fmt::format("the {} of `{}`", phrase(attribute), name());
  });
  const bool is_parameter = member_.declaration->kind == DeclarationKind::parameter;
  if (attribute == Attribute::nominal || attribute == Attribute::state_priority ||
      (attribute == Attribute::value && is_parameter)) {
    for (const Value& element : value.elements()) {
      if (element.kind == Kind::enumeration)
        build_.algebra.not_structural(element, choice.expr->span, fmt::format("the enum `{}`", name()));
      if (!element.is_scalar() || element.is_constant() || build_.model.graph[element.expr].is_parameter_expression())
        continue;
      report_.fail(
          "not-invariant", choice.expr->span,
          fmt::format("the {} of {}`{}` must hold for the whole run, but depends on {}", phrase(attribute),
                      is_parameter ? "the parameter " : "", name(), build_.algebra.dependency(element.expr)),
          is_parameter ? "declare it as a `variable`, or bind it to `missing` and give an `initial` equation" : "");
    }
  }
  return value;
}

Shape MergedModifiers::shape() const {
  const syntax::Type* written = member_.declaration->type;
  if ((written == nullptr || written->dimensions.empty()) && member_.type->dimensions.empty()) return {};
  Shape shape;
  std::optional<Shape> bound;
  const SourceSpan span = member_.declaration->span;
  const auto add = [&](const syntax::Expr& extent, const Scope& scope) {
    if (extent.as<syntax::Colon>() == nullptr &&
        !(Leniency::is_list_of_names(member_, *instance_.type) && has_value())) {
      Value size;
      const auto problem = report_.try_resolving([&] { size = instances_.evaluator().evaluate(extent, scope); });
      if (!problem) {
        build_.algebra.append(shape, build_.algebra.extent(size, extent.span), span);
        return;
      }
      if (Paths::is_wait(problem) || !has_value() || !instances_.leniency().takes_size_from_value(member_, *problem))
        report_.fail_unresolved(*problem);
    }
    if (!bound) {
      const Choice choice = choose(Attribute::value).whole;
      if (choice.layer == nullptr) {
        report_no_value();
        report_.abandon();
      }
      bound = read(choice, Attribute::value).shape();
    }
    // A value with too few dimensions is reported later, by `elements`.
    build_.algebra.append(shape, shape.rank < bound->rank ? bound->extents[shape.rank] : 1, span);
  };
  if (written != nullptr) {
    for (const syntax::Expr* extent : written->dimensions) add(*extent, {member_.scope, &instance_});
  }
  for (const auto& [extent, names] : member_.type->dimensions) add(*extent, {names});
  return shape;
}

std::uint32_t MergedModifiers::element_of(const Layer& layer, const Shape& shape) const {
  const Modifier& modifier = *layer.modifier;
  bool is_inside = modifier.subscripts.size() == shape.rank;
  std::uint32_t element = 0;
  for (std::uint32_t axis = 0; is_inside && axis < shape.rank; ++axis) {
    const syntax::Expr& subscript = *modifier.subscripts[axis];
    if (subscript.as<syntax::Colon>() != nullptr) report_.unsupported(subscript.span, "modifying a slice of an array");
    const double index = build_.algebra.integer(instances_.evaluator().evaluate(subscript, layer.scope()),
                                                subscript.span, "a subscript");
    is_inside = index >= 1 && index <= shape.extents[axis];
    if (is_inside) element = (element * shape.extents[axis]) + static_cast<std::uint32_t>(index) - 1;
  }
  if (!is_inside) {
    report_.fail("index-out-of-range", modifier.span,
                 fmt::format("`{}` is {}, and has no such element", name(), shape.text()));
  }
  return element;
}

std::span<MergedModifiers::Element> MergedModifiers::elements(Attribute attribute, const Shape& shape) const {
  const auto [whole, parts] = choose(attribute, &shape);
  std::span<Element> elements;
  if (whole.layer != nullptr) {
    const Value value = read(whole, attribute);
    const bool is_spread = value.kind != Kind::array && (attribute != Attribute::value || value.kind == Kind::missing);
    const bool both_empty = value.elements().empty() && shape.size() == 0;
    if (!is_spread && !both_empty && value.shape() != shape) {
      report_.fail(
          "shape-mismatch", whole.expr->span,
          fmt::format("`{}` is {}, but this {} is {}", name(), shape.text(), phrase(attribute), value.shape().text()),
          value.is_scalar() ? "`fill(value, size)` makes an array of equal elements" : "");
    }
    elements = build_.scratch.allocate<Element>(shape.size());
    for (std::size_t at = 0; at < elements.size(); ++at) {
      elements[at] = {value.elements()[is_spread ? 0 : at], whole.span, whole.layer};
    }
  }
  for (const auto& [at, part] : parts) {
    if (elements.empty()) elements = build_.scratch.allocate<Element>(shape.size());
    elements[at] = {read(part, attribute), part.span, part.layer};
    if (elements[at].value.kind == Kind::array) {
      report_.fail("shape-mismatch", part.expr->span,
                   fmt::format("an element of `{}` cannot be {}", name(), describe(elements[at].value)));
    }
  }
  return elements;
}

// Fields can be set one by one, but only from further out than the whole value. The result is absent if the
// modifications and defaults do not make a whole struct.
Value MergedModifiers::record_value(const Choice& whole) const {
  const Layers outer = whole.layer != nullptr ? layers_.first(whole.layer - layers_.data() + 1) : layers_;
  const Layer* setter = nullptr;
  for (const Layer& layer : outer) {
    if (setter != nullptr && layer.modifier->is_final) refuse_change(setter->modifier->span, layer, Attribute::value);
    if (setter == nullptr && !layer.modifier->children.empty()) setter = &layer;
  }
  const Value base = whole.layer != nullptr ? read(whole, Attribute::value) : Value{};
  const syntax::Definition& node = *member_.type->definition->node;
  const auto has_default = [](const syntax::Declaration& field) { return field.binding.value != nullptr; };
  const bool can_be_built = node.kind == syntax::DefinitionKind::structure &&
                            (setter != nullptr || std::ranges::all_of(node.declarations, has_default));
  if (base.kind != Kind::record && !can_be_built) return {};
  return instances_.evaluator().modify_record(base, *member_.type, outer, member_.declaration->span);
}

Value MergedModifiers::folded_value() const {
  const Type& type = *member_.type;
  const auto refuse_parts = [&](auto is_part, std::string_view what) {
    const auto found = std::ranges::find_if(layers_, is_part, &Layer::modifier);
    if (found != layers_.end()) report_.unsupported(found->modifier->span, what);
  };
  if (type.kind == TypeKind::native) {
    refuse_parts([](const Modifier* layer) { return !layer->subscripts.empty(); }, "setting an element of a `Native`");
    if (has_value()) return read(choose(Attribute::value).whole, Attribute::value);
  }
  const Shape shape = this->shape();
  if (type.kind == TypeKind::record) {
    refuse_parts(
        [&](const Modifier* layer) {
          const bool is_on_array = shape.rank > 0 || !layer->subscripts.empty();
          return is_on_array && !layer->children.empty() && layer->source != Modifier::Source::type;
        },
        "setting a field in an array of structs; set a whole element");
  }
  if (type.kind == TypeKind::record && shape.rank == 0) {
    if (const Value record = record_value(choose(Attribute::value, &shape).whole); record.kind == Kind::record)
      return record;
  }
  if (type.kind != TypeKind::record) check_attributes();
  const std::span<Element> set = elements(Attribute::value, shape);
  Array& array = build_.algebra.new_array(shape, member_.declaration->span);
  for (std::size_t at = 0; at < array.elements.size(); ++at) {
    if (set.empty() || set[at].value.kind == Kind::absent || set[at].value.kind == Kind::missing) {
      report_no_value();
      report_.abandon();
    }
    const Value& value = array.elements[at] = set[at].value;
    if (!value.is_scalar()) continue;
    // A structural Real may depend on an ordinary parameter, as long as nothing needs it to be constant.
    if (member_.declaration->is_structural && !value.is_constant() && type.kind != TypeKind::real) {
      build_.algebra.not_structural(value, set[at].span, fmt::format("the structural parameter `{}`", name()));
    }
    if (value.is_constant() &&
        (std::isnan(value.number) || (std::isinf(value.number) && type.kind != TypeKind::real))) {
      report_.fail("not-finite", set[at].span, fmt::format("the parameter `{}` is {}", name(), value.number));
    }
  }
  const Value result = shape.rank == 0 ? array.elements[0] : Value::of(&array);
  if (type.is_numeric()) add_bounds(result);
  return result;
}

void MergedModifiers::add_bounds(const Value& values) const {
  const ExprGraph& graph = build_.model.graph;
  for (const Attribute attribute : {Attribute::min, Attribute::max}) {
    std::span<Element> limits;
    report_.try_resolving([&] { limits = elements(attribute, values.shape()); });
    const bool is_upper = attribute == Attribute::max;
    for (std::size_t at = 0; at < limits.size(); ++at) {
      if (!limits[at].value.is_scalar()) continue;
      const ExprId limit = build_.algebra.expr(limits[at].value);
      if (!graph[limit].is_parameter_expression()) continue;
      const Value& value = values.elements()[at];
      if (value.is_constant()) {
        build_.bounds.add({build_.algebra.expr(value), limit, is_upper, value_span(), name()});
      } else if (graph[value.expr].op == Op::parameter) {
        build_.bounds.add({value.expr, limit, is_upper});
      } else if (member_.declaration->kind != DeclarationKind::parameter) {
        build_.model.bounds.push_back({graph[value.expr].derivative().variable, limit, is_upper});
      }
    }
  }
}

void MergedModifiers::check_attributes() const {
  const bool is_parameter = member_.declaration->kind == DeclarationKind::parameter;
  for (const Layer& layer : layers_) {
    const Modifier& modifier = *layer.modifier;
    if (std::exchange(modifier.checked_against, member_.declaration) == member_.declaration) continue;
    check_attribute_names(modifier, report_);
    if (!modifier.children.empty()) continue;
    const bool is_open_input = &instance_ == &instances_.root() && member_.type->role == VariableRole::input;
    if (modifier.source == Modifier::Source::set_parameter && !is_parameter && !is_open_input) {
      report_.error("not-a-parameter", modifier.span, fmt::format("`{}` is a variable, not a parameter", name()))
          .note(member_.declaration->span, "it is declared here")
          .help(fmt::format("`{}.initial` sets its declared initial value", name()));
    } else if (modifier.source == Modifier::Source::set_initial && is_parameter) {
      report_.error("not-a-variable", modifier.span,
                    fmt::format("`{}` is a parameter, so it has no initial value", name()));
    }
  }
}

void MergedModifiers::report_no_value() const {
  const bool is_checked = build_.purpose == Purpose::check;
  const bool is_own = instance_.parent == nullptr;
  if (is_checked && is_own) return;
  const Temporarily no_instance(report_.place, {});
  const std::string_view member = member_.name().text;
  const SourceSpan span = is_own ? member_.declaration->span : instance_.declaration;
  const SourceSpan party = instance_.depth == 0 ? instance_.declaration : member_.declaration->span;
  Diagnostic& diagnostic = report_.add(is_checked ? Severity::warning : Severity::error, "missing-value", span,
                                       fmt::format("`{}` has no value", name()), party);
  if (instance_.depth == 0) {
    diagnostic.note(instance_.declaration, "in this analysis")
        .help(fmt::format("give it one after `extends`, as in `({0} = ...)`, or pass `--set {0}=...`", member));
  } else if (is_own) {
    diagnostic.help(fmt::format("give it a default, or pass `--set {}=...`", member));
  } else {
    diagnostic.note(member_.declaration->span, "it is declared without a default")
        .help(fmt::format("write `{}({} = ...)`", instance_.type->name(), member));
  }
}

void check_attribute_names(const Modifier& modifier, Reporter& report) {
  for (const Modifier& child : modifier.children) {
    if (std::ranges::find(attribute_names, child.name.text) != attribute_names.end()) continue;
    std::string advice = did_you_mean(child.name.text, attribute_names);
    if (child.name.text == "start") advice = "write `initial` for an initial value, or `guess` for a first guess";
    report
        .error("unknown-attribute", child.name.span,
               fmt::format("`{}` has no attribute `{}`", modifier.name.text, child.name.text))
        .help(advice);
  }
}

}  // namespace couplet::dyad
