#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "compiler/dyad/format/flat_source.h"
#include "compiler/support/model_limits.h"
#include "tools/doc/behavior.h"
#include "tools/doc/diagram.h"
#include "tools/doc/highlight.h"
#include "tools/doc/html.h"
#include "tools/doc/markdown.h"
#include "tools/doc/pages.h"
#include "tools/testing/test_case.h"

namespace couplet::doc {
namespace {

using syntax::Declaration;
using syntax::DeclarationKind;
using syntax::DefinitionKind;

constexpr std::size_t usage_width = 96;

using Row = std::vector<std::string>;

/// Leaves out the columns that are empty throughout.
std::string html_table(const Row& headings, const std::vector<Row>& rows) {
  std::vector<std::string> lines(rows.size() + 1);
  for (std::size_t column = 0; column < headings.size(); ++column) {
    if (std::ranges::all_of(rows, [&](const Row& row) { return row[column].empty(); })) continue;
    lines[0] += element("th", headings[column]);
    for (std::size_t at = 0; at < rows.size(); ++at) lines[at + 1] += element("td", rows[at][column]);
  }
  std::string markup;
  for (const std::string& line : lines) markup += element("tr", line) + '\n';
  return rows.empty() ? "" : element("div", "table", element("table", markup));
}

std::string tag(std::string_view word) { return ' ' + element("span", "tag", word); }
std::string remark(std::string_view text) { return element("p", "remark", text); }

std::string_view role_of(const Declaration& member) {
  constexpr std::array<std::string_view, 6> roles{"path", "potential", "flow", "stream", "input", "output"};
  if (member.kind == DeclarationKind::outer) return "outer";
  const bool has_role = member.kind >= DeclarationKind::path && member.kind <= DeclarationKind::output;
  return has_role ? roles.at(static_cast<int>(member.kind) - static_cast<int>(DeclarationKind::path)) : "";
}

class Page {
 public:
  Page(const Index& index, const Entry& entry) : index_(index), entry_(entry), flat_(*entry.flat) {
    for (const Declaration& member : flat_.parameters) parameters_.push_back(&member);
    for (const Declaration& member : flat_.declarations) {
      if (member.kind == DeclarationKind::extends) continue;
      const Entry* type = index.type_of(entry, member);
      const bool is_part = member.kind == DeclarationKind::instance || member.kind == DeclarationKind::outer;
      const bool is_parameter = member.kind == DeclarationKind::parameter || member.kind == DeclarationKind::field;
      (is_parameter                              ? parameters_
       : !is_part                                ? variables_
       : type != nullptr && type->is_connector() ? connectors_
                                                 : parts_)
          .push_back(&member);
    }
  }

  [[nodiscard]] std::string content(const std::string& diagram) const {
    const std::string own_source = format::own_source(*entry_.definition, entry_.workspace->files());
    const bool is_component = flat_.kind == DefinitionKind::component;
    const std::string connections = connections_html(index_, entry_);
    return heading() + element("div", "description", markdown_html(index_.description(entry_))) + bases() +
           chapter("Usage", usage()) + chapter("Diagram", diagram) +
           chapter(flat_.kind == DefinitionKind::structure ? "Fields" : "Parameters", values(parameters_, "Default")) +
           chapter("Variants", variants()) + chapter("Connectors", instances(connectors_)) +
           chapter(flat_.kind == DefinitionKind::connector ? "Fields" : "Variables", values(variables_, "")) +
           chapter("Subcomponents", instances(parts_)) + chapter("Connections", connections) +
           chapter("Behavior", equations_html(index_, entry_)) + chapter("Source", source(own_source)) +
           chapter("Flattened source", own_source != entry_.flat_text ? source(entry_.flat_text) : "") +
           chapter("Test cases", is_component ? test_cases() : "") + chapter("Related", related());
  }

 private:
  using Members = std::vector<const Declaration*>;

  [[nodiscard]] std::string dyad(std::string_view text) const {
    return element("code", highlighted(index_, entry_, text));
  }
  [[nodiscard]] std::string dyad(SourceSpan span) const { return dyad(index_.files().text(span)); }
  [[nodiscard]] std::string source(std::string_view text) const { return element("pre", dyad(text)); }

  [[nodiscard]] std::string heading() const {
    const std::string icon = icon_of(entry_);
    return (icon.empty() ? "" : fmt::format(R"(<img class="icon" alt="" src="{}">)", icon)) +
           element("h1", escaped(entry_.name()) + tag(kind_of(entry_))) + '\n';
  }

  [[nodiscard]] std::string bases() const {
    std::string links;
    for (const Entry* base : entry_.bases) links += (links.empty() ? "" : ", ") + link_to(*base, base->name());
    return (links.empty() ? "" : element("p", "bases", fmt::format("Extends {}.", links))) +
           (entry_.is_merged ? ""
                             : remark("A base could not be merged in, so what it adds is missing from this page."));
  }

  /// How to create the component, with the parameters that can be set. One without a default is followed by dots.
  [[nodiscard]] std::string usage() const {
    if (flat_.kind == DefinitionKind::enumeration) return {};
    const std::string name = entry_.definition->full_name();
    std::string list;
    std::size_t column = name.size();
    for (const Declaration* member : parameters_) {
      if (member->is_final) continue;
      const syntax::Expr* value = member->binding.value;
      const std::string argument =
          fmt::format("{} = {}", member->name.text, value != nullptr ? index_.files().text(value->span) : "…");
      const bool wraps = column + argument.size() > usage_width;
      list.append(list.empty() ? "" : wraps ? "," : ", ").append(wraps ? "\n  " : "").append(argument);
      column = (wraps ? 2 : column + 2) + argument.size();
    }
    const bool is_analysis = flat_.kind == DefinitionKind::analysis && !flat_.is_partial;
    const std::string command =
        fmt::format("couplet {} {} {}", is_analysis ? "run" : "simulate", path_to_run(), entry_.name());
    if (is_analysis) return element("pre", code(command));
    return source(fmt::format("{}{}({})", flat_.is_partial ? "extends " : "", name, list)) +
           (flat_.is_example || flat_.is_test ? element("pre", code(command)) : "");
  }

  /// The PATH for the page's commands. It starts at the library, so that the page does not depend on where that lies.
  [[nodiscard]] std::string path_to_run() const {
    const std::string& path = entry_.workspace->files().locate(entry_.definition->node->span.begin)->file->path;
    const std::size_t sources = entry_.definition->library().name.empty() ? std::string::npos : path.rfind("dyad/");
    return path.substr(sources != std::string::npos ? sources : path.rfind('/') + 1);
  }

  [[nodiscard]] static std::string name_cell(const Declaration& member) {
    const std::string_view role = role_of(member);
    return code(member.name.text) + (role.empty() ? "" : tag(role)) + (member.is_structural ? tag("structural") : "") +
           (member.is_final ? tag("final") : "") + (member.is_discrete ? tag("discrete") : "");
  }

  [[nodiscard]] std::string description(const Declaration& member, const Entry* fallback = nullptr) const {
    const std::string own = index_.description(entry_, member.span, member.doc);
    const std::string text =
        own.empty() && fallback != nullptr ? summary_html(index_.description(*fallback)) : markdown_html(own);
    return text + (member.condition != nullptr ? remark("Only if " + dyad(member.condition->span)) : "");
  }

  [[nodiscard]] std::string values(const Members& members, const std::string& value_heading) const {
    std::vector<Row> rows;
    for (const Declaration* member : members) {
      const syntax::Expr* value = member->binding.value;
      const std::string usual = value != nullptr ? dyad(value->span) : element("em", "required");
      rows.push_back({name_cell(*member), description(*member), dyad(member->type->span),
                      escaped(units_of(index_, entry_, member->type->name, member->type->attributes)),
                      value_heading.empty() ? "" : usual});
    }
    return html_table({"Name", "Description", "Type", "Units", value_heading}, rows);
  }

  [[nodiscard]] std::string instances(const Members& members) const {
    std::vector<Row> rows;
    for (const Declaration* member : members) {
      const syntax::Creation* creation = member->creation;
      const Entry* type = index_.type_of(entry_, *member);
      const syntax::Name& name = creation != nullptr ? creation->name : member->type->name;
      std::string arguments;
      for (const syntax::Modification& argument :
           creation != nullptr ? creation->modifications : member->type->attributes) {
        arguments += (arguments.empty() ? "" : ", ") + dyad(argument.span);
      }
      if (creation != nullptr && !creation->generators.empty()) {
        const SourceSpan loops{creation->generators.front().index.span.begin,
                               creation->generators.back().range->span.end};
        arguments += ' ' + dyad(fmt::format("for {}", index_.files().text(loops)));
      }
      rows.push_back({name_cell(*member), description(*member, type),
                      element("code", type != nullptr ? link_to(*type, type->name()) : escaped(name.text())),
                      arguments});
    }
    return html_table({"Name", "Description", "Type", "Arguments"}, rows);
  }

  [[nodiscard]] std::string variants() const {
    std::vector<Row> rows;
    for (const syntax::Variant& variant : flat_.variants) {
      std::string fields;
      for (const Declaration& field : variant.fields) fields += (fields.empty() ? "" : ", ") + dyad(field.span);
      rows.push_back({code(variant.name.text), markdown_html(index_.description(entry_, {}, variant.doc)), fields});
    }
    return html_table({"Name", "Description", "Fields"}, rows);
  }

  [[nodiscard]] std::string test_cases() const {
    const auto lines = [](const testing::NamedNumbers& numbers) {
      std::string markup;
      for (const auto& [name, value] : numbers) markup += element("div", code(fmt::format("{} = {}", name, value)));
      return markup;
    };
    Diagnostics left_to_check;
    std::vector<Row> rows;
    for (const testing::TestCase& test :
         testing::read_test_cases(*entry_.definition, entry_.workspace->files(), left_to_check)) {
      std::string settings = test.fault.empty() ? "" : remark(escaped(test.fault));
      for (const Override& change : test.overrides) {
        const bool is_initial = change.kind == Override::Kind::initial_value;
        settings += element(
            "div", code(fmt::format("{}{} = {}", is_initial ? "initial " : "", change.name, change.expression)));
      }
      std::string signals;
      for (const std::string& signal : test.signals) signals += element("div", code(signal));
      rows.push_back({escaped(test.name), fmt::format("{}\u00A0to\u00A0{}", test.start, test.stop), settings,
                      lines(test.initial_values), lines(test.final_values), signals});
    }
    if (rows.empty()) return remark("It has none of its own.");
    return html_table({"Case", "Time", "Settings", "Expected at the start", "Expected at the stop", "Snapshots"}, rows);
  }

  /// A model also uses what its parts extend, and an analysis what its model uses.
  [[nodiscard]] std::string related() const {
    std::vector<const Entry*> kin{&entry_};
    std::set<const Entry*> seen{&entry_};
    for (std::size_t at = 0; at < kin.size(); ++at) {
      for (const Entry* derived : kin[at]->extended_by) {
        if (seen.insert(derived).second) kin.push_back(derived);
      }
    }
    std::array<std::vector<const Entry*>, 4> users;
    auto& [examples, analyses, tests, others] = users;
    for (const Entry* relative : kin) {
      for (const Entry* user : relative->used_by) {
        const syntax::Definition& node = *user->definition->node;
        auto& group = node.kind == DefinitionKind::analysis ? analyses
                      : node.is_example                     ? examples
                      : node.is_test                        ? tests
                                                            : others;
        if ((relative == &entry_ || &group != &others) && seen.insert(user).second) group.push_back(user);
      }
    }
    const auto part = [&](std::string_view title, std::vector<const Entry*> entries) {
      std::ranges::stable_sort(entries, comes_before, &Entry::name);
      return entries.empty() ? "" : element("h3", title) + listing(index_, entries, true);
    };
    return part("Examples", examples) + part("Analyses", analyses) + part("Tests", tests) +
           part("Extended by", entry_.extended_by) + part("Used by", others);
  }

  const Index& index_;
  const Entry& entry_;
  const syntax::Definition& flat_;
  Members parameters_;
  Members variables_;
  Members connectors_;
  Members parts_;
};

}  // namespace

std::string_view units_of(const Index& index, const Entry& owner, const syntax::Name& type,
                          syntax::List<syntax::Modification> attributes) {
  const Entry* named = index.find(owner, type.parts);
  for (std::size_t steps = 0; steps < limits::instance_depth; ++steps) {
    for (const syntax::Modification& attribute : attributes) {
      const syntax::Expr* value = attribute.target.text() == "units" ? attribute.binding.value : nullptr;
      if (value != nullptr && value->as<syntax::String>() != nullptr) return value->as<syntax::String>()->value;
    }
    if (named == nullptr || named->has_page()) break;
    attributes = named->flat->type->attributes;
    named = index.find(*named, named->flat->type->name.parts);
  }
  return {};
}

std::string definition_page(const Index& index, const Entry& entry, const std::string& diagram) {
  return framed(index, entry.section, &entry, entry.definition->full_name(), Page(index, entry).content(diagram));
}

}  // namespace couplet::doc
