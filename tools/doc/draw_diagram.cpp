#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "compiler/dyad/format/words.h"
#include "compiler/dyad/library/file_system.h"
#include "tools/doc/diagram.h"
#include "tools/doc/highlight.h"
#include "tools/doc/html.h"

namespace couplet::doc {
namespace {

constexpr std::size_t colours = 6;  ///< How many the style sheet has for connectors that are not signals.
constexpr std::uintmax_t largest_icon = 1U << 18U;
constexpr double picture_margin = 14;

std::string text_at(Point at, std::string_view css_class, std::string_view text) {
  return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" class="{}">{}</text>)", at.x, at.y, css_class, escaped(text));
}

std::string rectangle(Point centre, Point size, double radius, std::string_view css_class) {
  return fmt::format(R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" rx="{}" class="{}"/>)",
                     centre.x - (size.x / 2), centre.y - (size.y / 2), size.x, size.y, radius, css_class);
}

std::string circle(Point at, double radius, std::string_view css_class) {
  return fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="{}" class="{}"/>)", at.x, at.y, radius, css_class);
}

class Picture {
 public:
  explicit Picture(const Diagram& diagram) : diagram_(diagram), scale_(diagram.follows_metadata ? 1.5 : 1) {}

  std::string figure() {
    std::string shapes;
    for (const Diagram::Wire& wire : diagram_.wires) shapes += draw(wire);
    for (const Diagram::Part& part : diagram_.parts) shapes += draw(part);
    const Point size{high_.x - low_.x + (2 * picture_margin), high_.y - low_.y + (2 * picture_margin)};
    const double width = diagram_.follows_metadata ? 0.85 * size.x : 1.1 * size.x;
    // It shrinks to fit the page only as far as its text can still be read.
    const std::string picture = fmt::format(
        R"(<svg viewBox="{:.1f} {:.1f} {:.1f} {:.1f}" style="max-width:{:.0f}px;min-width:{:.0f}px" class="{}" )"
        R"(role="img" aria-label="Connection diagram">{}</svg>)",
        low_.x - picture_margin, low_.y - picture_margin, size.x, size.y, width, 0.62 * width,
        diagram_.follows_metadata ? "placed" : "laid-out", shapes);
    return element("figure", "diagram", element("div", "canvas", picture) + legend());
  }

 private:
  void include(Point centre, Point size = {}) {
    low_ = {std::min(low_.x, centre.x - (size.x / 2)), std::min(low_.y, centre.y - (size.y / 2))};
    high_ = {std::max(high_.x, centre.x + (size.x / 2)), std::max(high_.y, centre.y + (size.y / 2))};
  }

  /// Each kind of connector gets the next colour when it first appears.
  std::string colour_of(const Diagram::Port& port) {
    has_signals_ = has_signals_ || port.flow != Diagram::Flow::both_ways;
    if (port.flow != Diagram::Flow::both_ways) return "signal";
    if (port.connector == nullptr) return "unknown";
    const auto number = std::ranges::find(kinds_, port.connector) - kinds_.begin();
    if (number == std::ssize(kinds_)) kinds_.push_back(port.connector);
    return fmt::format("kind{}", number % colours);
  }

  [[nodiscard]] std::string legend() const {
    std::string items;
    for (std::size_t at = 0; at < kinds_.size(); ++at) {
      items += element("span", fmt::format("key kind{}", at % colours), link_to(*kinds_[at], kinds_[at]->name()));
    }
    if (has_signals_) items += element("span", "key signal", "signal");
    const auto is_conditional = [](const auto& item) { return item.is_conditional; };
    if (std::ranges::any_of(diagram_.wires, is_conditional) || std::ranges::any_of(diagram_.parts, is_conditional)) {
      items += element("span", "key unknown conditional", "conditional");
    }
    return items.empty() ? "" : element("figcaption", items);
  }

  std::string draw(const Diagram::Wire& wire) {
    std::string shapes = element("title", escaped(wire.relation));
    for (const std::vector<Point>& path : wire.paths) {
      std::string data;
      for (std::size_t at = 0; at < path.size(); ++at) {
        const std::string_view step = at == 0 ? "M" : at == 1 && !diagram_.follows_metadata ? "C" : "";
        data += fmt::format("{}{:.1f},{:.1f} ", step, path[at].x, path[at].y);
        include(path[at]);
      }
      shapes += fmt::format(R"(<path d="{}"/>)", data);
    }
    for (const Point junction : wire.junctions) shapes += circle(junction, 3 * scale_, "junction");
    const auto known = std::ranges::find_if(wire.ends, [&](Diagram::End e) { return diagram_.port(e).connector; });
    const std::string colour = colour_of(diagram_.port(known != wire.ends.end() ? *known : wire.ends[0]));
    return element("g", fmt::format("wire {}{}", colour, wire.is_conditional ? " conditional" : ""), shapes) + '\n';
  }

  /// A signal's port is an arrowhead, and any other a dot; it is hollow if no wire reaches it.
  std::string draw(const Diagram::Part& part, const Diagram::Port& port) {
    const std::string css_class = fmt::format("port {}{}", colour_of(port), port.is_wired ? "" : " open");
    std::string shape = circle(port.at, 3.6 * scale_, css_class);
    if (port.flow != Diagram::Flow::both_ways) {
      const Point centre = part.box.centre;
      const Point out{(port.at.x - centre.x) / std::abs(part.box.size.x),
                      (port.at.y - centre.y) / std::abs(part.box.size.y)};
      const int outwards = std::abs(out.x) >= std::abs(out.y) ? (out.x > 0 ? 0 : 180) : (out.y > 0 ? 90 : 270);
      shape = fmt::format(
          R"svg(<path d="M-4,-4.5 L4.5,0 L-4,4.5 Z" transform="translate({:.1f} {:.1f}) rotate({}) scale({})" class="{}"/>)svg",
          port.at.x, port.at.y, outwards + (port.flow == Diagram::Flow::in ? 180 : 0), scale_, css_class);
    }
    if (diagram_.follows_metadata) return element("g", element("title", escaped(port.name)) + shape);
    return shape + text_at({port.at.x + (port.is_on_right ? -8 : 8), port.at.y + 3.2},
                           port.is_on_right ? "port-name right" : "port-name", port.name);
  }

  std::string laid_out_body(const Diagram::Part& part, const std::string& name) {
    const auto [centre, size, degrees] = part.box;
    const double radius = part.is_connector ? size.y / 2 : 6;
    include(centre, {size.x + 8, size.y + 8});
    std::string shapes = part.is_array ? rectangle({centre.x + 4, centre.y - 4}, size, radius, "box") : "";
    shapes += rectangle(centre, size, radius, "box");
    if (part.is_connector) return shapes + text_at({centre.x, centre.y + 4.3}, "name", name);
    const double top = centre.y - (size.y / 2);
    return shapes + text_at({centre.x, top + 17}, "name", name) + text_at({centre.x, top + 30}, "type", part.type_name);
  }

  std::string placed_body(const Diagram::Part& part, const std::string& name) {
    const auto [centre, size, degrees] = part.box;
    const bool is_turned = std::abs(std::remainder(degrees, 180)) > 45;
    Point extent{std::abs(is_turned ? size.y : size.x), std::abs(is_turned ? size.x : size.y)};
    const std::string icon = part.type != nullptr && !part.is_connector ? icon_of(*part.type) : "";
    std::string shapes;
    if (part.is_connector) {
      extent = {30, 30};
      shapes = rectangle(centre, extent, 15, "box");
    } else if (icon.empty()) {
      const double font = std::min(15.0, 1.6 * extent.x / static_cast<double>(format::width_of(part.type_name) + 1));
      shapes = rectangle(centre, extent, 8, "box") +
               fmt::format(R"(<text x="{:.1f}" y="{:.1f}" class="type" style="font-size:{:.1f}px">{}</text>)", centre.x,
                           centre.y + (font / 3), font, escaped(part.type_name));
    } else {
      shapes =
          fmt::format(R"svg(<image href="{}" x="-50" y="-50" width="100" height="100" preserveAspectRatio="none" )svg"
                      R"svg(transform="translate({:.1f} {:.1f}) rotate({:.1f}) scale({:.3f} {:.3f})"/>)svg",
                      icon, centre.x, centre.y, degrees, size.x / 100, size.y / 100);
    }
    const Point label{centre.x, centre.y + (extent.y / 2) + 22};
    include(centre, extent);
    include(label, {10 * static_cast<double>(format::width_of(name)), 12});
    return shapes + text_at(label, "name", name);
  }

  std::string draw(const Diagram::Part& part) {
    const std::string name = part.is_array ? part.name + "[ ]" : part.name;
    std::string shapes = element("title", escaped(part.declaration)) +
                         (diagram_.follows_metadata ? placed_body(part, name) : laid_out_body(part, name));
    for (const Diagram::Port& port : part.ports) {
      shapes += draw(part, port);
      include(port.at);
    }
    const std::string css_class =
        fmt::format("part{}{}", part.is_connector ? " connector" : "", part.is_conditional ? " conditional" : "");
    if (part.type == nullptr) return element("g", css_class, shapes) + '\n';
    return fmt::format(R"(<a href="{}" class="{}">{}</a>)", escaped(part.type->address), css_class, shapes) + '\n';
  }

  const Diagram& diagram_;
  double scale_;  ///< Of ports and junctions.
  Point low_{largest_coordinate, largest_coordinate};
  Point high_{-largest_coordinate, -largest_coordinate};
  std::vector<const Entry*> kinds_;
  bool has_signals_ = false;
};

/// Reads `dyad://Library/Name.svg`, which must lie in the `assets` folder of the entry's own library.
std::string icon_text(const Entry& entry, std::string_view address) {
  const Library& library = entry.definition->library();
  const std::string prefix = fmt::format("\"dyad://{}/", library.name);
  if (!address.starts_with(prefix) || !address.ends_with(".svg\"")) return {};
  const std::string assets = library::real_path(library::join_path(library.root, "assets"));
  const std::string path =
      library::real_path(library::join_path(assets, address.substr(prefix.size(), address.size() - prefix.size() - 1)));
  std::error_code error;
  if (!path.starts_with(assets + '/') || std::filesystem::file_size(path, error) > largest_icon) return {};
  SourceFiles files;
  Diagnostics ignored;
  const SourceFile* file = files.load(path, ignored);
  return file != nullptr ? file->text : "";
}

}  // namespace

std::string icon_of(const Entry& entry) {
  const Entry* owner = &entry;
  while (!owner->metadata["Dyad"]["icons"].present() && owner->is_merged && !owner->bases.empty())
    owner = owner->bases[0];
  std::string data;
  // As an image, an icon can neither run scripts nor fetch anything.
  for (const char c : icon_text(*owner, owner->metadata["Dyad"]["icons"]["default"].text)) {
    const bool is_plain = c >= ' ' && c <= '~' && std::string_view("\"#%&<>").find(c) == std::string_view::npos;
    data += is_plain ? std::string(1, c) : fmt::format("%{:02X}", c & 0xFF);
  }
  return data.empty() ? "" : "data:image/svg+xml," + data;
}

std::string diagram_html(const Diagram& diagram) { return Picture(diagram).figure(); }

}  // namespace couplet::doc
