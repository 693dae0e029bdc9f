// The part of `ClassTree` that finds what a name means.

#include <fmt/core.h>

#include <algorithm>

#include "compiler/modelica/classes/class_tree.h"
#include "compiler/support/suggest.h"

namespace couplet::modelica {
namespace {

void offer_names(const Frame& frame, Suggestion& suggestion) {
  for (const Element& element : frame.elements) suggestion.consider(element.name().text);
  for (const Frame* base : frame.bases) {
    if (base != nullptr) offer_names(*base, suggestion);
  }
}

}  // namespace

Element* ClassTree::find(const Frame& frame, Symbol symbol) {
  const std::uint32_t at = find_element(*frame.definition, symbol);
  // A `redeclare` element is a modifier of the inherited one.
  if (at != syntax::no_element && !frame.elements[at].written->is_redeclare)
    return frame.elements[at].same != nullptr ? frame.elements[at].same : &frame.elements[at];
  for (const Frame* base : frame.bases) {
    if (Element* found = base != nullptr ? find(*base, symbol) : nullptr) return found;
  }
  return nullptr;
}

ClassTree::Found ClassTree::lookup(const syntax::Identifier& name, Frame* scope, bool is_global) {
  for (Frame* frame = is_global ? nullptr : scope; frame != nullptr; frame = frame->enclosing) {
    if (Element* found = find(*frame, name.symbol)) return {found, frame != scope};
    if (Element* found = imported(*frame, name)) return {found, true};
    if (frame->definition->is_encapsulated) return {predefined_element(name), true};
  }
  Element* found = predefined_element(name);
  return {found != nullptr ? found : global(name), true};
}

Element* ClassTree::predefined_element(const syntax::Identifier& name) {
  const auto found = predefined_elements_.find(name.symbol);
  return found != predefined_elements_.end() ? found->second : nullptr;
}

Class& ClassTree::clock() { return *resolve(*predefined_element(libraries_.predefined().classes.back().name)).type; }

Element* ClassTree::global(const syntax::Identifier& name) {
  const auto [entry, is_new] = globals_.try_emplace(name.symbol);
  if (!is_new) return entry->second;
  const syntax::Element* written = libraries_.top_level(name.text);
  return entry->second = written != nullptr ? pool_.make(Element{.written = written}) : nullptr;
}

Element* ClassTree::imported(const Frame& frame, const syntax::Identifier& name) {
  const auto target = [&](const syntax::Import& import) -> Element& {
    const auto deeper = descend(import.path.span);
    Element* first = global(import.path.parts[0].name);
    if (first == nullptr) fail_at_unknown(import.path.parts[0].name, nullptr);
    return follow(*first, import.path);
  };
  const syntax::List<syntax::Import> imports = frame.definition->imports;
  for (const syntax::Import& import : imports) {
    if (import.name.symbol == name.symbol) return &target(import);
  }
  Element* found = nullptr;
  for (const syntax::Import& import : imports) {
    if (import.name.symbol != no_id<Symbol>) continue;
    Class& package = *visible(target(import)).type;
    if (package.restriction != Restriction::package)
      report_.fail("wrong-kind", import.path.span,
                   fmt::format("`{}` is no package, so nothing can be imported from it", package.name));
    Element* member = find(prototype(package, import.path.span).top(), name.symbol);
    if (member == nullptr || member->is_protected() || member == found) continue;
    if (found != nullptr)
      report_.fail("ambiguous-name", name.span, fmt::format("two imports offer `{}`", name.text),
                   "write the name in full");
    found = member;
  }
  return found;
}

Element& ClassTree::member(Instance& instance, const syntax::Identifier& name) {
  Element* found = find(instance.top(), name.symbol);
  if (found == nullptr) {
    Suggestion suggestion(name.text);
    offer_names(instance.top(), suggestion);
    report_.fail("unknown-member", name.span, fmt::format("`{}` has no member `{}`", instance.type->name, name.text),
                 suggestion.advice());
  }
  if (found->is_protected())
    report_.fail("protected-member", name.span,
                 fmt::format("`{}` is protected in `{}`", name.text, instance.type->name));
  return *found;
}

/// Goes along the parts of a name after the first, all but the last of which are classes.
Element& ClassTree::follow(Element& first, const syntax::Reference& name) {
  Element* element = &first;
  for (const syntax::Reference::Part& part : name.parts.subspan(1)) {
    if (!element->is_class()) {
      report_.fail("wrong-kind", name.span,
                   fmt::format("`{}` is a component, so no class can be named through it", element->name().text));
    }
    element = &member(prototype(*visible(*element).type, part.name.span), part.name);
  }
  return *element;
}

Class& ClassTree::class_named(const syntax::Reference& name, Frame* scope) {
  Element* first = lookup(name.parts[0].name, scope, name.is_global).element;
  if (first == nullptr) fail_at_unknown(name.parts[0].name, scope);
  Element& last = follow(*first, name);
  if (!last.is_class())
    report_.fail("wrong-kind", name.span, fmt::format("{} is a component, not a class", report_.quote(name.span)));
  return *visible(last).type;
}

Element* ClassTree::element_named(std::string_view name) {
  Element* element = nullptr;
  for (bool is_first = true; !name.empty(); is_first = false) {
    const std::size_t end = std::min(name.find('.', name[0] == '\'' ? name.find('\'', 1) : 0), name.size());
    const Symbol symbol = libraries_.symbols().intern(name.substr(0, end));
    if (!is_first && (!element->is_class() || visible(*element).type->body == nullptr)) return nullptr;
    element =
        is_first ? global({symbol, name.substr(0, end)}) : find(prototype(*visible(*element).type, {}).top(), symbol);
    if (element == nullptr) return nullptr;
    name.remove_prefix(std::min(end + 1, name.size()));
  }
  return element;
}

void ClassTree::fail_at_unknown(const syntax::Identifier& name, Frame* scope) {
  const Temporarily place(report_.place, report_.place);
  if (libraries_.top_level(name.text) != nullptr) {
    report_.fail("unknown-name", name.span,
                 fmt::format("`{}` cannot be seen from inside an encapsulated class", name.text),
                 fmt::format("add `import {};`", name.text));
  }
  if (std::string advice = libraries_.advice_for_missing(name.text); !advice.empty()) {
    report_.place = {};
    report_.error("no-library", name.span, fmt::format("the library `{}` is not here", name.text))
        .help(std::move(advice));
    report_.stop();
  }
  Suggestion suggestion(name.text);
  for (const Frame* frame = scope; frame != nullptr; frame = frame->enclosing) {
    offer_names(*frame, suggestion);
    for (const syntax::Import& import : frame->definition->imports) suggestion.consider(import.name.text);
  }
  for (const std::string_view word : {"Real", "Integer", "Boolean", "String", "time"}) suggestion.consider(word);
  report_.fail("unknown-name", name.span, fmt::format("`{}` is not declared", name.text),
               name.text == "pi" ? "write `Modelica.Constants.pi`" : suggestion.advice());
}

std::string ClassTree::full_name(const Class& type) {
  std::string name(type.name);
  for (const Frame* frame = type.enclosing; frame != nullptr; frame = frame->enclosing)
    name = fmt::format("{}.{}", frame->definition->name.text, name);
  return name;
}

// `inner` and `outer`

Element& ClassTree::visible(Element& element) {
  if (!resolve(element).is_outer) return element;
  if (element.inner == nullptr) element.inner = &inner_of(element);
  return *element.inner;
}

Element& ClassTree::inner_of(Element& outer) {
  const SourceSpan span = outer.declaration->span;
  Element* inner = nullptr;
  for (const Instance* above = outer.owner().parent; above != nullptr && inner == nullptr; above = above->parent) {
    if (!above->is_in_model) continue;
    // The components of an instance of another language are in no definition.
    Element* found = find(above->top(), outer.name().symbol);
    for (Element* listed : above->top().elements.empty() ? std::span(above->components) : std::span<Element* const>()) {
      if (listed->name().symbol == outer.name().symbol) found = listed;
    }
    if (found != nullptr && resolve(*found).is_inner) inner = found;
  }
  if (inner == nullptr) inner = &automatic_inner(outer);
  std::string reason = inner->is_class() != outer.is_class() ? "only one of them is a class"
                       : inner->dimensions.size() != outer.dimensions.size()
                           ? "their numbers of dimensions differ"
                           : why_no_subtype(*inner->type, *outer.type, span);
  if (reason.empty()) return *inner;
  report_
      .error("type-mismatch", span,
             fmt::format("the inner `{}` does not fit this outer: {}", outer.name().text, reason))
      .note(inner->declaration->span, "this is the inner one");
  report_.abandon();
}

Element& ClassTree::automatic_inner(Element& outer) {
  const auto known =
      std::ranges::find(automatic_inners, outer.name().symbol, [](Element* at) { return at->name().symbol; });
  if (known != automatic_inners.end()) return **known;
  Instance* root = &outer.owner();
  for (Instance* above = root; above != nullptr; above = above->parent) {
    if (above->is_in_model) root = above;
  }
  const std::string_view name = outer.name().text;
  // Defaults are no guess for a model in Dyad: a second world would not have the gravity of its own.
  if (root->is_in_model && root->top().elements.empty()) {
    report_.fail(
        "missing-outer", root->declaration, fmt::format("Modelica's parts need a `{}` of their own", name),
        fmt::format("add `{} = {}()` to the model, and give no other part that name", name, full_name(*outer.type)));
  }
  const std::string advice = fmt::format("declare `inner {} {};` in the model", full_name(*outer.type), name);
  if (outer.is_class() || outer.type->is_partial || !root->is_in_model)
    report_.fail("missing-outer", outer.declaration->span, fmt::format("there is no inner `{}`", name), advice);
  report_
      .warning("missing-outer", root->declaration,
               fmt::format("there is no inner `{}`, so one with default values is used", name))
      .help(advice);
  Element& inner = *automatic_inners.emplace_back(&add_element(*outer.written, root->top()));
  inner.resolution = Progress::ready;
  inner.is_inner = true;
  inner.prefixes = outer.prefixes;
  inner.declaration = outer.declaration;
  inner.type = outer.type;
  inner.layers = outer.type->layers;
  inner.dimensions = outer.dimensions;
  inner.presence = Progress::ready;
  return inner;
}

}  // namespace couplet::modelica
