// The part of `ClassTree` that applies modifiers and redeclarations to one element.

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "compiler/modelica/classes/class_tree.h"
#include "compiler/modelica/classes/restrictions.h"

namespace couplet::modelica {
namespace {

using Form = syntax::Class::Form;

Layer layer_for(const syntax::Modification* modification, Frame* scope, SourceSpan span) {
  return {.modification = modification,
          .value = modification != nullptr ? modification->value : nullptr,
          .scope = scope,
          .source = modification,
          .span = span,
          .removes_value = modification != nullptr && modification->removes_value};
}

Layer child_of(const Layer& parent, const syntax::Argument& argument) {
  Layer child = layer_for(argument.modification, parent.scope, argument.name.span);
  child.redeclaration = argument.redeclaration;
  child.selectors = argument.is_each ? nullptr : parent.selectors;
  child.source = parent.source;
  child.is_final = argument.is_final || (parent.is_final && !parent.is_of_class);
  child.is_from_type = parent.is_from_type;
  return child;
}

bool gives_value(const Layer& layer) { return layer.value != nullptr || layer.removes_value; }

}  // namespace

/// Goes through the layers of an element from the innermost on, since each may replace the declaration so far.
class ClassTree::Resolution {
 public:
  Resolution(ClassTree& tree, Element& element) : tree_(tree), report_(tree.report_), element_(element) {}

  void run() {
    if (const Element* twin = element_.twin)
      kept_.push_back({layer_for(twin->written->modification, twin->frame, twin->written->span), false});
    declare(*element_.written, element_.frame, nullptr);
    const std::vector<Layer> layers = tree_.layers_of(element_);
    for (const Layer& layer : layers | std::views::reverse) {
      if (layer.redeclaration != nullptr) {
        redeclare(layer);
      } else {
        kept_.push_back({layer, false});
      }
    }
    element_.declaration = declaration_;
    if (element_.is_class()) {
      element_.type = &tree_.new_class(*declaration_, scope_, tree_.keep(outermost_first()), replaced_);
    } else {
      finish_component();
    }
    if (constraining_ != declaration_ || declaration_->constraint != nullptr) add_constraint();
  }

 private:
  struct Kept {
    Layer layer;
    bool ends_with_declaration;  ///< A redeclaration drops it.
  };

  void declare(const syntax::Element& declaration, Frame* scope, const Selector* selectors) {
    const bool is_original = declaration_ == nullptr;
    declaration_ = &declaration;
    scope_ = scope;
    element_.is_final = declaration.is_final;
    if (declaration.is_inner || declaration.is_outer) {
      element_.is_inner = declaration.is_inner;
      element_.is_outer = declaration.is_outer;
    }
    syntax::Prefixes& prefixes = element_.prefixes;
    if (declaration.prefixes.variability != Variability::continuous)
      prefixes.variability = declaration.prefixes.variability;
    if (declaration.prefixes.direction != Direction::none) prefixes.direction = declaration.prefixes.direction;
    if (declaration.prefixes.flow != Flow::none) prefixes.flow = declaration.prefixes.flow;
    if (!declaration.dimensions.empty()) {
      dimensions_.clear();
      for (const syntax::Expr* extent : declaration.dimensions) dimensions_.push_back({extent, scope});
    }
    if (is_original || declaration.constraint != nullptr) {
      constraining_ = &declaration;
      constraining_scope_ = scope;
    }
    const auto add = [&](const syntax::Modification* modification, bool ends_with_declaration) {
      if (modification == nullptr && !declaration.is_final) return;
      Layer layer = layer_for(modification, scope, declaration.span);
      layer.selectors = selectors;
      layer.is_final = declaration.is_final;
      kept_.push_back({layer, ends_with_declaration});
    };
    if (declaration.constraint_modification != nullptr) add(declaration.constraint_modification, false);
    const syntax::Class* definition = declaration.definition;
    const bool is_short = definition != nullptr && definition->form == Form::short_;
    // Without `constrainedby`, the first declaration is its own constraining type, whose modifiers last.
    if (is_short || !element_.is_class())
      add(is_short ? definition->base->modification : declaration.modification,
          !is_original || declaration.constraint != nullptr);
  }

  void redeclare(const Layer& layer) {
    const syntax::Element& next = *layer.redeclaration;
    check_redeclaration(*declaration_, next, element_.is_final, report_);
    const bool extends = next.definition != nullptr && next.definition->form == Form::extends;
    if (extends) {
      replaced_ = &tree_.new_class(*declaration_, scope_, tree_.keep(outermost_first()), replaced_);
      kept_.clear();
    }
    std::erase_if(kept_, [](const Kept& kept) { return kept.ends_with_declaration; });
    declare(next, layer.scope, layer.selectors);
  }

  [[nodiscard]] std::vector<Layer> outermost_first() const {
    std::vector<Layer> layers;
    layers.reserve(kept_.size());
    for (const Kept& kept : kept_ | std::views::reverse) {
      layers.push_back(kept.layer);
      if (element_.is_class()) layers.back().is_of_class = layers.back().is_from_type = true;
    }
    return layers;
  }

  void finish_component() {
    Class& type = tree_.class_named(*declaration_->type, scope_);
    element_.type = &type;
    std::vector<Layer> layers = outermost_first();
    if (element_.is_outer && !element_.is_inner && !layers.empty() && layers[0].modification != nullptr) {
      report_.fail("not-a-parameter", layers[0].span,
                   fmt::format("`{}` is outer, so it cannot be modified", element_.name().text),
                   "modify the inner one");
    }
    layers.insert(layers.end(), type.layers.begin(), type.layers.end());
    element_.layers = kept_.empty() ? type.layers : tree_.keep(layers);
    dimensions_.insert(dimensions_.end(), type.dimensions.begin(), type.dimensions.end());
    element_.dimensions = tree_.copy(dimensions_);
    if (element_.prefixes.direction == Direction::none) element_.prefixes.direction = type.direction;
    check_component(element_, report_);
    const syntax::Prefixes& around = element_.owner().prefixes;
    element_.prefixes.variability = std::min(element_.prefixes.variability, around.variability);
    if (around.direction != Direction::none) element_.prefixes.direction = around.direction;
    if (around.flow != Flow::none) element_.prefixes.flow = around.flow;
  }

  void add_constraint() {
    if (tree_.known_constraints_.insert({declaration_, constraining_, element_.type->body}).second)
      tree_.constraints_.push_back({declaration_, element_.type, constraining_, constraining_scope_});
  }

  ClassTree& tree_;
  Reporter& report_;
  Element& element_;
  const syntax::Element* declaration_ = nullptr;
  Frame* scope_ = nullptr;
  const syntax::Element* constraining_ = nullptr;
  Frame* constraining_scope_ = nullptr;
  Class* replaced_ = nullptr;
  std::vector<Kept> kept_;  // innermost first
  std::vector<Dimension> dimensions_;
};

void ClassTree::resolve_now(Element& element) {
  const syntax::Identifier& name = element.name();
  if (element.resolution == Progress::failed) report_.abandon();
  if (element.resolution == Progress::under_way)
    report_.fail("cyclic-definition", name.span, fmt::format("`{}` is defined by itself", name.text));
  const auto deeper = descend(name.span);
  element.resolution = Progress::under_way;
  const OnExit leave([&] {
    if (element.resolution != Progress::ready) element.resolution = after_failure(report_);
  });
  Resolution(*this, element).run();
  element.resolution = Progress::ready;
  // This may need the class's own instance, whose names may lead back here.
  if (element.is_class()) find_predefined_base(*element.type);
}

std::vector<Layer> ClassTree::layers_of(const Element& element) {
  std::vector<Layer> layers;
  if (element.frame == nullptr) return layers;
  const syntax::Identifier& name = element.name();
  for (const Layer& outer : element.frame->layers) {
    if (outer.has_elements) {
      const std::uint32_t at = find_element(*outer.scope->definition, name.symbol);
      const syntax::Element* own = at != syntax::no_element ? &outer.scope->definition->elements[at] : nullptr;
      if (own != nullptr && own->is_redeclare)
        layers.push_back({.redeclaration = own, .scope = outer.scope, .span = own->span});
      continue;
    }
    if (outer.value != nullptr && !element.is_class()) {
      layers.push_back({.value = outer.value,
                        .scope = outer.scope,
                        .selectors = pool_.make(Selector{outer.selectors, &name}),
                        .span = outer.span,
                        .is_part = true});
    }
    if (outer.modification == nullptr) continue;
    for (const syntax::Argument& argument : outer.modification->arguments) {
      if (argument.name.symbol == name.symbol) layers.push_back(child_of(outer, argument));
    }
  }
  return layers;
}

// Values

void ClassTree::check_final(const Layer& change, const Layer& inner) {
  if (change.is_part || inner.is_part || change.value == inner.value) return;
  if (change.source == inner.source && gives_value(inner)) {
    report_.error("duplicate-modification", inner.span, fmt::format("{} is modified twice", report_.quote(inner.span)))
        .note(change.span, "it is also modified here");
    report_.abandon();
  }
  if (!inner.is_final || change.source == inner.source) return;
  // Libraries often repeat a final unit.
  const auto text_of = [&](const Layer& layer) {
    return libraries_.files().text(layer.value != nullptr ? layer.value->span : SourceSpan{});
  };
  if (text_of(change) == text_of(inner)) return;
  report_
      .error("final-modified", change.span,
             fmt::format("{} is final, so it cannot be modified", report_.quote(change.span)))
      .note(inner.span, "it is made final here");
  report_.abandon();
}

const Layer* ClassTree::binding(const Element& element) {
  const Layer* found = nullptr;
  // The value of a record that varies says nothing about its parameters.
  const bool is_steadier = element.prefixes.variability <= Variability::parameter &&
                           element.prefixes.variability < element.owner().prefixes.variability;
  for (const Layer& layer : element.layers) {
    if (found != nullptr && !layer.is_of_class) check_final(*found, layer);
    if (gives_value(layer) && (found == nullptr || (found->is_part && is_steadier))) found = &layer;
  }
  return found != nullptr && found->value != nullptr ? found : nullptr;
}

Layer ClassTree::attribute(Layers layers, std::string_view name) {
  Layer found;
  for (const Layer& layer : layers) {
    if (layer.modification == nullptr) continue;
    for (const syntax::Argument& argument : layer.modification->arguments) {
      if (argument.name.text != name) continue;
      Layer child = child_of(layer, argument);
      child.is_final = argument.is_final;
      if (gives_value(found)) {
        check_final(found, child);
      } else {
        found = child;
      }
    }
  }
  return found;
}

// Classes

Class& ClassTree::new_class(const syntax::Element& declaration, Frame* scope, Layers layers, Class* replaced) {
  const syntax::Class* definition = libraries_.definition_of(declaration);
  if (definition == nullptr) report_.fail_as_reported();
  Class& type = *pool_.make(Class{.definition = definition,
                                  .enclosing = scope,
                                  .replaced = replaced,
                                  .restriction = definition->restriction,
                                  .is_partial = definition->is_partial,
                                  .is_expandable = definition->is_expandable,
                                  .layers = layers,
                                  .name = definition->name.text});
  if (checked_.insert(definition).second) check_definition(*definition, report_);
  if (definition->form == Form::derivative)
    report_.unsupported(definition->name.span, "a function that is defined with `der`");
  if (definition->form == Form::short_) {
    follow_short_definition(type);
  } else if (definition->form == Form::enumeration) {
    type.base = Base::enumeration;
    type.enumeration = definition;
  } else {
    type.body = &type;
    if (type.restriction == Restriction::function) type.base = Base::function;
  }
  if (definition->form == Form::extends && replaced == nullptr) {
    Element* inherited = nullptr;
    for (const Frame* base : scope != nullptr ? scope->bases : std::span<Frame*>()) {
      if (inherited == nullptr && base != nullptr) inherited = find(*base, definition->name.symbol);
    }
    if (inherited == nullptr || !inherited->is_class() || !resolve(*inherited).declaration->is_replaceable)
      report_.fail("bad-redeclaration", definition->name.span,
                   fmt::format("no replaceable class `{}` is inherited here", type.name));
    type.replaced = inherited->type;
  }
  return type;
}

void ClassTree::follow_short_definition(Class& type) {
  const syntax::Element& clause = *type.definition->base;
  Class& base = class_named(*clause.type, type.enclosing);
  check_base(*type.definition, base, clause.span, report_);
  type.base = base.base;
  type.body = base.body;
  type.enumeration = base.enumeration;
  type.is_partial |= base.is_partial;
  type.is_expandable |= base.is_expandable;
  if (type.restriction == Restriction::class_ && base.base == Base::function) type.base = Base::structured;
  type.direction = clause.prefixes.direction != Direction::none ? clause.prefixes.direction : base.direction;
  std::vector<Layer> layers(type.layers.begin(), type.layers.end());
  layers.insert(layers.end(), base.layers.begin(), base.layers.end());
  type.layers = keep(layers);
  std::vector<Dimension> dimensions;
  for (const syntax::Expr* extent : clause.dimensions) dimensions.push_back({extent, type.enclosing});
  dimensions.insert(dimensions.end(), base.dimensions.begin(), base.dimensions.end());
  type.dimensions = copy(dimensions);
}

/// For a long definition such as `type Angle extends Real(unit = "rad"); end Angle`, and for an external object.
void ClassTree::find_predefined_base(Class& type) {
  const auto is_extends = [](const syntax::Element& element) { return element.kind == syntax::Element::Kind::extends; };
  const bool may_have_one =
      type.restriction == Restriction::type || type.is_connector() || type.restriction == Restriction::class_;
  if (type.body != &type || !may_have_one || std::ranges::none_of(type.definition->elements, is_extends)) return;
  const Instance& own = prototype(type, type.definition->name.span);
  if (own.predefined_base == nullptr) return;
  const Class& base = *own.predefined_base;
  type.base = base.base;
  type.enumeration = base.enumeration;
  type.direction = base.direction;
  type.dimensions = base.dimensions;
  if (base.base != Base::object) type.layers = own.base_layers;
}

}  // namespace couplet::modelica
