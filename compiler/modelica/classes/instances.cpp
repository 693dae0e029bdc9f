// The part of `ClassTree` that merges a class with its bases.

#include <fmt/core.h>

#include <algorithm>

#include "compiler/modelica/classes/class_tree.h"
#include "compiler/modelica/classes/restrictions.h"

namespace couplet::modelica {
namespace {

using ElementKind = syntax::Element::Kind;

/// In the order of `Base`. No class is the predefined base of all enumerations.
constexpr std::array<std::string_view, 6> predefined_names{"Real",   "Integer", "Boolean",
                                                           "String", "",        "ExternalObject"};

/// Classes whose definitions need other classes, one inside the other. It bounds the recursion.
constexpr std::size_t deepest_definition = 4 * limits::instance_depth;

/// With the limit on members, this allows for about 10 million.
constexpr std::size_t most_instance_bytes = std::size_t{2} << 30;

std::string without_blanks(std::string_view text) {
  std::string result(text);
  std::erase_if(result, [](char c) { return c == ' ' || (c >= '\t' && c <= '\r'); });
  return result;
}

}  // namespace

ClassTree::ClassTree(Libraries& libraries, Reporter& report) : libraries_(libraries), report_(report) {
  for (std::size_t at = 0; at < predefined_.size(); ++at) {
    predefined_[at] = {.base = static_cast<Base>(at), .name = predefined_names[at]};
    const Symbol symbol = libraries.symbols().intern(predefined_names[at]);
    predefined_declarations_[at] = {.kind = ElementKind::class_, .name = {symbol, predefined_names[at]}};
    const syntax::Element* written = &predefined_declarations_[at];
    predefined_elements_[symbol] = pool_.make(
        Element{.written = written, .resolution = Progress::ready, .declaration = written, .type = &predefined_[at]});
  }
  predefined(Base::object).restriction = Restriction::class_;
  for (const syntax::Element& written : libraries.predefined().classes)
    predefined_elements_[written.name.symbol] = pool_.make(Element{.written = &written});
}

Temporarily<std::size_t> ClassTree::descend(SourceSpan span) {
  if (depth_ == deepest_definition)
    report_.exceed(span, "classes that need each other are nested", deepest_definition, "deep");
  return {depth_, depth_ + 1};
}

Instance& ClassTree::prototype(Class& type, SourceSpan use) {
  if (type.prototype != nullptr) return *type.prototype;
  if (type.body == nullptr) report_.fail("unknown-member", use, fmt::format("the type `{}` has no members", type.name));
  if (type.body != &type && (type.layers.empty() || type.base < Base::function))
    return *(type.prototype = &prototype(*type.body, use));
  return instantiate(type, type.layers, type.enclosing != nullptr ? type.enclosing->instance : nullptr, nullptr, {});
}

Instance& ClassTree::instantiate(Class& type, Layers layers, Instance* parent, Element* element, SourceSpan use) {
  static const std::string description = "a component";
  Instance& instance = instances_.emplace_back();
  instance.description = &description;
  instance.type = &type;
  instance.parent = parent;
  instance.element = element;
  instance.declaration = use.known() ? use : type.definition->name.span;
  if (element != nullptr) instance.prefixes = element->prefixes;
  // A package may extend one of its own classes, whose names lead back into it.
  const bool is_prototype = !use.known();
  if (is_prototype) type.prototype = &instance;
  bool is_whole = false;
  const OnExit leave([&] {
    if (is_prototype && !is_whole) type.prototype = nullptr;
  });
  Frame& top = add_frame(instance, *type.body, layers, false);
  for (const Layer& layer : layers) {
    if (instance.predefined_base == nullptr) check_modified_names(layer, top);
  }
  list_components(top);
  if (instance.predefined_base != nullptr) check_predefined_base(instance, report_);
  is_whole = true;
  return instance;
}

Element& ClassTree::add_element(const syntax::Element& written, Frame& frame) {
  return *pool_.make(Element{.written = &written, .frame = &frame});
}

Frame& ClassTree::add_frame(Instance& instance, Class& body, Layers layers, bool is_protected) {
  const syntax::Class& definition = *body.definition;
  const auto deeper = descend(definition.name.span);
  report_.spend(1 + definition.elements.size() + instance.frames.size(), instance.declaration);
  if (pool_.bytes() > most_instance_bytes)
    report_.exceed(instance.declaration, "the model's components take", most_instance_bytes >> 20U, "MiB");
  Frame& frame = *pool_.make(Frame{.instance = &instance,
                                   .definition = &definition,
                                   .enclosing = body.enclosing,
                                   .layers = layers,
                                   .elements = pool_.allocate<Element>(definition.elements.size()),
                                   .is_protected = is_protected});
  for (std::size_t at = 0; at < frame.elements.size(); ++at) {
    frame.elements[at].written = &definition.elements[at];
    frame.elements[at].frame = &frame;
  }
  merge_duplicates(frame);
  instance.frames.push_back(&frame);
  add_bases(frame, body);
  return frame;
}

/// What counts is the two once they are modified. One component may also set attributes that the other leaves open.
bool ClassTree::are_alike(Element& first, Element& second) {
  const auto text_of = [&](const auto* part) {
    return without_blanks(libraries_.files().text(part != nullptr ? part->span : SourceSpan{}));
  };
  const syntax::Element& a = *first.written;
  const syntax::Element& b = *second.written;
  if (a.kind != b.kind) return false;
  if (first.is_class()) {
    // The description and the annotation of a short definition do not count.
    const auto meaning_of = [&](const syntax::Class* definition) {
      if (definition == nullptr || definition->form != syntax::Class::Form::short_) return text_of(definition);
      std::string text = text_of(definition->base->type) + text_of(definition->base->modification);
      for (const syntax::Expr* extent : definition->base->dimensions) text += ',' + text_of(extent);
      return text;
    };
    return meaning_of(a.definition) == meaning_of(b.definition) ||
           (a.is_replaceable && b.is_replaceable &&
            std::ranges::any_of(layers_of(first), [](const Layer& layer) { return layer.redeclaration != nullptr; }));
  }
  if (a.type->parts.back().name.symbol != b.type->parts.back().name.symbol) return false;
  if (text_of(a.modification) == text_of(b.modification)) return true;
  if (a.modification == nullptr || b.modification == nullptr || first.twin != nullptr ||
      text_of(a.modification->value) != text_of(b.modification->value))
    return false;
  first.twin = &second;
  return std::ranges::all_of(b.modification->arguments, [&](const syntax::Argument& argument) {
    const syntax::Modification* other = find_argument(a.modification, argument.name.text);
    return other == nullptr || text_of(other) == text_of(argument.modification);
  });
}

void ClassTree::merge_duplicates(Frame& frame) {
  for (const Frame* earlier : frame.instance->frames) {
    frame.is_repeated |= earlier->definition == frame.definition;
    if (earlier->definition->index.empty()) continue;
    for (const auto [symbol, at] : frame.definition->index) {
      Element& own = frame.elements[at];
      const std::uint32_t place = find_element(*earlier->definition, symbol);
      if (place == syntax::no_element || own.same != nullptr || own.written->is_redeclare) continue;
      Element& other = earlier->elements[place];
      const syntax::Element& first = *other.written;
      if (first.is_redeclare || (first.definition != nullptr && first.definition->form == syntax::Class::Form::extends))
        continue;
      own.same = other.same != nullptr ? other.same : &other;
      if (&first == own.written || are_alike(other, own)) continue;
      report_
          .error("duplicate-member", first.name.span,
                 fmt::format("`{}` is declared twice, in different ways", first.name.text))
          .note(own.name().span, "this one is inherited");
      report_.abandon();
    }
  }
}

void ClassTree::add_bases(Frame& frame, Class& body) {
  const syntax::Class& definition = *frame.definition;
  const bool extends_itself = definition.form == syntax::Class::Form::extends;
  const std::span<Frame*> bases = pool_.allocate<Frame*>(
      std::ranges::count(definition.elements, ElementKind::extends, &syntax::Element::kind) + (extends_itself ? 1 : 0));
  std::ranges::fill(bases, nullptr);
  frame.bases = bases;
  auto next = bases.begin();
  if (extends_itself) *next++ = add_base(frame, *definition.base, *body.replaced);
  for (const syntax::Element& element : definition.elements) {
    if (element.kind == ElementKind::extends) *next++ = add_base(frame, element, base_named(element, frame));
  }
  for (const syntax::Element& element : definition.elements) {
    if (!element.is_redeclare) continue;
    const Element* inherited = find(frame, element.name.symbol);
    if (inherited == nullptr)
      report_.fail("bad-redeclaration", element.name.span,
                   fmt::format("no `{}` is inherited here, so none can be redeclared", element.name.text));
    if (inherited->written->is_protected != element.is_protected)
      report_.fail("bad-redeclaration", element.name.span,
                   fmt::format("a redeclaration cannot change whether `{}` is protected", element.name.text));
  }
}

Class& ClassTree::base_named(const syntax::Element& clause, Frame& frame) {
  // The name of a base is not sought among inherited elements, unless a later part of it leads there.
  const std::span<Frame*> bases = std::exchange(frame.bases, {});
  Element* first = nullptr;
  {
    const OnExit restore([&] { frame.bases = bases; });
    first = lookup(clause.type->parts[0].name, &frame, clause.type->is_global).element;
  }
  if (first == nullptr) fail_at_unknown(clause.type->parts[0].name, frame.enclosing);
  Element& last = follow(*first, *clause.type);
  if (!last.is_class())
    report_.fail("wrong-kind", clause.type->span,
                 fmt::format("{} is a component, not a class", report_.quote(clause.type->span)));
  return *visible(last).type;
}

Frame* ClassTree::add_base(Frame& frame, const syntax::Element& clause, Class& base) {
  check_base(*frame.definition, base, clause.span, report_);
  Instance& instance = *frame.instance;
  std::vector<Layer> layers(frame.layers.begin(), frame.layers.end());
  if (std::ranges::any_of(frame.definition->elements, &syntax::Element::is_redeclare))
    layers.push_back({.scope = &frame, .has_elements = true});
  const std::size_t first_own = layers.size();
  if (clause.modification != nullptr) {
    layers.push_back({.modification = clause.modification,
                      .scope = &frame,
                      .source = clause.modification,
                      .span = clause.span,
                      .is_of_class = true});
  }
  layers.insert(layers.end(), base.layers.begin(), base.layers.end());
  if (base.base < Base::function) {
    if (instance.predefined_base != nullptr)
      report_.fail("wrong-kind", clause.span, "a class can extend only one predefined type");
    instance.predefined_base = &base;
    instance.base_layers = keep(layers);
    return nullptr;
  }
  if (!base.dimensions.empty() || base.direction != Direction::none) {
    const bool is_alone = frame.definition->elements.size() == 1;
    if (is_alone) report_.unsupported(clause.span, "extending a class that has dimensions or a direction");
    report_.fail("wrong-kind", clause.span,
                 "a class whose base has dimensions or a direction can have no other element");
  }
  for (const Frame* earlier : instance.frames) {
    const bool is_open = earlier == &frame || std::ranges::count(earlier->bases, nullptr) > 0;
    if (is_open && earlier->definition == base.body->definition && earlier->enclosing == base.body->enclosing)
      report_.fail("cyclic-definition", clause.span, fmt::format("`{}` extends itself", base.name));
  }
  const Layers kept = layers.size() == frame.layers.size() ? frame.layers : keep(layers);
  Frame& added = add_frame(instance, *base.body, kept, frame.is_protected || clause.is_protected);
  for (const Layer& layer : kept.subspan(first_own)) {
    if (instance.predefined_base == nullptr) check_modified_names(layer, added);
  }
  return &added;
}

void ClassTree::check_modified_names(const Layer& layer, Frame& frame) {
  if (layer.modification == nullptr) return;
  for (const syntax::Argument& argument : layer.modification->arguments) {
    const Element* found = find(frame, argument.name.symbol);
    if (found != nullptr && (layer.is_of_class || !found->is_protected())) continue;
    Instance part{.type = frame.instance->type, .frames = {&frame}};
    member(part, argument.name);
  }
}

void ClassTree::list_components(Frame& frame) {
  std::vector<Element*>& components = frame.instance->components;
  auto base = frame.bases.begin();
  const auto list_base = [&] {
    if (Frame* next = *base++) list_components(*next);
  };
  if (frame.definition->form == syntax::Class::Form::extends) list_base();
  for (Element& element : frame.elements) {
    if (element.written->kind == ElementKind::extends) list_base();
    if (element.written->kind != ElementKind::component || element.written->is_redeclare) continue;
    Element& listed = element.same != nullptr ? *element.same : element;
    if (listed.slot < components.size() && components[listed.slot] == &listed) continue;
    listed.slot = static_cast<std::uint32_t>(components.size());
    components.push_back(&listed);
  }
}

}  // namespace couplet::modelica
