#include "tools/modelica_doc/shapes.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "runtime/model/op.h"
#include "tools/common/text.h"
#include "tools/doc/html.h"

namespace couplet::modelica_doc {
namespace {

using ExprKind = syntax::Expr::Kind;

/// Anything further out is a mistake, and would shrink the rest to nothing.
constexpr double farthest_place = 1e5;
/// The default thickness of a line is 0.25, which is one pixel.
constexpr double pixels_of_thickness = 4;
/// The width of a letter, and the height of a font in its box, as shares of that height.
constexpr double letter_width = 0.56;
constexpr double font_share = 0.9;
constexpr double arrow_size = 3;

void add_numbers(const syntax::Expr& expr, std::vector<double>& numbers, double sign = 1) {
  if (expr.kind == ExprKind::integer || expr.kind == ExprKind::real)
    numbers.push_back(sign * std::min(expr.number, farthest_place));
  if (expr.kind == ExprKind::unary && expr.operators[0] == Operator::negate) sign = -sign;
  if (expr.kind != ExprKind::unary && expr.kind != ExprKind::array) return;
  for (const syntax::Expr* part : expr.operands) add_numbers(*part, numbers, sign);
}

std::string coordinates(Place at) { return fmt::format("{:.5g},{:.5g} ", at.x, at.y); }

class Shape {
 public:
  Shape(const Attributes& given, const Transform& around, Canvas& canvas)
      : given_(given), to_canvas_(around * given.own_axes()), canvas_(canvas) {}

  void line() {
    const std::vector<Place> points = places();
    add_path(path(points, false), "color", "pattern", "thickness", false);
    const syntax::Expr* arrows = given_["arrow"];
    for (std::size_t end = 0; arrows != nullptr && points.size() > 1 && end < arrows->operands.size() && end < 2;
         ++end) {
      const syntax::Reference* kind = arrows->operands[end]->reference;
      if (kind == nullptr || kind->parts.back().name.text == "None") continue;
      end == 0 ? arrow_head(points[1], points[0]) : arrow_head(points[points.size() - 2], points.back());
    }
  }

  void polygon() { add_area(path(places(), true)); }

  void rectangle() {
    const auto [a, b] = given_.extent({{}, {}});
    const Place half{std::abs(b.x - a.x) / 2, std::abs(b.y - a.y) / 2};
    const double radius = std::clamp(given_.number("radius", 0), 0.0, std::min(half.x, half.y));
    const int segments = radius > 0 ? 6 : 0;
    std::vector<Place> points;
    int angle = 0;
    for (const Place corner : {Place{1, 1}, Place{-1, 1}, Place{-1, -1}, Place{1, -1}}) {
      const Place center{((a.x + b.x) / 2) + (corner.x * (half.x - radius)),
                         ((a.y + b.y) / 2) + (corner.y * (half.y - radius))};
      for (int k = 0; k <= segments; ++k) {
        const Place offset = Transform::turn(angle + (15 * k), {})({radius, 0});
        points.push_back({center.x + offset.x, center.y + offset.y});
      }
      angle += 90;
    }
    add_area(joined(points) + 'Z');
  }

  void ellipse() {
    constexpr int segments = 48;
    const Transform stretch = Extent{{-1, -1}, {1, 1}}.onto(given_.extent({{}, {}}));
    const double first = given_.number("startAngle", 0);
    const double sweep = given_.number("endAngle", 360) - first;
    const std::string_view closure = given_.choice("closure");
    std::vector<Place> points;
    for (int k = 0; k <= segments; ++k)
      points.push_back((stretch * Transform::turn(first + (sweep * k / segments), {}))({1, 0}));
    if (std::abs(sweep) < 360 && (closure.empty() || closure == "Radial")) points.push_back(stretch({}));
    add_area(joined(points) + (closure == "None" ? "" : "Z"));
  }

  /// It stays readable however its part is mirrored or turned.
  void text(const std::string& words) {
    const Extent box = given_.extent({{}, {}});
    const Place centre = on_canvas(box.centre());
    const Place side = on_canvas({box.second.x, box.centre().y});
    const Place top = on_canvas({box.centre().x, box.second.y});
    const double width = 2 * std::hypot(side.x - centre.x, side.y - centre.y);
    const std::vector<std::string_view> lines = split(words, '\n');
    const auto count = static_cast<double>(lines.size());
    double size = 2 * font_share * std::hypot(top.x - centre.x, top.y - centre.y) / count;
    for (const std::string_view line : lines) {
      if (width > 0 && !line.empty()) size = std::min(size, width / (letter_width * static_cast<double>(line.size())));
    }
    if (const double stated = given_.number("fontSize", 0); stated > 0) size = std::min(size, stated);
    const bool is_upright = std::abs(to_canvas_.yx) > std::abs(to_canvas_.xx);
    const std::string_view alignment = given_.choice("horizontalAlignment");
    const double way = (is_upright ? -to_canvas_.yx : to_canvas_.xx) > 0 ? 1 : -1;
    const double lean = way * (alignment == "Left" ? -1 : alignment == "Right" ? 1 : 0);
    canvas_.markup += fmt::format(
        R"svg(<g transform="translate({}) rotate({})" font-size="{:.4g}" text-anchor="{}" color="{}" fill="currentcolor">)svg",
        coordinates(centre), is_upright ? -90 : 0, size,
        lean < 0   ? "start"
        : lean > 0 ? "end"
                   : "middle",
        colour(given_["textColor"] != nullptr ? "textColor" : "lineColor"));
    for (std::size_t at = 0; at < lines.size(); ++at)
      canvas_.markup += fmt::format(R"(<text x="{:.5g}" y="{:.5g}">{}</text>)", lean * width / 2,
                                    (static_cast<double>(at) - ((count - 1) / 2)) * size, doc::escaped(lines[at]));
    canvas_.markup += "</g>";
  }

  void bitmap(std::string_view data) {
    const auto [first, second] = given_.extent();
    const Place a = on_canvas(first);
    const Place b = on_canvas(second);
    if (!data.empty())
      canvas_.markup +=
          fmt::format(R"(<image x="{:.5g}" y="{:.5g}" width="{:.5g}" height="{:.5g}" href="{}"/>)", std::min(a.x, b.x),
                      std::min(a.y, b.y), std::abs(b.x - a.x), std::abs(b.y - a.y), data);
  }

 private:
  Place on_canvas(Place own) {
    const Place at = to_canvas_(own);
    canvas_.include(at);
    return at;
  }

  [[nodiscard]] std::vector<Place> places() const {
    const std::vector<double> numbers = given_.numbers("points");
    std::vector<Place> points(numbers.size() / 2);
    for (std::size_t k = 0; k < points.size(); ++k) points[k] = {numbers[2 * k], numbers[(2 * k) + 1]};
    return points;
  }

  std::string joined(const std::vector<Place>& points) {
    std::string text = "M";
    for (const Place at : points) text += coordinates(on_canvas(at));
    return text;
  }

  /// A smooth one goes through the middles of its edges, and its corners steer it.
  std::string path(std::vector<Place> points, bool is_closed) {
    if (points.size() < 2) return {};
    if (given_.choice("smooth") != "Bezier") return joined(points) + (is_closed ? "Z" : "");
    if (is_closed) points.insert(points.end(), {points[0], points[1]});
    const auto middle = [&](std::size_t k) {
      return coordinates(on_canvas(Extent{points[k], points[k + 1]}.centre()));
    };
    std::string text = (is_closed ? "M" : joined({points[0]})) + middle(0);
    for (std::size_t k = 1; k + 1 < points.size(); ++k) text += 'Q' + coordinates(on_canvas(points[k])) + middle(k);
    return text + (is_closed ? "Z" : 'L' + coordinates(on_canvas(points.back())));
  }

  void arrow_head(Place from, Place tip) {
    const double size = given_.number("arrowSize", arrow_size);
    const Transform axes = Transform::turn(std::atan2(tip.y - from.y, tip.x - from.x) * 180 / std::numbers::pi, tip);
    canvas_.markup += fmt::format(R"(<path d="{}Z" fill="{}"/>)",
                                  joined({tip, axes({-size, size / 3}), axes({-size, -size / 3})}), colour("color"));
  }

  [[nodiscard]] std::string colour(std::string_view name) const {
    std::vector<double> parts = given_.numbers(name);
    parts.resize(3);
    const auto byte = [&](std::size_t k) { return static_cast<int>(std::clamp(parts[k], 0.0, 255.0)); };
    return fmt::format("#{:02x}{:02x}{:02x}", byte(0), byte(1), byte(2));
  }

  /// Hatching and shading become the plain colour.
  void add_area(const std::string& outline) {
    const std::string_view fill = given_.choice("fillPattern");
    add_path(outline, "lineColor", "pattern", "lineThickness", !fill.empty() && fill != "None");
  }

  void add_path(const std::string& outline, std::string_view stroke, std::string_view pattern_name,
                std::string_view thickness, bool is_filled) {
    if (outline.empty()) return;
    const std::string_view pattern = given_.choice(pattern_name);
    const double width = pixels_of_thickness * given_.number(thickness, 0);
    canvas_.markup +=
        fmt::format(R"(<path d="{}" fill="{}" stroke="{}"{}{}/>)", outline, is_filled ? colour("fillColor") : "none",
                    pattern == "None" ? "none" : colour(stroke),
                    width > 1 ? fmt::format(R"( stroke-width="{:.3g}")", std::min(width, pixels_of_thickness)) : "",
                    pattern == "Dot"           ? R"( stroke-dasharray="1 3")"
                    : pattern.starts_with('D') ? R"( stroke-dasharray="5 3")"
                                               : "");
  }

  const Attributes& given_;
  Transform to_canvas_;
  Canvas& canvas_;
};

}  // namespace

Transform Transform::turn(double degrees, Place origin) {
  const double cosine = compute(Op::cosd, degrees);
  const double sine = compute(Op::sind, degrees);
  return {cosine, -sine, sine, cosine, origin};
}

Place Transform::operator()(Place at) const {
  return {(xx * at.x) + (xy * at.y) + shift.x, (yx * at.x) + (yy * at.y) + shift.y};
}

Transform Transform::operator*(const Transform& first) const {
  return {(xx * first.xx) + (xy * first.yx), (xx * first.xy) + (xy * first.yy), (yx * first.xx) + (yy * first.yx),
          (yx * first.xy) + (yy * first.yy), (*this)(first.shift)};
}

Transform Extent::onto(const Extent& other) const {
  const auto ratio = [](double wanted, double own) { return own != 0 ? wanted / own : 0; };
  const double x = ratio(other.second.x - other.first.x, second.x - first.x);
  const double y = ratio(other.second.y - other.first.y, second.y - first.y);
  return {x, 0, 0, y, {other.first.x - (x * first.x), other.first.y - (y * first.y)}};
}

const syntax::Expr* Attributes::operator[](std::string_view name) const {
  const syntax::Expr* value = find_value(modification_, name);
  for (const syntax::NamedArgument& argument :
       call_ != nullptr ? call_->named : syntax::List<syntax::NamedArgument>()) {
    if (argument.name.text == name) value = argument.value;
  }
  const bool is_dynamic = value != nullptr && value->kind == ExprKind::call && !value->operands.empty() &&
                          value->reference->plain_name() == "DynamicSelect";
  return is_dynamic ? value->operands[0] : value;
}

std::vector<double> Attributes::numbers(std::string_view name) const {
  std::vector<double> found;
  if (const syntax::Expr* value = (*this)[name]) add_numbers(*value, found);
  return found;
}

double Attributes::number(std::string_view name, double otherwise) const {
  const std::vector<double> found = numbers(name);
  return found.size() == 1 ? found[0] : otherwise;
}

Extent Attributes::extent(const Extent& otherwise) const {
  const std::vector<double> found = numbers("extent");
  return found.size() == 4 ? Extent{{found[0], found[1]}, {found[2], found[3]}} : otherwise;
}

std::string_view Attributes::choice(std::string_view name) const {
  const syntax::Expr* value = (*this)[name];
  return value != nullptr && value->kind == ExprKind::reference ? value->reference->parts.back().name.text : "";
}

Transform Attributes::own_axes() const {
  std::vector<double> origin = numbers("origin");
  origin.resize(2);
  return Transform::turn(number("rotation", 0), {origin[0], origin[1]});
}

void Canvas::include(Place at) {
  bounds = {{std::min(bounds.first.x, at.x), std::min(bounds.first.y, at.y)},
            {std::max(bounds.second.x, at.x), std::max(bounds.second.y, at.y)}};
}

void draw_shape(Catalog& catalog, std::string_view kind, const Attributes& given, const Transform& around,
                const std::function<std::string(std::string_view)>& fill_in, Canvas& canvas) {
  Shape shape(given, around, canvas);
  if (kind == "Line") shape.line();
  if (kind == "Polygon") shape.polygon();
  if (kind == "Rectangle") shape.rectangle();
  if (kind == "Ellipse") shape.ellipse();
  if (const syntax::Expr* file = given["fileName"]; kind == "Bitmap" && file != nullptr)
    shape.bitmap(catalog.picture(file->text));
  if (const syntax::Expr* text = given["textString"]; kind == "Text" && text != nullptr) {
    if (const std::string words = fill_in(text->text); !words.empty()) shape.text(words);
  }
}

}  // namespace couplet::modelica_doc
