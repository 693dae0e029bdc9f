#include "tools/modelica_doc/class_page.h"

#include <fmt/core.h>

#include <array>

#include "tools/doc/html.h"
#include "tools/modelica_doc/graphics.h"
#include "tools/modelica_doc/safe_html.h"
#include "tools/modelica_doc/source_html.h"

namespace couplet::modelica_doc {
namespace {

using doc::chapter;
using doc::element;
using doc::escaped;

constexpr auto member_titles = std::to_array<std::string_view>(
    {"Parameters", "Connectors", "Inputs", "Outputs", "Components", "Variables", "Constants"});

std::size_t group_of(const modelica::Element& member) {
  if (member.prefixes.variability == syntax::Variability::parameter) return 0;
  if (member.prefixes.variability == syntax::Variability::constant) return 6;
  if (member.type != nullptr && member.type->is_connector()) return 1;
  if (member.prefixes.direction != syntax::Direction::none)
    return member.prefixes.direction == syntax::Direction::input ? 2 : 3;
  return member.type != nullptr && member.type->base != modelica::Base::structured ? 5 : 4;
}

std::string table(std::string_view css_class, const std::string& rows) {
  return element("div", "table", element("table", css_class, rows));
}

class ClassPage {
 public:
  ClassPage(Catalog& catalog, const Entry& entry)
      : catalog_(catalog),
        entry_(entry),
        definition_(*entry.definition),
        type_(catalog.class_of(entry)),
        members_(catalog.members_of(type_)) {}

  std::string content() {
    const std::string icon = icon_html(catalog_, type_);
    std::string markup = icon.empty() ? "" : element("div", "icon", icon);
    markup += element("h1", escaped(entry_.name()) + ' ' + element("span", "tag", kind()));
    markup += element("p", "description", escaped(definition_.description));
    markup += element("p", "remark", doc::code(entry_.full_name) + bases());
    markup += chapter("Diagram", diagram_html(catalog_, type_));
    markup += chapter("Information", documentation("info"));
    markup += chapter("Contents", class_listing(catalog_, entry_.members));
    markup += member_tables();
    markup += chapter("Revisions", documentation("revisions"));
    if (!entry_.members.empty()) return markup;
    return markup + chapter("Source", element("pre", element("code", source_html(catalog_.text(definition_.span)))));
  }

 private:
  [[nodiscard]] std::string kind() const {
    return fmt::format("{}{}{}", definition_.is_partial ? "partial " : "",
                       definition_.is_expandable ? "expandable " : "", keyword(definition_.restriction));
  }

  [[nodiscard]] std::string type_link(const syntax::Reference& name, const modelica::Class* type) const {
    const Entry* target = catalog_.entry_of(type);
    return element("code", target != nullptr ? link_to(*target, target->name()) : escaped(catalog_.text(name.span)));
  }

  std::string bases() {
    std::string list;
    const auto add = [&](const syntax::Reference& name, modelica::Frame* scope) {
      list += (list.empty() ? " extends " : ", ") + type_link(name, catalog_.class_named(name, scope));
    };
    if (type_ != nullptr && definition_.form == syntax::Class::Form::short_)
      add(*definition_.base->type, type_->enclosing);
    for (const syntax::Element& base : definition_.elements) {
      if (base.kind == syntax::Element::Kind::extends)
        add(*base.type, members_ != nullptr ? &members_->top() : nullptr);
    }
    return list;
  }

  std::string documentation(std::string_view part) {
    const syntax::Expr* written = find_value(find_argument(definition_.annotation, "Documentation"), part);
    if (written == nullptr) return {};
    std::string text(written->text);
    for (const syntax::Expr* piece : written->operands) text += piece != nullptr ? piece->text : "";
    const std::string markup = safe_html(catalog_, text);
    return markup.empty() ? "" : element("div", "documentation", markup);
  }

  std::string row_of(modelica::Element& member) {
    const bool is_known = catalog_.resolved(member) != nullptr;
    const syntax::Element& declaration = is_known ? *member.declaration : *member.written;
    std::string name(member.name().text);
    for (const syntax::Expr* extent : declaration.dimensions)
      name += fmt::format("{}{}", extent == declaration.dimensions[0] ? "[" : ", ", catalog_.text(extent->span));
    if (!declaration.dimensions.empty()) name += ']';
    const syntax::Expr* value = catalog_.binding(member);
    const syntax::Expr* unit = is_known ? catalog_.attribute(member.layers, "unit") : nullptr;
    const syntax::Expr* condition = member.written->condition;
    const syntax::Flow flow = member.prefixes.flow;
    return element(
        "tr",
        element("td", doc::code(name)) +
            element("td", (flow == syntax::Flow::none   ? ""
                           : flow == syntax::Flow::flow ? "flow "
                                                        : "stream ") +
                              type_link(*declaration.type, is_known ? member.type : nullptr)) +
            element("td", value != nullptr ? doc::code(catalog_.text(value->span)) : "") +
            element("td", unit != nullptr ? escaped(unit->text) : "") +
            element(
                "td",
                escaped(declaration.description.empty() ? member.written->description : declaration.description) +
                    (condition != nullptr ? element("small", "if " + doc::code(catalog_.text(condition->span))) : "")));
  }

  std::string member_tables() {
    if (members_ == nullptr) return {};
    std::array<std::string, member_titles.size()> rows;
    for (modelica::Element* member : members_->components) {
      if (member->is_protected()) continue;
      const std::string row = row_of(*member);
      rows.at(group_of(*member)) += row + '\n';
    }
    std::string markup;
    for (std::size_t at = 0; at < rows.size(); ++at) {
      if (rows.at(at).empty()) continue;
      markup += chapter(
          member_titles.at(at),
          table("members",
                "<tr><th>Name</th><th>Type</th><th>Default</th><th>Unit</th><th>Description</th></tr>" + rows.at(at)));
    }
    return markup;
  }

  Catalog& catalog_;
  const Entry& entry_;
  const syntax::Class& definition_;
  modelica::Class* type_;
  modelica::Instance* members_;
};

}  // namespace

std::string link_to(const Entry& entry, std::string_view text) {
  return fmt::format(R"(<a href="{}">{}</a>)", escaped(entry.page), escaped(text));
}

std::string class_listing(Catalog& catalog, std::span<const Entry* const> entries) {
  std::string rows;
  for (const Entry* entry : entries) {
    rows += element("tr", element("td", icon_html(catalog, catalog.class_of(*entry))) +
                              element("td", link_to(*entry, entry->name())) +
                              element("td", escaped(entry->definition->description))) +
            '\n';
  }
  return rows.empty() ? "" : table("listing icons", rows);
}

std::string class_content(Catalog& catalog, const Entry& entry) { return ClassPage(catalog, entry).content(); }

}  // namespace couplet::modelica_doc
