#include <algorithm>
#include <cmath>
#include <set>

#include "tools/common/text.h"
#include "tools/doc/diagram.h"

namespace couplet::doc {
namespace {

using format::JsonText;
using syntax::DeclarationKind;

/// Dyad has a placement for the diagram and one for the icon; older files have only the second, and use it for both.
std::optional<Placement> placement_of(const Entry& owner, const syntax::Declaration& member, bool is_for_icon) {
  const JsonText metadata = format::read_metadata(member.metadata, owner.metadata["_links"]);
  const JsonText& layers = metadata["Dyad"]["placement"];
  const JsonText& layer =
      layers[layers[is_for_icon ? "icon" : "diagram"].present() == is_for_icon ? "icon" : "diagram"];
  const std::optional<Point> first = read_point(layer["x1"], layer["y1"]);
  const std::optional<Point> second = read_point(layer["x2"], layer["y2"]);
  if (!first || !second || first->x == second->x || first->y == second->y) return std::nullopt;
  return Placement{{(first->x + second->x) / 2, (first->y + second->y) / 2},
                   {second->x - first->x, second->y - first->y},
                   std::fmod(finite_number(layer["rot"].text).value_or(0), 360)};
}

Diagram::Port port_of(std::string_view name, const Entry* connector) {
  Diagram::Port port{std::string(name), connector};
  if (connector != nullptr && connector->kind() == syntax::DefinitionKind::scalar_connector) {
    port.flow = connector->flat->is_input ? Diagram::Flow::in : Diagram::Flow::out;
  }
  const bool is_second = name == "b" || name == "n" || name.ends_with("_b");
  port.prefers_right = port.flow == Diagram::Flow::both_ways ? is_second : port.flow == Diagram::Flow::out;
  return port;
}

class DiagramReader {
 public:
  DiagramReader(const Index& index, const Entry& entry) : index_(index), entry_(entry) {}

  bool read(Diagram& diagram) {
    for (const syntax::Declaration& member : entry_.flat->declarations) {
      if (member.kind == DeclarationKind::instance && !part_numbers_.contains(member.name.text)) add_part(member);
      if (diagram_.parts.size() > most_parts) return false;
    }
    read(entry_.flat->relations, false);
    diagram = std::move(diagram_);
    return ends_ <= most_wire_ends;
  }

 private:
  void add_part(const syntax::Declaration& member) {
    const Entry* type = index_.type_of(entry_, member);
    Diagram::Part part{.name = std::string(member.name.text),
                       .type_name = std::string(
                           (member.creation != nullptr ? member.creation->name : member.type->name).parts.back().text),
                       .declaration = std::string(index_.files().text(member.span)),
                       .type = type,
                       .is_connector = type != nullptr && type->is_connector(),
                       .is_array = member.creation != nullptr && !member.creation->generators.empty(),
                       .is_conditional = member.condition != nullptr,
                       .placement = placement_of(entry_, member, false)};
    if (part.is_connector) {
      // From inside, an input is a source.
      Diagram::Port& port = part.ports.emplace_back(port_of(member.name.text, type));
      port.name.clear();
      port.prefers_right = !port.prefers_right;
      if (port.flow != Diagram::Flow::both_ways)
        port.flow = port.prefers_right ? Diagram::Flow::out : Diagram::Flow::in;
    } else if (type != nullptr) {
      for (const syntax::Declaration& inner : type->flat->declarations) {
        const Entry* connector = inner.kind == DeclarationKind::instance ? index_.type_of(*type, inner) : nullptr;
        if (connector == nullptr || !connector->is_connector() || type->members.at(inner.name.text) != &inner) continue;
        part.ports.push_back(port_of(inner.name.text, connector));
        part.ports.back().placement = placement_of(*type, inner, true);
      }
    }
    part_numbers_.emplace(member.name.text, diagram_.parts.size());
    diagram_.parts.push_back(std::move(part));
  }

  std::optional<Diagram::End> end_of(const syntax::Reference& operand) {
    const auto number = part_numbers_.find(operand.parts[0].name.text);
    if (number == part_numbers_.end()) return std::nullopt;
    Diagram::Part& part = diagram_.parts[number->second];
    std::string name;
    for (const syntax::Reference::Part& step : operand.parts.subspan(1)) {
      if (!part.is_connector) name.append(name.empty() ? "" : ".").append(step.name.text);
    }
    const auto port = std::ranges::find(part.ports, name, &Diagram::Port::name) - part.ports.begin();
    if (port == std::ssize(part.ports)) part.ports.push_back(port_of(name, nullptr));
    part.ports[port].is_wired = true;
    return Diagram::End{number->second, static_cast<std::size_t>(port)};
  }

  // Wires that share a port are not merged. An array is drawn as one part, so they may reach different elements.
  void add_wire(const syntax::Relation& relation, const syntax::Connection& connection, bool is_conditional) {
    Diagram::Wire wire{.relation = std::string(index_.files().text(relation.span)),
                       .is_conditional = is_conditional,
                       .route = format::read_metadata(relation.metadata, entry_.metadata["_links"])["Dyad"]};
    for (const syntax::Expr* operand : connection.operands) {
      if (++ends_ > most_wire_ends) return;
      if (const std::optional<Diagram::End> end = end_of(*operand->as<syntax::Reference>())) wire.ends.push_back(*end);
    }
    const std::set<Diagram::End> ends(wire.ends.begin(), wire.ends.end());
    if (ends.size() > 1 && drawn_.insert(ends).second) diagram_.wires.push_back(std::move(wire));
  }

  void read(syntax::List<syntax::Relation> relations, bool is_conditional) {
    for (const syntax::Relation& relation : relations) {
      if (const auto* connection = relation.as<syntax::Connection>()) {
        if (connection->kind == syntax::Connection::Kind::connect) add_wire(relation, *connection, is_conditional);
      } else if (const auto* loop = relation.as<syntax::For>()) {
        read(loop->body, is_conditional);
      } else if (const auto* choice = relation.as<syntax::If>()) {
        for (const syntax::Branch& branch : choice->branches) read(branch.body, true);
      } else if (const auto* selection = relation.as<syntax::Switch>()) {
        for (const syntax::Switch::Case& arm : selection->cases) read(arm.body, true);
      }
    }
  }

  const Index& index_;
  const Entry& entry_;
  Diagram diagram_;
  std::map<std::string_view, std::size_t> part_numbers_;
  std::set<std::set<Diagram::End>> drawn_;
  std::size_t ends_ = 0;
};

}  // namespace

std::optional<Point> read_point(const JsonText& x, const JsonText& y) {
  const std::optional<double> across = finite_number(x.text);
  const std::optional<double> down = finite_number(y.text);
  if (!across || !down || std::abs(*across) + std::abs(*down) > largest_coordinate) return std::nullopt;
  return Point{*across, *down};
}

std::optional<Diagram> read_diagram(const Index& index, const Entry& entry, bool& is_too_large) {
  is_too_large = false;
  if (entry.kind() != syntax::DefinitionKind::component) return std::nullopt;
  Diagram diagram;
  is_too_large = !DiagramReader(index, entry).read(diagram);
  std::size_t subcomponents = 0;
  std::set<std::pair<double, double>> places;
  for (const Diagram::Part& part : diagram.parts) {
    if (part.is_connector) continue;
    ++subcomponents;
    if (part.placement) places.emplace(part.placement->centre.x, part.placement->centre.y);
  }
  if (is_too_large || subcomponents == 0) return std::nullopt;
  diagram.follows_metadata = 2 * places.size() > subcomponents;
  return diagram;
}

}  // namespace couplet::doc
