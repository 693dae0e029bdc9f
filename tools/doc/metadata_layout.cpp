#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "tools/common/text.h"
#include "tools/doc/diagram.h"

namespace couplet::doc {
namespace {

using format::JsonText;
using Path = std::vector<Point>;

constexpr double canvas = 1000;
constexpr double spare_part_size = 100;
constexpr double spare_part_pitch = 170;
/// A wire that is this close to level or upright needs no corner.
constexpr double slack = 2;

/// Transforms a point from a part's own canvas to the diagram.
Point on_diagram(const Placement& box, Point inner) {
  const double x = ((inner.x / canvas) - 0.5) * box.size.x;
  const double y = ((inner.y / canvas) - 0.5) * box.size.y;
  const double angle = box.degrees * std::numbers::pi / 180;
  return {box.centre.x + (x * std::cos(angle)) - (y * std::sin(angle)),
          box.centre.y + (x * std::sin(angle)) + (y * std::cos(angle))};
}

/// Parts that the metadata leaves out go in a row below the others.
void place_parts(Diagram& diagram) {
  Point spare{largest_coordinate, -largest_coordinate};
  for (const Diagram::Part& part : diagram.parts) {
    if (!part.placement) continue;
    spare.x = std::min(spare.x, part.placement->centre.x);
    spare.y = std::max(spare.y, part.placement->centre.y + std::abs(part.placement->size.y) / 2 + spare_part_size + 20);
  }
  for (Diagram::Part& part : diagram.parts) {
    part.box = part.placement.value_or(Placement{spare, {spare_part_size, spare_part_size}});
    if (!part.placement) spare.x += spare_part_pitch;
  }
}

/// Ports with no placement are spread over the left and right sides; a support goes below, as is the custom.
void place_ports(Diagram::Part& part) {
  const auto side_of = [](const Diagram::Port& port) {
    return port.name == "support" ? 2 : port.prefers_right ? 1 : 0;
  };
  std::array<int, 3> counts{};
  for (const Diagram::Port& port : part.ports) counts.at(side_of(port)) += port.placement ? 0 : 1;
  std::array<int, 3> taken{};
  for (Diagram::Port& port : part.ports) {
    const int side = side_of(port);
    const double along = port.placement ? 0 : canvas * ++taken.at(side) / (counts.at(side) + 1);
    const Point inner = part.is_connector ? Point{canvas / 2, canvas / 2}
                        : port.placement  ? port.placement->centre
                        : side == 2       ? Point{along, canvas}
                                          : Point{side * canvas, along};
    port.at = on_diagram(part.box, inner);
  }
}

/// Puts corners into the steps that are neither level nor upright.
Path squared(const Path& stops) {
  Path path{stops.front()};
  for (std::size_t at = 1; at < stops.size(); ++at) {
    const Point from = stops[at - 1];
    const Point to = stops[at];
    if (std::abs(from.x - to.x) > slack && std::abs(from.y - to.y) > slack) {
      const double x = stops.size() == 2 ? (from.x + to.x) / 2 : at == 1 ? to.x : from.x;
      path.insert(path.end(), {{x, from.y}, {x, to.y}});
    }
    path.push_back(to);
  }
  return path;
}

Path points_of(const JsonText& list) {
  Path points;
  for (const JsonText& item : list.items) {
    if (const std::optional<Point> point = read_point(item["x"], item["y"])) points.push_back(*point);
  }
  return points;
}

/// The metadata of a wire was made for its parts' ports, and so shows where those are that have no placement.
void move_ports_to_route(Diagram& diagram, const Diagram::Wire& wire) {
  const auto end_of = [&](const JsonText& number) -> const Diagram::End* {
    const double value = finite_number(number.text).value_or(0);
    const bool is_operand = value >= 1 && value <= static_cast<double>(wire.ends.size());
    return is_operand ? &wire.ends[static_cast<std::size_t>(value) - 1] : nullptr;
  };
  const auto face = [&](const Diagram::End* end, Point target) {
    if (end == nullptr || diagram.port(*end).placement || diagram.parts[end->part].is_connector) return;
    const Placement& box = diagram.parts[end->part].box;
    const Point corner = on_diagram(box, {0, 0});
    const Point reach{std::abs(corner.x - box.centre.x), std::abs(corner.y - box.centre.y)};
    const Point offset{target.x - box.centre.x, target.y - box.centre.y};
    if ((std::abs(offset.x) < reach.x) == (std::abs(offset.y) < reach.y)) return;  // no side faces it squarely
    diagram.port(*end).at = {box.centre.x + std::clamp(offset.x, -reach.x, reach.x),
                             box.centre.y + std::clamp(offset.y, -reach.y, reach.y)};
  };
  for (const JsonText& edge : wire.route["edges"].items) {
    const Diagram::End* start = end_of(edge["S"]);
    const Diagram::End* end = end_of(edge["E"]);
    if (const Path corners = points_of(edge["M"]); !corners.empty()) {
      face(start, corners.front());
      face(end, corners.back());
    } else if (start != nullptr && end != nullptr) {
      face(end, diagram.port(*start).at);
    }
  }
}

/// An edge runs from `S` through the points `M` to `E`; 1 is the first operand, and -1 the first junction.
/// Returns false unless the edges are sound and reach every operand.
bool follow_route(const Diagram& diagram, Diagram::Wire& wire) {
  wire.junctions = points_of(wire.route["junctions"]);
  std::vector<bool> is_reached(wire.ends.size());
  const auto stop = [&](const JsonText& number) -> std::optional<Point> {
    const double value = finite_number(number.text).value_or(0);
    const auto count = static_cast<double>(value > 0 ? wire.ends.size() : wire.junctions.size());
    if (std::abs(value) < 1 || std::abs(value) > count) return std::nullopt;
    const auto index = static_cast<std::size_t>(std::abs(value)) - 1;
    if (value < 0) return wire.junctions[index];
    is_reached[index] = true;
    return diagram.port(wire.ends[index]).at;
  };
  for (const JsonText& edge : wire.route["edges"].items) {
    const std::optional<Point> start = stop(edge["S"]);
    const std::optional<Point> end = stop(edge["E"]);
    if (!start || !end) return false;
    Path stops = points_of(edge["M"]);
    stops.insert(stops.begin(), *start);
    stops.push_back(*end);
    wire.paths.push_back(squared(stops));
  }
  return std::ranges::count(is_reached, false) == 0;
}

void make_route(const Diagram& diagram, Diagram::Wire& wire) {
  wire.paths.clear();
  wire.junctions.clear();
  if (wire.ends.size() == 2) {
    wire.paths.push_back(squared({diagram.port(wire.ends[0]).at, diagram.port(wire.ends[1]).at}));
    return;
  }
  Point& middle = wire.junctions.emplace_back();
  for (const Diagram::End end : wire.ends) {
    middle.x += diagram.port(end).at.x / static_cast<double>(wire.ends.size());
    middle.y += diagram.port(end).at.y / static_cast<double>(wire.ends.size());
  }
  for (const Diagram::End end : wire.ends) {
    const Point from = diagram.port(end).at;
    wire.paths.push_back({from, {middle.x, from.y}, middle});
  }
}

}  // namespace

void lay_out_by_metadata(Diagram& diagram) {
  place_parts(diagram);
  std::ranges::for_each(diagram.parts, place_ports);
  for (const Diagram::Wire& wire : diagram.wires) move_ports_to_route(diagram, wire);
  for (Diagram::Wire& wire : diagram.wires) {
    if (!follow_route(diagram, wire)) make_route(diagram, wire);
  }
}

}  // namespace couplet::doc
