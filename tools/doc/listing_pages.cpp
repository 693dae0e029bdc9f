#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "compiler/support/counted.h"
#include "tools/common/text.h"
#include "tools/doc/highlight.h"
#include "tools/doc/html.h"
#include "tools/doc/markdown.h"
#include "tools/doc/pages.h"
#include "tools/doc/site_folder.h"

namespace couplet::doc {
namespace {

using syntax::DefinitionKind;

/// How many entries the navigation lists on each side of the current one. If each page listed its whole folder, a site
/// would grow with the square of that folder's size.
constexpr std::ptrdiff_t neighbours_shown = 40;

constexpr auto group_titles =
    std::to_array<std::string_view>({"Components", "Examples", "Analyses", "Partial components", "Connectors",
                                     "Functions", "Enums and structs", "Tests"});

std::size_t group_of(const Entry& entry) {
  const syntax::Definition& node = *entry.definition->node;
  if (node.kind == DefinitionKind::analysis) return 2;
  if (node.kind == DefinitionKind::component) return node.is_example ? 1 : node.is_test ? 7 : node.is_partial ? 3 : 0;
  return entry.is_connector() ? 4 : node.kind == DefinitionKind::function ? 5 : 6;
}

std::string link_to(const Section& section, std::string_view text, bool is_current = false) {
  return fmt::format(R"(<a href="{}"{}>{}</a>)", escaped(section.page), is_current ? R"( aria-current="page")" : "",
                     escaped(text));
}

bool is_within(const Section* inner, const Section* outer) {
  while (inner != nullptr && inner != outer) inner = inner->parent;
  return inner != nullptr;
}

/// Those of the items that lie near the one at `place`.
template <class Item>
std::span<Item> around(std::span<Item> items, std::ptrdiff_t place) {
  const std::ptrdiff_t first = std::max<std::ptrdiff_t>(place - neighbours_shown, 0);
  return items.subspan(first, std::min(2 * neighbours_shown + 1, std::ssize(items) - first));
}

/// The sections, opened on the way to the current one.
std::string navigation(std::span<const Section* const> sections, const Section* current, const Entry* entry) {
  std::string items;
  const auto open = std::ranges::find_if(sections, [&](const Section* s) { return is_within(current, s); });
  for (const Section* section : around(sections, open != sections.end() ? open - sections.begin() : 0)) {
    std::string inner = is_within(current, section) ? navigation(section->sections, current, entry) : "";
    if (section == current) {
      const std::span<const Entry* const> all = section->entries;
      const auto place =
          entry != nullptr ? std::ranges::lower_bound(all, entry->name(), comes_before, &Entry::name) : all.begin();
      const auto shown = around(all, place - all.begin());
      for (const Entry* other : shown) {
        if (!other->has_page()) continue;
        inner += fmt::format(R"(<li><a href="{}"{}>{}</a></li>)", escaped(other->address),
                             other == entry ? R"( aria-current="page")" : "", escaped(other->name()));
      }
      if (shown.size() < all.size()) inner += element("li", link_to(*section, "more…"));
    }
    items += element("li", "section",
                     link_to(*section, section->title, section == current && entry == nullptr) +
                         (inner.empty() ? "" : element("ul", inner))) +
             '\n';
  }
  return items;
}

std::string site_title(const Index& index) {
  const auto asked_for = [](const Section* section) { return section->is_asked_for; };
  const std::vector<const Section*>& tops = index.top_sections();
  return std::ranges::count_if(tops, asked_for) == 1 ? (*std::ranges::find_if(tops, asked_for))->name : "Libraries";
}

std::size_t size_of(const Section& section) {
  std::size_t size = section.entries.size();
  for (const Section* inner : section.sections) size += size_of(*inner);
  return size;
}

std::string cards(std::span<const Section* const> sections) {
  std::string markup;
  for (const Section* section : sections) {
    std::string folders;
    for (const Section* inner : section->sections) folders.append(folders.empty() ? "" : " · ").append(inner->title);
    markup +=
        fmt::format(R"(<a href="{}">{}{}{}</a>)", escaped(section->page), element("strong", escaped(section->title)),
                    element("span", counted(size_of(*section), "definition")), element("small", escaped(folders)));
  }
  return markup.empty() ? "" : element("div", "cards", markup);
}

std::string table_of_types(const Index& index, const Section& section) {
  std::string rows;
  for (const Entry* entry : section.entries) {
    if (entry->has_page()) continue;
    const syntax::Type& type = *entry->flat->type;
    rows += fmt::format(
        R"(<tr id="{}"><td>{}</td><td>{}</td><td><code>{}</code></td><td>{}</td></tr>)"
        "\n",
        escaped(entry->name()), code(entry->name()), escaped(units_of(index, *entry, type.name, type.attributes)),
        highlighted(index, *entry, index.files().text(type.span)), markdown_html(index.description(*entry)));
  }
  constexpr std::string_view heading = "<tr><th>Name</th><th>Units</th><th>Definition</th><th>Description</th></tr>";
  return rows.empty() ? "" : element("div", "table", element("table", fmt::format("{}{}", heading, rows)));
}

std::string contents(const Index& index, const Section& section) {
  std::array<std::vector<const Entry*>, group_titles.size()> groups;
  for (const Entry* entry : section.entries) {
    if (entry->has_page()) groups.at(group_of(*entry)).push_back(entry);
  }
  std::string markup = cards(section.sections);
  for (std::size_t at = 0; at < groups.size(); ++at) {
    markup += chapter(group_titles.at(at), listing(index, groups.at(at), false));
  }
  return markup + chapter("Types", table_of_types(index, section));
}

}  // namespace

std::string kind_of(const Entry& entry) {
  const syntax::Definition& node = *entry.definition->node;
  return fmt::format("{}{}{}{}{}", node.is_partial ? "partial " : "", node.is_external ? "external " : "",
                     node.is_example ? "example " : "", node.is_test ? "test " : "", syntax::keyword(node.kind));
}

std::string listing(const Index& index, std::span<const Entry* const> entries, bool has_full_names) {
  std::string rows;
  for (const Entry* entry : entries) {
    const std::string place = has_full_names ? element("small", escaped(entry->section->name)) : "";
    rows += element("tr", element("td", link_to(*entry, entry->name()) + place) +
                              element("td", summary_html(index.description(*entry)))) +
            '\n';
  }
  return rows.empty() ? "" : element("div", "table", element("table", "listing", rows));
}

std::string framed(const Index& index, const Section* section, const Entry* entry, std::string_view title,
                   std::string_view content) {
  std::string trail;
  for (const Section* step = entry != nullptr || section == nullptr ? section : section->parent; step != nullptr;
       step = step->parent) {
    trail.insert(0, link_to(*step, step->title) + " / ");
  }
  return FramedPage{title, site_title(index), trail, content, navigation(index.top_sections(), section, entry)}.html();
}

std::string section_page(const Index& index, const Section& section) {
  const std::string note =
      section.is_asked_for ? "" : element("p", "remark", "Only the definitions that this site refers to are listed.");
  return framed(index, &section, nullptr, section.name,
                element("h1", escaped(section.title)) + note + contents(index, section));
}

std::string home_page(const Index& index) {
  std::vector<const Section*> own;
  std::vector<const Section*> used;
  for (const Section* section : index.top_sections()) (section->is_asked_for ? own : used).push_back(section);
  const std::string title = site_title(index);
  return framed(index, nullptr, nullptr, title,
                element("h1", escaped(title)) + (own.size() == 1 ? contents(index, *own[0]) : cards(own)) +
                    chapter("From other libraries", cards(used)));
}

std::string all_names_page(const Index& index) {
  std::vector<const Entry*> entries;
  for (const Entry& entry : index.entries()) entries.push_back(&entry);
  std::ranges::stable_sort(entries, comes_before, &Entry::name);
  return framed(index, nullptr, nullptr, "All names", "<h1>All names</h1>" + listing(index, entries, true));
}

}  // namespace couplet::doc
