// Lays diagrams out in two rounds. The first finds where the parts go. That decides on which side of its part each
// port lies, and in which order; the second round then routes the wires to those ports.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "compiler/dyad/format/words.h"
#include "tools/doc/graphviz.h"

namespace couplet::doc {
namespace {

constexpr double connector_height = 24;

/// A part's port, or a wire's junction.
struct Stop {
  std::string node;
  std::optional<Diagram::End> end;
};

struct Edge {
  std::size_t wire = 0;
  Stop tail;
  Stop head;
};

std::string part_node(std::size_t part) { return fmt::format("p{}", part); }
std::string junction_node(std::size_t wire) { return fmt::format("j{}", wire); }
std::string colour_of(std::size_t edge) { return fmt::format("#{:06x}", edge); }

/// An estimate that is generous for the fonts of the style sheet.
double text_width(std::string_view text, double font_size) {
  return 0.62 * font_size * static_cast<double>(format::width_of(text));
}

class Layout {
 public:
  explicit Layout(Diagram& diagram) : diagram_(&diagram), rows_(diagram.parts.size()) {
    for (std::size_t wire = 0; wire < diagram.wires.size(); ++wire) add_edges(wire);
    for (std::size_t part = 0; part < diagram.parts.size(); ++part) {
      for (Diagram::Port& port : diagram.parts[part].ports) port.is_on_right = port.prefers_right;
      arrange(part, std::vector<double>(diagram.parts[part].ports.size()));
    }
  }

  [[nodiscard]] std::string graph(bool has_ports) const {
    std::string text =
        "digraph {\ngraph [rankdir=LR, nodesep=0.3, ranksep=0.28, pack=22, packmode=\"array_ti1\"]\n"
        "node [shape=plain]\nedge [dir=none]\n";
    for (std::size_t part = 0; part < rows_.size(); ++part) text += node(part);
    for (std::size_t wire = 0; wire < diagram_->wires.size(); ++wire) {
      if (diagram_->wires[wire].ends.size() > 2) text += junction_node(wire) + " [shape=point, width=0.02]\n";
    }
    for (std::size_t at = 0; at < edges_.size(); ++at) {
      const Edge& edge = edges_[at];
      const auto stop = [&](const Stop& s) {
        if (!has_ports || !s.end) return s.node;
        return fmt::format("{}:c{}:{}", s.node, s.end->port, diagram_->port(*s.end).is_on_right ? 'e' : 'w');
      };
      text += fmt::format("{} -> {} [color=\"{}\", minlen={}]\n", stop(edge.tail), stop(edge.head), colour_of(at),
                          edge.tail.end && edge.head.end ? 2 : 1);
    }
    return text + "}\n";
  }

  /// Turns each port towards what it is wired to, and each edge to the right.
  void choose_sides(GraphLayout& draft) {
    std::map<Diagram::End, std::vector<Point>> partners;
    for (Edge& edge : edges_) {
      if (edge.tail.node == edge.head.node) continue;
      if (draft.nodes[edge.tail.node].x > draft.nodes[edge.head.node].x) std::swap(edge.tail, edge.head);
      if (edge.tail.end) partners[*edge.tail.end].push_back(draft.nodes[edge.head.node]);
      if (edge.head.end) partners[*edge.head.end].push_back(draft.nodes[edge.tail.node]);
    }
    for (std::size_t part = 0; part < rows_.size(); ++part) {
      std::vector<double> heights;
      for (Diagram::Port& port : diagram_->parts[part].ports) {
        const std::vector<Point>& others = partners[{part, heights.size()}];
        Point mean;
        for (const Point other : others) {
          mean = {mean.x + (other.x / static_cast<double>(others.size())),
                  mean.y + (other.y / static_cast<double>(others.size()))};
        }
        const bool is_free = port.flow == Diagram::Flow::both_ways && !others.empty();
        if (is_free) port.is_on_right = mean.x > draft.nodes[part_node(part)].x;
        heights.push_back(others.empty() ? largest_coordinate : mean.y);
      }
      arrange(part, heights);
    }
  }

  void apply(GraphLayout& final) {
    for (std::size_t number = 0; number < rows_.size(); ++number) {
      Diagram::Part& part = diagram_->parts[number];
      const auto [centre, size, degrees] = part.box = {final.nodes[part_node(number)], part.box.size};
      for (const bool right : {false, true}) {
        double y = part.is_connector ? centre.y : centre.y - (size.y / 2) + heading_height + (row_height / 2);
        for (const std::size_t port : rows_[number].at(right ? 1 : 0)) {
          part.ports[port].at = {centre.x + ((right ? 0.5 : -0.5) * size.x), std::exchange(y, y + row_height)};
        }
      }
    }
    for (std::size_t at = 0; at < edges_.size(); ++at) {
      const Edge& edge = edges_[at];
      const auto place = [&](const Stop& s) { return s.end ? diagram_->port(*s.end).at : final.nodes[s.node]; };
      Diagram::Wire& wire = diagram_->wires[edge.wire];
      wire.paths.push_back(attached(std::move(final.splines[colour_of(at)]), place(edge.tail), place(edge.head)));
      if (wire.ends.size() > 2) wire.junctions = {final.nodes[junction_node(edge.wire)]};
    }
  }

 private:
  /// Graphviz ends a curve a little off its port.
  static std::vector<Point> attached(std::vector<Point> spline, Point tail, Point head) {
    if (spline.size() % 3 != 1 || spline.size() < 4) return {tail, tail, head, head};
    const auto distance = [](Point a, Point b) { return std::hypot(a.x - b.x, a.y - b.y); };
    if (distance(spline.front(), tail) > distance(spline.back(), tail)) std::swap(tail, head);
    spline.front() = tail;
    spline.back() = head;
    return spline;
  }

  /// A wire runs away from a signal's source, else from a second port such as `frame_b`, else from the earliest part.
  void add_edges(std::size_t wire) {
    std::vector<Diagram::End> ends = diagram_->wires[wire].ends;
    std::ranges::sort(ends, {}, [&](Diagram::End end) { return std::pair(!diagram_->port(end).prefers_right, end); });
    const auto stop = [](Diagram::End end) { return Stop{part_node(end.part), end}; };
    if (ends.size() == 2) {
      edges_.push_back({wire, stop(ends[0]), stop(ends[1])});
      return;
    }
    const Stop junction{junction_node(wire)};
    for (const Diagram::End& end : ends) {
      const bool leads = &end == ends.data() || diagram_->port(end).prefers_right;
      edges_.push_back(leads ? Edge{wire, stop(end), junction} : Edge{wire, junction, stop(end)});
    }
  }

  /// Orders the ports of each side by the heights of their partners, and sizes the part.
  void arrange(std::size_t number, const std::vector<double>& heights) {
    Diagram::Part& part = diagram_->parts[number];
    std::vector<std::size_t> order(part.ports.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](std::size_t port) { return heights[port]; });
    auto& [left, right] = rows_[number] = {};
    for (const std::size_t port : order) (part.ports[port].is_on_right ? right : left).push_back(port);

    const std::size_t rows = std::max(left.size(), right.size());
    double width = std::max(text_width(part.name, 13) + (part.is_array ? 16 : 0),
                            part.is_connector ? 0 : text_width(part.type_name, 10));
    for (std::size_t row = 0; row < rows; ++row) {
      const auto label = [&](const auto& side) {
        return row < side.size() ? text_width(part.ports[side[row]].name, 9.5) : 0;
      };
      width = std::max(width, label(left) + label(right) + 8);
    }
    const double height = heading_height + (row_height * static_cast<double>(rows)) + (rows > 0 ? 4 : 0);
    part.box.size = {2 * std::ceil((width / 2) + 9), part.is_connector ? connector_height : height};
  }

  /// An empty table, with a cell for each port; the page has its own drawing of the part.
  [[nodiscard]] std::string node(std::size_t number) const {
    const Diagram::Part& part = diagram_->parts[number];
    const Point size = part.box.size;
    const auto cell = [&](int columns, double height, const std::string& port) {
      return fmt::format(R"(<td colspan="{}" width="{}" height="{}" fixedsize="true" port="{}"></td>)", columns,
                         columns * size.x / 2, height, port);
    };
    const auto& [left, right] = rows_[number];
    const std::size_t rows = part.is_connector ? 0 : std::max(left.size(), right.size());
    std::string cells = "<tr>" + (part.is_connector ? cell(2, size.y, "c0") : cell(2, heading_height, "")) + "</tr>";
    for (std::size_t row = 0; row < rows; ++row) {
      const auto port = [&](const auto& side) { return row < side.size() ? fmt::format("c{}", side[row]) : ""; };
      cells += "<tr>" + cell(1, row_height, port(left)) + cell(1, row_height, port(right)) + "</tr>";
    }
    if (rows > 0) cells += "<tr>" + cell(2, 4, "") + "</tr>";
    return fmt::format(R"({} [label=<<table border="0" cellspacing="0" cellpadding="0">{}</table>>])"
                       "\n",
                       part_node(number), cells);
  }

  Diagram* diagram_;
  std::vector<Edge> edges_;
  std::vector<std::array<std::vector<std::size_t>, 2>> rows_;  ///< Of each part: its ports on the left and the right.
};

std::vector<GraphLayout> run_round(const std::vector<Layout>& layouts, bool has_ports) {
  std::string graphs;
  for (const Layout& layout : layouts) graphs += layout.graph(has_ports);
  return run_dot(graphs, layouts.size());
}

}  // namespace

std::string lay_out_by_graphviz(const std::vector<Diagram*>& diagrams) {
  if (diagrams.empty()) return {};
  std::vector<Layout> layouts;
  layouts.reserve(diagrams.size());
  for (Diagram* diagram : diagrams) layouts.emplace_back(*diagram);
  try {
    std::vector<GraphLayout> results = run_round(layouts, false);
    for (std::size_t at = 0; at < layouts.size(); ++at) layouts[at].choose_sides(results[at]);
    results = run_round(layouts, true);
    for (std::size_t at = 0; at < layouts.size(); ++at) layouts[at].apply(results[at]);
  } catch (const GraphvizError& error) {
    return error.what();
  }
  return {};
}

}  // namespace couplet::doc
