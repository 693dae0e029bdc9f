#include "tools/doc/site.h"

#include <fmt/core.h>

#include "compiler/support/counted.h"
#include "tools/doc/diagram.h"
#include "tools/doc/html.h"
#include "tools/doc/pages.h"

namespace couplet::doc {
namespace {

/// The markup of each diagram, for the entries that have one.
std::map<const Entry*, std::string> draw_diagrams(const Index& index, Diagnostics& diags) {
  std::map<const Entry*, std::string> drawings;
  std::deque<std::pair<const Entry*, Diagram>> diagrams;
  std::vector<Diagram*> for_graphviz;
  for (const Entry& entry : index.entries()) {
    bool is_too_large = false;
    std::optional<Diagram> read = read_diagram(index, entry, is_too_large);
    if (is_too_large) {
      drawings[&entry] =
          element("p", "remark",
                  fmt::format("It is not drawn, since it has more than {} parts or {} ends of connections.", most_parts,
                              most_wire_ends));
    }
    if (!read) continue;
    Diagram& diagram = diagrams.emplace_back(&entry, std::move(*read)).second;
    if (diagram.follows_metadata) {
      lay_out_by_metadata(diagram);
    } else {
      for_graphviz.push_back(&diagram);
    }
  }
  const std::string fault = lay_out_by_graphviz(for_graphviz);
  if (!fault.empty()) {
    diags
        .warning("no-graphviz", {},
                 fmt::format("{}, so the site lacks {}", fault, counted(for_graphviz.size(), "diagram")))
        .help("install the package `graphviz`");
  }
  for (const auto& [entry, diagram] : diagrams) {
    if (diagram.follows_metadata || fault.empty()) drawings[entry] = diagram_html(diagram);
  }
  return drawings;
}

}  // namespace

std::size_t write_site(const Index& index, const std::string& folder, Diagnostics& diags) {
  std::set<std::string> pages;
  for (const Section& section : index.sections()) pages.insert(section.page);
  for (const Entry& entry : index.entries()) {
    if (entry.has_page()) pages.insert(entry.address);
  }
  const SiteFolder site(folder, std::move(pages));
  std::map<const Entry*, std::string> diagrams = draw_diagrams(index, diags);
  for (const Entry& entry : index.entries()) {
    if (entry.has_page()) site.write(entry.address, definition_page(index, entry, diagrams[&entry]));
  }
  for (const Section& section : index.sections()) site.write(section.page, section_page(index, section));
  site.write("all.html", all_names_page(index));
  site.write("index.html", home_page(index));
  return site.finish();
}

}  // namespace couplet::doc
