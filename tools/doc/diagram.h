#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tools/doc/index.h"

namespace couplet::doc {

/// In the units of the drawing, with y downwards.
struct Point {
  double x = 0;
  double y = 0;
};

/// Where metadata puts something, on a canvas of 1000 by 1000. A negative size mirrors it.
struct Placement {
  Point centre;
  Point size;
  double degrees = 0;  ///< Clockwise.
};

/// The connections of a component as its source states them: an array is one part, and a loop is one wire.
struct Diagram {
  enum class Flow : std::uint8_t { both_ways, in, out };

  struct Port {
    std::string name;
    const Entry* connector = nullptr;  ///< If it is known.
    Flow flow = Flow::both_ways;       ///< As seen from outside its part.
    bool prefers_right = false;
    bool is_wired = false;
    std::optional<Placement> placement;  ///< On its part.

    Point at;  ///< The layout sets this and the next.
    bool is_on_right = false;
  };

  /// A subcomponent, or one of the component's own connectors, which has one port with no name.
  struct Part {
    std::string name;
    std::string type_name;
    std::string declaration;
    const Entry* type = nullptr;  ///< If it is known.
    bool is_connector = false;
    bool is_array = false;
    bool is_conditional = false;
    std::vector<Port> ports;
    std::optional<Placement> placement;

    Placement box;  ///< Set by a layout.
  };

  struct End {
    std::size_t part = 0;
    std::size_t port = 0;
    auto operator<=>(const End&) const = default;
  };

  struct Wire {
    std::vector<End> ends;
    std::string relation;
    bool is_conditional = false;
    format::JsonText route;  ///< The `"Dyad"` of its metadata.

    /// Set by a layout: corners, or a start and then three points for each Bézier segment.
    std::vector<std::vector<Point>> paths;
    std::vector<Point> junctions;
  };

  [[nodiscard]] Port& port(End end) { return parts[end.part].ports[end.port]; }
  [[nodiscard]] const Port& port(End end) const { return parts[end.part].ports[end.port]; }

  std::vector<Part> parts;
  std::vector<Wire> wires;
  bool follows_metadata = false;  ///< Otherwise Graphviz lays it out, with curves.
};

/// Beyond these a diagram cannot be read, and Graphviz takes long.
inline constexpr std::size_t most_parts = 150;
inline constexpr std::size_t most_wire_ends = 600;

/// Metadata that puts something further out is passed over.
inline constexpr double largest_coordinate = 1e6;

/// The heights in a part that Graphviz lays out: of its name and type, and then a row for each port.
inline constexpr double heading_height = 38;
inline constexpr double row_height = 16;

/// Empty for a definition with no subcomponent, or past the limits; `is_too_large` tells which.
[[nodiscard]] std::optional<Diagram> read_diagram(const Index& index, const Entry& entry, bool& is_too_large);

void lay_out_by_metadata(Diagram& diagram);

/// Runs Graphviz's `dot` twice, for all the diagrams together. Returns what went wrong, or nothing.
[[nodiscard]] std::string lay_out_by_graphviz(const std::vector<Diagram*>& diagrams);

/// A `<figure>` with inline SVG.
[[nodiscard]] std::string diagram_html(const Diagram& diagram);

/// The icon that the metadata of an entry or of a base names, as a `data:` address. Empty if there is none.
[[nodiscard]] std::string icon_of(const Entry& entry);

/// Empty unless both are finite numbers.
[[nodiscard]] std::optional<Point> read_point(const format::JsonText& x, const format::JsonText& y);

}  // namespace couplet::doc
