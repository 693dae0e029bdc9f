// The part of `Connector` for expandable connectors. A member of one is present once a connection names it.

#include <fmt/core.h>

#include <algorithm>

#include "compiler/modelica/relations/connect.h"

namespace couplet::modelica {

Connector::Missing Connector::missing_member(const syntax::Reference& name, const Scope& scope) {
  if (name.parts.size() == 1) return {};
  const Value owner = evaluator_.designate({name.parts.first(name.parts.size() - 1), name.span}, scope).value.value;
  if (owner.kind != Kind::instance || !instance_of(owner).type->is_expandable) return {};
  Instance& bus = instance_of(owner);
  const auto& [last, subscripts] = name.parts.back();
  if (evaluator_.added_members.contains({&bus, last.symbol})) return {};
  if (Element* declared = ClassTree::find(bus.top(), last.symbol)) {
    const auto is_open = [](const Dimension& at) { return at.extent->kind == syntax::Expr::Kind::colon; };
    if (std::ranges::none_of(evaluator_.classes.resolve(*declared).dimensions, is_open)) return {};
  }
  if (subscripts.empty()) return {&bus, last};
  // An element of an array that is declared nowhere is a member of its own.
  std::string text(last.text);
  for (const syntax::Expr* subscript : subscripts)
    text += fmt::format("{}{}", subscript == subscripts[0] ? '[' : ',',
                        evaluator_.integer(evaluator_.evaluate(*subscript, scope), subscript->span, "this subscript"));
  Symbols& symbols = evaluator_.classes.libraries().symbols();
  const Symbol symbol = symbols.intern(text + ']');
  return {&bus, {symbol, symbols.text(symbol), last.span}};
}

Connector::Side Connector::add_member(const Missing& missing, const Side& like) {
  Element*& member = evaluator_.added_members[{missing.bus, missing.name.symbol}];
  if (member == nullptr) {
    const syntax::Element& written =
        *evaluator_.classes.make(syntax::Element{.name = missing.name, .span = missing.name.span});
    member = &evaluator_.classes.add_element(written, missing.bus->top());
    member->resolution = member->sizing = Progress::ready;
    member->declaration = &written;
    member->type = like.element->type;
    // The modifiers of a connector may give the sizes of its fields.
    member->layers = like.value.value.kind == Kind::instance  ? instance_of(like.value.value).top().layers
                     : member->type->base == Base::structured ? like.element->layers
                                                              : member->type->layers;
    member->shape = like.value.shape();
  }
  return {components_.value(*member, missing.name.span), member};
}

std::vector<Element*> Connector::present_members(const Instance& bus) {
  std::vector<Element*> present;
  std::ranges::copy_if(bus.components, std::back_inserter(present),
                       [](const Element* declared) { return declared->valuation == Progress::ready; });
  for (auto at = evaluator_.added_members.lower_bound({&bus, Symbol{}});
       at != evaluator_.added_members.end() && at->first.first == &bus; ++at)
    present.push_back(at->second);
  return present;
}

/// Gives each of the two what the other has, and joins those members. Returns whether there were any new ones.
bool Connector::join_buses(std::size_t pair) {
  const std::array buses{buses_[pair].first, buses_[pair].second};
  const Origin origin = buses_[pair].origin;
  const Temporarily place(report_.place, {origin.instance});
  bool has_grown = false;
  for (std::size_t at = 0; at < 2; ++at) {
    for (Element* member : present_members(*buses[at])) {
      if (!buses_[pair].joined.insert(member->name().symbol).second) continue;
      has_grown = true;
      if (buses[at]->depth > limits::instance_depth)
        report_.exceed(origin.span, "expandable connectors are nested", limits::instance_depth, "deep");
      const Side own{components_.value(*member, origin.span), member};
      Instance& other = *buses[1 - at];
      Element* declared = ClassTree::find(other.top(), member->name().symbol);
      const bool is_declared =
          declared != nullptr && !evaluator_.added_members.contains({&other, member->name().symbol});
      join(own,
           is_declared ? Side{components_.value(evaluator_.classes.resolve(*declared), origin.span), declared}
                       : add_member({&other, member->name()}, own),
           origin);
    }
  }
  return has_grown;
}

}  // namespace couplet::modelica
