#include "tools/modelica_doc/site.h"

#include <fmt/core.h>

#include <algorithm>

#include "tools/doc/html.h"
#include "tools/doc/site_folder.h"
#include "tools/modelica_doc/class_page.h"

namespace couplet::modelica_doc {
namespace {

/// On each side of the current class. If each page listed its whole package, a site would grow with the square of that.
constexpr std::ptrdiff_t classes_shown = 25;

/// `path` leads from one of the entries to the current class.
std::string navigation(std::span<const Entry* const> entries, std::span<const Entry* const> path) {
  const std::ptrdiff_t place = path.empty() ? 0 : std::ranges::find(entries, path[0]) - entries.begin();
  const std::ptrdiff_t first = std::max<std::ptrdiff_t>(place - classes_shown, 0);
  const auto shown = entries.subspan(first, std::min((2 * classes_shown) + 1, std::ssize(entries) - first));
  std::string items;
  for (const Entry* entry : shown) {
    const bool is_open = !path.empty() && entry == path[0];
    const std::string link =
        fmt::format(R"(<a href="{}"{}>{}</a>)", doc::escaped(entry->page),
                    is_open && path.size() == 1 ? R"( aria-current="page")" : "", doc::escaped(entry->name()));
    items +=
        entry->members.empty()
            ? doc::element("li", link)
            : doc::element("li", "section",
                           link + (is_open ? doc::element("ul", navigation(entry->members, path.subspan(1))) : ""));
  }
  if (shown.size() < entries.size() && entries[0]->package != nullptr)
    items += doc::element("li", link_to(*entries[0]->package, "more…"));
  return items;
}

std::string framed(const Catalog& catalog, const Entry* entry, std::string_view title, std::string_view content) {
  std::vector<const Entry*> path;
  for (const Entry* at = entry; at != nullptr; at = at->package) path.insert(path.begin(), at);
  std::string trail;
  for (const Entry* step : path) trail += step != entry ? link_to(*step, step->name()) + " / " : "";
  const std::string_view site = catalog.tops().size() == 1 ? catalog.tops()[0]->name() : "Libraries";
  return doc::FramedPage{title, site, trail, content, navigation(catalog.tops(), path)}.html();
}

std::string all_names(const Catalog& catalog) {
  std::vector<const Entry*> entries;
  for (const Entry& entry : catalog.entries()) entries.push_back(&entry);
  std::ranges::stable_sort(entries, {}, &Entry::name);
  std::string rows;
  for (const Entry* entry : entries)
    rows += doc::element("tr", doc::element("td", link_to(*entry, entry->name()) +
                                                      doc::element("small", doc::escaped(entry->full_name))) +
                                   doc::element("td", doc::escaped(entry->definition->description))) +
            '\n';
  return "<h1>All names</h1>" + doc::element("div", "table", doc::element("table", "listing", rows));
}

}  // namespace

std::size_t write_site(modelica::Libraries& libraries, const std::string& folder) {
  Catalog catalog(libraries);
  std::set<std::string> pages;
  for (const Entry& entry : catalog.entries()) pages.insert(entry.page);
  const doc::SiteFolder site(folder, std::move(pages));
  for (const Entry& entry : catalog.entries())
    site.write(entry.page, framed(catalog, &entry, entry.full_name, class_content(catalog, entry)));
  site.write("all.html", framed(catalog, nullptr, "All names", all_names(catalog)));
  const Entry* only = catalog.tops().size() == 1 ? catalog.tops()[0] : nullptr;
  site.write("index.html", only != nullptr ? framed(catalog, only, only->full_name, class_content(catalog, *only))
                                           : framed(catalog, nullptr, "Libraries",
                                                    "<h1>Libraries</h1>" + class_listing(catalog, catalog.tops())));
  return site.finish();
}

}  // namespace couplet::modelica_doc
