#include "tools/modelica_doc/graphics.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <utility>

#include "tools/doc/html.h"
#include "tools/modelica_doc/shapes.h"

namespace couplet::modelica_doc {
namespace {

/// A diagram shows parts, their connectors, and the connectors of those.
constexpr int deepest_icon = 3;
/// Nothing more is drawn into a picture of this many bytes.
constexpr std::size_t largest_drawing = std::size_t{8} << 20;
/// A longer value would make its text too small to read.
constexpr std::size_t longest_value = 24;
constexpr double margin_share = 0.02;

const Transform y_downwards{1, 0, 0, -1};

/// A class as one of its uses shows it.
class Part {
 public:
  /// `component` may be null.
  Part(Catalog& catalog, modelica::Class* type, const syntax::Element* component, Canvas& canvas)
      : catalog_(catalog), type_(type), component_(component), canvas_(canvas), members_(catalog.members_of(type)) {
    if (members_ != nullptr) add_definitions(members_->top());
    std::vector<const syntax::Class*> short_ones;
    for (modelica::Class* at = type; at != nullptr && at->definition != nullptr && at != at->body;) {
      short_ones.push_back(at->definition);
      at = at->definition->base != nullptr ? catalog.class_named(*at->definition->base->type, at->enclosing) : nullptr;
    }
    definitions_.insert(definitions_.end(), short_ones.rbegin(), short_ones.rend());
  }

  [[nodiscard]] Extent extent(std::string_view layer) const {
    Extent found;
    for (const syntax::Class* definition : definitions_)
      found = Attributes(find_argument(find_argument(definition->annotation, layer), "coordinateSystem")).extent(found);
    return found;
  }

  void draw_icon(const Transform& to_canvas, int depth) {
    draw_layer("Icon", to_canvas);
    for (modelica::Element* element : components()) {
      if (element->type->is_connector() && !element->is_protected() && is_true(element->written->condition))
        draw_component(*element, true, to_canvas, depth + 1);
    }
  }

  /// Returns whether it has any part.
  bool draw_diagram() {
    draw_layer("Diagram", y_downwards);
    bool has_parts = false;
    for (modelica::Element* element : components()) {
      const Entry* target = catalog_.entry_of(element->type);
      canvas_.markup += target != nullptr ? fmt::format(R"(<a href="{}">)", doc::escaped(target->page)) : "<a>";
      canvas_.markup += doc::element("title", doc::escaped(element->name().text));
      const std::size_t before = canvas_.markup.size();
      draw_component(*element, false, y_downwards, 1);
      has_parts |= canvas_.markup.size() > before && !element->type->is_connector();
      canvas_.markup += "</a>";
    }
    for (const syntax::Class* definition : definitions_) {
      for (const syntax::Section& section : definition->sections) draw_connections(section.clauses);
    }
    return has_parts;
  }

 private:
  /// Bases come first, so that they lie below.
  void add_definitions(const modelica::Frame& frame) {
    for (const modelica::Frame* base : frame.bases) {
      if (base != nullptr && !base->is_repeated) add_definitions(*base);
    }
    definitions_.push_back(frame.definition);
  }

  std::vector<modelica::Element*> components() {
    std::vector<modelica::Element*> placed;
    if (members_ == nullptr) return placed;
    for (modelica::Element* element : members_->components) {
      if (find_argument(element->written->annotation, "Placement") != nullptr && catalog_.resolved(*element) != nullptr)
        placed.push_back(element);
    }
    return placed;
  }

  /// What this use gives a parameter, or else its default. Null if there is neither.
  const syntax::Expr* value_of(std::string_view name) {
    if (const syntax::Expr* given = component_ != nullptr ? find_value(component_->modification, name) : nullptr)
      return given;
    if (members_ == nullptr) return nullptr;
    const auto found = std::ranges::find(members_->components, name, [](const auto* at) { return at->name().text; });
    return found != members_->components.end() ? catalog_.binding(**found) : nullptr;
  }

  /// What is not plainly false is shown.
  bool is_true(const syntax::Expr* condition, bool wanted = true) {
    if (condition == nullptr) return true;
    if (condition->kind == syntax::Expr::Kind::unary) return is_true(condition->operands[0], !wanted);
    if (condition->kind == syntax::Expr::Kind::chain && condition->operators[0] <= Operator::logical_and) {
      const auto holds = [&](const syntax::Expr* part) { return is_true(part, wanted); };
      return (condition->operators[0] == Operator::logical_and) == wanted
                 ? std::ranges::all_of(condition->operands, holds)
                 : std::ranges::any_of(condition->operands, holds);
    }
    if (condition->kind == syntax::Expr::Kind::reference) condition = value_of(condition->reference->plain_name());
    return condition == nullptr || condition->kind != syntax::Expr::Kind::boolean || (condition->number != 0) == wanted;
  }

  std::string word_for(std::string_view name) {
    if (name == "name") return std::string(component_ != nullptr ? component_->name.text : "");
    if (name == "class") return std::string(type_->name);
    const syntax::Expr* value = value_of(name);
    if (value != nullptr && value->kind == syntax::Expr::Kind::string) return std::string(value->text);
    const std::string_view written = value != nullptr ? catalog_.text(value->span) : "";
    return std::string(written.empty() || written.size() > longest_value ? name : written);
  }

  std::string filled_in(std::string_view text) {
    std::string words;
    for (std::size_t mark = 0; (mark = text.find('%')) != std::string_view::npos;) {
      words += text.substr(0, mark);
      text.remove_prefix(mark + 1);
      const auto is_in_name = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
      auto length = static_cast<std::size_t>(std::ranges::find_if_not(text, is_in_name) - text.begin());
      if (const std::size_t close = text.find('}'); text.starts_with('{') && close != std::string_view::npos) {
        words += word_for(text.substr(1, close - 1));
        length = close + 1;
      } else {
        words += length > 0 ? word_for(text.substr(0, length)) : "%";
      }
      text.remove_prefix(length == 0 && text.starts_with('%') ? 1 : length);
    }
    return words.append(text);
  }

  void draw(std::string_view kind, const Attributes& given, const Transform& to_canvas) {
    if (is_true(given["visible"]) && canvas_.markup.size() < largest_drawing)
      draw_shape(catalog_, kind, given, to_canvas, [&](std::string_view text) { return filled_in(text); }, canvas_);
  }

  void draw_layer(std::string_view layer, const Transform& to_canvas) {
    for (const syntax::Class* definition : definitions_) {
      const syntax::Expr* graphics = find_value(find_argument(definition->annotation, layer), "graphics");
      for (const syntax::Expr* shape : graphics != nullptr ? graphics->operands : syntax::List<const syntax::Expr*>()) {
        if (shape != nullptr && shape->kind == syntax::Expr::Kind::call)
          draw(shape->reference->plain_name(), Attributes(*shape), to_canvas);
      }
    }
  }

  void draw_component(const modelica::Element& element, bool is_in_icon, const Transform& to_canvas, int depth) {
    if (depth > deepest_icon || canvas_.markup.size() > largest_drawing) return;
    const syntax::Modification* placement = find_argument(element.written->annotation, "Placement");
    const syntax::Modification* own = is_in_icon ? find_argument(placement, "iconTransformation") : nullptr;
    if (own == nullptr) own = find_argument(placement, "transformation");
    if (own == nullptr || !is_true(Attributes(placement)["visible"])) return;
    const Attributes given(own);
    Part part(catalog_, element.type, is_in_icon ? nullptr : element.declaration, canvas_);
    const auto axes = [&](std::string_view layer) {
      return to_canvas * given.own_axes() * part.extent(layer).onto(given.extent());
    };
    // In a diagram, a connector shows its own.
    const std::size_t before = canvas_.markup.size();
    if (!is_in_icon && element.type->is_connector()) part.draw_layer("Diagram", axes("Diagram"));
    if (canvas_.markup.size() == before) part.draw_icon(axes("Icon"), depth);
    if (canvas_.markup.size() == before && !is_in_icon) part.draw_box(axes("Icon"));
  }

  /// For a part without an icon.
  void draw_box(const Transform& to_canvas) {
    const Extent own = extent("Icon");
    const Place a = to_canvas(own.first);
    const Place b = to_canvas(own.second);
    for (const Place corner : {a, b}) canvas_.include(corner);
    const std::string_view name = component_->name.text;
    canvas_.markup +=
        fmt::format(R"(<path d="M{0:.5g},{1:.5g}H{2:.5g}V{3:.5g}H{0:.5g}Z" fill="#fff" stroke="#5f6b7c"/>)"
                    R"(<g text-anchor="middle"><text x="{4:.5g}" y="{5:.5g}" font-size="{6:.4g}">{7}</text></g>)",
                    a.x, a.y, b.x, b.y, (a.x + b.x) / 2, (a.y + b.y) / 2,
                    std::abs(b.x - a.x) / std::max(4.0, 0.6 * static_cast<double>(name.size())), doc::escaped(name));
  }

  void draw_connections(syntax::List<syntax::Clause> clauses) {
    for (const syntax::Clause& clause : clauses) {
      if (const syntax::Modification* line = find_argument(clause.annotation, "Line"))
        draw("Line", Attributes(line), y_downwards);
      for (const syntax::Clause::Branch& branch : clause.branches) draw_connections(branch.body);
    }
  }

  Catalog& catalog_;
  modelica::Class* type_;
  const syntax::Element* component_;
  Canvas& canvas_;
  modelica::Instance* members_;
  std::vector<const syntax::Class*> definitions_;
};

std::string svg(const Canvas& canvas, std::string_view label) {
  const auto [low, high] = canvas.bounds;
  const double margin = margin_share * std::max(high.x - low.x, high.y - low.y);
  return fmt::format(
      R"(<svg class="graphics" viewBox="{:.5g} {:.5g} {:.5g} {:.5g}" role="img" aria-label="{}">{}</svg>)",
      low.x - margin, low.y - margin, high.x - low.x + (2 * margin), high.y - low.y + (2 * margin), label,
      canvas.markup);
}

constexpr Extent nothing_yet{{HUGE_VAL, HUGE_VAL}, {-HUGE_VAL, -HUGE_VAL}};

}  // namespace

std::string icon_html(Catalog& catalog, modelica::Class* type) {
  if (type == nullptr) return {};
  Canvas canvas{{}, nothing_yet};
  Part part(catalog, type, nullptr, canvas);
  part.draw_icon(y_downwards, 1);
  const Extent own = part.extent("Icon");
  for (const Place corner : {own.first, own.second}) canvas.include(y_downwards(corner));
  return canvas.markup.empty() ? "" : svg(canvas, "Icon");
}

std::string diagram_html(Catalog& catalog, modelica::Class* type) {
  Canvas canvas{{}, nothing_yet};
  if (type == nullptr || !Part(catalog, type, nullptr, canvas).draw_diagram()) return {};
  return doc::element("figure", "diagram", doc::element("div", "canvas", svg(canvas, "Diagram")));
}

}  // namespace couplet::modelica_doc
